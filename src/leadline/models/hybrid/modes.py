"""Condition the scene-wide modes of a prior on soundings: robust Bayesian linear regression."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.spatial import KDTree

from leadline.core.limits import MAX_LABELLED_DEPTH_M
from leadline.core.raster import FeatureBatch

DEGREES_OF_FREEDOM = 4.0  # of the Student's t likelihood
ITERATION_COUNT = 10
# What no simulation shows: a scene-wide error of offset and of slope in log depth, and a floor
# under the local error, which includes that of the soundings' own depths and positions.
OFFSET_DEVIATION, SLOPE_DEVIATION, MIN_LOCAL_DEVIATION = 0.12, 0.1, 0.12
CENTRE_LOG_DEPTH = 2.0
CORRELATION_RADIUS_CELLS = 8.0  # soundings this close share most of their local error


def compute_log_depth(depth: np.ndarray) -> np.ndarray:
    """Return the prior's target for `depth` in metres: log(1 + depth), capped as in pretraining."""
    return np.log1p(np.minimum(depth, MAX_LABELLED_DEPTH_M))


def build_design(features: FeatureBatch) -> np.ndarray:
    """Return the modes at `features`, shape (cell, mode). Their weights are standard normal."""
    anomaly = features["prior_mean"] - np.float32(CENTRE_LOG_DEPTH)
    offset = np.full(len(features), OFFSET_DEVIATION, np.float32)
    return np.column_stack([features["prior_modes"], offset, SLOPE_DEVIATION * anomaly])


def compute_local_deviation(features: FeatureBatch) -> np.ndarray:
    """Return the prior's standard deviation of log depth at `features`, given its modes."""
    return np.sqrt(np.exp(2 * features["prior_log_deviation"]) + MIN_LOCAL_DEVIATION**2)


@dataclass(frozen=True)
class ModePosterior:
    """The mean of the modes' `weights`, and a square root of their covariance."""

    weights: np.ndarray
    covariance_root: np.ndarray

    @classmethod
    def fit(cls, features: FeatureBatch, xy: np.ndarray, log_depth: np.ndarray) -> Self:
        """Condition on the `features`, coordinates and log(1 + depth) of any soundings."""
        design, deviation = build_design(features).astype(float), compute_local_deviation(features)
        residual = log_depth - features["prior_mean"]
        cluster_size = KDTree(xy).query_ball_point(xy, CORRELATION_RADIUS_CELLS, return_length=True)
        variance = deviation**2 + (design**2).sum(axis=1)  # before any sounding is seen
        weights = np.zeros(design.shape[1])
        for _ in range(ITERATION_COUNT):
            squared = (residual - design @ weights) ** 2 / variance
            robust = (DEGREES_OF_FREEDOM + 1) / (DEGREES_OF_FREEDOM + squared)
            weighted = design.T * (robust / (deviation**2 * cluster_size))
            covariance = np.linalg.inv(weighted @ design + np.eye(len(weights)))
            weights = covariance @ weighted @ residual
            variance = deviation**2 + (design @ covariance * design).sum(axis=1)
        return cls(weights.astype(np.float32), np.linalg.cholesky(covariance).astype(np.float32))

    def predict(self, features: FeatureBatch) -> tuple[np.ndarray, np.ndarray]:
        """Return the mean of log depth at `features`, and the variance that its modes leave."""
        design = build_design(features)
        whitened = design @ self.covariance_root
        return features["prior_mean"] + design @ self.weights, np.einsum(
            "ij,ij->i", whitened, whitened
        )
