"""What the optical paper's five estimators share: their inputs."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.preprocessing import StandardScaler

from leadline.core.points import TrainingPoints
from leadline.core.raster import FeatureBatch
from leadline.core.sensors import CORE_BANDS, Band
from leadline.models.estimator import Estimator, FitOptions, Prediction
from leadline.optics.source import OpticalSource
from leadline.optics.uqaa import uqaa

PAPER_TRAINING_POINTS = 4000


@dataclass(frozen=True)
class PixelwiseEstimator(Estimator):
    """Inputs are four Rrs and, if the model's name ends in `_uqaa`, C and a_g(440); standardised.

    `uqaa_bands` has the fields of each core `Band`, or is None without UQAA.
    """

    uqaa_bands: np.ndarray | None
    input_mean: np.ndarray
    input_scale: np.ndarray
    variables = ("rrs",)
    default_training_points = PAPER_TRAINING_POINTS

    @staticmethod
    @abstractmethod
    def fit_regressor(inputs: np.ndarray, depth: np.ndarray, options: FitOptions) -> dict[str, Any]:
        """Learn `depth`, in metres, from standardised `inputs`; return the subclass's fields."""

    @abstractmethod
    def predict_depth(self, inputs: np.ndarray) -> np.ndarray:
        """Return depth in metres for standardised `inputs`."""

    @classmethod
    def fit(cls, source: OpticalSource, points: TrainingPoints, options: FitOptions) -> Self:
        core_bands = np.array(source.scene.imagery.bands[: len(CORE_BANDS)])
        bands = core_bands if options.name.endswith("_uqaa") else None
        scaler = StandardScaler()
        inputs = scaler.fit_transform(
            _build_inputs(source.sample_points(points.row, points.col), bands)
        )
        fields = cls.fit_regressor(inputs.astype(np.float32), points.depth, options)
        return cls(bands, scaler.mean_, scaler.scale_, **fields)

    def predict(self, features: FeatureBatch, device: str = "cpu") -> Prediction:
        inputs = (_build_inputs(features, self.uqaa_bands) - self.input_mean) / self.input_scale
        return Prediction(self.predict_depth(inputs.astype(np.float32)))


def _build_inputs(features: FeatureBatch, uqaa_bands: np.ndarray | None) -> np.ndarray:
    if uqaa_bands is None:
        return features["rrs"].astype(float)
    water = uqaa(features["rrs"].T, list(map(Band._make, uqaa_bands)))
    return np.column_stack([features["rrs"], water.chlorophyll, water.cdom]).astype(float)
