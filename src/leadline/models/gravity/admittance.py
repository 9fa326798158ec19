"""Smith & Sandwell (1994): long wavelengths from soundings, 15 to 160 km from gravity."""

from typing import Self

import numpy as np

from leadline.core.grid import interpolate_bilinear, round_to_cell
from leadline.core.points import TrainingPoints
from leadline.gravity.filters import (
    compute_dct,
    compute_gaussian_response,
    compute_wavenumbers,
    invert_dct,
    smooth_gaussian,
)
from leadline.gravity.source import GravitySource
from leadline.models.baselines.spline import Spline, grid_point_values
from leadline.models.estimator import FitOptions

LOW_PASS_SIGMA_KM = 30.0  # half gain at 160 km
WIENER_KM4 = 9500.0  # half gain at 15 km in 2 km of water, and at 25 km in 6 km
RATIO_SIGMA_KM = 60.0
CONTINUATION_LEVELS_KM = np.arange(0.0, 8.0)


class Admittance(Spline):
    """Regional depth, plus downward-continued gravity times a local ratio, polished to the data."""

    @classmethod
    def fit(cls, source: GravitySource, points: TrainingPoints, options: FitOptions) -> Self:
        grid, position = source.grid, (points.row, points.col)
        k = compute_wavenumbers(grid)
        gridded = grid_point_values(grid, points, points.depth, options)
        regional = smooth_gaussian(gridded, k, LOW_PASS_SIGMA_KM)
        gravity = _continue_downward(source.fields.values["anomaly"], k, regional / 1000)
        relief = interpolate_bilinear(regional, *position) - points.depth
        ratio = _regress_ratio(interpolate_bilinear(gravity, *position), relief, points, k)
        predicted = regional - ratio * gravity
        residual = points.depth - interpolate_bilinear(predicted, *position)
        return cls(predicted + grid_point_values(grid, points, residual, options))


def _continue_downward(anomaly: np.ndarray, k: np.ndarray, depth_km: np.ndarray) -> np.ndarray:
    """Band-pass `anomaly` and continue it to `depth_km`, interpolating between level surfaces."""
    spectrum = compute_dct(anomaly) * (1 - compute_gaussian_response(k, LOW_PASS_SIGMA_KM))
    depth_km, draped = np.clip(depth_km, 0, CONTINUATION_LEVELS_KM[-1]), np.zeros(k.shape)
    for level_km in CONTINUATION_LEVELS_KM:
        if (weight := np.maximum(1 - np.abs(depth_km - level_km), 0)).any():
            gain = np.exp(np.minimum(2 * np.pi * k * np.float32(level_km), 30))
            draped += weight * invert_dct(spectrum * gain / (1 + WIENER_KM4 * k**4 * gain**2))
    return draped


def _regress_ratio(
    gravity: np.ndarray, relief: np.ndarray, points: TrainingPoints, k: np.ndarray
) -> np.ndarray:
    """Regress `relief` on `gravity` around each cell, in m/mGal, downweighting outliers."""
    position = round_to_cell(points.row), round_to_cell(points.col)
    cell = np.ravel_multi_index(position, k.shape, "clip")
    weight = declustering_weight = 1 / np.bincount(cell)[cell]
    for _ in range(3):
        sums = (
            np.bincount(cell, weight * gravity * values, k.size) for values in (relief, gravity)
        )
        cross, power = (smooth_gaussian(s.reshape(k.shape), k, RATIO_SIGMA_KM) for s in sums)
        # Far from soundings, the ratio tends to that of the whole region.
        ratio = np.maximum((cross + 0.02 * cross.mean()) / (power + 0.02 * power.mean() + 1e-12), 0)
        misfit = np.abs(relief - ratio.ravel()[cell] * gravity)
        weight = declustering_weight / np.maximum(misfit / (3 * np.median(misfit) + 1e-9), 1)
    return ratio
