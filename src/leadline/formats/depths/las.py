"""LAS and LAZ point clouds, read in chunks."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import laspy
import numpy as np
from pyproj import CRS
from pyproj.exceptions import CRSError

from leadline.config.inputs import DepthSource
from leadline.errors import InputError
from leadline.formats.depths.metadata import Metadata, resolve_reference
from leadline.formats.depths.points import Points

CHUNK_POINT_COUNT = 1_000_000
# In order of preference: ASPRS water surface and derived surface, NOAA's older class, and water.
SURFACE_CLASSES = (41, 42, 27, 9)
# ASPRS low noise, high noise and water column, and NOAA's older class for the water column.
NOISE_CLASSES = (7, 18, 45, 25)
SURFACE_LAYER_M = 0.3  # returns this close below the surface are waves
VERTICAL_CRS_KEY, VERTICAL_UNIT_KEY = 4096, 4099
ELLIPSOID_CODES = range(5001, 5034)  # GeoTIFF 1.0, section 6.3.4.1
EPSG_UNITS = {9001: "m", 9002: "ft", 9003: "us_ft"}
_DECOMPRESSED_FIELDS = (
    laspy.DecompressionSelection.base()
    .decompress_z()
    .decompress_classification()
    .decompress_flags()
)


def read_las(path: Path, source: DepthSource) -> Iterator[Points]:
    """Stream the seabed points of a cloud.

    Parameters
    ----------
    path
        LAS or LAZ file.
    source
        Config of the source. `classes` or `water_surface` selects the seabed.
    """
    reference = resolve_reference(source, _read_metadata(path))
    elevation_scale = reference.metres_per_unit * (-1 if reference.positive == "down" else 1)
    surface_m = source.water_surface
    surface_m = _measure_surface(path, elevation_scale) if surface_m == "measure" else surface_m
    excluded_classes = list({*SURFACE_CLASSES, *NOISE_CLASSES} - set(source.classes))
    has_class, seabed_count = np.zeros(256, bool), 0
    for chunk in _iter_chunks(path):
        classes, elevation = np.asarray(chunk.classification), np.asarray(chunk.z) * elevation_scale
        has_class[classes] = True
        if surface_m is None:
            is_seabed = np.isin(classes, source.classes)
        else:
            is_seabed = elevation < surface_m - SURFACE_LAYER_M
            is_seabed &= ~np.isin(classes, excluded_classes)
        is_seabed &= ~np.asarray(chunk.withheld, bool)
        seabed_count += int(is_seabed.sum())
        yield Points(
            np.asarray(chunk.x)[is_seabed],
            np.asarray(chunk.y)[is_seabed],
            (surface_m or 0.0) - elevation[is_seabed],
            reference.crs,
            track=path.stem,
            instrument="lidar",
            datum=reference.datum,
            is_dense=True,
        )
    if not seabed_count and path == Path(source.path):  # one tile of many may be all land
        raise InputError(
            f"none of its points is seabed; its classes are {np.flatnonzero(has_class).tolist()}. "
            "Set classes to the seabed's, or water_surface to take all points below that elevation."
        )


def _read_metadata(path: Path) -> Metadata:
    """Read the CRS, and the GeoTIFF keys in which older files describe their heights."""
    crs = vertical_crs = None
    with laspy.open(path) as cloud:
        with suppress(CRSError):
            crs = cloud.header.parse_crs()
        directories = cloud.header.vlrs.get("GeoKeyDirectoryVlr")
    keys = {key.id: key.value_offset for directory in directories for key in directory.geo_keys}
    code = keys.get(VERTICAL_CRS_KEY, 0)
    with suppress(CRSError):
        vertical_crs = f"EPSG:{code}" if code and CRS.from_epsg(code).is_vertical else None
    return Metadata(
        crs=crs.to_wkt() if crs else None,
        vertical_crs=vertical_crs,
        unit=EPSG_UNITS.get(keys.get(VERTICAL_UNIT_KEY, 0)),
        label="ellipsoid" if code in ELLIPSOID_CODES or code == 4979 else "",
        is_point_cloud=True,
    )


def _iter_chunks(path: Path) -> Iterator[laspy.ScaleAwarePointRecord]:
    with laspy.open(path, decompression_selection=_DECOMPRESSED_FIELDS) as cloud:
        point_count = 0
        for chunk in cloud.chunk_iterator(CHUNK_POINT_COUNT):
            point_count += len(chunk)
            yield chunk
        if point_count < cloud.header.point_count:
            raise InputError(f"it ends after {point_count:,} of its points. Download it again.")


def _measure_surface(path: Path, elevation_scale: float) -> float:
    """Return the water's elevation in metres: the mean of a surface class, else of the mode."""
    samples = [
        (np.asarray(chunk.z[::10]), np.asarray(chunk.classification)[::10].copy())
        for chunk in _iter_chunks(path)
    ]
    elevation, classes = (np.concatenate(part) for part in zip(*samples, strict=True))
    elevation = elevation * elevation_scale
    for surface_class in SURFACE_CLASSES:
        if (classes == surface_class).any():
            return float(np.mean(elevation[classes == surface_class]))
    levels, counts = np.unique(np.round(elevation * 10) / 10, return_counts=True)
    is_near_mode = np.abs(elevation - levels[counts.argmax()]) < SURFACE_LAYER_M
    if is_near_mode.mean() < 0.15:
        raise InputError("it has no distinct water surface. Set water_surface to its elevation.")
    return float(np.mean(elevation[is_near_mode]))
