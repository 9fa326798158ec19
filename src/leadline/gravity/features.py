"""Gravity features per cell: band-pass anomalies, roughness, anisotropy and coast proximity."""

import numpy as np
from scipy import ndimage

from leadline.core.quality import Quality
from leadline.gravity.fields import Fields
from leadline.gravity.filters import (
    compute_dct,
    compute_gaussian_response,
    compute_wavenumbers,
    invert_dct,
    smooth_gaussian,
)

BAND_SIGMAS_KM = (2.8, 5.5, 11, 22, 44, 88)
COAST_DECAY_LENGTHS_KM = (5, 20, 70)
STRUCTURE_TENSOR_SIGMA_KM = 15


def compute_neighbourhood_features(fields: Fields) -> np.ndarray:
    """Return float32 features of shape (row, column, feature). The last feature is roughness.

    Parameters
    ----------
    fields
        Gravity anomaly in mGal and, optionally, the vertical gradient in Eötvös and the
        deflections of the vertical in µrad.
    """
    grid, anomaly = fields.grid, fields.values["anomaly"]
    k = compute_wavenumbers(grid)
    spectrum = compute_dct(anomaly)
    cell_km = np.array(grid.cell_m) / 1000
    low_passed = [
        anomaly,
        *(invert_dct(spectrum * compute_gaussian_response(k, sigma)) for sigma in BAND_SIGMAS_KM),
    ]
    features = [anomaly, *np.subtract(low_passed[:-1], low_passed[1:]), low_passed[-1]]

    # The gradient follows from the anomaly by Laplace's equation; 1 mGal/km is 10 Eötvös.
    gradient = fields.values.get("gradient")
    if gradient is None:
        gradient = invert_dct(spectrum * 20 * np.pi * k * compute_gaussian_response(k, 1.5))
    fine, coarse = smooth_gaussian(gradient, k, 3.7), smooth_gaussian(gradient, k, 7.4)
    features += [gradient, gradient - fine, fine - coarse]
    if {"east", "north"} <= fields.values.keys():
        east, north = (
            component - smooth_gaussian(component, k, 22)
            for component in (fields.values["east"], fields.values["north"])
        )
        features.append(np.log(np.hypot(east, north) + 1))

    # Structure tensor: depth varies least along the strike of abyssal hills and fracture zones.
    row_gradient, col_gradient = np.gradient(anomaly - low_passed[3], *cell_km)
    xx, yy, xy = (
        smooth_gaussian(component, k, STRUCTURE_TENSOR_SIGMA_KM)
        for component in (
            col_gradient * col_gradient,
            row_gradient * row_gradient,
            col_gradient * row_gradient,
        )
    )
    features += [component / (np.abs(xx + yy) + 1e-4) for component in (xx - yy, 2 * xy)]

    sea_mask = fields.quality != Quality.LAND
    coast_distance_km = (
        np.full(grid.shape, np.inf)
        if sea_mask.all()
        else ndimage.distance_transform_edt(sea_mask, cell_km)
    )
    features += [np.exp(-coast_distance_km / scale) for scale in COAST_DECAY_LENGTHS_KM]
    features.append(np.log(np.hypot(*np.gradient(anomaly, *cell_km)) + 0.15))
    features += [np.log(np.abs(smooth_gaussian(gradient**2, k, sigma)) + 1) for sigma in (22, 7.4)]
    return np.stack(features, -1, dtype=np.float32)
