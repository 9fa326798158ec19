"""Parse a table's timestamps, in any unambiguous notation, to UTC."""

from collections.abc import Iterable
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from leadline.config.inputs.depths import TextFile
from leadline.errors import InputError
from leadline.formats.text.table import Table, match_regex
from leadline.formats.text.zones import convert_to_utc

TIME_NAMES = (
    *("datetime", "timestamp", "time", "date", "t", "timens", "utctime", "utc"),
    *("unixtime", "unixtimestamp", "unix", "epoch", "epochtime"),
)
_ZONE = r"\d:\d\d(?:\.\d+)?\s*(?:[AP]M)?\s*(?:Z|UTC|GMT|[-+]\d\d?(?::?\d\d)?)$"
_CLOCK = r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?\s*(?:[AaPp][Mm]|Z)?"
_YEAR_LAST_DATE = r"^(\d{1,2})([-/.])(\d{1,2})[-/.](\d{4}|\d{2}),?(.*)$"
# Seconds, milliseconds, microseconds or nanoseconds from 1973 to 2096. Twelve digits are
# yyyymmddHHMM instead.
_UNIX_TIME = r"(?:[1-9]\d{8}|[1-3]\d{9}(?:\d{3}){0,3})(?:[.,]\d*)?|1\.\d+e\+(?:0?9|12|15|18)"


def read_times(table: Table, selection: int | str | None, source: TextFile) -> np.ndarray:
    """Return each row's time in UTC, as `datetime64[ms]`; NaT where the cell is empty.

    Parameters
    ----------
    table
        Batch of rows.
    selection
        Heading or number of the column of timestamps or dates. Default: by `TIME_NAMES`.
    source
        Supplies `date_order`, and `time_zone` or `utc_offset` for times with no zone.
    """
    if (times := _read_iso_times(table, selection, source)) is not None:
        return times
    text, column = _read_timestamp_strings(table, selection)
    present = text.str.contains(r"\d").to_numpy()
    if present.any() and _is_unix_time(text[present]):
        values = table.read_numbers(column)
        seconds = values / 1000 ** ((np.log10(values) - 8) // 3)
        return np.round(seconds * 1000).astype("datetime64[ms]")
    cells = pa.array(text)
    text = text.str.replace(r"(?i)(UTC|GMT)\s*([-+])\s*", r"\2", regex=True)
    if source.time_zone:
        text = text.str.replace(r"\s+(?:[A-Z]{1,2}[SD]T|[CEW]ET)$", "", regex=True)
    has_clock = text.str.contains(r"\d:\d|\d[T ]\d{4}|^\d{12}").any()
    has_no_date = text.str.contains(r"^\d{1,2}:\d\d[^-/]*$") & (text.str.len() < 16)
    table.require_valid(
        cells,
        ~(present & has_no_date.to_numpy() if has_clock else present),
        "is not both a date and a time. Write 2024-01-31 14:05, or name two columns date and time",
    )
    iso_text = _move_year_first(text, source.date_order)
    parsed = pd.to_datetime(iso_text, format="mixed", utc=True, errors="coerce")
    times = parsed.dt.tz_localize(None).to_numpy("datetime64[ms]").copy()
    table.require_valid(
        cells,
        ~(np.isnat(times) & present),
        "is not a date and time. Write it as 2024-01-31 14:05; for a zone's name, set time_zone",
    )
    if (is_local := present & ~text.str.upper().str.contains(_ZONE).to_numpy()).any():
        times[is_local] = convert_to_utc(times[is_local], _describe_clock(table, column), source)
    return times


def infer_date_order(tables: Iterable[Table], selection: int | str | None) -> str | None:
    """Return `dmy` or `mdy` from the first batch that determines it, else None.

    Parameters
    ----------
    tables
        Batches of one text file. Reading stops at the first that has no date with the year last.
    selection
        As for `read_times`.
    """
    for table in tables:
        sample = pa.concat_arrays([column[:100] for column in table.columns]).drop_null()
        if not match_regex(pc.utf8_ltrim_whitespace(sample), _YEAR_LAST_DATE).any():
            break
        parts = _read_timestamp_strings(table, selection)[0].str.extract(_YEAR_LAST_DATE).dropna()
        if parts.empty:
            break
        if order := _find_date_order(parts):
            return order
    return None


def _read_iso_times(
    table: Table, selection: int | str | None, source: TextFile
) -> np.ndarray | None:
    """Parse a complete column of ISO 8601 timestamps in Arrow; return None for any other."""
    if (column := table.find_column("time", selection, TIME_NAMES)) is None or not len(table):
        return None
    if column in table.match_columns("date|day") and table.match_columns("time"):
        return None  # a workbook's dates end in 00:00:00
    cells = table.read_strings(column)
    if not match_regex(cells[:1], r"\d[T ]\d\d:\d\d").all() or is_clock_column(table, column + 1):
        return None
    for zone in (None, "UTC"):
        with suppress(pa.ArrowInvalid):
            times = cells.cast(pa.timestamp("ns", zone)).to_numpy().astype("datetime64[ms]")
            return times if zone else convert_to_utc(times, _describe_clock(table, column), source)
    return None


def _read_series(table: Table, column: int) -> pd.Series:
    return pd.Series(pd.array(table.read_strings(column), "str"), table.line_numbers)


def _read_timestamp_strings(table: Table, selection: int | str | None) -> tuple[pd.Series, int]:
    """Join the columns that make up a timestamp; also return the index of the clock's column."""
    column = table.find_column("time", selection, TIME_NAMES)
    fields = [table.match_columns(name) for name in ("year", "month", "day", "hour", "min(ute)?")]
    if column is None and all(fields[:4]):
        year, month, day, hour, *minute = (
            _read_series(table, f[0]).str.zfill(2) for f in fields if f
        )
        clock = hour + ":" + (minute[0] if minute else "00")
        return year + "-" + month + "-" + day + " " + clock, fields[3][0]
    if column is None:
        raise InputError(
            f"it has no column of times: {table.describe_columns()}. Set columns.time."
        )
    date_column = table.find_column("time", None, ("date", "day"))
    clock_column = table.find_column("time", None, ("time",))
    if date_column is None or clock_column is None or column not in (date_column, clock_column):
        # Without those two headings, the date directly precedes the clock.
        date_column = column - 1 if column and is_clock_column(table, column) else column
        clock_column = date_column + 1
        if not is_clock_column(table, clock_column) or _has_clock(table, date_column):
            return _read_series(table, column), column
    clock = _read_series(table, clock_column)
    if clock.str.len().max() >= len("2024-01-02 10:00") or clock.str.fullmatch(_UNIX_TIME).any():
        return _read_series(table, column), column
    date = _read_series(table, date_column).str.removesuffix(" 00:00:00")  # a workbook's date
    date = date.replace("", None).ffill().fillna("")  # some tables give each date once
    return (date + " " + clock).str.strip(), clock_column


def is_clock_column(table: Table, column: int) -> bool:
    """Test whether a column holds times of day with no date.

    Parameters
    ----------
    table
        Batch of rows.
    column
        Column index, which may be past the last column.
    """
    if column >= table.column_count or pa.types.is_binary(table.columns[column].type):
        return False
    return bool(match_regex(table.read_strings(column), f"^{_CLOCK}$").sum() > len(table) / 2)


def _has_clock(table: Table, column: int) -> bool:
    dates = _read_series(table, column).str.removesuffix(" 00:00:00")
    return bool(dates.str.contains(r"\d:\d").any())


def _is_unix_time(text: pd.Series) -> bool:
    if not text.str.fullmatch(_UNIX_TIME).all():
        return False
    return bool(pd.to_datetime(text, format="%Y%m%d%H", errors="coerce").isna().any())


def _describe_clock(table: Table, column: int) -> str:
    """Return the time column's heading, with the distinct values of any column of zones."""
    zones = (table.read_strings(i).unique() for i in table.match_columns("tz(cd)?|timezone"))
    return " ".join([table.get_label(column), *(str(zone) for array in zones for zone in array)])


def _find_date_order(parts: pd.DataFrame) -> str | None:
    if parts[0].astype(int).max() > 12 or (parts[1] == ".").all():
        return "dmy"
    return "mdy" if parts[2].astype(int).max() > 12 else None


def _move_year_first(text: pd.Series, order: str | None) -> pd.Series:
    """Rewrite dates such as 31/01/2024 in ISO order. One order applies to all rows."""
    parts = text[text.str.match(_YEAR_LAST_DATE)]
    if parts.empty:
        return text
    parts = parts.str.extract(_YEAR_LAST_DATE)
    order = order or _find_date_order(parts)
    if order is None and (is_ambiguous := parts[0].astype(int) != parts[2].astype(int)).any():
        line = parts.index[is_ambiguous][0]
        raise InputError(
            f"line {line}: '{text[line]}' could be day or month first. Set date_order: dmy or mdy."
        )
    day, month = (parts[2], parts[0]) if order == "mdy" else (parts[0], parts[2])
    century = np.where(parts[3].str.len() == 4, "", np.where(parts[3] < "70", "20", "19"))
    rewritten = century + parts[3] + "-" + month.str.zfill(2) + "-" + day.str.zfill(2) + parts[4]
    return rewritten.reindex(text.index).fillna(text)
