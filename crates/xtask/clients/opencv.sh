packages=python3-venv

prepare() {
    python_packages opencv-python-headless
}

run() {
    for name in $(env/bin/python "$CLIENTS/test_opencv.py"); do
        OPENCV_OPENCL_CACHE_ENABLE=0 OPENCV_OPENCL_RAISE_ERROR=1 OPENCV_OPENCL_DEVICE=::0 \
            verdict "$name" timeout 300 env/bin/python "$CLIENTS/test_opencv.py" "$name"
    done
}
