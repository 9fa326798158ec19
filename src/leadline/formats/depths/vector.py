"""Vector files: soundings and contours in GIS formats and S-57 charts, and polygons."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyogrio
import shapely

from leadline.config.inputs import DepthSource
from leadline.core.grid import LONLAT
from leadline.errors import InputError
from leadline.formats.depths.columns import find_depth_column
from leadline.formats.depths.metadata import Metadata
from leadline.formats.depths.points import Points
from leadline.formats.depths.table import BATCH_ROW_COUNT, build_points
from leadline.formats.files import UnrelatedFileError
from leadline.formats.text.headings import parse_heading
from leadline.formats.text.table import Table

# Values of the S-57 attribute VERDAT.
S57_DATUMS = {1: "MLWS", 3: "MSL", 5: "MLW", 12: "MLLW", 23: "LAT"}
# These formats have a fixed CRS, so its vertical axis is no statement about a file's values.
_FIXED_CRS_SUFFIXES = (".json", ".geojson", ".geojsonl", ".kml", ".kmz")


def read_vector(path: Path, source: DepthSource) -> Iterator[Points]:
    """Stream the points, or the vertices of the contours, of one layer.

    Parameters
    ----------
    path
        Any vector dataset that GDAL reads.
    source
        Config of the source. `layer` defaults to the only one of points or lines.
    """
    try:
        layers = {name: kind for name, kind in pyogrio.list_layers(path) if kind}
    except pyogrio.errors.DataSourceError:
        if path.suffix.lower() != ".json" or b'"Feature' in path.read_bytes():
            raise
        raise UnrelatedFileError("it is JSON but not GeoJSON. Export it as CSV.") from None
    candidates = [name for name, kind in layers.items() if "Polygon" not in kind] or list(layers)[
        :1
    ]
    if source.layer:
        candidates = [name for name in layers if name.casefold() == source.layer.casefold()]
    if len(candidates) != 1:
        raise InputError(f"it has the layers {', '.join(layers)}. Set layer to one of them.")
    return _read_layer(path, candidates[0], source, Metadata())


def read_chart(path: Path, source: DepthSource) -> Iterator[Points]:
    """Stream the soundings of an S-57 chart, with its update files applied.

    Parameters
    ----------
    path
        Base cell, ending in `.000`.
    source
        Config of the source. `layer: DEPCNT` selects the contours instead.
    """
    layer = (source.layer or "SOUNDG").upper()
    if layer not in pyogrio.list_layers(path)[:, 0]:
        raise UnrelatedFileError(f"the chart has no layer {layer}. Set layer, or remove the file.")
    parameters = pyogrio.read_arrow(path, "DSID", read_geometry=False)[1].to_pylist()[0]
    if parameters["DSPM_DUNI"] != 1 and not source.units:
        raise InputError("the chart's depth unit, DUNI, is not the metre. Set units.")
    datum = S57_DATUMS.get(parameters["DSPM_SDAT"], "")
    return _read_layer(path, layer, source, Metadata(unit="m", positive="down", label=datum))


def _read_layer(
    path: Path, layer: str, source: DepthSource, metadata: Metadata
) -> Iterator[Points]:
    options = {"batch_size": BATCH_ROW_COUNT, "use_pyarrow": True, "datetime_as_string": True}
    # The Arrow interface does not apply a shapefile's default code page.
    encoding = pyogrio.read_info(path)["encoding"] if path.suffix.lower() == ".shp" else None
    with pyogrio.open_arrow(path, layer, encoding, **options) as (description, batches):
        is_fixed = path.suffix.lower() in _FIXED_CRS_SUFFIXES and description["crs"] == "EPSG:4979"
        metadata = replace(metadata, crs=LONLAT if is_fixed else description["crs"])
        row_number = 1
        for batch in batches:
            column = batch.schema.get_field_index(description["geometry_name"] or "wkb_geometry")
            yield convert_features(Table.from_arrow(batch, row_number), column, source, metadata)
            row_number += len(batch)


def convert_features(
    table: Table, geometry_column: int, source: DepthSource, metadata: Metadata
) -> Points:
    """Convert features to one point per vertex, with an attribute or z as its depth.

    Parameters
    ----------
    table
        Batch of features.
    geometry_column
        Index of the column of WKB or WKT.
    source
        Config of the source.
    metadata
        What the file states outside the table.
    """
    encoded = table.columns[geometry_column].to_numpy(zero_copy_only=False)
    if any(isinstance(value, str) for value in encoded[:100]):
        geometries = shapely.from_wkt(np.where(encoded == "", None, encoded))
    else:
        geometries = shapely.from_wkb(encoded)
    dimensions = shapely.get_dimensions(geometries)
    if (dimensions == 2).any():
        error_type = InputError if (dimensions == 0).any() else UnrelatedFileError
        raise error_type("it holds polygons. Depths must be points or contour lines.")
    xyz, rows = shapely.get_coordinates(geometries, include_z=True, return_index=True)
    empty_rows = np.flatnonzero(np.bincount(rows, minlength=len(table)) == 0)
    xyz, rows = np.r_[xyz, np.full((len(empty_rows), 3), np.nan)], np.r_[rows, empty_rows]
    columns, headings = [column.take(rows) for column in table.columns], list(table.headings)
    if np.nan_to_num(xyz[:, 2]).any() and not table.match_columns("z"):
        columns.append(pa.array(xyz[:, 2]))
        headings.append(parse_heading("z"))
    table = replace(
        table, columns=columns, headings=headings, line_numbers=table.line_numbers[rows]
    )
    try:
        depth_column = find_depth_column(table, source)
    except InputError as error:
        if (dimensions == 1).all() and "no column" in str(error):  # survey lines or a coastline
            raise UnrelatedFileError(str(error)) from None
        raise
    metadata = replace(metadata, is_coordinate=depth_column in table.match_columns("z"))
    return build_points(table, depth_column, xyz[:, 0], xyz[:, 1], source, metadata)
