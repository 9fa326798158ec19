"""The default estimator of optical sites: the physical prior, conditioned on any soundings.

All of it works on log(1 + depth). Soundings first condition the prior's scene-wide modes. Kriging
then corrects it locally, with a trend and covariance that a network learns from them.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
from scipy.special import ndtr

from leadline.core.grid import Grid
from leadline.core.points import TrainingPoints, compute_depth_limit, to_isotropic_coordinates
from leadline.core.raster import FeatureBatch, RasterSource
from leadline.kernels.coarse_grid import CoarseGrid
from leadline.models.estimator import Estimator, FitOptions, Prediction
from leadline.models.hybrid.kriging import FINAL_NEIGHBOUR_FACTOR, KrigingEnsemble, pool_members
from leadline.models.hybrid.modes import ModePosterior, compute_local_deviation, compute_log_depth
from leadline.models.hybrid.network import KrigingInputs, TrainingDesign
from leadline.uncertainty.remoteness import tabulate_distance, tabulate_remoteness

DESIGN = TrainingDesign(
    neighbour_counts=(15, 5, 4),
    initial_parameters=(0, -0.9, -0.5, -1.3, 0.3, 0, 0.1, 0, 0, 0, 1.1, 3),
    gap_radii=(1, 35),
    learning_rate=0.012,
    weight_decay=0.6,
    no_data_fraction=0.02,
)
# Kriging fades into the trend between these distances from the nearest sounding, in pixels.
KRIGING_RADII = (96, 192)
# A larger scene is mapped, and scored, with one network and the neighbours of training.
MAX_ENSEMBLE_PIXELS = 4_000_000
MAX_TREND_DEVIATIONS = 3.0  # of the prior, by which the trend alone may depart from it
# The prior overrules kriging where it is shallower by this many deviations, and a shoal is
# possible or probable by its logit. Each test phases in over one unit.
SHOAL_DEVIATIONS, POSSIBLE_SHOAL_LOGIT, PROBABLE_SHOAL_LOGIT = 1.5, -3.0, -1.5
# The weight of the learned correction: its e-folding scales in soundings and in log depth, and its
# loss far outside the survey. `benchmarks.accuracy --ablation no-applicability` shows their gain.
APPLICABILITY_SOUNDINGS, APPLICABILITY_LOG_DEPTH, REMOTE_DISCOUNT = 30, 0.3, 0.5
CENSORING_MARGIN, MAX_CENSORING_SHIFT = 1.0, 1.5  # in deviations


@dataclass(frozen=True)
class OpticalHybrid(Estimator):
    """Each calibration fold trains one network. The final fit averages them, on all soundings.

    Attributes
    ----------
    ensemble, distance, remoteness
        The kriging, the distance in pixels to the nearest sounding, and how far outside the survey
        a pixel lies. None with no soundings.
    sounded_range
        The least and greatest mean of the conditioned prior at the soundings.
    depth_limit_m
        The depth at which the soundings stop.
    """

    grid: Grid
    posterior: ModePosterior
    ensemble: KrigingEnsemble | None = None
    distance: CoarseGrid | None = None
    remoteness: CoarseGrid | None = None
    sounded_range: tuple[float, float] = (0.0, 0.0)
    depth_limit_m: float = 0.0
    design: ClassVar[TrainingDesign] = DESIGN
    variables = ("neighbourhood", "prior")
    calibration_fold_count = 4
    min_training_points = 0
    interval_factor = 2.3

    @classmethod
    def fit(cls, source: RasterSource, points: TrainingPoints, options: FitOptions) -> Self:
        model, inputs, log_depth = cls._condition_modes(source, points)
        if not len(points):
            return model
        return replace(model, ensemble=KrigingEnsemble.fit(inputs, log_depth, cls.design, options))

    @classmethod
    def fit_final(
        cls,
        fold_fits: Sequence[Self],
        source: RasterSource,
        points: TrainingPoints,
        options: FitOptions,
    ) -> Self:
        model, inputs, log_depth = cls._condition_modes(source, points)
        networks = [
            network for fit in fold_fits if fit.ensemble for network in fit.ensemble.networks
        ]
        if not networks:
            return model
        counts = [FINAL_NEIGHBOUR_FACTOR * count for count in cls.design.neighbour_counts]
        if source.grid.height * source.grid.width > MAX_ENSEMBLE_PIXELS:
            networks, counts = networks[:1], list(cls.design.neighbour_counts)
        return replace(
            model, ensemble=KrigingEnsemble.from_networks(networks, inputs, log_depth, counts)
        )

    def predict(self, features: FeatureBatch, device: str = "cpu") -> Prediction:
        mean, mode_variance = self.posterior.predict(features)
        if self.ensemble is None:
            deviation, disagreement = compute_local_deviation(features), np.zeros_like(mean)
        else:
            inputs = self._encode(features, mean)
            mean, deviation, disagreement = self._correct_locally(features, inputs, device)
            mode_variance *= np.minimum((deviation / inputs.prior_deviation) ** 2, 1)
        scale = np.exp(mean)
        return Prediction(
            scale - 1, scale * np.sqrt(deviation**2 + mode_variance), scale * disagreement
        )

    @classmethod
    def _condition_modes(
        cls, source: RasterSource, points: TrainingPoints
    ) -> tuple[Self, KrigingInputs, np.ndarray]:
        features = source.sample_points(points.row, points.col)
        xy = to_isotropic_coordinates(source.grid, points.row, points.col)
        log_depth = compute_log_depth(points.depth)
        model = cls(source.grid, ModePosterior.fit(features, xy, log_depth))
        mean = model.posterior.predict(features)[0]
        if len(points):
            model = replace(
                model,
                distance=tabulate_distance(source.grid, xy, KRIGING_RADII[0] / 3),
                remoteness=tabulate_remoteness(source.grid, xy),
                sounded_range=(float(mean.min()), float(mean.max())),
                depth_limit_m=compute_depth_limit(points),
            )
        return model, model._encode(features, mean), log_depth

    def _encode(self, features: FeatureBatch, mean: np.ndarray) -> KrigingInputs:
        deviation = compute_local_deviation(features)
        return KrigingInputs(
            to_isotropic_coordinates(self.grid, features.row, features.col),
            np.column_stack(
                [mean, deviation, features["neighbourhood"], features["prior_features"]]
            ),
            mean,
            deviation,
        )

    def _correct_locally(
        self, features: FeatureBatch, inputs: KrigingInputs, device: str
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the mean, the deviation and the networks' disagreement, in log depth."""
        assert self.ensemble is not None
        assert self.distance is not None
        (inner, outer), is_sounded = KRIGING_RADII, np.zeros(len(features), bool)
        weight = np.clip(
            (outer - self.distance.interpolate(features.row, features.col)) / (outer - inner), 0, 1
        )
        weight *= bool(self.design.neighbour_counts)
        moments = np.zeros((2, len(self.ensemble.networks), len(features)), np.float32)
        if (weight < 1).any():
            moments = self.ensemble.predict_trend(inputs, device)
            bound = MAX_TREND_DEVIATIONS * inputs.prior_deviation
            moments[0] = moments[0].clip(inputs.prior_mean - bound, inputs.prior_mean + bound)
        if len(near := np.flatnonzero(weight)):
            kriged, distance = self.ensemble.predict(inputs.take(near), device)
            moments[..., near] += weight[near] * (kriged - moments[..., near])
            is_sounded[near] = distance == 0
        mean, deviation, disagreement = pool_members(moments)
        mean, deviation = self._allow_for_censoring(mean, deviation, features["prior_mean"])
        applicability = np.maximum(self._compute_applicability(features, inputs), is_sounded)
        mean = inputs.prior_mean + applicability * (mean - inputs.prior_mean)
        deviation = inputs.prior_deviation * (deviation / inputs.prior_deviation) ** applicability
        disagreement *= applicability
        mean, deviation, shoal = _restore_shoals(mean, deviation, inputs, features, is_sounded)
        return mean, deviation, disagreement * (1 - shoal)

    def _compute_applicability(self, features: FeatureBatch, inputs: KrigingInputs) -> np.ndarray:
        """Return the weight of the learned correction against the prior. It is low with few
        soundings, outside the survey, and at prior depths unlike those of the soundings."""
        assert self.ensemble is not None
        assert self.remoteness is not None
        excess = np.abs(inputs.prior_mean - inputs.prior_mean.clip(*self.sounded_range))
        weight = np.exp(-excess / APPLICABILITY_LOG_DEPTH)
        weight *= 1 - REMOTE_DISCOUNT * self.remoteness.interpolate(features.row, features.col)
        count = len(self.ensemble.xy)
        return weight * np.float32(-np.expm1(-count / APPLICABILITY_SOUNDINGS))

    def _allow_for_censoring(
        self, mean: np.ndarray, deviation: np.ndarray, prior_mean: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """LiDAR and divers stop at some depth, so a prediction near the limit may be too shallow.
        It moves towards the unconditioned prior where that is deeper, and its variance grows."""
        proximity = ndtr(
            (mean - np.float32(np.log1p(self.depth_limit_m))) / deviation + CENSORING_MARGIN
        )
        shift = proximity * np.clip(prior_mean - mean, 0, MAX_CENSORING_SHIFT * deviation)
        return mean + shift, np.hypot(deviation, shift)


class ImageHybrid(OpticalHybrid):
    """The prior and the learned trend, with no kriging, for a seabed that may have moved."""

    design = replace(DESIGN, neighbour_counts=())


def _restore_shoals(
    mean: np.ndarray,
    deviation: np.ndarray,
    inputs: KrigingInputs,
    features: FeatureBatch,
    is_sounded: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Mix the kriged `mean` and `deviation` with the prior's, and return them and its weight.

    A network trained on a smooth survey ignores single pixels, so it would lose a shoal. The prior
    blurs a small one, so a probable shoal is put one deviation shallower than the prior's mean.
    """
    possible, probable = (
        np.clip(features["shoal_logit"] - threshold, 0, 1)
        for threshold in (POSSIBLE_SHOAL_LOGIT, PROBABLE_SHOAL_LOGIT)
    )
    excess = mean - inputs.prior_mean + probable * inputs.prior_deviation
    weight = np.clip(excess / inputs.prior_deviation - SHOAL_DEVIATIONS + probable / 2, 0, 1)
    weight *= possible * ~is_sounded
    variance = deviation**2 + weight * (
        inputs.prior_deviation**2 - deviation**2 + (1 - weight) * excess**2
    )
    return mean - weight * excess, np.sqrt(variance), weight
