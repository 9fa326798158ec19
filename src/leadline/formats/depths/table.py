"""Soundings in tables: text, workbooks, Parquet, SIO `.cm` and SlideRule's export of ATL24."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from leadline.config.inputs import Columns, DepthSource
from leadline.core.grid import LONLAT, is_geographic
from leadline.errors import InputError
from leadline.formats.depths.atl24 import GEOID_MESSAGE, SEAFLOOR_CLASS
from leadline.formats.depths.columns import find_depth_column, find_position_columns
from leadline.formats.depths.discovery import require_depth_name
from leadline.formats.depths.metadata import Metadata, resolve_crs, resolve_reference
from leadline.formats.depths.points import Points
from leadline.formats.text.angles import read_degrees
from leadline.formats.text.delimited import iter_tables
from leadline.formats.text.flags import find_flagged_rows, match_cells
from leadline.formats.text.table import Table
from leadline.formats.text.times import infer_date_order, read_times

TRACK_NAMES = ("track", "cruise", "surveyid", "survey", "cruiseid", "trackid", "line")
BATCH_ROW_COUNT = 100_000
CM_COLUMNS = Columns(x=2, y=3, depth=4)
CM_EDIT_INDEX, CM_REJECTED = 5, 9999
_ELLIPSOID_REMARK = re.compile(
    r"ellipsoid(al)? (height|elevation|depth)s?|(above|below) (the )?(\w+ )?ellipsoid", re.I
)


def read_text_table(path: Path, source: DepthSource) -> Iterator[Points]:
    """Stream delimited text or a worksheet.

    Parameters
    ----------
    path
        Text file, optionally compressed, or Excel workbook.
    source
        Config of the source.
    """

    def iter_all_tables(first: Table) -> Iterator[Table]:
        """Open the file a second time only if its first batch leaves the date order open."""
        yield first
        yield from iter_tables(path, source.layer)

    for index, table in enumerate(iter_tables(path, source.layer)):
        if index == 0 and _needs_times(source) and source.date_order is None:
            order = infer_date_order(iter_all_tables(table), source.columns.time)
            source = source.model_copy(update={"date_order": order})
        if not table.headings and table.column_count == 3:
            require_depth_name(path, source.path)
        yield convert_table(table, source)


def read_cm(path: Path, source: DepthSource) -> Iterator[Points]:
    """Stream an SIO `.cm` file: time, longitude, latitude, elevation and edit fields.

    Parameters
    ----------
    path
        Text file, optionally compressed.
    source
        Config of the source.
    """
    columns = CM_COLUMNS.model_copy(update=source.columns.model_dump(exclude_none=True))
    defaults = {"columns": columns, "positive": source.positive or "up"}
    return read_text_table(path, source.model_copy(update=defaults))


def read_parquet(path: Path, source: DepthSource) -> Iterator[Points]:
    """Stream a Parquet or GeoParquet file.

    Parameters
    ----------
    path
        Parquet file.
    source
        Config of the source.
    """
    import pyarrow.parquet as pq

    from leadline.formats.depths.vector import convert_features

    with pq.ParquetFile(path, pre_buffer=False, buffer_size=2**20) as file:
        geo = json.loads((file.schema_arrow.metadata or {}).get(b"geo", "{}"))
        row_number = 1
        for batch in file.iter_batches(BATCH_ROW_COUNT):
            table = Table.from_arrow(batch, row_number)
            row_number += len(batch)
            if name := geo.get("primary_column"):
                crs = geo["columns"][name].get("crs", LONLAT)
                metadata = Metadata(json.dumps(crs) if isinstance(crs, dict) else crs)
                yield convert_features(table, batch.schema.get_field_index(name), source, metadata)
            else:
                yield convert_table(table, source)


def convert_table(table: Table, source: DepthSource) -> Points:
    """Convert rows whose positions are two columns, or one column of WKT.

    Parameters
    ----------
    table
        Batch of rows.
    source
        Config of the source. Its `crs` defaults to longitude and latitude.
    """
    in_degrees = is_geographic(resolve_crs(source, LONLAT))
    x_column, y_column, depth_column = find_position_columns(table, source, in_degrees)
    if x_column == y_column:
        from leadline.formats.depths.vector import convert_features

        return convert_features(table, x_column, source, Metadata(LONLAT))
    if in_degrees:
        x, y = read_degrees(table, x_column, "x"), read_degrees(table, y_column, "y")
    else:
        x, y = table.read_numbers(x_column), table.read_numbers(y_column)
    if not source.crs and np.sum(np.abs(y) > 360) > len(y) / 2:
        raise InputError("its positions are not in degrees. Set crs, such as EPSG:32619.")
    depth_column = find_depth_column(table, source) if depth_column is None else depth_column
    points = build_points(table, depth_column, x, y, source, Metadata(LONLAT))
    is_cm = (x_column, y_column, depth_column) == (1, 2, 3) and table.column_count in (7, 8)
    if is_cm and not table.headings:
        points.flags["quality code"] |= match_cells(table, CM_EDIT_INDEX, rf"{CM_REJECTED}(\.0*)?")
    return points


def build_points(
    table: Table,
    depth_column: int,
    x: np.ndarray,
    y: np.ndarray,
    source: DepthSource,
    metadata: Metadata,
) -> Points:
    """Join positions to a table's depths, flags, tracks and times.

    Parameters
    ----------
    table
        Batch of rows.
    depth_column
        Index of the column of depths or elevations.
    x, y
        Position of each row, in the resolved CRS.
    source
        Config of the source.
    metadata
        What the file states outside the table. The column's heading is added to it.
    """
    is_atl24 = bool(table.match_columns("classph"))
    label = f"{table.get_label(depth_column)} {metadata.label}".strip()
    if remark := _ELLIPSOID_REMARK.search(table.remarks):
        label = f"{label} {remark[0]}".strip()
    metadata = Metadata(
        crs=metadata.crs,
        unit=source.units or metadata.unit or table.find_unit(depth_column),
        positive="up" if is_atl24 else metadata.positive,
        label=label,
        is_coordinate=metadata.is_coordinate,
    )
    reference = resolve_reference(source, metadata)
    if not reference.has_stated_unit:
        table.require_metres()
    depth = reference.convert_to_depth(table.read_numbers(depth_column))
    points = Points(x, y, depth, reference.crs, datum=reference.datum)
    points.comment_count = table.comment_count
    quantity = table.headings[depth_column].name if table.headings else ""
    points.flags["quality code"] = find_flagged_rows(table, source, quantity)
    if (track_column := table.find_column("track", source.columns.track, TRACK_NAMES)) is not None:
        points.track = table.read_strings(track_column)
    if is_atl24:
        _add_atl24_fields(points, table, source)
    if _needs_times(source):
        points.time = read_times(table, source.columns.time, source)
    return points


def _needs_times(source: DepthSource) -> bool:
    return source.measured_from == "surface" or source.columns.time is not None


def _add_atl24_fields(points: Points, table: Table, source: DepthSource) -> None:
    if source.measured_from != "datum":
        raise InputError(GEOID_MESSAGE)
    points.instrument = "lidar"
    seafloor = rf"{SEAFLOOR_CLASS}(\.0*)?|bathymetry"
    points.flags["not seabed"] = ~match_cells(table, table.match_columns("classph")[0], seafloor)
    for column in table.match_columns("confidence"):
        points.flags["low confidence"] = table.read_numbers(column) < source.min_confidence
    for column in table.match_columns("sensordepthexceeded"):
        points.flags["sensor depth exceeded"] = match_cells(table, column, r"1(\.0*)?|true")
    if points.track is None and len(columns := table.match_columns("rgt|cycle|gt")) == 3:
        labels = sorted((table.headings[index].name, index) for index in columns)
        parts = (part for name, i in labels for part in (f"/{name}", table.read_strings(i)))
        points.track = pc.utf8_ltrim(pc.binary_join_element_wise(*parts, pa.scalar("")), "/")
