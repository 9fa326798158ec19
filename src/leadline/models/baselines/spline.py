"""Soundings alone, gridded by a spline in tension: the map without gravity."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from leadline.core.grid import Grid
from leadline.core.points import TrainingPoints
from leadline.core.raster import FeatureBatch
from leadline.gravity.source import GravitySource
from leadline.kernels.spline import grid_block_medians
from leadline.models.estimator import Estimator, FitOptions, Prediction


def grid_point_values(
    grid: Grid, points: TrainingPoints, values: np.ndarray, options: FitOptions
) -> np.ndarray:
    """Interpolate `values` at `points` onto `grid`, with the tension that `options` sets."""
    height_m, width_m = grid.cell_m
    tension, aspect = options.settings.tension, width_m / height_m
    return grid_block_medians(points.row, points.col, values, grid.shape, tension, aspect)


@dataclass(frozen=True)
class Spline(Estimator):
    """Also the base of other estimators whose fit is a whole grid of depths, `surface`."""

    surface: np.ndarray

    @classmethod
    def fit(cls, source: GravitySource, points: TrainingPoints, options: FitOptions) -> Self:
        return cls(grid_point_values(source.grid, points, points.depth, options))

    def predict(self, features: FeatureBatch, device: str = "cpu") -> Prediction:
        return Prediction(self.surface[features.row, features.col])
