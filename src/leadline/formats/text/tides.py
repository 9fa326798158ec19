"""Read water levels against time, such as NOAA CO-OPS and GESLA files."""

import numpy as np
import pandas as pd

from leadline.config.inputs import TideTable
from leadline.core.units import METRES_PER
from leadline.errors import InputError, translate_read_errors
from leadline.formats.depths.discovery import iter_data_files
from leadline.formats.depths.points import AMBIGUOUS_FILL_VALUES, FILL_VALUES
from leadline.formats.text.delimited import read_table
from leadline.formats.text.flags import find_flagged_rows, match_cells
from leadline.formats.text.headings import ELLIPSOID, find_datum
from leadline.formats.text.table import Table
from leadline.formats.text.times import is_clock_column, read_times

LEVEL_NAMES = (
    *("waterlevel", "level", "verified", "preliminary", "tide", "tidelevel", "tideheight"),
    *("height", "sealevel", "prediction", "predicted", "pred", "elevation", "value"),
)
MAX_LEVEL_M = 20
AMBIGUOUS_LEVELS = (
    *(sign * value for value in AMBIGUOUS_FILL_VALUES for sign in (1, -1)),
    *(-99, -99.9, -99.99, -99.999, -99.9999),
)
LEVEL_TOLERANCE_M = 0.1  # preliminary and verified levels differ by less


def read_tide_table(source: TideTable) -> pd.Series:
    """Read water levels in metres above the site's datum, indexed by time in UTC.

    Parameters
    ----------
    source
        Config of one table, or of a directory, glob or archive of tables.

    Returns
    -------
    pandas.Series
        Its `attrs` hold `blank`, the number of rows that are flagged or lack a level or time, and
        `datum`, the vertical datum that a heading states and no `offset` converts.
    """
    parts, datums = [], set()
    for file in iter_data_files(source.path, []):
        with translate_read_errors(file.display_path, "a tide table"):
            try:
                levels, datum = _read_levels(read_table(file.path, source.layer), source)
            except InputError as error:
                if file.is_auxiliary(error):
                    continue
                raise
        parts.append(levels)
        datums |= {datum} - {None}
    if not parts or (levels := pd.concat(parts).dropna()).empty:
        raise InputError(
            f"{source.path}: its column of water levels is empty, or every row is flagged. Set "
            "columns.level or valid_flags."
        )
    if len(datums) > 1 or (datums == {ELLIPSOID} and source.offset is None):
        raise InputError(
            f"{source.path}: its levels are above {' and '.join(sorted(map(str, datums)))}. Give "
            "levels on one datum, with the offset from it to the site's."
        )
    by_time = levels.groupby(level=0)
    if (ranges := by_time.max() - by_time.min()).max() > LEVEL_TOLERANCE_M:
        raise InputError(
            f"{source.path}: it has levels {ranges.max():.2f} m apart for {ranges.idxmax()} UTC. "
            "Give one station's levels, on one datum, and with seconds if it logs that often. "
            "For a clock with daylight saving, set time_zone."
        )
    means = by_time.mean()
    means.attrs["blank"] = sum(map(len, parts)) - len(levels)
    means.attrs["datum"] = datums.pop() if datums and source.offset is None else None
    return means


def _read_levels(table: Table, source: TideTable) -> tuple[pd.Series, str | None]:
    """Return one table's levels in metres, NaN where invalid, and the datum that it states."""
    time_selection, level_selection = source.columns.time, source.columns.level
    if not table.headings:
        time_width = 1 + is_clock_column(table, 1)
        if table.column_count == time_width + 1 or _is_gesla(table):
            time_selection, level_selection = time_selection or 1, level_selection or time_width + 1
    if (column := table.find_column("level", level_selection, LEVEL_NAMES)) is None:
        raise InputError(f"it has no water levels: {table.describe_columns()}. Set columns.level.")
    times = read_times(table, time_selection, source)
    is_invalid = np.isnat(times) | _find_flagged_levels(table, column, source)
    levels = _read_metres(table, column, is_invalid, source)
    if level_selection is None and column in table.match_columns("verified"):
        for preliminary in table.match_columns("preliminary"):
            fallback = _read_metres(table, preliminary, is_invalid, source)
            levels = np.where(np.isnan(levels), fallback, levels)
    levels += source.offset or 0
    if (np.abs(levels) > MAX_LEVEL_M).any():
        raise InputError(
            f"no tide reaches {np.nanmax(np.abs(levels)):g} m. Check tide.units, tide.offset and "
            "tide.nodata."
        )
    return pd.Series(levels, times), find_datum(table.get_label(column))


def _read_metres(
    table: Table, column: int, is_invalid: np.ndarray, source: TideTable
) -> np.ndarray:
    if not (unit := source.units or table.find_unit(column)):
        raise InputError("it states no unit. Set tide.units to m, cm or ft.")
    values = table.read_numbers(column)
    values[is_invalid | np.isin(values, source.nodata)] = np.nan
    return np.where(_find_fill_values(values), np.nan, values) * METRES_PER[unit]


def _find_fill_values(values: np.ndarray) -> np.ndarray:
    """Mark fill values. −99 can be a level in centimetres, so it must also be an outlier."""
    is_fill = np.isin(np.abs(values), FILL_VALUES) | np.isinf(values)
    is_ambiguous = np.isin(values, AMBIGUOUS_LEVELS)
    if len(valid := values[~is_fill & ~is_ambiguous & np.isfinite(values)]):
        is_ambiguous &= np.abs(values - (valid.min() + valid.max()) / 2) > np.ptp(valid)
    return is_fill | is_ambiguous


def _is_gesla(table: Table) -> bool:
    """Test for GESLA's columns: date, time, level, quality flag (0 to 5) and use flag."""
    return (
        not table.headings
        and table.column_count == 5
        and is_clock_column(table, 1)
        and bool(match_cells(table, 3, "[0-5]").all() and match_cells(table, 4, "[01]").all())
        and bool(match_cells(table, 4, "1").any())
    )


def _find_flagged_levels(table: Table, column: int, source: TideTable) -> np.ndarray:
    quantity = table.headings[column].name if table.headings else ""
    flagged = find_flagged_rows(table, source, quantity)
    if source.valid_flags:
        return flagged
    if _is_gesla(table):
        flagged |= match_cells(table, 3, "[345]") | match_cells(table, 4, "0")
    # CO-OPS sets F, R and L or T where a flatness, rate or limit tolerance is exceeded.
    if len(tolerance_columns := table.match_columns("[frlt]")) == 3:
        for index in tolerance_columns:
            flagged |= match_cells(table, index, "1")
    for index in table.match_columns(f"({quantity})?((quality)?flags?|qualitycode)"):
        cells = table.read_strings(index).filter(~flagged).unique().to_pylist()
        if len(cells) > 1:
            raise InputError(
                f"its column '{table.get_label(index)}' holds the flags {sorted(cells)[:8]}, of no "
                "known scale. Set valid_flags to those that mark a valid level."
            )
    return flagged
