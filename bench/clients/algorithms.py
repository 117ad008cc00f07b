"""Scans or sorts an array with PyOpenCL, and checks the result."""

import sys

import numpy as np
import pyopencl as cl
from pyopencl.algorithm import RadixSort
from pyopencl.array import to_device
from pyopencl.scan import InclusiveScanKernel

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
random = np.random.default_rng(1)

if sys.argv[1] == "scan":
    numbers = random.integers(0, 100, 1 << 20, dtype=np.int32)
    result = InclusiveScanKernel(context, np.int32, "a + b", neutral="0")(to_device(queue, numbers))
    expected = np.cumsum(numbers)
else:
    numbers = random.integers(0, 1 << 16, 1 << 15, dtype=np.int32)
    sort = RadixSort(context, "int *keys", key_expr="keys[i]", sort_arg_names=["keys"])
    (result,), _ = sort(to_device(queue, numbers), key_bits=16)
    expected = np.sort(numbers)
sys.exit(0 if np.array_equal(result.get(), expected) else 3)
