"""Generate the example's input files: gravity grids, cruises, a scene, LiDAR and tides."""

from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter

from leadline.config.inputs import Geometry
from leadline.core.grid import LONLAT, Grid, get_transformer
from leadline.core.sensors import CORE_BANDS, SENSORS
from leadline.optics.dark_pixel import compute_scattering_atmosphere
from leadline.simulate.deliveries import write_las, write_mgd77t, write_sio_grid, write_worldview
from leadline.simulate.gravity import simulate_altimetry_fields
from leadline.simulate.reflectance import (
    CORAL_ALBEDO,
    FOREST_ALBEDO,
    SAND_ALBEDO,
    compute_shallow_rrs,
)
from leadline.simulate.seafloor import (
    CENTRE_LONLAT,
    compute_offsets_m,
    compute_true_depth,
    generate_random_field,
)

UTM = "EPSG:32708"
IMAGE_TIME = datetime(2024, 4, 2, 19, 35, tzinfo=UTC)
IMAGE_GEOMETRY = Geometry(sun_zenith=28, sun_azimuth=55, view_zenith=12, view_azimuth=200)
CRUISE_COUNT, BIASED_CRUISE_INDEX = 22, 7
LIDAR_MAX_DEPTH_M = 32


def write_example(output_directory: Path) -> None:
    """Write all input files of the example, from a fixed random seed.

    Parameters
    ----------
    output_directory
        Destination, created if it does not exist.
    """
    rng = np.random.default_rng(0)
    (output_directory / "cruises").mkdir(parents=True, exist_ok=True)
    _write_gravity(output_directory, rng)
    for cruise_index in range(CRUISE_COUNT):
        _write_cruise(
            output_directory / "cruises" / f"SIM{cruise_index:02}.m77t", cruise_index, rng
        )
    x, y = get_transformer(LONLAT, UTM).transform(*CENTRE_LONLAT)
    grid = Grid.from_bounds((x - 1800, y - 1800, x + 1800, y + 1800), 8, UTM)
    _write_scene(output_directory / "worldview" / "SIMULATED_MUL" / "SIMULATED.TIF", grid, rng)
    _write_lidar(output_directory / "lidar.laz", grid, rng)
    times = pd.date_range("2024-04-02", "2024-04-03", freq="30min", tz=UTC)
    levels = {
        "Time (UTC)": times.strftime("%Y-%m-%d %H:%M"),
        "Level (m)": compute_tide_m(times).round(3),
    }
    pd.DataFrame(levels).to_csv(output_directory / "tide.csv", index=False)


def compute_tide_m(times: pd.DatetimeIndex) -> np.ndarray:
    """Return the simulated semidiurnal water level in metres above the datum.

    Parameters
    ----------
    times
        Timezone-aware times.
    """
    hours = ((times - IMAGE_TIME) / pd.Timedelta(hours=1)).to_numpy()
    return 0.5 + 0.4 * np.cos(2 * np.pi * (hours + 1) / 12.42)


def _write_gravity(output_directory: Path, rng: np.random.Generator) -> None:
    lon, lat = CENTRE_LONLAT
    grid = Grid.from_bounds((lon - 2, lat - 2, lon + 2, lat + 2), 1 / 60)
    depth = compute_true_depth(*np.meshgrid(grid.x, grid.y))
    for name, field in simulate_altimetry_fields(depth, grid, rng).items():
        write_sio_grid(output_directory / f"{name}.nc", field, grid)
    write_sio_grid(output_directory / "topo.nc", -gaussian_filter(depth, 1.5), grid)


def _write_cruise(path: Path, cruise_index: int, rng: np.random.Generator) -> None:
    """Write a straight track with a sounding every 2 minutes. Cruises 0 to 2 pass the reef."""
    offset_degrees = (
        (0.018, -0.03, 0.05)[cruise_index]
        if cruise_index < 3
        else rng.uniform(0.1, 0.9) * (-1) ** cruise_index
    )
    track = (np.arange(-1.4, 1.4, 0.006) + 1j * offset_degrees) * np.exp(1j * rng.uniform(0, np.pi))
    lon, lat = CENTRE_LONLAT[0] + track.real, CENTRE_LONLAT[1] + track.imag
    depth = compute_true_depth(lon, lat) * rng.normal(1, 0.002, len(lon))
    depth *= 1.08 if cruise_index == BIASED_CRUISE_INDEX else 1  # sound-speed error
    spike_mask = rng.random(len(depth)) < 0.004
    depth[spike_mask] *= rng.choice([0.5, 1.4], spike_mask.sum())
    time = pd.date_range(f"{1990 + cruise_index}-06-01", periods=len(lon), freq="2min")
    quality_code = np.where(rng.random(len(depth)) < 0.002, 6, np.nan)
    write_mgd77t(
        path,
        time,
        LAT=lat,
        LON=lon,
        BAT_TTIME=depth / 750,
        CORR_DEPTH=depth,
        BAT_QUALCO=quality_code,
    )


def _write_scene(path: Path, grid: Grid, rng: np.random.Generator) -> None:
    lon, lat = grid.get_coordinates(*np.indices(grid.shape))
    east, north = compute_offsets_m(lon, lat)
    bands = [SENSORS["worldview2"][name] for name in CORE_BANDS]
    water_depth = compute_true_depth(lon, lat) + compute_tide_m(pd.DatetimeIndex([IMAGE_TIME]))[0]
    sand_fraction = 0.5 + 0.5 * np.tanh(
        1.5 * generate_random_field(east, north, (40, 500), seed=4) + 0.5
    )
    bottom = (
        sand_fraction * SAND_ALBEDO[:, None, None]
        + (1 - sand_fraction) * CORAL_ALBEDO[:, None, None]
    )
    surface = np.pi * compute_shallow_rrs(
        np.maximum(water_depth, 0), bottom, bands, chlorophyll=0.15, cdom=0.015
    )
    surface += 0.015 * np.maximum(generate_random_field(east, north, (16, 120), seed=5), 0)  # glint
    surface = np.where(water_depth > 0, surface, FOREST_ALBEDO[:, None, None])
    surface[:, np.hypot(east - 750, north + 450) < 90] = 0.5  # a cloud
    atmosphere = compute_scattering_atmosphere(bands, IMAGE_GEOMETRY, haze=0.008)
    gain, path_reflectance, albedo = (
        v[:, None, None] for v in (atmosphere.gain, atmosphere.path, atmosphere.albedo)
    )
    toa = (surface / (1 - albedo * surface) + path_reflectance) / gain + rng.normal(
        0, 4e-4, surface.shape
    )
    toa[:, np.abs(east + 0.05 * north) > 1700] = np.nan
    write_worldview(path, toa, grid, IMAGE_TIME, IMAGE_GEOMETRY)


def _write_lidar(path: Path, grid: Grid, rng: np.random.Generator) -> None:
    """Write north-south LiDAR swaths that cover a third of the reef."""
    row, col = rng.uniform(0, 1, (2, 250_000)) * np.array(grid.shape)[:, None] - 0.5
    row, col = row[col % 45 < 15], col[col % 45 < 15]
    depth = compute_true_depth(*grid.get_coordinates(row, col)) + rng.normal(0, 0.1, len(row))
    is_bottom_return = (depth < LIDAR_MAX_DEPTH_M) & (rng.random(len(row)) < 0.85)
    classes = np.select([depth < 0, is_bottom_return], [2, 40], 41)
    elevation = np.where(classes == 41, rng.normal(0.3, 0.08, len(row)), -depth)
    write_las(path, np.array([*grid.get_coordinates(row, col, UTM), elevation]), classes, UTM)
