# Sourced by the other scripts: installs the packages that are missing, saying so first.

built=$(realpath -m "${CARGO_TARGET_DIR:-target}")

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

has_clang() {
    local name version
    for name in ${GRIDSTEP_CLANG:+"$GRIDSTEP_CLANG"} clang clang-{15..40}; do
        version=$("$name" -dumpversion 2>/dev/null) && [ "${version%%.*}" -ge 15 ] && return 0
    done
    return 1
}

# The first clang that this release of the distribution offers.
available_clang() {
    local name
    for name in clang-{19,18,17,16,15,20,21,22}; do
        if apt-cache show "$name" 2>/dev/null | grep '^Version:' >/dev/null; then
            echo "$name"
            return
        fi
    done
    echo clang
}

# Takes package names. Any clang from 15 on is needed as well.
install_missing() {
    local name missing=() wanted=""
    for name in "$@"; do
        [ "$(dpkg-query -W -f '${db:Status-Status}' "$name" 2>/dev/null)" = installed ] || missing+=("$name")
    done
    has_clang || wanted="clang "
    [ -z "$wanted${missing[*]}" ] && return
    if ! command -v apt-get >/dev/null; then
        echo "This is not Debian or Ubuntu, so going on in the hope that you have: $wanted${missing[*]}" >&2
        return
    fi
    echo "Installing with apt-get, as root: $wanted${missing[*]}" >&2
    as_root apt-get update -qq
    has_clang || missing+=("$(available_clang)")
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${missing[@]}" >/dev/null
}

# Takes pip's requirements. The commands are then in $python_tools.
install_python_tools() {
    python_tools=$built/python-tools/bin
    install_missing python3-venv
    [ -x "$python_tools/pip" ] || /usr/bin/python3 -m venv "$built/python-tools"
    "$python_tools/pip" install --quiet --disable-pip-version-check "$@"
}

# For what Debian lacks. Takes a folder and a package.
install_from_conda_forge() {
    [ ! -e "$1/installed" ] || return 0
    install_python_tools py-rattler==0.30.0
    echo "Installing $2 from conda-forge into $1" >&2
    "$python_tools/python" scripts/conda_install.py "$@"
    touch "$1/installed"
}

# Takes the folder of a package.json.
install_node_modules() {
    local folder=$1 version
    version=$(node -p 'parseInt(process.versions.node)' 2>/dev/null) || version=0
    if [ "$version" -lt 20 ] || ! command -v npm >/dev/null; then
        install_from_conda_forge "$built/node" "nodejs=22"
        PATH=$built/node/bin:$PATH
    fi
    [ "$folder/node_modules/.package-lock.json" -nt "$folder/package-lock.json" ] ||
        npm ci --prefix "$folder" --ignore-scripts --no-audit --no-fund --loglevel=error
}

install_vscode() {
    install_missing chromium fonts-dejavu-core
    install_from_conda_forge "$built/code-server" code-server
}
