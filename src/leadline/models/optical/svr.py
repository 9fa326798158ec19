"""Support vector regression with an RBF kernel and LIBSVM's defaults."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVR

from leadline.core.parallel import map_in_chunks
from leadline.models.estimator import FitOptions
from leadline.models.optical.pixelwise import PixelwiseEstimator


@dataclass(frozen=True)
class SupportVectorRegression(PixelwiseEstimator):
    """The dual form of a fitted `SVR`."""

    support_vectors: np.ndarray
    dual_coefficients: np.ndarray
    intercept: float

    @staticmethod
    def fit_regressor(inputs: np.ndarray, depth: np.ndarray, options: FitOptions) -> dict[str, Any]:
        penalty, epsilon = options.settings.svr_penalty, options.settings.svr_epsilon
        machine = SVR(C=penalty, epsilon=epsilon, gamma="auto").fit(inputs, depth)
        return {
            "support_vectors": machine.support_vectors_,
            "dual_coefficients": machine.dual_coef_[0],
            "intercept": machine.intercept_[0],
        }

    def predict_depth(self, inputs: np.ndarray) -> np.ndarray:
        def predict_chunk(rows: slice) -> np.ndarray:
            return rbf_kernel(inputs[rows], self.support_vectors) @ self.dual_coefficients

        return np.concatenate(map_in_chunks(predict_chunk, len(inputs), 256)) + self.intercept
