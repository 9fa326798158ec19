"""Compose an estimator, a domain and an interval calibration into a model that makes maps."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pkgutil import resolve_name
from typing import Any, NamedTuple

import numpy as np

from leadline.config.methods import ModelSettings
from leadline.config.models import MODELS
from leadline.core.grid import Grid
from leadline.core.parallel import map_in_threads
from leadline.core.points import TrainingPoints, to_isotropic_coordinates
from leadline.core.quality import Quality
from leadline.core.raster import RasterSource
from leadline.errors import TooFewSoundingsError
from leadline.models.estimator import Estimator, FitOptions
from leadline.models.fitted_model import FittedModel
from leadline.uncertainty.calibration import ErrorCovariate, IntervalCalibration
from leadline.uncertainty.folds import FOLD_COUNT, build_calibration_masks

SMALL_SURVEY_POINTS = 1000  # below this, every sounding is withheld once for calibration
MAX_CALIBRATION_POINTS = 4000  # per fold


@dataclass(frozen=True)
class DepthModel:
    """An unfitted model.

    Parameters
    ----------
    name
        A key of `leadline.config.models.MODELS` for the kind of source that it is fitted to.
    settings
        The site's `model_settings`.
    seed
        The same seed gives the same fit.
    device
        The torch device of its networks.
    training_points
        Train on a random sample of this size. Default: the estimator's own.
    published
        Learn from every sounding where it lies, as the papers do: the image is not registered to
        the soundings, and only those past an explicit `max_depth` are left out.
    """

    name: str = "hybrid"
    settings: ModelSettings | Mapping[str, Any] | None = None
    seed: int = 0
    device: str = "cpu"
    training_points: int | None = None
    published: bool = False

    def fit(self, source: RasterSource, points: TrainingPoints) -> FittedModel:
        """Calibrate the interval on fits with gaps withheld, then fit all `points` of `source`."""
        entry = MODELS[source.kind][self.name]
        estimator_type, domain_type = map(resolve_name, (entry.estimator, entry.domain))
        settings, rng = (
            ModelSettings.model_validate(self.settings or {}),
            np.random.default_rng(self.seed),
        )
        options = FitOptions(self.name, settings, rng, self.device)
        shift = (0, 0) if self.published else source.estimate_shift(points)
        source = source.apply_shift(shift)
        if any(shift):
            points = points[
                source.sample_points(points.row, points.col)["quality"] == Quality.MAPPED
            ]
        points = points.subsample(
            self.training_points or estimator_type.default_training_points, rng
        )
        is_learnable = (
            np.ones(len(points), bool)
            if self.published and settings.max_depth is None
            else domain_type.select_learnable(source, points, options)
        )
        if (count := int(is_learnable.sum())) < estimator_type.min_training_points:
            raise TooFewSoundingsError(
                f"model {self.name} needs {estimator_type.min_training_points} training depths at "
                f"which the image shows the bottom, and has {count}. Add shallow soundings, check "
                "their units, or use model: hybrid."
            )

        def fit_parts(
            mask: np.ndarray, fit: Callable[..., Estimator], fold_rng: np.random.Generator
        ) -> FittedModel:
            fold_options, learned = replace(options, rng=fold_rng), points[mask & is_learnable]
            return FittedModel(
                self.name,
                fit(source, learned, fold_options),
                domain_type.fit(source, points[mask], is_learnable[mask], fold_options),
                None,
                source.grid,
                to_isotropic_coordinates(source.grid, learned.row, learned.col),
                0.2 * float(np.median(learned.depth)) if len(learned) else 1.0,
                shift,
                self.device,
            )

        def run_fold(fold: tuple[np.ndarray, np.random.Generator]) -> _CalibrationFold:
            is_withheld, fold_rng = fold
            model = fit_parts(~is_withheld, estimator_type.fit, fold_rng)
            withheld = points[
                is_withheld & is_learnable & (points.depth <= domain_type.max_calibration_depth_m)
            ].subsample(MAX_CALIBRATION_POINTS, fold_rng)
            return _CalibrationFold(model.estimator, *model.compute_errors(source, withheld))

        masks = _choose_calibration_masks(source.grid, points, is_learnable, estimator_type, rng)
        folds = list(map_in_threads(run_fold, zip(masks, rng.spawn(len(masks)), strict=True)))
        fold_fits = [fold.estimator for fold in folds]
        model = fit_parts(
            np.ones(len(points), bool),
            lambda *data: estimator_type.fit_final(fold_fits, *data),
            rng,
        )
        covariates = {
            name: covariate._replace(
                values=np.concatenate([fold.covariates[name].values for fold in folds])
            )
            for name, covariate in folds[0].covariates.items()
        }
        errors = np.concatenate([fold.errors for fold in folds])
        diagnostics = {
            "training_points": count,
            "unused_points": len(points) - count,
            "shift": shift,
        }
        return replace(
            model,
            calibration=IntervalCalibration.fit(errors, covariates, estimator_type.interval_factor),
            diagnostics=diagnostics
            | model.domain.get_diagnostics()
            | model.estimator.get_diagnostics(),
        )


class _CalibrationFold(NamedTuple):
    estimator: Estimator
    errors: np.ndarray
    covariates: dict[str, ErrorCovariate]


def _choose_calibration_masks(
    grid: Grid,
    points: TrainingPoints,
    is_learnable: np.ndarray,
    estimator_type: type[Estimator],
    rng: np.random.Generator,
) -> list[np.ndarray]:
    if is_learnable.sum() < FOLD_COUNT:
        return [np.zeros(len(points), bool)]
    count = (
        FOLD_COUNT if len(points) < SMALL_SURVEY_POINTS else estimator_type.calibration_fold_count
    )
    xy = to_isotropic_coordinates(grid, points.row, points.col)
    return build_calibration_masks(xy, count, rng, is_learnable)
