"""A convolution with no padding by NumPy, and values for one."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


def values(*shape):
    return np.random.default_rng(shape).uniform(-1, 1, shape).astype("f4")


def convolve(x, kernel):
    """`x` is NCHW, and `kernel` is OIHW."""
    windows = sliding_window_view(x.astype("f8"), kernel.shape[2:], (2, 3))
    return np.einsum("nchwij,ocij->nohw", windows, kernel.astype("f8"), optimize=True)
