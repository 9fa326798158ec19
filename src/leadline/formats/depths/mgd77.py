"""NCEI trackline data: MGD77T, MGD77 and GMT's MGD77+."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from leadline.config.inputs import DepthSource
from leadline.errors import InputError
from leadline.formats.depths.points import Points, mask_fill_values
from leadline.formats.text.decoding import iter_text_blocks
from leadline.formats.text.delimited import iter_lines, split_rows
from leadline.formats.text.table import PLAIN_NUMBER, Table, match_regex

TABBED_COLUMNS = (
    *("SURVEY_ID", "TIMEZONE", "DATE", "TIME", "LAT", "LON", "POS_TYPE", "NAV_QUALCO"),
    *("BAT_TTIME", "CORR_DEPTH", "BAT_CPCO", "BAT_TYPCO", "BAT_QUALCO"),
)
NUMERIC_FIELDS = (
    *("TIMEZONE", "DATE", "TIME", "LAT", "LON"),
    *("BAT_TTIME", "CORR_DEPTH", "NAV_QUALCO", "BAT_QUALCO"),
)
NETCDF_VARIABLES = {"lon", "lat", "depth", "twt"}
BAD_QUALITY_CODES = (3, 4, 5, 6)
# Bits of MGD77_flags, numbered by the variable's position in GMT's record.
LATITUDE_BIT, LONGITUDE_BIT, TRAVEL_TIME_BIT, DEPTH_BIT = 1 << 3, 1 << 4, 1 << 6, 1 << 7
HEADER_LINE_COUNT, RECORD_LENGTH = 24, 120
SOUND_SPEED_RANGE_M_S = (1420, 1570)  # of the mean from the surface to any seabed
TRAVEL_TIME_TOLERANCE_M = 20
WRAP_PERIOD_S = 10  # a depth recorder's sweep; two-way times beyond it are logged modulo this
_NULL = pa.scalar(None, pa.string())


def read_mgd77t(path: Path, source: DepthSource) -> Iterator[Points]:
    """Stream a tab-separated MGD77T file, whose header row is optional.

    Parameters
    ----------
    path
        Text file, optionally compressed.
    source
        Config of the source.
    """
    names: list[str] = []
    for lines, line_numbers in iter_lines(iter_text_blocks(path)):
        if not len(lines):
            continue
        names = names or _parse_column_names(lines[0].as_py())
        is_record = ~match_regex(lines, "(?i)SURVEY_ID")  # concatenated files repeat it
        records = pc.replace_substring(lines.filter(is_record), '"', "")
        column_count = max(names.index(name) for name in TABBED_COLUMNS if name in names) + 1
        columns, _ = split_rows(records, "\t", column_count)
        table = Table(columns, [], line_numbers[is_record])
        fields = {name: _read_field(table, names, name) for name in NUMERIC_FIELDS}
        hours = fields["TIME"] // 100 + np.nan_to_num(fields["TIMEZONE"])
        times = _compute_times(fields["DATE"], hours * 60 + fields["TIME"] % 100)
        # A spreadsheet may have saved a numeric identifier as a float.
        surveys = table.read_strings(names.index("SURVEY_ID"))
        surveys = pc.replace_substring_regex(surveys, r"^(\d+)\.0$", r"\1")
        yield _build_points(fields, surveys, times, source)


def _parse_column_names(first_line: str) -> list[str]:
    names = [cell.strip(' "').upper() for cell in first_line.split("\t")]
    if names[0] == "SURVEY_ID" and "LAT" not in names:
        raise InputError("it is an MGD77T header. Give the .m77t data file beside it.")
    if len(names) < 6:
        raise InputError("MGD77T rows have at least 6 tab-separated fields; its first does not.")
    return names if "SURVEY_ID" in names else list(TABBED_COLUMNS)


def _read_field(table: Table, names: list[str], name: str) -> np.ndarray:
    if name not in names:
        return np.full(len(table), np.nan)
    cells = table.read_strings(names.index(name))
    with suppress(pa.ArrowInvalid):
        numbers = pc.if_else(pc.binary_length(cells).cast(pa.bool_()), cells, _NULL)
        values = numbers.cast(pa.float64()).to_numpy(zero_copy_only=False)
        return np.where(np.isinf(values), np.nan, values)
    is_number = match_regex(cells, PLAIN_NUMBER)
    is_missing = match_regex(cells, r"(?i)^(|nan?|#?n/a|null|none)$")
    table.require_valid(cells, is_number | is_missing, f"in {name} is not a number")
    return pc.if_else(is_number, cells, None).cast(pa.float64()).to_numpy(zero_copy_only=False)


def read_mgd77(path: Path, source: DepthSource) -> Iterator[Points]:
    """Stream a fixed-width MGD77 file, whose 24 header lines are optional.

    Parameters
    ----------
    path
        Text file, optionally compressed.
    source
        Config of the source.
    """
    header_line_count = None
    for lines, line_numbers in iter_lines(iter_text_blocks(path)):
        if header_line_count is None:
            header_line_count = HEADER_LINE_COUNT * match_regex(lines[:1], "^4").any()
        records = lines.filter(line_numbers > header_line_count)
        if not match_regex(records, f"^5.{{{RECORD_LENGTH - 2}}}").all():
            raise InputError("MGD77 records start with 5 and have 120 characters; these do not.")
        yield _parse_fixed_records(records, source)


def _parse_fixed_records(records: pa.Array, source: DepthSource) -> Points:
    def read_string(first: int, last: int) -> pa.Array:
        return pc.utf8_trim_whitespace(pc.utf8_slice_codeunits(records, first - 1, last))

    def read_number(first: int, last: int) -> np.ndarray:
        cells = read_string(first, last)
        is_missing = match_regex(cells, f"^[-+9]9{{{last - first}}}$")
        numbers = pc.if_else(match_regex(cells, PLAIN_NUMBER) & ~is_missing, cells, None)
        return numbers.cast(pa.float64()).to_numpy(zero_copy_only=False)

    fields = {
        "LAT": read_number(28, 35) / 1e5,
        "LON": read_number(36, 44) / 1e5,
        "BAT_TTIME": read_number(46, 51) / 1e4,
        "CORR_DEPTH": read_number(52, 57) / 10,
        "NAV_QUALCO": read_number(120, 120),
    }
    hours = read_number(21, 22) + np.nan_to_num(read_number(10, 12))
    times = _compute_times(read_number(13, 20), hours * 60 + read_number(23, 27) / 1000)
    return _build_points(fields, read_string(2, 9), times, source)


def read_mgd77_plus(path: Path, source: DepthSource) -> Iterator[Points]:
    """Read an MGD77+ file, with its quality codes, bit flags and linear corrections applied.

    Parameters
    ----------
    path
        netCDF file written by GMT.
    source
        Config of the source.
    """
    import netCDF4

    with netCDF4.Dataset(path) as cruise:
        if not cruise.variables.keys() >= NETCDF_VARIABLES:
            raise InputError("it is not an MGD77+ cruise. Remove format.")
        record_count = len(cruise["lon"])

        def read_variable(name: str) -> np.ndarray:
            """Broadcast too: a constant column is stored as a scalar."""
            if (variable := cruise.variables.get(name)) is None:
                return np.full(record_count, np.nan)
            values = np.ma.filled(np.ma.asarray(variable[...], float), np.nan)
            values = values * getattr(variable, "corr_factor", 1) + getattr(
                variable, "corr_offset", 0
            )
            return np.broadcast_to(values, record_count)

        names = {"LON": "lon", "LAT": "lat", "BAT_TTIME": "twt", "CORR_DEPTH": "depth"}
        names |= {"NAV_QUALCO": "nqc", "BAT_QUALCO": "bqc"}
        fields = {field: read_variable(name) for field, name in names.items()}
        bits = np.nan_to_num(read_variable("MGD77_flags")).astype(np.int64)
        survey = getattr(cruise, "Survey_Identifier", path.stem).strip()
        times = np.round(read_variable("time") * 1000).astype("datetime64[ms]")
    # A flagged travel time invalidates only a depth that would be computed from it.
    has_depth, has_bad_time = ~np.isnan(fields["CORR_DEPTH"]), bits & TRAVEL_TIME_BIT != 0
    fields["BAT_TTIME"] = np.where(has_bad_time & has_depth, np.nan, fields["BAT_TTIME"])
    is_flagged = (
        bits & (LATITUDE_BIT | LONGITUDE_BIT | DEPTH_BIT) != 0
    ) | has_bad_time & ~has_depth
    fields["BAT_QUALCO"] = np.where(is_flagged, BAD_QUALITY_CODES[0], fields["BAT_QUALCO"])
    yield _build_points(fields, pa.repeat(survey, record_count), times, source)


def _compute_times(yyyymmdd: np.ndarray, minutes: np.ndarray) -> np.ndarray:
    days, indices = np.unique(np.nan_to_num(yyyymmdd).astype(int), return_inverse=True)
    dates = pc.strptime(pa.array(days.astype(str), pa.string()), "%Y%m%d", "ms", error_is_null=True)
    elapsed = np.round(minutes * 60_000).astype("timedelta64[ms]")
    return dates.to_numpy(zero_copy_only=False)[indices] + elapsed


def _unwrap_travel_times(two_way_s: np.ndarray) -> np.ndarray:
    """Add one period from each step across it (over 9 s to under 1 s) until the step back."""
    unwrapped, indices = two_way_s.copy(), np.flatnonzero(two_way_s > 0)
    phase = two_way_s[indices] / WRAP_PERIOD_S
    # No ocean is deeper than 15 s, so a time past half the period is never wrapped.
    is_start, is_end = np.r_[False, (phase[:-1] > 0.9) & (phase[1:] < 0.1)], phase > 0.5
    if is_start.any():
        last_event = np.maximum.accumulate(np.where(is_start | is_end, np.arange(len(phase)), 0))
        unwrapped[indices[is_start[last_event]]] += WRAP_PERIOD_S
    return unwrapped


def _build_points(
    fields: dict[str, np.ndarray], surveys: pa.Array, times: np.ndarray, source: DepthSource
) -> Points:
    """Keep the records that are soundings; the others hold navigation, gravity or magnetics."""
    if source.units not in (None, "m"):
        raise InputError("MGD77 depths are always in metres. Remove units.")
    is_sounding = ~(np.isnan(fields["CORR_DEPTH"]) & np.isnan(fields["BAT_TTIME"]))
    fields = {name: values[is_sounding] for name, values in fields.items()}
    depth, two_way_s = fields["CORR_DEPTH"], fields["BAT_TTIME"]
    is_inconsistent = two_way_s > 0
    for candidate_s in (two_way_s, two_way_s + WRAP_PERIOD_S):
        low_m, high_m = (speed * candidate_s / 2 for speed in SOUND_SPEED_RANGE_M_S)
        is_inconsistent &= np.maximum(low_m - depth, depth - high_m) > TRAVEL_TIME_TOLERANCE_M
    if source.sound_speed:
        computed = source.sound_speed * _unwrap_travel_times(two_way_s) / 2
        depth = np.where(np.isnan(depth), computed, depth)
    codes = [values for name, values in fields.items() if name.endswith("QUALCO")]
    return Points(
        fields["LON"],
        fields["LAT"],
        mask_fill_values(depth, source.nodata),
        track=surveys.filter(is_sounding),
        time=times[is_sounding],
        flags={
            "quality code": np.isin(codes, BAD_QUALITY_CODES).any(axis=0),
            "travel time only": np.isnan(depth),
            "at odds with travel time": is_inconsistent,
        },
    )
