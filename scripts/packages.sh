# Sourced by the other scripts: installs the Debian or Ubuntu packages that are missing, saying so first.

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

# Takes the folder of a package.json. It needs Node.js 20 or newer.
install_node_modules() {
    local folder=$1
    command -v npm >/dev/null || install_missing nodejs npm
    if [ "$(node -p 'parseInt(process.versions.node)')" -lt 20 ]; then
        echo "This needs Node.js 20 or newer on PATH, and yours is $(node --version)." >&2
        return 1
    fi
    [ $folder/node_modules/.package-lock.json -nt $folder/package-lock.json ] ||
        npm ci --prefix $folder --ignore-scripts --no-audit --no-fund --loglevel=error
}
