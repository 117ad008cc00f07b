"""Compares the named operation on OpenCV's UMat with the same on plain arrays, or lists the operations."""

import sys

import cv2
import numpy as np

WARP = np.array([[0.9, 0.1, 3], [-0.1, 0.9, 5], [0, 0, 1]])
OPERATIONS = {
    "add": lambda colour, grey, real: cv2.add(colour, colour),
    "addWeighted": lambda colour, grey, real: cv2.addWeighted(colour, 0.3, colour, 0.5, 2),
    "bilateralFilter": lambda colour, grey, real: cv2.bilateralFilter(grey, 5, 30, 3),
    "blur": lambda colour, grey, real: cv2.blur(colour, (5, 5)),
    "calcHist": lambda colour, grey, real: cv2.calcHist([grey], [0], None, [256], [0, 256]),
    "Canny": lambda colour, grey, real: cv2.Canny(grey, 50, 150),
    "CLAHE": lambda colour, grey, real: cv2.createCLAHE().apply(grey),
    "cornerHarris": lambda colour, grey, real: cv2.cornerHarris(grey, 3, 3, 0.04),
    "countNonZero": lambda colour, grey, real: cv2.countNonZero(grey),
    "cvtColor": lambda colour, grey, real: cv2.cvtColor(colour, cv2.COLOR_BGR2HSV),
    "dft": lambda colour, grey, real: cv2.dft(real, flags=cv2.DFT_COMPLEX_OUTPUT),
    "dilate": lambda colour, grey, real: cv2.dilate(grey, np.ones((5, 5), np.uint8)),
    "equalizeHist": lambda colour, grey, real: cv2.equalizeHist(grey),
    "exp": lambda colour, grey, real: cv2.exp(real),
    "filter2D": lambda colour, grey, real: cv2.filter2D(real, -1, np.eye(5, dtype=np.float32)),
    "flip": lambda colour, grey, real: cv2.flip(colour, -1),
    "GaussianBlur": lambda colour, grey, real: cv2.GaussianBlur(grey, (7, 7), 1.5),
    "gemm": lambda colour, grey, real: cv2.gemm(real, real, 1, None, 0, flags=cv2.GEMM_2_T),
    "integral": lambda colour, grey, real: cv2.integral(grey),
    "Laplacian": lambda colour, grey, real: cv2.Laplacian(grey, cv2.CV_32F, ksize=5),
    "matchTemplate": lambda colour, grey, real: cv2.matchTemplate(real, cv2.resize(real, (8, 8)), cv2.TM_CCORR),
    "meanStdDev": lambda colour, grey, real: cv2.meanStdDev(grey)[1],
    "medianBlur": lambda colour, grey, real: cv2.medianBlur(grey, 5),
    "minMaxLoc": lambda colour, grey, real: cv2.minMaxLoc(real)[:2],
    "norm": lambda colour, grey, real: cv2.norm(real),
    "pyrDown": lambda colour, grey, real: cv2.pyrDown(colour),
    "pyrUp": lambda colour, grey, real: cv2.pyrUp(grey),
    "reduce": lambda colour, grey, real: cv2.reduce(real, 1, cv2.REDUCE_SUM),
    "resize": lambda colour, grey, real: cv2.resize(colour, (100, 70)),
    "Sobel": lambda colour, grey, real: cv2.Sobel(grey, cv2.CV_16S, 1, 0),
    "sumElems": lambda colour, grey, real: cv2.sumElems(colour),
    "threshold": lambda colour, grey, real: cv2.threshold(grey, 128, 255, cv2.THRESH_BINARY)[1],
    "transpose": lambda colour, grey, real: cv2.transpose(colour),
    "warpAffine": lambda colour, grey, real: cv2.warpAffine(grey, WARP[:2], (90, 80), borderMode=cv2.BORDER_REPLICATE),
    "warpPerspective": lambda colour, grey, real: cv2.warpPerspective(real, WARP, (90, 80), borderMode=1),
}


def check(operation):
    assert cv2.ocl.useOpenCL(), "OpenCV has fallen back on its own code"
    noise = np.random.default_rng(1).integers(0, 256, (96, 160, 3), np.uint8)
    colour = cv2.normalize(cv2.GaussianBlur(noise, (0, 0), 2), None, 0, 255, cv2.NORM_MINMAX)
    inputs = [colour, colour[..., 0].copy(), colour[..., 1] / np.float32(255)]
    expected, found = operation(*inputs), operation(*map(cv2.UMat, inputs))
    expected, found = np.ravel(expected), np.ravel(found.get() if isinstance(found, cv2.UMat) else found)
    tolerance = 1 if expected.dtype.kind in "iu" else 2e-3 * np.abs(expected).max()
    assert np.mean(np.abs(expected.astype(float) - found) <= tolerance) > 0.99


if __name__ == "__main__":
    if sys.argv[1:]:
        check(OPERATIONS[sys.argv[1]])
    else:
        print(*OPERATIONS)
