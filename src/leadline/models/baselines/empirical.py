"""The two classic regressions of depth on colour."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Self

import numpy as np

from leadline.core.points import TrainingPoints
from leadline.core.raster import FeatureBatch, RasterSource
from leadline.models.estimator import Estimator, FitOptions, Prediction


@dataclass(frozen=True)
class ColourRegression(Estimator):
    """Least squares on terms of Rrs. `min_rrs` is each band's minimum in training, in 1/sr."""

    coefficients: np.ndarray
    min_rrs: np.ndarray
    variables = ("rrs",)

    @staticmethod
    @abstractmethod
    def compute_terms(rrs: np.ndarray, min_rrs: np.ndarray) -> np.ndarray:
        """Return the regressors of `rrs`, which is blue, green, red and NIR by pixel."""

    @classmethod
    def fit(cls, source: RasterSource, points: TrainingPoints, options: FitOptions) -> Self:
        rrs = source.sample_points(points.row, points.col)["rrs"]
        design = np.c_[cls.compute_terms(rrs, rrs.min(axis=0)), np.ones(len(rrs))]
        return cls(np.linalg.lstsq(design, points.depth)[0], rrs.min(axis=0))

    def predict(self, features: FeatureBatch, device: str = "cpu") -> Prediction:
        terms = self.compute_terms(features["rrs"], self.min_rrs)
        return Prediction(terms @ self.coefficients[:-1] + self.coefficients[-1])


class Stumpf(ColourRegression):
    """Stumpf et al. (2003): the ratio of the logarithms of blue and green, with n = 1000."""

    @staticmethod
    def compute_terms(rrs: np.ndarray, min_rrs: np.ndarray) -> np.ndarray:
        blue, green, _, _ = np.log(np.maximum(1000 * np.pi * rrs.T, 1.5))
        return (blue / green)[:, None]


class Lyzenga(ColourRegression):
    """Lyzenga (1985): the logarithms of blue, green and red above their minima in training."""

    @staticmethod
    def compute_terms(rrs: np.ndarray, min_rrs: np.ndarray) -> np.ndarray:
        blue, green, red, _ = np.log(np.maximum(rrs - min_rrs, 0) + 3e-4).T
        return np.column_stack([blue, green, red])
