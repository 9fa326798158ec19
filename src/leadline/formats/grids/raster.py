"""Grids that GDAL reads: GeoTIFF, Esri ASCII and GTX."""

import math
import re
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from rasterio.enums import ColorInterp, Resampling
from rasterio.errors import NotGeoreferencedWarning
from rasterio.vrt import WarpedVRT
from rasterio.warp import transform_bounds
from rasterio.windows import Window

from leadline.config.inputs import GridFile
from leadline.core.grid import LONLAT, METRES_PER_DEGREE, Grid, wrap_longitude
from leadline.errors import InputError
from leadline.formats.grids.lattice import Lattice
from leadline.formats.grids.selection import select_value_name


def open_raster(path: str, **options: Any) -> Any:
    """Open a raster with rasterio, and raise `InputError` if it is not georeferenced.

    Parameters
    ----------
    path
        Any path that GDAL accepts.
    **options
        Passed to `rasterio.open`.
    """
    with warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning):
        raster = rasterio.open(path, **options)
    if raster.transform.is_identity:
        raster.close()
        raise InputError("it is not georeferenced. Export it as a map-projected GeoTIFF.")
    return raster


@contextmanager
def open_grid(path: Path, source: GridFile) -> Iterator[Lattice]:
    """Open one band of a raster, warped to longitude and latitude if it is projected or rotated.

    Parameters
    ----------
    path
        Raster file. Without a CRS, its coordinates are taken as degrees.
    source
        Settings; `band` selects the band.
    """
    with ExitStack() as stack:
        raster = stored = stack.enter_context(open_raster(str(path)))
        band = _select_band(stored, source.band)
        scale, offset = stored.scales[band - 1], stored.offsets[band - 1]
        is_rotated = stored.transform.b or stored.transform.d
        if is_rotated and not stored.crs:
            raise InputError("it is rotated and has no CRS. Assign one with gdal_translate -a_srs.")
        if is_rotated or (stored.crs and not stored.crs.is_geographic):
            view = WarpedVRT(
                stored,
                resampling=Resampling.bilinear,
                src_nodata=source.nodata if stored.nodata is None else stored.nodata,
                dtype="float32",
                nodata=np.nan,
                tolerance=0.01,
                **_build_lonlat_grid(stored).profile,
            )
            raster = stack.enter_context(view)

        def read_values(rows: slice, cols: slice) -> np.ndarray:
            values = raster.read(band, window=Window.from_slices(rows, cols), masked=True)
            if source.nodata is not None:
                values = np.ma.masked_equal(values, source.nodata)
            return values.astype(float).filled(np.nan) * scale + offset

        transform = raster.transform
        lon = transform.c + transform.a * (np.arange(raster.width) + 0.5)
        lat = transform.f + transform.e * (np.arange(raster.height) + 0.5)
        yield Lattice(lon, lat, read_values, stored.units[band - 1] or "")


def _select_band(raster: Any, requested: int | str | None) -> int:
    """Return the 1-based index of the band that holds the values."""
    names = [name or f"band {i}" for i, name in enumerate(raster.descriptions, 1)]
    listing = ", ".join(f"{index} ({name})" for index, name in enumerate(names, 1))
    if requested is not None:
        for index, name in enumerate(names, 1):
            if str(requested).casefold() in (str(index), name.casefold()):
                return index
        raise InputError(f"band is '{requested}', but its bands are {listing}.")
    is_rgb = raster.count >= 3 and (
        raster.dtypes[0] == "uint8"
        or (raster.dtypes[0] == "uint16" and ColorInterp.red in raster.colorinterp)
    )
    if is_rgb or ColorInterp.palette in raster.colorinterp:
        raise InputError(
            "its bands hold colours, not values. Export the data instead of a rendered image, or "
            "set band if one band does hold the values."
        )
    if all(re.fullmatch(r"(band|b|layer)[ _]?\d+", name, re.I) for name in names):
        return 1
    if (selected := select_value_name(names)) is None:
        raise InputError(f"its bands are {listing}. Set band to the one that holds the values.")
    return names.index(selected) + 1


def _build_lonlat_grid(raster: Any) -> Grid:
    """Return a grid as fine as the raster's. Across 180°, GDAL's default would span the globe."""
    corners = [raster.transform * (i, j) for i in (0, raster.width) for j in (0, raster.height)]
    (left, bottom), (right, top) = np.min(corners, axis=0), np.max(corners, axis=0)
    west, south, east, north = transform_bounds(raster.crs, LONLAT, left, bottom, right, top)
    dx, dy = map(abs, raster.res)
    native = Grid(left, top, dx, dy, raster.height, raster.width, raster.crs.to_wkt())
    cell, lon_span = min(native.cell_m) / METRES_PER_DEGREE, wrap_longitude(east - west, 1e-9)
    arc_span = lon_span * math.cos(math.radians(np.clip(0, south, north)))
    width, height = math.ceil(arc_span / cell), math.ceil((north - south) / cell)
    return Grid(west, north, lon_span / width, (north - south) / height, height, width)
