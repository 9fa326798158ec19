"""Resample the maps and soundings of several sites onto one grid."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import rasterio
from pyproj.exceptions import CRSError
from rasterio.enums import Resampling
from rasterio.vrt import WarpedVRT
from scipy import ndimage

from leadline.config.sites import MergedSite
from leadline.core.grid import (
    LONLAT,
    Grid,
    get_metres_per_unit,
    get_transformer,
    is_geographic,
    round_to_cell,
    wrap_longitude,
)
from leadline.core.limits import MAX_MERGED_CELLS
from leadline.core.quality import Quality
from leadline.errors import InputError
from leadline.gravity.fields import fill_nodata
from leadline.maps.extinction import measure_extinction_depth

DEFAULT_CELLS = 4_000_000
MARGIN_M = 10_000


@dataclass(frozen=True)
class Source:
    """The outputs of one site.

    Attributes
    ----------
    kind
        `optical` or `gravity`.
    depth, quality
        Paths of its `depth.tif` and `quality.tif`.
    offset
        Metres added to its depths to reach the merged datum.
    """

    kind: str
    depth: Path | str
    quality: Path | str
    offset: float = 0.0

    @property
    def grid(self) -> Grid:
        with rasterio.open(self.depth) as raster:
            return Grid.from_dataset(raster)


@dataclass(frozen=True)
class Layer:
    """A site's map on the merged grid and datum. Optically deep cells lie below `depth_limit`."""

    depth: np.ndarray
    half_width: np.ndarray
    quality: np.ndarray
    cell_m: float
    depth_limit: float


class SiteExtent(NamedTuple):
    """The kind of a site, and the grid of its map."""

    kind: str
    grid: Grid


def build_merged_grid(site: MergedSite, sources: Sequence[Source | SiteExtent]) -> Grid:
    """Return the grid of a merged site.

    Parameters
    ----------
    site
        Settings. An unset CRS, region or resolution is derived from `sources`.
    sources
        Sites to merge.
    """
    optical_grids = [source.grid for source in sources if source.kind == "optical"]
    grids = optical_grids or [source.grid for source in sources]
    crs = site.crs or grids[0].crs
    try:
        unit_m = get_metres_per_unit(crs)
    except CRSError:
        raise InputError(f"crs '{crs}' is not known. Write it as EPSG:32619.") from None
    boxes = np.array([site.region.bounds] if site.region else [g.lonlat_bounds for g in grids])
    boxes[:, ::2] += wrap_longitude(boxes[:, :1], boxes[0, 0] - 180) - boxes[:, :1]
    bounds = np.r_[boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)]
    if not is_geographic(crs):
        project = get_transformer(LONLAT, crs)
        antimeridian_x = project.transform([179.999, -179.999], [bounds[1]] * 2)[0]
        if (
            bounds[0] < wrap_longitude(180, bounds[0]) < bounds[2]
            and np.ptp(antimeridian_x) * unit_m > 1e6
        ):
            raise InputError(
                f"the sites cross 180°, where {crs} is discontinuous. Choose another crs."
            )
        bounds = np.array(project.transform_bounds(*bounds))
    if not site.region and 0 < len(optical_grids) < len(sources):
        bounds += np.array([-1, -1, 1, 1]) * MARGIN_M / unit_m
    if not np.isfinite(bounds).all():
        raise InputError(f"the sites lie outside the domain of {crs}. Choose another crs.")
    min_cell_m = np.sqrt(np.prod(bounds[2:] - bounds[:2]) / DEFAULT_CELLS) * unit_m
    cell_m = site.resolution or max(min(grid.cell_m[0] for grid in grids), np.ceil(min_cell_m))
    grid = Grid.from_bounds(tuple(bounds), cell_m / unit_m, crs)
    if grid.height * grid.width > MAX_MERGED_CELLS:
        raise InputError(
            f"the merged map would have {grid.height * grid.width:,} cells and the limit is "
            f"{MAX_MERGED_CELLS:,}. Set a coarser resolution, in metres, or a smaller region."
        )
    return grid


def read_layer(source: Source, grid: Grid) -> Layer:
    """Resample a site's map, and shift it to the merged datum.

    Parameters
    ----------
    source
        Outputs of the site.
    grid
        Merged grid.
    """
    bands, quality = (_warp_optical_map if source.kind == "optical" else _interpolate_gravity_map)(
        source, grid
    )
    bands[:, quality != Quality.MAPPED] = np.nan
    limit = (measure_extinction_depth(bands[0] - bands[1], quality) or 0.0) + source.offset
    return Layer(bands[0] + source.offset, bands[1], quality, source.grid.cell_m[0], limit)


def _warp_optical_map(source: Source, grid: Grid) -> tuple[np.ndarray, np.ndarray]:
    """Resample an optical map with GDAL, as it may not fit in memory."""
    source_grid = source.grid
    if is_geographic(source_grid.crs) and max(map(_get_max_longitude, (source_grid, grid))) > 180:
        # PROJ wraps longitudes to ±180°, so the prime meridian is moved to the image.
        meridian = wrap_longitude(source_grid.west)
        crs = f"+proj=longlat +datum=WGS84 +pm={meridian:.12f}"
        source_grid = replace(source_grid, west=0.0, crs=crs)
    options = {"src_crs": source_grid.crs, "src_transform": source_grid.transform} | grid.profile

    def warp_raster(path: Path | str, resampling: Resampling) -> np.ndarray:
        with rasterio.open(path) as file, WarpedVRT(file, resampling=resampling, **options) as view:
            return view.read()

    is_coarser = grid.cell_m[0] >= source.grid.cell_m[0]
    quality = warp_raster(source.quality, Resampling.mode)[0]
    quality[quality == 255] = Quality.NO_DATA
    return warp_raster(
        source.depth, Resampling.average if is_coarser else Resampling.bilinear
    ), quality


def _get_max_longitude(grid: Grid) -> float:
    return max(map(abs, grid.lonlat_bounds[::2]))


def _interpolate_gravity_map(source: Source, grid: Grid) -> tuple[np.ndarray, np.ndarray]:
    """Resample a gravity map, whose longitudes may exceed 180°."""
    x, y = np.meshgrid(grid.x, grid.y)
    indices = source.grid.locate(x, y, grid.crs)
    with rasterio.open(source.depth) as raster, rasterio.open(source.quality) as codes:
        (depth, half_width), quality = map(fill_nodata, raster.read()), codes.read(1)

    def resample_values(values: np.ndarray, order: int = 1) -> np.ndarray:
        return ndimage.map_coordinates(values, indices, order=order, mode="nearest")

    # Cubic interpolation avoids facets; clipping it to the local range prevents ringing.
    low, high = (
        resample_values(f(depth, 3)) for f in (ndimage.minimum_filter, ndimage.maximum_filter)
    )
    bands = np.array([np.clip(resample_values(depth, 3), low, high), resample_values(half_width)])
    return bands, np.where(
        source.grid.contains(*indices), resample_values(quality, 0), Quality.NO_DATA
    )


def summarise_measured_cells(soundings: pd.DataFrame, grid: Grid) -> pd.DataFrame:
    """Return each cell's median `depth`, its standard deviation and `instrument`, by flat index.

    Parameters
    ----------
    soundings
        Accepted soundings: `lon` and `lat` in degrees, `depth` in metres, and `instrument`.
    grid
        Merged grid.
    """
    row, col = grid.locate(soundings.lon, soundings.lat)
    inside = grid.contains(row, col)
    cell = np.ravel_multi_index(
        (round_to_cell(row[inside]), round_to_cell(col[inside])), grid.shape, "clip"
    )
    groups = soundings[inside].groupby(cell)
    return pd.DataFrame(
        {
            "depth": groups.depth.median(),
            "standard_deviation": groups.depth.std().fillna(0),
            "instrument": groups.instrument.first(),
        }
    )
