"""The domain of gravity models: every sea cell, with a wide interval outside the survey."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from leadline.core.points import TrainingPoints, to_isotropic_coordinates
from leadline.core.raster import FeatureBatch, RasterSource
from leadline.kernels.coarse_grid import CoarseGrid
from leadline.models.domains.domain import Domain
from leadline.models.estimator import FitOptions
from leadline.uncertainty.remoteness import tabulate_remoteness

# The accuracy benchmark `guinea/patch/hybrid` measures the coverage that these give.
REMOTE_DEPTH_FRACTION, ABYSSAL_DEPTH_M = 0.4, 6000.0


@dataclass(frozen=True)
class OceanDomain(Domain):
    """Gravity does not give a region's mean depth, so beyond a surveyed shelf may lie an abyss."""

    max_depth_m: float
    remoteness: CoarseGrid

    @classmethod
    def fit(
        cls,
        source: RasterSource,
        points: TrainingPoints,
        is_learnable: np.ndarray,
        options: FitOptions,
    ) -> Self:
        xy = to_isotropic_coordinates(source.grid, points.row, points.col)
        return cls(float(points.depth.max()), tabulate_remoteness(source.grid, xy))

    def bound_half_width(
        self, features: FeatureBatch, depth: np.ndarray, half_width: np.ndarray
    ) -> np.ndarray:
        remoteness = self.remoteness.interpolate(features.row, features.col)
        plausible_m = self.max_depth_m + remoteness * max(ABYSSAL_DEPTH_M - self.max_depth_m, 0)
        half_width = np.minimum(half_width, np.maximum(depth, self.max_depth_m))
        return np.maximum(half_width, REMOTE_DEPTH_FRACTION * remoteness * plausible_m)
