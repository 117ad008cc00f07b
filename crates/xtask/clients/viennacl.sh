packages="g++ libviennacl-dev ocl-icd-opencl-dev"

prepare() {
    [ checks -nt "$CLIENTS/viennacl.cpp" ] ||
        g++ -g -w -std=c++11 -DVIENNACL_WITH_OPENCL -DCL_TARGET_OPENCL_VERSION=120 "$CLIENTS/viennacl.cpp" -o checks -lOpenCL
}

run() {
    for name in $(./checks); do
        verdict "$name" timeout 300 ./checks "$name"
    done
}
