"""Radial power spectra and coherence of depth grids, with wavelengths in ground kilometres."""

import numpy as np
import pandas as pd
from scipy import fft

from leadline.core.grid import Grid
from leadline.gravity.fields import fill_nodata

TAPER_FRACTION = 0.2  # fraction of each axis that the Tukey window tapers


def compute_radial_spectra(depth: np.ndarray, other_depth: np.ndarray, grid: Grid) -> pd.DataFrame:
    """Compute the radially averaged power spectra and the coherence of two grids.

    Parameters
    ----------
    depth, other_depth
        Depths in metres. NaN cells are filled and a planar trend is removed.
    grid
        Grid of both arrays.

    Returns
    -------
    pandas.DataFrame
        `wavelength_km`, the power spectral densities `power_db` and `other_power_db` in dB
        relative to 1 m²·km², and `coherence`.
    """
    cell_km = np.array(grid.cell_m) / 1000
    ramps = (
        np.minimum((1 - np.abs(np.linspace(-1, 1, n))) / TAPER_FRACTION, 1) for n in grid.shape
    )
    taper = np.outer(*(np.sin(np.pi / 2 * ramp) ** 2 for ramp in ramps))
    spectrum, other_spectrum = (
        fft.fft2(_remove_planar_trend(values) * taper).ravel() for values in (depth, other_depth)
    )
    wavenumbers = np.hypot(
        fft.fftfreq(grid.height, cell_km[0])[:, None], fft.fftfreq(grid.width, cell_km[1])
    ).ravel()
    bin_width = 1 / min(cell_km * grid.shape)
    bin_index = np.round(wavenumbers / bin_width).astype(int)
    bins = np.arange(1, int(0.5 / cell_km.max() / bin_width) + 1)

    def average_radially(values: np.ndarray) -> np.ndarray:
        bin_means = np.bincount(bin_index, values)[bins] / np.bincount(bin_index)[bins]
        return bin_means * cell_km.prod() / np.sum(taper**2)

    power = average_radially(np.abs(spectrum) ** 2)
    other_power = average_radially(np.abs(other_spectrum) ** 2)
    cross_power = average_radially((spectrum * other_spectrum.conj()).real)
    return pd.DataFrame(
        {
            "wavelength_km": 1 / (bins * bin_width),
            "power_db": 10 * np.log10(power),
            "other_power_db": 10 * np.log10(other_power),
            "coherence": cross_power**2 / (power * other_power),
        }
    )


def _remove_planar_trend(values: np.ndarray) -> np.ndarray:
    values = fill_nodata(values).astype(float)
    values -= values.mean()
    for coordinate in np.ogrid[-1 : 1 : values.shape[0] * 1j, -1 : 1 : values.shape[1] * 1j]:
        values -= coordinate * np.mean(values * coordinate) / np.mean(coordinate**2)
    return values
