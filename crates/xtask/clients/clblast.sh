packages=clblast-tests

run() {
    export -f verdict
    find /usr/bin -name 'clblast_test_x*' -printf '%f\n' | sort |
        xargs -P "$(nproc)" -n 1 bash -c 'verdict "${0#clblast_test_}" timeout 1200 "$0" -q'
}
