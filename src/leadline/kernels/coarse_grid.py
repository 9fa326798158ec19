"""A smooth field, stored at every few cells of a grid and interpolated between them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from leadline.kernels.jit import compile_kernel


@dataclass(frozen=True)
class CoarseGrid:
    """`values` at nodes that are `step` cells apart, starting at the grid's first cell."""

    values: np.ndarray
    step: int

    @classmethod
    def tabulate(
        cls,
        function: Callable[[np.ndarray, np.ndarray], np.ndarray],
        shape: tuple[int, int],
        step: int,
    ) -> Self:
        """Evaluate `function(row, col)` at nodes `step` cells apart that enclose `shape`."""
        row, col = step * np.indices([(size - 1) // step + 2 for size in shape])
        return cls(function(row.ravel(), col.ravel()).astype(np.float32).reshape(row.shape), step)

    def interpolate(self, row: np.ndarray, col: np.ndarray) -> np.ndarray:
        """Interpolate bilinearly at rows and columns of the full-resolution grid."""
        return _interpolate_bilinear(self.values, 1 / self.step, row, col)


@compile_kernel
def _interpolate_bilinear(
    values: np.ndarray, inverse_step: float, row: np.ndarray, col: np.ndarray
) -> np.ndarray:
    out = np.empty(len(row), np.float32)
    for n in range(len(row)):
        y, x = row[n] * inverse_step, col[n] * inverse_step
        i, j = min(int(y), values.shape[0] - 2), min(int(x), values.shape[1] - 2)
        above = values[i, j] + (x - j) * (values[i, j + 1] - values[i, j])
        below = values[i + 1, j] + (x - j) * (values[i + 1, j + 1] - values[i + 1, j])
        out[n] = above + (y - i) * (below - above)
    return out
