"""The domain of the optical hybrids, from the physics of the prior and from the interval."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.spatial import KDTree

from leadline.core.limits import MAX_OPTICAL_DEPTH_M
from leadline.core.points import TrainingPoints, compute_depth_limit, to_isotropic_coordinates
from leadline.core.quality import Quality
from leadline.core.raster import FeatureBatch, RasterSource
from leadline.kernels.coarse_grid import CoarseGrid
from leadline.models.domains.domain import Domain
from leadline.models.estimator import FitOptions
from leadline.models.hybrid.modes import ModePosterior, compute_local_deviation, compute_log_depth
from leadline.models.hybrid.optical import PROBABLE_SHOAL_LOGIT
from leadline.uncertainty.calibration import NORMAL_QUANTILE, ErrorCovariate
from leadline.uncertainty.remoteness import tabulate_remoteness

OUTLIER_DEVIATIONS, OUTLIER_NEIGHBOUR_COUNT = 3.5, 4
# An interval is uninformative past this fraction of the depth, plus these metres where the
# image shows the bottom.
MAX_RELATIVE_HALF_WIDTH, VISIBLE_HALF_WIDTH_M = 0.45, 4.0
# Past the deepest soundings, the prior's error widens a calibrated interval by at most this factor.
MAX_CENSORED_WIDENING = 2.0


@dataclass(frozen=True)
class PhysicalDomain(Domain):
    """Masks what the prior finds obscured, and water whose interval says little.

    Attributes
    ----------
    max_depth_m
        No cell but a shoal is mapped if its interval reaches below this.
    depth_limit_m, remoteness
        Where the soundings stop, in depth and in position. None with no soundings.
    """

    max_depth_m: float
    depth_limit_m: float | None = None
    remoteness: CoarseGrid | None = None
    variables = ("prior",)
    max_calibration_depth_m = MAX_OPTICAL_DEPTH_M

    @staticmethod
    def select_learnable(
        source: RasterSource, points: TrainingPoints, options: FitOptions
    ) -> np.ndarray:
        """Leave out blunders: soundings far deeper than both the image and their neighbours say.
        One that is too shallow may be a real hazard, and is kept."""
        if len(points) < 2:
            return np.ones(len(points), bool)
        features = source.sample_points(points.row, points.col)
        xy = to_isotropic_coordinates(source.grid, points.row, points.col)
        log_depth = compute_log_depth(points.depth)
        mean, mode_variance = ModePosterior.fit(features, xy, log_depth).predict(features)
        score = (log_depth - mean) / np.sqrt(mode_variance + compute_local_deviation(features) ** 2)
        ranks = range(2, min(OUTLIER_NEIGHBOUR_COUNT + 1, len(points)) + 1)
        neighbour_score = np.median(score[KDTree(xy).query(xy, ranks)[1]], axis=1)
        return score - np.maximum(neighbour_score, 0) < OUTLIER_DEVIATIONS

    @classmethod
    def fit(
        cls,
        source: RasterSource,
        points: TrainingPoints,
        is_learnable: np.ndarray,
        options: FitOptions,
    ) -> Self:
        max_depth_m, learned = (
            options.settings.max_depth or MAX_OPTICAL_DEPTH_M,
            points[is_learnable],
        )
        if not len(learned):
            return cls(max_depth_m)
        xy = to_isotropic_coordinates(source.grid, learned.row, learned.col)
        return cls(max_depth_m, compute_depth_limit(learned), tabulate_remoteness(source.grid, xy))

    def bound_half_width(
        self, features: FeatureBatch, depth: np.ndarray, half_width: np.ndarray
    ) -> np.ndarray:
        """Outside the survey or below it, nothing is calibrated, so the prior's error applies."""
        if self.remoteness is None or self.depth_limit_m is None:
            return half_width
        overshoot = np.clip((depth + half_width - self.depth_limit_m) / half_width, 0, 1)
        prior_half_width = NORMAL_QUANTILE * compute_local_deviation(features) * (1 + depth)
        outside = self.remoteness.interpolate(features.row, features.col) * prior_half_width
        below = np.minimum(overshoot * prior_half_width, MAX_CENSORED_WIDENING * half_width)
        return np.maximum(half_width, np.maximum(outside, below))

    def classify_cells(
        self,
        features: FeatureBatch,
        depth: np.ndarray,
        half_width: np.ndarray,
        covariates: dict[str, ErrorCovariate],
    ) -> np.ndarray:
        is_optically_deep = features["optically_deep_logit"] > 0
        relative_limit = MAX_RELATIVE_HALF_WIDTH * depth
        is_too_deep = is_optically_deep & (
            self.bound_half_width(features, depth, half_width) > relative_limit
        )
        is_too_deep |= depth + half_width > self.max_depth_m
        is_uncertain = half_width > relative_limit + VISIBLE_HALF_WIDTH_M
        # A shoal is never blanked for being uncertain: a blank would hide the hazard.
        is_maskable = features["shoal_logit"] < PROBABLE_SHOAL_LOGIT
        return np.select(
            [features["obscured_logit"] > 0, is_too_deep & is_maskable, is_uncertain & is_maskable],
            np.array([Quality.CLOUD, Quality.TOO_DEEP, Quality.UNFAMILIAR], np.uint8),
            np.uint8(Quality.MAPPED),
        )
