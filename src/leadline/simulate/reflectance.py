"""Shallow-water reflectance, by the semi-analytical model of Lee et al. (1998, 1999)."""

import math
from typing import Any

import numpy as np

from leadline.core.sensors import Band

# Reflectance in blue, green, red and NIR.
SAND_ALBEDO, CORAL_ALBEDO, FOREST_ALBEDO = np.array(
    [[0.33, 0.42, 0.47, 0.5], [0.06, 0.11, 0.09, 0.25], [0.03, 0.07, 0.04, 0.4]]
)


def compute_shallow_rrs(
    depth_m: np.ndarray, bottom: np.ndarray, bands: list[Band], chlorophyll: float, cdom: float
) -> np.ndarray:
    """Return the remote-sensing reflectance in 1/sr, shape (band, row, column).

    Parameters
    ----------
    depth_m
        Water depth in metres, shape (row, column).
    bottom
        Bottom albedo, shape (band, row, column).
    bands
        Optical constants of each band.
    chlorophyll
        Chlorophyll concentration in mg/m³.
    cdom
        Absorption by coloured dissolved organic matter at 440 nm, in 1/m.
    """
    phytoplankton_absorption, band_rrs = 0.06 * chlorophyll**0.65, []
    for band, albedo in zip(bands, bottom, strict=True):
        absorption = band.water_absorption + cdom * np.exp(-0.015 * (band.centre_nm - 440))
        absorption += (
            band.a0 + band.a1 * np.log(phytoplankton_absorption)
        ) * phytoplankton_absorption
        backscatter = (
            band.water_backscatter + 0.0111 * chlorophyll**0.62 * (550 / band.centre_nm) ** 0.68
        )
        band_rrs.append(compute_lee_rrs(absorption, backscatter, depth_m, albedo, 1.1))
    return np.array(band_rrs)


def compute_lee_rrs(
    absorption: Any, backscatter: Any, depth_m: Any, albedo: Any, sun_secant: Any
) -> Any:
    """Return the remote-sensing reflectance in 1/sr, for numpy arrays or torch tensors.

    Parameters
    ----------
    absorption, backscatter
        Total coefficients of the water, in 1/m.
    depth_m
        Water depth in metres.
    albedo
        Reflectance of the bottom.
    sun_secant
        Secant of the sun's zenith angle under water.
    """
    u, optical_depth = (
        backscatter / (absorption + backscatter),
        (absorption + backscatter) * depth_m,
    )
    column_transmittance = math.e ** (-(sun_secant + 1.03 * (1 + 2.4 * u) ** 0.5) * optical_depth)
    bottom_transmittance = math.e ** (-(sun_secant + 1.04 * (1 + 5.4 * u) ** 0.5) * optical_depth)
    column_rrs = (0.084 + 0.17 * u) * u * (1 - column_transmittance)
    subsurface_rrs = column_rrs + albedo / math.pi * bottom_transmittance
    return 0.52 * subsurface_rrs / (1 - 1.7 * subsurface_rrs)
