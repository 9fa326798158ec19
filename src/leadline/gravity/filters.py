"""Wavenumber-domain filters. The cosine transform mirrors the edges, which avoids ringing."""

import numpy as np
from scipy import fft

from leadline.core.grid import Grid


def compute_wavenumbers(grid: Grid) -> np.ndarray:
    """Return the radial wavenumber of each coefficient of `compute_dct`, in cycles/km.

    Parameters
    ----------
    grid
        Grid of the transformed array.
    """
    row_wavenumbers, col_wavenumbers = (
        np.arange(cell_count) / (2 * cell_count * cell_m / 1000)
        for cell_count, cell_m in zip(grid.shape, grid.cell_m, strict=True)
    )
    return np.hypot(row_wavenumbers[:, None], col_wavenumbers).astype(np.float32)


def compute_dct(values: np.ndarray) -> np.ndarray:
    """Return the discrete cosine transform (type II) in float32.

    Parameters
    ----------
    values
        Gridded values without NaN.
    """
    return fft.dctn(values.astype(np.float32))


def invert_dct(coefficients: np.ndarray) -> np.ndarray:
    """Return the inverse of `compute_dct`.

    Parameters
    ----------
    coefficients
        Cosine transform coefficients.
    """
    return fft.idctn(coefficients)


def compute_gaussian_response(wavenumbers: np.ndarray, sigma_km: float) -> np.ndarray:
    """Return the transfer function of a Gaussian low-pass filter.

    Parameters
    ----------
    wavenumbers
        Output of `compute_wavenumbers`, in cycles/km.
    sigma_km
        Standard deviation of the Gaussian kernel in kilometres.
    """
    return np.exp(np.maximum(-2 * (np.pi * sigma_km * wavenumbers) ** 2, -40))


def smooth_gaussian(values: np.ndarray, wavenumbers: np.ndarray, sigma_km: float) -> np.ndarray:
    """Apply a Gaussian low-pass filter.

    Parameters
    ----------
    values
        Gridded values without NaN.
    wavenumbers
        Output of `compute_wavenumbers`, in cycles/km.
    sigma_km
        Standard deviation of the Gaussian kernel in kilometres.
    """
    return invert_dct(compute_dct(values) * compute_gaussian_response(wavenumbers, sigma_km))
