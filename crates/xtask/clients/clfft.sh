packages=clfft-client

transform() {
    timeout 300 clFFT-client "$@" | tee /dev/stderr | grep -q '\*PASS\*'
}

run() {
    for size in "-x 16" "-x 1024" "-x 840" "-x 32768" "-x 64 -y 48" "-x 16 -y 8 -z 10" "-x 125 -b 7"; do
        for form in "" "--inv" "--double" "-o --inLayout 2 --outLayout 2" "-o --inLayout 5 --outLayout 3"; do
            # shellcheck disable=SC2086
            verdict "$size $form" transform $size $form
        done
    done
}
