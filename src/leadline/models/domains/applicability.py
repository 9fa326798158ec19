"""The area of applicability of empirical optical models, which have no physics to rely on."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from leadline.core.points import TrainingPoints, compute_depth_limit, to_isotropic_coordinates
from leadline.core.quality import Quality
from leadline.core.raster import FeatureBatch, RasterSource
from leadline.kernels.coarse_grid import CoarseGrid
from leadline.models.domains.domain import Domain
from leadline.models.domains.extinction import MIN_FEATURE_SCALE, estimate_extinction_depth
from leadline.models.estimator import FitOptions
from leadline.uncertainty.calibration import ErrorCovariate
from leadline.uncertainty.remoteness import tabulate_remoteness

MAX_SAMPLE_SIZE = 5000
MIN_DEEP_SOUNDINGS = 5
OPTICALLY_DEEP_ODDS = 0.5
CLUSTER_COUNT, MIN_CLUSTER_SIZE = 15, 12
MAX_RELATIVE_DISSIMILARITY = 2.0  # times that of the most atypical training pixels
# A cell is masked if this fraction of its half-width, or of the depth limit, takes it past that.
LIMIT_HALF_WIDTH_FRACTION, LIMIT_MARGIN = 0.4, 0.11
INSHORE_LAND_FRACTION = 0.01
REMOTE_DEPTH_FRACTION = 0.8
# A half-width is uninformative at this fraction of the depth limit, and at the second in 0 m.
MAX_RELATIVE_WIDTH, MAX_RELATIVE_WIDTH_AT_SURFACE = 0.45, 0.15


@dataclass(frozen=True)
class ApplicabilityDomain(Domain):
    """Masks pixels that are optically deep, dissimilar to all training pixels, or too uncertain.

    Optically deep water is found by logistic regression on soundings past the extinction depth.
    The dissimilarity index is the log distance to the nearest cluster of training pixels.
    """

    feature_mean: np.ndarray
    feature_scale: np.ndarray
    cluster_centres: np.ndarray
    max_dissimilarity: float
    deep_coefficients: np.ndarray
    deep_intercept: float
    min_green: float
    depth_limit_m: float
    remoteness: CoarseGrid
    variables = ("neighbourhood",)

    @staticmethod
    def select_learnable(
        source: RasterSource, points: TrainingPoints, options: FitOptions
    ) -> np.ndarray:
        if not len(points):
            return np.zeros(0, bool)
        sample = points.subsample(MAX_SAMPLE_SIZE // 2, options.rng)
        limit_m = options.settings.max_depth or estimate_extinction_depth(source, sample)
        return points.depth <= limit_m

    @classmethod
    def fit(
        cls,
        source: RasterSource,
        points: TrainingPoints,
        is_learnable: np.ndarray,
        options: FitOptions,
    ) -> Self:
        index = options.rng.permutation(len(points))[:MAX_SAMPLE_SIZE]
        features, is_visible = (
            source.sample_points(points.row[index], points.col[index]),
            is_learnable[index],
        )
        scaler = StandardScaler().fit(features["neighbourhood"])
        mean, scale = scaler.mean_, np.sqrt(scaler.var_) + MIN_FEATURE_SCALE
        scaled = (features["neighbourhood"] - mean) / scale
        cluster_count = max(min(CLUSTER_COUNT, is_visible.sum() // MIN_CLUSTER_SIZE), 1)
        seed = int(options.rng.integers(2**31))
        centres = (
            KMeans(cluster_count, max_iter=5, random_state=seed)
            .fit(scaled[is_visible])
            .cluster_centers_
        )
        typical = np.quantile(_compute_dissimilarity(scaled[is_visible], centres), 0.995)
        coefficients, intercept = np.zeros(len(mean)), -100.0
        if np.sum(~is_visible) >= MIN_DEEP_SOUNDINGS:
            classifier = LogisticRegression(max_iter=1000).fit(scaled, ~is_visible)
            coefficients, intercept = classifier.coef_[0], classifier.intercept_[0]
        learned = points[is_learnable]
        xy = to_isotropic_coordinates(source.grid, learned.row, learned.col)
        return cls(
            mean.astype(np.float32),
            scale.astype(np.float32),
            centres.astype(np.float32),
            float(typical + np.log(MAX_RELATIVE_DISSIMILARITY)),
            (coefficients / scale).astype(np.float32),
            float(intercept - mean / scale @ coefficients),
            float(np.quantile(features["smoothed_green"][is_visible], 0.005)),
            compute_depth_limit(learned),
            tabulate_remoteness(source.grid, xy),
        )

    def compute_covariates(self, features: FeatureBatch) -> dict[str, ErrorCovariate]:
        scaled = (features["neighbourhood"] - self.feature_mean) / self.feature_scale
        dissimilarity = _compute_dissimilarity(scaled, self.cluster_centres)
        return {"dissimilarity_index": ErrorCovariate(dissimilarity, 0.3, min_slope=0.0)}

    def classify_cells(
        self,
        features: FeatureBatch,
        depth: np.ndarray,
        half_width: np.ndarray,
        covariates: dict[str, ErrorCovariate],
    ) -> np.ndarray:
        """No empirical model predicts past its training depths, so one near them may be short."""
        limit = self.depth_limit_m
        margin = np.minimum(LIMIT_HALF_WIDTH_FRACTION * half_width, LIMIT_MARGIN * limit)
        # Darkness alone is seagrass as often as depth, but not where the model also says deep.
        is_dark = (features["smoothed_green"] < self.min_green) & (depth > limit / 2)
        is_past_limit = (depth + margin > limit) | is_dark
        max_width = np.minimum(
            MAX_RELATIVE_WIDTH * limit, MAX_RELATIVE_WIDTH_AT_SURFACE * limit + 2 * depth
        )
        is_dissimilar = covariates["dissimilarity_index"].values > self.max_dissimilarity
        deep_logit = features["neighbourhood"] @ self.deep_coefficients + self.deep_intercept
        # Beside a shore, what looks deep is more often a dark shoal, so it is not called deep.
        is_deep = is_past_limit & (features["land_fraction"] < INSHORE_LAND_FRACTION)
        return np.select(
            [
                is_deep | (deep_logit > np.log(OPTICALLY_DEEP_ODDS)),
                is_past_limit | is_dissimilar | (half_width > max_width),
            ],
            np.array([Quality.TOO_DEEP, Quality.UNFAMILIAR], np.uint8),
            np.uint8(Quality.MAPPED),
        )

    def bound_half_width(
        self, features: FeatureBatch, depth: np.ndarray, half_width: np.ndarray
    ) -> np.ndarray:
        # No calibration sounding was past the limit, so an interval that reaches it is too short.
        widened = half_width + 2 * np.maximum(depth + half_width - self.depth_limit_m, 0)
        remoteness = self.remoteness.interpolate(features.row, features.col)
        return np.maximum(widened, REMOTE_DEPTH_FRACTION * remoteness * depth)

    def get_diagnostics(self) -> dict[str, Any]:
        return {"depth_limit": self.depth_limit_m}


def _compute_dissimilarity(scaled: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Return the log distance from each row to its nearest centre, kept finite at a centre."""
    squared = ((centres**2).sum(axis=1)[:, None] - 2 * centres @ scaled.T).min(axis=0)
    return 0.5 * np.log(np.maximum(squared + np.einsum("ij,ij->i", scaled, scaled), 0) + 0.25)
