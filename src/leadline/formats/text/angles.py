"""Longitudes and latitudes in decimal or sexagesimal degrees, with signs or hemisphere letters."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from leadline.errors import InputError
from leadline.formats.text.table import Table, match_regex

# The positive and the negative hemisphere of each axis.
HEMISPHERES = {"x": ("EAST", "WEST"), "y": ("NORTH", "SOUTH")}
_ANGLE = (
    r"^(?P<prefix>[NSEW]?)\s*(?P<sign>[-+−]?)\s*(?P<degrees>\d{1,3}(?:\.\d*)?)"
    r"(?:\s*[-°º˚D:\s]\s*(?P<minutes>[0-5]?\d(?:\.\d*)?|60(?:\.0*)?)"
    r"(?:\s*[-'′’M:\s]\s*(?P<seconds>[0-5]?\d(?:\.\d*)?|60(?:\.0*)?))?)?"
    r"""[\s°º˚'′’"″”]*(?P<suffix>[NSEW]?)$"""
)
_NMEA_ANGLE = r"^(\d{2,3})(\d\d\.\d+\s*[NSEW])$"  # ddmm.mmm


def read_degrees(table: Table, column: int, axis: str) -> np.ndarray:
    """Read a coordinate as decimal degrees, positive east or north; NaN where missing.

    Minutes, seconds and the hemisphere may be in the cell or in columns of their own.

    Parameters
    ----------
    table
        Batch of rows.
    column
        Index of the column that holds the degrees.
    axis
        `x` for longitude or `y` for latitude.
    """
    positive, negative = HEMISPHERES[axis]
    letters = _find_hemisphere_column(table, column, axis)
    try:
        degrees = table.read_numbers(column)
    except InputError:
        degrees = _parse_angles(table, table.read_strings(column), axis)
    if letters is not None and (np.abs(degrees) > 360).any():
        cells = pc.binary_join_element_wise(table.read_strings(column), letters, " ")
        return _parse_angles(table, cells, axis)
    name = table.headings[column].name if table.headings else ""
    for suffix, divisor in (("min(ute)?s?", 60), ("sec(ond)?s?", 3600)):
        # Beside decimal degrees, lat_min is a minimum or a second copy of the position.
        if (parts := table.match_columns(name + suffix)) and _is_whole(table, column):
            degrees += np.copysign(np.abs(table.read_numbers(parts[0])) / divisor, degrees)
    if letters is not None:
        return np.where(match_regex(letters, f"^{negative[0]}"), -np.abs(degrees), degrees)
    words = set(re.findall("[A-Z]+", table.get_label(column).upper()))
    if words & {negative, negative[0]} and not words & {positive, positive[0]}:
        return degrees if (degrees < 0).any() else -degrees
    return degrees


def _is_whole(table: Table, column: int) -> bool:
    return not match_regex(table.read_strings(column), r"[.,]\d*[1-9]").any()


def _find_hemisphere_column(table: Table, column: int, axis: str) -> pa.Array | None:
    """Return the upper-case cells of the column that gives this coordinate's hemisphere."""
    positive, negative = HEMISPHERES[axis]
    initials = (positive[0] + negative[0]).lower()
    stem = "lon(g|gitude)?" if axis == "x" else "lat(itude)?"
    name_pattern = rf"({stem})?({initials}|hemi?(sphere)?)\d?|{stem}(dir|direction|ref|h)"
    # A column of another name, such as a wind direction, may hold the same letters.
    candidates = table.match_columns(name_pattern)
    if column + 1 < table.column_count and not table.get_label(column + 1):
        candidates.append(column + 1)
    for index in candidates:
        if pc.any(pc.utf8_is_alpha(table.read_strings(index)[:100])).as_py():
            letters = pc.utf8_upper(table.read_strings(index))
            if set(letters.unique().to_pylist()) <= {"", positive, negative, *initials.upper()}:
                return letters
    return None


def _parse_angles(table: Table, cells: pa.Array, axis: str) -> np.ndarray:
    positive, negative = (name[0] for name in HEMISPHERES[axis])
    strings = pc.replace_substring_regex(cells, r"(\d)[ms] ?([NSEW])$", r"\1\2")  # 66d30m15sW
    strings = pc.replace_substring(pc.utf8_upper(strings), ",", ".")
    parts = pc.extract_regex(pc.replace_substring_regex(strings, _NMEA_ANGLE, r"\1 \2"), _ANGLE)
    is_angle = parts.is_valid().to_numpy(zero_copy_only=False)
    # Only the last of degrees, minutes and seconds may have a fraction.
    is_angle &= ~match_regex(strings, r"\.\d*[^\d.]+\d")
    table.require_valid(
        cells,
        is_angle | ~match_regex(cells, r"\pN"),
        "is not a number or an angle. Write degrees as -66.5 or 66°30'W; for projected "
        "coordinates, set crs",
    )
    letters = pc.binary_join_element_wise(parts.field("prefix"), parts.field("suffix"), "")
    table.require_valid(
        cells,
        match_regex(letters, f"^[{positive}{negative}]?$"),
        f"is in the column of {axis}, whose hemispheres are {positive} and {negative}. Set "
        "columns.x and columns.y",
    )
    degrees = np.where(is_angle, 0.0, np.nan)
    for name, divisor in (("degrees", 1), ("minutes", 60), ("seconds", 3600)):
        padded = pc.binary_join_element_wise("0", parts.field(name), "")
        degrees += padded.cast(pa.float64()).to_numpy() / divisor
    is_negative = match_regex(letters, negative) | match_regex(parts.field("sign"), "[-−]")
    return np.where(is_negative, -degrees, degrees)
