"""An atmospheric correction that is built in: single scattering, scaled by dark water."""

import numpy as np

from leadline.config.inputs import Geometry
from leadline.core.sensors import Band
from leadline.optics.radiometry import Atmosphere

ANGSTROM = 0.4  # of maritime aerosol
# 300 Dobson units of ozone absorb in the Chappuis band, near this peak, width and optical depth.
OZONE_NM, OZONE_WIDTH_NM, OZONE_DEPTH = 595, 75, 0.037


def compute_scattering_atmosphere(bands: list[Band], geometry: Geometry, haze: float) -> Atmosphere:
    """Model Rayleigh scattering, ozone absorption and maritime aerosol.

    Parameters
    ----------
    bands
        Spectral bands; the fourth is the NIR.
    geometry
        Sun and view angles.
    haze
        Aerosol reflectance in the NIR.
    """
    wavelength_nm = np.array([band.centre_nm for band in bands])
    sun, view = np.radians([geometry.sun_zenith, geometry.view_zenith])
    azimuth = np.radians(geometry.sun_azimuth - geometry.view_azimuth)
    cos_scatter = np.cos(sun) * np.cos(view) + np.sin(sun) * np.sin(view) * np.cos(azimuth)
    wavelength_um = wavelength_nm / 1000  # Rayleigh optical depth: Hansen & Travis (1974)
    optical_depth = (
        0.008569
        * wavelength_um**-4
        * (1 + 0.0113 * wavelength_um**-2 + 0.00013 * wavelength_um**-4)
    )
    rayleigh = optical_depth * 0.75 * (1 + cos_scatter**2) / (4 * np.cos(sun) * np.cos(view))
    air_mass = 1 / np.cos(sun) + 1 / np.cos(view)
    ozone = np.exp(
        -air_mass * OZONE_DEPTH * np.exp(-(((wavelength_nm - OZONE_NM) / OZONE_WIDTH_NM) ** 2))
    )
    path = (rayleigh + haze * (wavelength_nm / wavelength_nm[3]) ** -ANGSTROM) * ozone
    gain = np.exp(air_mass * optical_depth / 2) / ozone
    return Atmosphere(gain, gain * path, 0.8 * optical_depth, "dark pixel")


def estimate_dark_pixel_atmosphere(
    bands: list[Band], geometry: Geometry, dark: np.ndarray
) -> Atmosphere:
    """Attribute the NIR of dark water to the atmosphere, leaving no band of it negative.

    Parameters
    ----------
    bands
        Spectral bands; the fourth is the NIR.
    geometry
        Sun and view angles.
    dark
        Top-of-atmosphere reflectance of dark water in each band.
    """
    clear = compute_scattering_atmosphere(bands, geometry, 0.0)
    haze = max(dark[3] - clear.path[3] / clear.gain[3], 0.0)
    hazy = compute_scattering_atmosphere(bands, geometry, haze)
    path = np.minimum(hazy.path, hazy.gain * dark)
    return Atmosphere(hazy.gain, path, hazy.albedo, hazy.description)
