"""Measured depths, located on the grid that a model predicts."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from leadline.core.grid import Grid


@dataclass(frozen=True)
class TrainingPoints:
    """Depths in metres below the water surface, at fractional rows and columns, with tracks."""

    row: np.ndarray
    col: np.ndarray
    depth: np.ndarray
    track: np.ndarray

    def __len__(self) -> int:
        return len(self.row)

    def __getitem__(self, index: Any) -> Self:
        return type(self)(self.row[index], self.col[index], self.depth[index], self.track[index])

    def subsample(self, max_count: int | None, rng: np.random.Generator) -> Self:
        """Return at most `max_count` points, drawn by `rng`, in their order; all if it is None."""
        if max_count is None or len(self) <= max_count:
            return self
        return self[np.sort(rng.choice(len(self), max_count, replace=False))]


def compute_depth_limit(points: TrainingPoints) -> float:
    """Return the depth in metres at which `points` stop. A few outlying ones do not extend it."""
    deepest = np.sort(points.depth)[-max(3, len(points) // 100) :]
    return float(min(deepest[-1], 1.1 * deepest[0]))


def is_on_map(grid: Grid, output_grid: Grid, points: TrainingPoints) -> np.ndarray:
    """Return which `points`, located on `grid`, lie inside `output_grid`.

    Points in the margin between the two train a model, but are not scored.
    """
    origin = grid.window_of(output_grid)
    return output_grid.contains(points.row - origin.row_off, points.col - origin.col_off)


def to_isotropic_coordinates(grid: Grid, row: np.ndarray, col: np.ndarray) -> np.ndarray:
    """Return x and y of `row` and `col` in cell heights of `grid`, shape (point, 2)."""
    height_m, width_m = grid.cell_m
    return np.column_stack([col * (width_m / height_m), row]).astype(float, copy=False)
