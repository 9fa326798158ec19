"""Project a box or a file of polygons onto an image's grid."""

import numpy as np
import pyogrio
import pyogrio.raw
import shapely
from shapely.affinity import translate

from leadline.config.inputs import File, Region
from leadline.core.grid import LONLAT, Grid, get_transformer, is_geographic, wrap_longitude
from leadline.errors import InputError, translate_read_errors
from leadline.formats.files import require_files

SEGMENT_COUNT = 1000  # across the clipping box; a parallel then deviates by under 1 cm in UTM


def project_area(area: Region | File, grid: Grid) -> shapely.Geometry:
    """Return the part of an area near a grid, in the grid's CRS; it may be empty.

    Edges are straight in the area's own CRS. They are clipped before projection, because a
    projection may be undefined far from its origin.

    Parameters
    ----------
    area
        Box in degrees, or vector file with one layer of polygons.
    grid
        Grid of the image.
    """
    if isinstance(area, Region):
        polygon, crs = shapely.box(*area.bounds), LONLAT
    else:
        polygon, crs = _read_polygons(area.path)
    west, south, east, north = get_transformer(grid.crs, crs).transform_bounds(*grid.bounds)
    if not np.isfinite([west, south, east, north]).all():
        return shapely.Polygon()
    margin = north - south
    if is_geographic(crs):
        east, margin = wrap_longitude(east, west + 1e-9), min(margin, 1)
        polygon = shapely.union_all([translate(polygon, 360 * turn) for turn in range(-2, 3)])
    clipped = shapely.box(west - margin, south - margin, east + margin, north + margin) & polygon
    segment_length = (max(east - west, north - south) + 2 * margin) / SEGMENT_COUNT

    def project_vertices(vertices: np.ndarray) -> np.ndarray:
        x, y = get_transformer(crs, grid.crs).transform(*vertices.T)
        if is_geographic(grid.crs):
            x = wrap_longitude(x, grid.west + grid.width * grid.dx / 2 - 180)
        return np.column_stack([x, y])

    return shapely.transform(shapely.segmentize(clipped, segment_length), project_vertices)


def _read_polygons(path: str) -> tuple[shapely.Geometry, str]:
    """Return the union of a file's polygons, and its CRS."""
    files = require_files(path)
    dataset = str(files[0]) if len(files) == 1 else path
    with translate_read_errors(path, "polygons"):
        layers = [
            name
            for name, geometry_type in pyogrio.list_layers(dataset)
            if geometry_type and "Point" not in geometry_type and "Line" not in geometry_type
        ]
        if len(layers) != 1:
            raise InputError(f"it must have one layer of polygons, and has {len(layers)}.")
        metadata, _, wkb, _ = pyogrio.raw.read(dataset, layer=layers[0], columns=[])
        shapes = shapely.make_valid(shapely.from_wkb(wkb))
        polygon = shapely.union_all(shapes[shapely.get_dimensions(shapes) == 2])
        if polygon.is_empty or not metadata["crs"]:
            raise InputError("it must hold polygons, and state their CRS.")
        return polygon, metadata["crs"]
