# Each suite is a script that sets `packages` and defines `run`, and perhaps `prepare`. Both work in the suite's own
# folder. `run` adds a line to the file $RESULTS for each test: pass, fail, skip or crash, and then the test's name.

prepare() { :; }

# Takes a test's name, and a command whose status decides it.
verdict() {
    local name=$1 status=0
    shift
    "$@" || status=$?
    case $status in
    0) echo "pass $name" ;;
    124 | 129 | 13?) echo "crash $name" ;;
    *) echo "fail $name" ;;
    esac >>"$RESULTS"
}

python_packages() {
    [ -x env/bin/pip ] || python3 -m venv env
    env/bin/pip install -q --disable-pip-version-check "$@"
}
