"""ELM: random sigmoid units, and output weights by least squares."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit

from leadline.models.estimator import FitOptions
from leadline.models.optical.pixelwise import PixelwiseEstimator


@dataclass(frozen=True)
class ExtremeLearningMachine(PixelwiseEstimator):
    """One hidden layer that is never trained."""

    hidden_weights: np.ndarray
    hidden_biases: np.ndarray
    output_weights: np.ndarray

    @staticmethod
    def fit_regressor(inputs: np.ndarray, depth: np.ndarray, options: FitOptions) -> dict[str, Any]:
        unit_count = options.settings.hidden_units
        weights = options.rng.uniform(-1, 1, (inputs.shape[1], unit_count))
        biases = options.rng.uniform(0, 1, unit_count)
        output = np.linalg.lstsq(expit(inputs @ weights + biases), depth, rcond=1e-6)[0]
        return {"hidden_weights": weights, "hidden_biases": biases, "output_weights": output}

    def predict_depth(self, inputs: np.ndarray) -> np.ndarray:
        return expit(inputs @ self.hidden_weights + self.hidden_biases) @ self.output_weights
