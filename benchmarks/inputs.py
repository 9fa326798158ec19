"""Large inputs: Ponce's real pixels padded by reflection, and simulated ocean basins."""

from pathlib import Path
from typing import Any

import netCDF4
import numpy as np
import pandas as pd
import rasterio
from rasterio.windows import Window

from benchmarks.sites import FIELD_FILES, PONCE_DEPTH, PONCE_IMAGE
from leadline.core.grid import Grid
from leadline.core.sensors import CORE_BANDS
from leadline.simulate.gravity import simulate_altimetry_fields
from leadline.simulate.seafloor import CENTRE_LONLAT, compute_true_depth


def build_mirrored_ponce(data_directory: Path, size: int) -> tuple[Grid, np.ndarray, np.ndarray]:
    """Pad the Ponce scene by reflection, and add noise so that its copies differ.

    Parameters
    ----------
    data_directory
        Directory of real data.
    size
        Width and height of the result, in pixels.

    Returns
    -------
    tuple
        The grid; reflectance × 10,000 in blue, green, red and NIR; depth in metres, 0 on land.
    """
    with rasterio.open(data_directory / PONCE_IMAGE) as image:
        grid, bands = Grid.from_dataset(image), image.read([3, 2, 1, 4]).astype("u2")
    with rasterio.open(data_directory / PONCE_DEPTH) as survey:
        depth = -survey.read(1)
    padding = [(0, size - length) for length in grid.shape]
    bands = np.pad(bands, [(0, 0), *padding], "symmetric")
    bands += np.random.default_rng(1).integers(1, 8, bands.shape, "u2")
    return grid.crop(Window(0, 0, size, size)), bands, np.pad(depth.clip(0), padding, "symmetric")


def write_scene_site(
    output_directory: Path, grid: Grid, bands: np.ndarray, depth: np.ndarray, sounding_count: int
) -> dict[str, Any]:
    """Write an image and soundings, and return the optical site's config.

    Parameters
    ----------
    output_directory
        Receives the files. Paths in the config are relative to it.
    grid, bands
        As returned by `build_mirrored_ponce`.
    depth
        Depth in metres, 0 on land, on all of `grid` or on a window at its north-west corner.
    sounding_count
        Number of water pixels sampled from `depth`.
    """
    with rasterio.open(
        output_directory / "scene.tif",
        "w",
        count=4,
        dtype="uint16",
        tiled=True,
        blockxsize=512,
        blockysize=512,
        compress="deflate",
        zlevel=1,
        **grid.profile,
    ) as raster:
        raster.write(bands)
    indices = np.random.default_rng(1).choice(np.flatnonzero(depth), sounding_count, replace=False)
    row, col = np.divmod(indices, depth.shape[1])
    lon, lat = grid.get_coordinates(row, col)
    soundings = pd.DataFrame({"lon": lon, "lat": lat, "depth": depth[row, col]})
    soundings.to_csv(output_directory / "depths.csv", index=False)
    return {
        "kind": "optical",
        "image": {
            "path": "scene.tif",
            "sensor": "sentinel2a",
            "level": "surface",
            "scale": 1e-4,
            "bands": dict(zip(CORE_BANDS, range(1, 5), strict=True)),
        },
        "depths": {"path": "depths.csv", "positive": "down"},
        "compare": [],
    }


def write_basin_site(
    output_directory: Path, width_deg: float, height_deg: float, sounding_count: int
) -> dict[str, Any]:
    """Write simulated gravity grids and ship tracks, and return the gravity site's config.

    The grids have a global extent at 1′, but are NaN beyond 1.5° from the region.

    Parameters
    ----------
    output_directory
        Receives the files. Paths in the config are relative to it.
    width_deg, height_deg
        Size of the region in degrees.
    sounding_count
        Maximum number of soundings.
    """
    rng, (lon, lat) = np.random.default_rng(1), CENTRE_LONLAT
    half_width, half_height = width_deg / 2, height_deg / 2
    bounds = np.array([lon - half_width, lat - half_height, lon + half_width, lat + half_height])
    grid = Grid.from_bounds(tuple(bounds + np.array([-1.5, -1.5, 1.5, 1.5])), 1 / 60)
    global_grid = Grid.from_bounds((-180, -80, 180, 80), 1 / 60)
    depth = compute_true_depth(*np.meshgrid(grid.x, grid.y))
    for name, values in (simulate_altimetry_fields(depth, grid, rng) | {"topo": -depth}).items():
        with netCDF4.Dataset(output_directory / f"{name}.nc", "w") as dataset:
            for axis, centres in (("lat", global_grid.y), ("lon", global_grid.x)):
                dataset.createDimension(axis, len(centres))
                dataset.createVariable(axis, "f8", axis)[:] = centres
            z = dataset.createVariable(
                "z", "f4", ("lat", "lon"), zlib=True, chunksizes=(256, 256), fill_value=np.nan
            )
            z[global_grid.window_of(grid).toslices()] = values

    # Straight tracks of 250 soundings, 0.01° apart. A position is longitude + i × latitude.
    track_count, (west, south, east, north) = sounding_count // 125, bounds
    starts = rng.uniform(west, east, track_count) + 1j * rng.uniform(south, north, track_count)
    directions = np.exp(2j * np.pi * rng.random((track_count, 1)))
    positions = (starts[:, None] + directions * np.arange(250) / 100).ravel()
    is_inside = (abs(positions.real - lon) < half_width) & (abs(positions.imag - lat) < half_height)
    positions = positions[is_inside][:sounding_count]
    x, y = positions.real, positions.imag
    measured = compute_true_depth(x, y) + rng.normal(0, 10, len(positions))
    np.savetxt(output_directory / "ship.xyz", np.c_[x, y, measured], fmt="%.5f")
    return {
        "kind": "gravity",
        "region": dict(zip(("west", "south", "east", "north"), bounds.tolist(), strict=True)),
        "gravity": {key: f"{stem}.nc" for key, stem in FIELD_FILES.items()},
        "references": {"topo": "topo.nc"},
        "depths": {"path": "ship.xyz", "positive": "down"},
    }
