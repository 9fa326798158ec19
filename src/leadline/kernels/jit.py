"""Decorators that compile numba kernels with shared options.

Kernels release the GIL, so `leadline.core.parallel` can run them in threads. Compiled code is
cached next to its module or, if that directory is read-only, in the user's cache directory.
numba does not invalidate the cache when a callee in another file changes, so kernels call only
kernels in their own file. After editing `leadline.kernels.simd`, delete the caches.
"""

from collections.abc import Callable
from typing import Any

import numba

# The fast-math flags except `nnan` and `ninf`: NaN represents missing data.
_FASTMATH_FLAGS = {"arcp", "contract", "reassoc", "nsz", "afn"}
_JIT_OPTIONS: Any = {
    "cache": True,
    "nogil": True,
    "fastmath": _FASTMATH_FLAGS,
    "error_model": "numpy",
}

Kernel = Callable[..., Any]
compile_kernel: Callable[[Kernel], Kernel] = numba.njit(**_JIT_OPTIONS)
compile_inline: Callable[[Kernel], Kernel] = numba.njit(inline="always", **_JIT_OPTIONS)
