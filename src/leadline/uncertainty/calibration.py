"""The 95% interval of every model, calibrated on errors at soundings that a fit did not see."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import minimize

COVERAGE = 0.95
NORMAL_QUANTILE = 1.96
PRIOR_SAMPLE_SIZE = 30.0  # the number of errors that the prior slopes and factor are worth


class ErrorCovariate(NamedTuple):
    """A value per cell in which the logarithm of the error may be linear."""

    values: np.ndarray
    prior_slope: float = 0.0
    min_slope: float | None = None


@dataclass(frozen=True)
class IntervalCalibration:
    """Half-width = exp(intercept + slopes · covariates): a conformalised scale regression.

    No covariate is followed below its entry in `minima`, so that no interval shrinks to nothing.
    """

    intercept: float
    slopes: dict[str, float]
    minima: dict[str, float]

    @classmethod
    def fit(
        cls,
        errors: np.ndarray,
        covariates: Mapping[str, ErrorCovariate],
        prior_factor: float | None = None,
    ) -> Self:
        """Calibrate on withheld soundings.

        Parameters
        ----------
        errors
            Predicted less measured depth, in metres.
        covariates
            Their covariates, by name.
        prior_factor
            The half-width over exp(prior slopes · covariates), if the model knows its own error.
            Few `errors` then move the interval only a little, and none leave it as it is.
        """
        prior = np.array([covariate.prior_slope for covariate in covariates.values()])
        if prior_factor and not len(errors):
            slopes = dict(zip(covariates, prior.tolist(), strict=True))
            return cls(np.log(prior_factor), slopes, dict.fromkeys(covariates, -1e9))
        design = np.column_stack([c.values for c in covariates.values()]).astype(float)
        centre, minima = design.mean(axis=0), design.min(axis=0) - 0.5
        size = np.abs(errors) + 1e-3 * np.abs(errors).mean() + 1e-9
        design -= centre

        def compute_loss(slopes: np.ndarray) -> tuple[float, np.ndarray]:
            """Return the profile likelihood of Laplace errors, and its gradient."""
            scaled = size * np.exp(-design @ slopes)
            penalty = PRIOR_SAMPLE_SIZE / len(size) * (slopes - prior)
            loss = np.log(scaled.mean()) + 0.5 * penalty @ (slopes - prior)
            return loss, penalty - scaled @ design / scaled.sum()

        bounds = [(covariate.min_slope, None) for covariate in covariates.values()]
        fitted = minimize(compute_loss, prior, jac=True, method="L-BFGS-B", bounds=bounds).x
        level = min(COVERAGE * (1 + 1 / len(size)), 1.0)
        log_factor = np.log(np.quantile(size * np.exp(-design @ fitted), level, method="higher"))
        if prior_factor:
            weight = PRIOR_SAMPLE_SIZE / (PRIOR_SAMPLE_SIZE + len(size))
            log_factor += weight * (np.log(prior_factor) + centre @ prior - log_factor)
        return cls(
            log_factor - centre @ fitted,
            dict(zip(covariates, fitted.tolist(), strict=True)),
            dict(zip(covariates, minima.tolist(), strict=True)),
        )

    def compute_half_width(self, covariates: Mapping[str, ErrorCovariate]) -> np.ndarray:
        """Return the half-width of the 95% interval in metres, from the `covariates` of cells."""
        exponent = np.float32(self.intercept)
        for name, slope in self.slopes.items():
            exponent = exponent + slope * np.maximum(covariates[name].values, self.minima[name])
        return np.exp(np.minimum(exponent, 10))
