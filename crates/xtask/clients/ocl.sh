packages=ocl-icd-opencl-dev

prepare() {
    if [ ! -d source ]; then
        mkdir -p fetch/src
        touch fetch/src/lib.rs
        printf '[package]\nname = "fetch"\nedition = "2021"\n[dependencies]\nocl = "=0.19.7"\n[workspace]\n' >fetch/Cargo.toml
        (cd fetch && cargo vendor -q --respect-source-config >/dev/null)
        cp -r fetch/vendor/ocl source
        echo '[workspace]' >>source/Cargo.toml
    fi
    (cd source && CARGO_TARGET_DIR=../build cargo test -q --lib --features rand/small_rng --no-run)
}

run() {
    local tests
    tests=$(find build/debug/deps -name 'ocl-*' -type f -executable | head -1)
    for name in $("$tests" --list | sed -n 's/: test$//p'); do
        verdict "$name" timeout 300 "$tests" --exact "$name"
    done
}
