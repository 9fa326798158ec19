"""Forward model of the gravity of seafloor topography, by Parker's (1973) series."""

import math

import numpy as np
from scipy import fft

from leadline.core.grid import Grid

TWO_PI_G = 4.193e-5  # mGal per metre of slab, per kg/m³
GRAVITY_MGAL = 9.81e5


def compute_parker_spectrum(
    depth_m: np.ndarray, grid: Grid, density_contrast: float = 1670.0, term_count: int = 6
) -> np.ndarray:
    """Return the spectrum (`rfft2`) of the gravity anomaly at sea level, in mGal.

    Parameters
    ----------
    depth_m
        Depth in metres, positive down, treated as periodic.
    grid
        Grid of `depth_m`.
    density_contrast
        Density of the crust minus that of seawater, in kg/m³.
    term_count
        Number of terms of the series.
    """
    k, reference_depth = (
        np.hypot(*compute_angular_wavenumbers(grid)),
        (depth_m.max() + depth_m.min()) / 2,
    )
    series = sum(
        k ** (n - 1) / math.factorial(n) * fft.rfft2((reference_depth - depth_m) ** n)
        for n in range(1, term_count + 1)
    )
    return TWO_PI_G * density_contrast * np.exp(-k * reference_depth) * series * (k > 0)


def compute_angular_wavenumbers(grid: Grid) -> tuple[np.ndarray, np.ndarray]:
    """Return the east and north wavenumbers of the `rfft2` coefficients, in rad/m.

    Parameters
    ----------
    grid
        Grid of the transformed array.
    """
    height_m, width_m = grid.cell_m
    east, north = fft.rfftfreq(grid.width, width_m), -fft.fftfreq(grid.height, height_m)
    return 2 * np.pi * east[None, :], 2 * np.pi * north[:, None]


def simulate_altimetry_fields(
    depth_m: np.ndarray, grid: Grid, rng: np.random.Generator
) -> dict[str, np.ndarray]:
    """Simulate SIO's four gravity fields, with the noise and resolution of satellite altimetry.

    Parameters
    ----------
    depth_m
        Depth in metres, positive down, treated as periodic.
    grid
        Grid of `depth_m`.
    rng
        Source of the noise.

    Returns
    -------
    dict
        `grav` (anomaly, mGal), `curv` (vertical gravity gradient, Eötvös), and `east` and
        `north` (deflections of the vertical, µrad).
    """
    east, north = compute_angular_wavenumbers(grid)
    k = np.maximum(np.hypot(east, north), 1e-12)
    flexure = 1 - 0.6 / (1 + (k * 30e3) ** 4)  # isostatic compensation at long wavelengths
    signal = compute_parker_spectrum(depth_m, grid) * flexure
    low_pass = np.exp(-0.5 * (k * 2000) ** 2)
    responses = {
        "grav": 1,
        "curv": k * 1e4,  # Eötvös
        "east": -1j * east / k * 1e6 / GRAVITY_MGAL,  # µrad
        "north": -1j * north / k * 1e6 / GRAVITY_MGAL,
    }
    return {
        name: fft.irfft2(
            (signal + fft.rfft2(rng.normal(0, 5, grid.shape))) * low_pass * response, grid.shape
        )
        for name, response in responses.items()
    }
