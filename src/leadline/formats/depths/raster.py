"""Gridded surveys, such as GeoTIFF, BAG, S-102 and netCDF, read window by window."""

import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import rasterio
from rasterio.errors import NotGeoreferencedWarning
from rasterio.io import DatasetReader
from rasterio.windows import Window

from leadline.config.inputs import DepthSource
from leadline.core.grid import LONLAT
from leadline.errors import InputError
from leadline.formats.depths.bands import select_band, select_label
from leadline.formats.depths.columns import LONLAT_NAMES
from leadline.formats.depths.discovery import require_depth_name
from leadline.formats.depths.metadata import Metadata, parse_unit_label, resolve_reference
from leadline.formats.depths.points import Points, mask_fill_values
from leadline.formats.text.headings import parse_heading

WINDOW_CELL_COUNT = 1_000_000
# These specifications fix the first band's meaning, sign and unit (the metre).
DRIVER_SIGNS = {"BAG": "up", "S102": "down"}
_DATUM_TAGS = ("vertical_datum", "vertical_datum_meaning", "vertical_datum_name", "verticaldatum")


def read_raster(path: Path, source: DepthSource) -> Iterator[Points]:
    """Stream the cell centres that have a depth.

    Parameters
    ----------
    path
        Any raster that GDAL reads.
    source
        Config of the source. `variable` and `band` select the depths.
    """
    with _open_dataset(str(path)) as raster:
        # A variable-resolution BAG would otherwise open as its coarse index.
        options = {"MODE": "RESAMPLED_GRID"} if "HAS_SUPERGRIDS" in raster.tags() else {}
        names = _select_datasets(raster, source)
    for name in names:
        with _open_dataset(name, **options) as raster:
            if raster.transform.is_identity:
                raise InputError("it is not georeferenced. Export it as a map-projected GeoTIFF.")
            selection = source.band or (1 if raster.driver in DRIVER_SIGNS else None)
            if selection is None and raster.descriptions == (None,):
                require_depth_name(path, source.path)
            yield from _read_band(raster, select_band(raster, selection), source, path.stem)


def _open_dataset(name: str, **options: str) -> DatasetReader:
    with (
        warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning),
        rasterio.Env(GTIFF_REPORT_COMPD_CS=True),
    ):
        return rasterio.open(name, **options)


def _select_datasets(raster: DatasetReader, source: DepthSource) -> list[str]:
    """Return the GDAL names to read: the file, a netCDF variable, or S-102's coverages."""
    if raster.count:
        if variable := raster.tags(1).get("NETCDF_VARNAME"):
            select_label([variable], source.variable, "variable")
        return [raster.name]
    names = [v for key, v in raster.tags(ns="SUBDATASETS").items() if key.endswith("_NAME")]
    if raster.driver == "S102":
        return [name for name in names if "Quality" not in name.rpartition(":")[2]]
    variables = [name.rpartition(":")[2].lstrip("/") for name in names]
    return [names[select_label(variables, source.variable, "variable")]]


def _read_metadata(raster: DatasetReader, band: int, source: DepthSource) -> Metadata:
    tags = {
        k.rpartition("#")[2].lower(): v
        for k, v in raster.tags().items()
        if "#" not in k or "GLOBAL" in k
    }
    tags |= {key.lower(): value for key, value in raster.tags(band).items()}
    description = raster.descriptions[band - 1] or tags.get("netcdf_varname", "")
    unit_label = raster.units[band - 1] or ""
    crs = raster.crs.to_wkt() if raster.crs else None
    if crs is None and raster.driver == "netCDF":
        axes = " ".join(f"{key}={value}" for key, value in raster.tags().items()).lower()
        crs = LONLAT if "degrees_east" in axes or _has_lonlat_axes(raster) else None
    positive = DRIVER_SIGNS.get(raster.driver)
    unit = "m" if positive else source.units or parse_unit_label(unit_label, "units")
    if tags.get("positive", "").lower() in ("up", "down"):
        positive = positive or tags["positive"].lower()
    labels = (description, unit_label, tags.get("long_name"), *map(tags.get, _DATUM_TAGS))
    return Metadata(
        crs=crs,
        unit=unit or parse_heading(description).unit,
        positive=positive,
        label=" ".join(filter(None, labels)),
    )


def _has_lonlat_axes(raster: DatasetReader) -> bool:
    import netCDF4

    with netCDF4.Dataset(raster.files[0]) as dataset:
        return any(name.lower() in LONLAT_NAMES[0] for name in dataset.dimensions)


def _read_band(
    raster: DatasetReader, band: int, source: DepthSource, track: str
) -> Iterator[Points]:
    reference = resolve_reference(source, _read_metadata(raster, band, source))
    scale, offset = raster.scales[band - 1], raster.offsets[band - 1]
    row_count = max(1, WINDOW_CELL_COUNT // raster.width)
    for top in range(0, raster.height, row_count):
        window = Window(0, top, raster.width, min(row_count, raster.height - top))
        stored = raster.read(band, window=window, masked=True)
        values = stored.astype(np.result_type(stored.dtype, np.float32)).filled(np.nan)
        if (scale, offset) != (1, 0):
            values = mask_fill_values(values, source.nodata) * scale + offset
        depth = reference.convert_to_depth(values)
        row, col = np.nonzero(np.isfinite(depth))
        affine, centre_col, centre_row = raster.transform, col + 0.5, row + top + 0.5
        yield Points(
            affine.a * centre_col + affine.b * centre_row + affine.c,
            affine.d * centre_col + affine.e * centre_row + affine.f,
            depth[row, col],
            reference.crs,
            track=track,
            instrument="multibeam",
            datum=reference.datum,
            is_dense=True,
        )
