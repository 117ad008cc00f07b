packages=clblast-tests

# Each program tests one routine in every precision.
program() {
    local output
    output=$(timeout 1200 "$1" -q | sed 's/\x1b[^m]*m//g'; exit "${PIPESTATUS[0]}")
    [ $? -le 1 ] || echo "crash $1" >>"$RESULTS"
    echo "$output"
    awk -F "'" '/Starting tests/ { name = $2 } /Unsupported precision$/ && /All tests/ { print "skip", name }
        /test\(s\) failed/ { print ($0 + 0 ? "fail" : "pass"), name }' <<<"$output" >>"$RESULTS"
}

run() {
    export -f program
    find /usr/bin -name 'clblast_test_x*' -printf '%f\n' | sort | xargs -P "$(nproc)" -n 1 bash -c 'program "$0"'
}
