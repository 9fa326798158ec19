"""The interface of a domain."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from leadline.core.points import TrainingPoints
from leadline.core.raster import FeatureBatch, RasterSource
from leadline.models.estimator import FitOptions
from leadline.uncertainty.calibration import ErrorCovariate


@dataclass(frozen=True)
class Domain(ABC):
    """What the training data says of where an estimator applies, which no withheld gap can show.

    `variables` are those of the source that its methods read. Soundings deeper than
    `max_calibration_depth_m` lie where it gives no depth, so they do not calibrate the interval.
    """

    variables: ClassVar[tuple[str, ...]] = ()
    max_calibration_depth_m: ClassVar[float] = np.inf

    @staticmethod
    def select_learnable(
        source: RasterSource, points: TrainingPoints, options: FitOptions
    ) -> np.ndarray:
        """Return which `points` an estimator should learn from and be calibrated on."""
        return np.ones(len(points), bool)

    @classmethod
    @abstractmethod
    def fit(
        cls,
        source: RasterSource,
        points: TrainingPoints,
        is_learnable: np.ndarray,
        options: FitOptions,
    ) -> Self:
        """Describe `points`, of which the estimator learns those that are `is_learnable`."""

    def compute_covariates(self, features: FeatureBatch) -> dict[str, ErrorCovariate]:
        """Return covariates of the error at `features`, beside the estimator's own."""
        return {}

    @abstractmethod
    def bound_half_width(
        self, features: FeatureBatch, depth: np.ndarray, half_width: np.ndarray
    ) -> np.ndarray:
        """Return the calibrated `half_width` of `depth`, in metres, bounded for extrapolation."""

    def classify_cells(
        self,
        features: FeatureBatch,
        depth: np.ndarray,
        half_width: np.ndarray,
        covariates: dict[str, ErrorCovariate],
    ) -> np.ndarray:
        """Return the `Quality` code of each cell, given its prediction in metres."""
        return np.zeros(len(features), np.uint8)

    def get_diagnostics(self) -> dict[str, Any]:
        """Return facts about the domain for the report, as JSON values."""
        return {}
