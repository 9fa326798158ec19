"""A fitted model. Maps and scores come from the same prediction, cell by cell."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from rasterio.windows import Window
from scipy.spatial import KDTree

from leadline.core.grid import Grid
from leadline.core.parallel import map_in_chunks
from leadline.core.points import TrainingPoints, to_isotropic_coordinates
from leadline.core.quality import Quality
from leadline.core.raster import FeatureBatch, RasterSource
from leadline.models.domains.domain import Domain
from leadline.models.estimator import Estimator, Prediction
from leadline.uncertainty.calibration import ErrorCovariate, IntervalCalibration

CELLS_PER_BATCH = 16_384
# Calibration folds have one network each. Their mean errs a little less, unless they disagree.
ENSEMBLE_GAIN, ENSEMBLE_DEVIATION_FACTOR = 0.96, 2.2


class Estimate(NamedTuple):
    """Metres of water and the half-width of its 95% interval, NaN unless `quality` is 0."""

    depth: np.ndarray
    half_width: np.ndarray
    quality: np.ndarray


@dataclass(frozen=True)
class FittedModel:
    """What `DepthModel.fit` returns. `leadline.formats.state` stores it.

    Attributes
    ----------
    calibration
        None in the fits that produce the errors for it.
    sounding_xy
        The training points, in isotropic cells of `grid`.
    depth_offset_m
        Added to depth before its logarithm is taken as a covariate of the error.
    shift
        The rows and columns by which the source is registered to the soundings.
    diagnostics
        Facts about the fit, for the report.
    """

    name: str
    estimator: Estimator
    domain: Domain
    calibration: IntervalCalibration | None
    grid: Grid
    sounding_xy: np.ndarray
    depth_offset_m: float
    shift: tuple[int, int]
    device: str
    diagnostics: dict[str, Any] = field(default_factory=dict)

    def predict(self, source: RasterSource, row: np.ndarray, col: np.ndarray) -> Estimate:
        """Read the map of `source` at fractional rows and columns, computing only those cells."""
        source = source.apply_shift(self.shift)
        features, interpolate = _sample_support(source, row, col)
        parts = map_in_chunks(
            lambda part: self.predict_cells(features.take(part)), len(features), CELLS_PER_BATCH
        )
        depth, half_width, codes = map(np.concatenate, zip(*parts, strict=True))
        quality = np.maximum(
            np.nan_to_num(interpolate(codes)).round(), source.sample_points(row, col)["quality"]
        )
        mask = np.where(quality == Quality.MAPPED, 1, np.nan)
        return Estimate(
            interpolate(depth) * mask, interpolate(half_width) * mask, quality.astype(np.uint8)
        )

    def map(self, source: RasterSource, window: Window) -> Estimate:
        """Return `window` of the grid of `source`. Adjacent windows have no seam."""
        raster = source.apply_shift(self.shift).read_window(window)
        depth, half_width = np.full((2, *raster.quality.shape), np.nan, np.float32)
        estimate = Estimate(depth, half_width, raster.quality.copy())
        water = np.flatnonzero(raster.quality == Quality.MAPPED)
        names = {*self.estimator.variables, *self.domain.variables}

        def fill_batch(part: slice) -> None:
            row, col = np.divmod(water[part], window.width)
            features = raster.sample_cells(row + window.row_off, col + window.col_off, names)
            for output, values in zip(estimate, self.predict_cells(features), strict=True):
                output.ravel()[water[part]] = values

        if len(water):
            map_in_chunks(fill_batch, len(water), CELLS_PER_BATCH)
        return estimate

    def predict_cells(self, features: FeatureBatch) -> Estimate:
        """Return the depth, interval and quality of the water cells `features`."""
        assert self.calibration is not None
        prediction, covariates = self._predict_with_covariates(features)
        depth, half_width = prediction.depth, self.calibration.compute_half_width(covariates)
        if (deviation := prediction.ensemble_standard_deviation) is not None:
            half_width = np.hypot(ENSEMBLE_GAIN * half_width, ENSEMBLE_DEVIATION_FACTOR * deviation)
        quality = self.domain.classify_cells(features, depth, half_width, covariates)
        half_width = self.domain.bound_half_width(features, depth, half_width)
        mask = np.where(quality == Quality.MAPPED, np.float32(1), np.float32(np.nan))
        return Estimate(depth * mask, half_width * mask, quality)

    def compute_errors(
        self, source: RasterSource, points: TrainingPoints
    ) -> tuple[np.ndarray, dict[str, ErrorCovariate]]:
        """Return the unmasked errors in metres at withheld `points`, and their covariates."""
        features, interpolate = _sample_support(source, points.row, points.col)
        prediction, covariates = self._predict_with_covariates(features)
        errors = interpolate(prediction.depth) - points.depth
        is_scored = np.isfinite(errors)
        return errors[is_scored], {
            name: covariate._replace(values=interpolate(covariate.values)[is_scored])
            for name, covariate in covariates.items()
        }

    @cached_property
    def _sounding_tree(self) -> KDTree:
        return KDTree(self.sounding_xy, balanced_tree=False)

    def _predict_with_covariates(
        self, features: FeatureBatch
    ) -> tuple[Prediction, dict[str, ErrorCovariate]]:
        prediction = self.estimator.predict(features, self.device)
        depth = np.maximum(prediction.depth, 0, dtype=np.float32)
        covariates = self.domain.compute_covariates(features) | {
            "log_depth": ErrorCovariate(np.log(depth + self.depth_offset_m)),
            "roughness": ErrorCovariate(features["roughness"]),
        }
        if (deviation := prediction.standard_deviation) is not None:
            covariates["log_deviation"] = ErrorCovariate(np.log(deviation), 1.0, min_slope=0.5)
        else:
            xy = to_isotropic_coordinates(self.grid, features.row, features.col)
            distance = np.log1p(self._sounding_tree.query(xy)[0])
            covariates["distance_to_sounding"] = ErrorCovariate(distance, 0.2, min_slope=0.0)
        return prediction._replace(depth=depth), covariates


def _sample_support(
    source: RasterSource, row: np.ndarray, col: np.ndarray
) -> tuple[FeatureBatch, Callable[[np.ndarray], np.ndarray]]:
    """Return the water cells that points read, and a function from their values to the points'."""
    rows, cols, weights = source.compute_support(row, col)
    cell_ids, index = np.unique(rows * source.grid.width + cols, return_inverse=True)
    features = source.sample_points(*np.divmod(cell_ids, source.grid.width))
    is_water = features["quality"] == Quality.MAPPED
    point, corner = np.nonzero(is_water[index])
    water_index, weights = (is_water.cumsum() - 1)[index[point, corner]], weights[point, corner]
    total = np.bincount(point, weights, len(row))
    total = np.where(total > 0, total, np.nan)

    def interpolate(values: np.ndarray) -> np.ndarray:
        return np.bincount(point, weights * values[water_index], len(row)) / total

    return features.take(is_water), interpolate
