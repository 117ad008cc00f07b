packages="python3-venv ocl-icd-opencl-dev"

prepare() {
    [ ! -d source ] || return 0
    python_packages pyopencl pytest pytest-timeout pytest-xdist mako
    env/bin/pip download -q --no-deps --no-binary pyopencl pyopencl
    mkdir source
    tar xf pyopencl-*.tar.gz -C source --strip-components=1
}

run() {
    cd source/test
    PYOPENCL_TEST=0 PYOPENCL_NO_CACHE=1 ../../env/bin/python -m pytest -v -n auto --timeout 240 | tee ../../output
    # A test's name holds that of the device.
    sed -nE 's/<[^]]*>//; s/.*\] PASSED /pass /p; s/.*\] (FAILED|ERROR) /fail /p; s/.*\] (SKIPPED|XFAIL) /skip /p' \
        ../../output >>"$RESULTS"
}
