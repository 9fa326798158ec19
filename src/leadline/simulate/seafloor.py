"""The true seabed of the simulated example: a reef island on a seamount, among abyssal hills."""

import numpy as np

from leadline.core.grid import METRES_PER_DEGREE

CENTRE_LONLAT = (-135.0, -9.0)  # open ocean
ABYSSAL_DEPTH_M = 4400.0
# Depth in metres against distance from the centre: island, reef flat, crest, fore reef and flank.
RADIAL_PROFILE = (
    (0, 180, 240, 450, 650, 800, 880, 1100, 1280, 1450, 3000, 7000, 14_000, 24_000, 40_000),
    (-4, -2, 0.5, 4, 7, 3, 1.5, 12, 26, 70, 850, 2200, 3450, 4150, ABYSSAL_DEPTH_M),
)


def compute_offsets_m(lon: np.ndarray, lat: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the offsets east and north of `CENTRE_LONLAT`, in metres.

    Parameters
    ----------
    lon, lat
        Coordinates in degrees.
    """
    east = (lon - CENTRE_LONLAT[0]) * METRES_PER_DEGREE * np.cos(np.radians(CENTRE_LONLAT[1]))
    return east, (lat - CENTRE_LONLAT[1]) * METRES_PER_DEGREE


def generate_random_field(
    east: np.ndarray,
    north: np.ndarray,
    wavelength_range_m: tuple[float, float],
    seed: int,
    direction_range: float = np.pi,
) -> np.ndarray:
    """Return a sum of random sinusoids with unit variance and a red spectrum.

    Parameters
    ----------
    east, north
        Coordinates in metres.
    wavelength_range_m
        Shortest and longest wavelength in metres.
    seed
        Seed of the directions and phases.
    direction_range
        Width of the interval of wave directions, in radians. π is isotropic.
    """
    rng, field, component_count = np.random.default_rng(seed), np.zeros(np.shape(east)), 24
    wavelengths = np.geomspace(*wavelength_range_m, component_count)
    for wavelength, direction, phase in zip(
        wavelengths,
        0.5 + direction_range * rng.random(component_count),
        rng.random(component_count),
        strict=True,
    ):
        projected_distance = east * np.cos(direction) + north * np.sin(direction)
        field += wavelength**0.5 * np.sin(2 * np.pi * (projected_distance / wavelength + phase))
    return field / np.sqrt(wavelengths.sum() / 2)


def compute_true_depth(lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
    """Return the true depth in metres below the datum, negative on the island.

    Parameters
    ----------
    lon, lat
        Coordinates in degrees.
    """
    east, north = compute_offsets_m(lon, lat)
    bearing = np.arctan2(north, east)
    radius = np.hypot(east, north) / (
        1 + 0.1 * np.sin(2 * bearing + 1) + 0.05 * np.sin(5 * bearing)
    )
    depth = np.interp(radius, *RADIAL_PROFILE)
    reef_mask = radius < RADIAL_PROFILE[0][9]
    depth[reef_mask] *= np.exp(
        0.2 * generate_random_field(east[reef_mask], north[reef_mask], (50, 600), seed=1)
    )
    relief = 110 * generate_random_field(east, north, (6e3, 90e3), seed=2, direction_range=0.9)
    for x, y, height, width in np.random.default_rng(3).uniform(
        (-2e5, -2e5, 400, 4e3), (2e5, 2e5, 1900, 11e3), (30, 4)
    ):
        if np.hypot(x, y) > 40e3:
            relief += height * np.exp(-((east - x) ** 2 + (north - y) ** 2) / (2 * width**2))
    return depth - relief * np.clip(depth / ABYSSAL_DEPTH_M, 0, 1) ** 2
