packages="ffmpeg pocl-opencl-icd"

FILTERS=(avgblur_opencl=3 boxblur_opencl colorkey_opencl=red:0.3 "convolution_opencl=0 -1 0 -1 5 -1 0 -1 0" deshake_opencl
    dilation_opencl erosion_opencl nlmeans_opencl=r=5 pad_opencl=200:140:10:10 prewitt_opencl roberts_opencl sobel_opencl
    transpose_opencl unsharp_opencl "split[a][b];[a][b]overlay_opencl=20:10" "split[a][b];[a][b]xfade_opencl=duration=0.1")

# Takes a filter, and the file for its frames.
apply() {
    local format=yuv420p
    case $1 in colorkey* | *xfade* | deshake*) format=rgba ;; esac
    timeout 300 ffmpeg -v error -nostdin -y -init_hw_device opencl=g:0.0 -filter_hw_device g -f lavfi -i testsrc2=size=160x128:duration=0.16 \
        -filter_complex "format=$format,hwupload,$1,hwdownload,format=$format" -f rawvideo "$2"
}

prepare() {
    for index in "${!FILTERS[@]}"; do
        [ -s "expected-$index" ] || OCL_ICD_VENDORS=pocl.icd apply "${FILTERS[$index]}" "expected-$index" || true
    done
}

# Devices may differ by 1 in the last place.
agrees() {
    apply "${FILTERS[$1]}" frames && python3 -c 'import sys
ours, theirs = (open(name, "rb").read() for name in sys.argv[1:])
sys.exit(not ours or len(ours) != len(theirs) or any(abs(a - b) > 1 for a, b in zip(ours, theirs)))' frames "expected-$1"
}

run() {
    for index in "${!FILTERS[@]}"; do
        verdict "$(grep -o '[a-z]*_opencl' <<<"${FILTERS[$index]}")" agrees "$index"
    done
}
