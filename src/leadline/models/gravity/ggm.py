"""The gravity-geologic method: the gravity paper's eq. 1 and its remove–restore step."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from leadline.core.grid import interpolate_bilinear
from leadline.core.points import TrainingPoints, to_isotropic_coordinates
from leadline.gravity.source import GravitySource
from leadline.models.baselines.spline import Spline, grid_point_values
from leadline.models.estimator import FitOptions
from leadline.uncertainty.folds import build_calibration_masks

SLAB_MGAL_PER_M = 0.04193  # 2πG, for a density contrast of 1 g/cm³
CANDIDATE_CONTRASTS = np.geomspace(0.3, 20, 40)


@dataclass(frozen=True)
class GravityGeologic(Spline):
    """Depth is the short-wavelength anomaly over 2πGΔρ, with Δρ in g/cm³."""

    density_contrast: float
    reference_depth_m: float

    @classmethod
    def fit(cls, source: GravitySource, points: TrainingPoints, options: FitOptions) -> Self:
        contrast = options.settings.density_contrast
        contrast = _tune_contrast(source, points, options) if contrast == "tune" else contrast
        slab, reference_m = SLAB_MGAL_PER_M * contrast, float(points.depth.max())
        anomaly = source.fields.values["anomaly"]
        long_mgal = interpolate_bilinear(anomaly, points.row, points.col)
        long_mgal -= slab * (reference_m - points.depth)
        short_mgal = anomaly - grid_point_values(source.grid, points, long_mgal, options)
        return cls(reference_m - short_mgal / slab, contrast, reference_m)

    def compute_short_anomaly(self, depth_m: np.ndarray) -> np.ndarray:
        """Return eq. 1, in mGal, at `depth_m`."""
        return SLAB_MGAL_PER_M * self.density_contrast * (self.reference_depth_m - depth_m)

    def get_diagnostics(self) -> dict[str, Any]:
        return {"density_contrast": self.density_contrast}


def _tune_contrast(source: GravitySource, points: TrainingPoints, options: FitOptions) -> float:
    """Gridding is linear, so two grids give the error in withheld gaps at every contrast."""
    xy = to_isotropic_coordinates(source.grid, points.row, points.col)
    is_withheld = build_calibration_masks(xy, 1, options.rng)[0]
    training, withheld = points[~is_withheld], points[is_withheld]

    def compute_gridding_error(values: np.ndarray) -> np.ndarray:
        surface = grid_point_values(source.grid, training, values[~is_withheld], options)
        return interpolate_bilinear(surface, withheld.row, withheld.col) - values[is_withheld]

    anomaly = interpolate_bilinear(source.fields.values["anomaly"], points.row, points.col)
    depth_error, anomaly_error = map(compute_gridding_error, (points.depth, anomaly))
    errors = depth_error + anomaly_error / (SLAB_MGAL_PER_M * CANDIDATE_CONTRASTS[:, None])
    return float(CANDIDATE_CONTRASTS[np.mean(errors**2, axis=1).argmin()])
