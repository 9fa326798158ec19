"""Kriging of 6S runs that are scattered over geometry and aerosol depth.

A row of conditions is sun zenith, view zenith and relative azimuth in degrees, and aerosol optical
depth at 550 nm. Kriging needs a tenth as many runs as a regular grid of the same accuracy.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.spatial.distance import cdist


class Hyperparameters(NamedTuple):
    """Of one aerosol model. The defaults start the maximum-likelihood fit in the table's script.

    The first six shape `approximate_path`. The others belong to the covariance: a broad Matérn 7/2
    term, and a fine term in the scattering angle, which follows the aerosol's phase function.
    """

    extinction: float = 0.6
    aerosol_phase: float = 0.25
    diffusion: float = 0.4
    multiple_scattering: float = 0.25
    saturation: float = 0.2
    spectral_slope: float = 0.2
    depth_offset: float = 1.0
    cosine_sum_scale: float = 0.6
    air_mass_scale: float = 0.6
    angle_scale: float = 0.6
    depth_scale: float = 1.0
    fine_variance: float = 0.5
    fine_angle_radians: float = 1.0
    fine_scale: float = 0.1
    fine_depth_offset: float = 0.6
    nugget: float = 2e-8


def fit_interpolator(
    conditions: np.ndarray, values: np.ndarray, rayleigh_depth: np.ndarray, shape: Hyperparameters
) -> Callable[[tuple[float, ...]], np.ndarray]:
    """Return a function from one row of conditions to values by quantity and band.

    Parameters
    ----------
    conditions
        One row per run.
    values
        Positive, by run, quantity and band. The first quantity is path reflectance.
    rayleigh_depth
        Roughly the molecular optical depth of each band.
    shape
        The hyperparameters.
    """
    logs = np.log(values, dtype=float)
    logs[:, 0] -= np.log(approximate_path(conditions, rayleigh_depth, shape))
    residuals = (logs - (mean := logs.mean(axis=0))).reshape(len(logs), -1)
    covariance = compute_covariance(conditions, conditions, shape)
    weights = cho_solve(cho_factor(covariance + shape.nugget * np.eye(len(logs))), residuals)

    def interpolate(row: tuple[float, ...]) -> np.ndarray:
        query = np.array([row])
        result = np.exp(
            mean + (compute_covariance(query, conditions, shape) @ weights).reshape(mean.shape)
        )
        result[0] *= approximate_path(query, rayleigh_depth, shape)[0]
        return result

    return interpolate


def approximate_path(
    conditions: np.ndarray, rayleigh_depth: np.ndarray, shape: Hyperparameters
) -> np.ndarray:
    """Return single plus multiple scattering, by row of `conditions` and `rayleigh_depth`."""
    sun, view, cosine = _compute_cosines(conditions)[..., None]
    aerosol = conditions[:, 3:] * (10 * rayleigh_depth) ** shape.spectral_slope
    total, diffusing = (rayleigh_depth + k * aerosol for k in (shape.extinction, shape.diffusion))
    phase = 0.75 * (1 + cosine**2) * rayleigh_depth + shape.aerosol_phase * aerosol
    single = phase / total * -np.expm1(-total * (1 / sun + 1 / view)) / (4 * (sun + view))
    multiple = np.expm1(-diffusing / sun) * np.expm1(-diffusing / view)
    return single + shape.multiple_scattering * multiple / (1 + shape.saturation * diffusing)


def compute_covariance(first: np.ndarray, second: np.ndarray, shape: Hyperparameters) -> np.ndarray:
    """Return the covariance between the rows of conditions `first` and `second`."""
    (x, x_angle, x_weight), (y, y_angle, y_weight) = (
        _embed(rows, shape) for rows in (first, second)
    )
    distance = cdist(x, y)
    broad = (1 + distance * (1 + distance * (0.4 + distance / 15))) * np.exp(-distance)
    angle = np.abs(x_angle[:, None] - y_angle) / shape.fine_angle_radians
    fine = (1 + angle) * np.exp(-angle - shape.fine_scale * distance**2)
    return broad + shape.fine_variance * np.outer(x_weight, y_weight) * fine


def _compute_cosines(conditions: np.ndarray) -> np.ndarray:
    """Return the cosines of the two zenith angles, and of the angle from backscatter."""
    sun, view, azimuth = np.radians(conditions[:, :3].T)
    cosine = np.cos(sun) * np.cos(view) + np.sin(sun) * np.sin(view) * np.cos(azimuth)
    return np.array([np.cos(sun), np.cos(view), cosine.clip(-1, 1)])


def _embed(
    conditions: np.ndarray, shape: Hyperparameters
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return coordinates that are symmetric in sun and view, as scattering is; the angle from
    backscatter in radians; and roughly the fraction of the path that aerosol scatters once."""
    (sun, view, cosine), depth = _compute_cosines(conditions), conditions[:, 3]
    air_mass = 1 / sun + 1 / view
    coordinates = np.c_[
        shape.cosine_sum_scale * np.log(sun + view),
        shape.air_mass_scale * np.log(air_mass),
        shape.angle_scale * cosine,
        shape.depth_scale * np.log(depth + shape.depth_offset),
    ]
    weight = depth / (depth + shape.fine_depth_offset) / (1 + 0.6 * depth * air_mass)
    return coordinates, np.arccos(cosine), weight
