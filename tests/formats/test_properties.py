"""Seeded round trips through the parsers and the handling of coordinates."""

from contextlib import suppress
from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

from helpers import read_source
from leadline.config.inputs import GridFile, TextFile
from leadline.config.load import load_sites
from leadline.core.grid import wrap_longitude
from leadline.errors import InputError
from leadline.formats.grids.lattice import sample_grid
from leadline.formats.text.delimited import parse_table
from leadline.formats.text.times import read_times

MINUTES = st.datetimes(datetime(1971, 1, 1), datetime(2060, 1, 1)).map(
    lambda time: time.replace(second=0, microsecond=0)
)
TIME_FORMATS = {
    "%Y-%m-%d %H:%M": None,
    "%Y/%m/%d %H:%M:%S": None,
    "%Y%m%dT%H%M": None,
    "%d %b %Y %H:%M": None,
    "%d.%m.%Y %H:%M": None,
    "%d/%m/%y %H:%M": "dmy",
    "%m/%d/%Y %I:%M %p": "mdy",
}
# Longitude and latitude in 1e-5 degrees, depth in decimetres, and time.
FIXES = st.lists(
    st.tuples(
        st.integers(-17_999_999, 17_999_999),
        st.integers(-8_999_999, 8_999_999),
        st.integers(1, 90_000),
        MINUTES,
    ),
    min_size=1,
    max_size=5,
)


def format_mgd77t(lon, lat, depth, time):
    return f"A\t0\t{time:%Y%m%d\t%H%M}\t{lat / 1e5}\t{lon / 1e5}\t\t\t\t{depth / 10}"


def format_mgd77(lon, lat, depth, time):
    return f"5{'A':8}+00{time:%Y%m%d%H%M}000{lat:+08}{lon:+09}1999999{depth:06}".ljust(120, "9")


CRUISE_FORMATS = st.sampled_from([("a.m77t", format_mgd77t), ("a.mgd77", format_mgd77)])


@given(
    st.lists(MINUTES, min_size=1, max_size=4),
    st.sampled_from(list(TIME_FORMATS)),
    st.integers(-12, 14),
)
def test_times_round_trip_in_any_notation_and_zone(times, time_format, hours):
    rows = [f"{time + timedelta(hours=hours):{time_format}};1.5;2.5" for time in times]
    source = TextFile(path="a", utc_offset=hours, date_order=TIME_FORMATS[time_format])
    actual = read_times(parse_table("\n".join(["time;a;b", *rows])), None, source)
    assert pd.DatetimeIndex(actual).tolist() == times


@given(FIXES, CRUISE_FORMATS, st.sampled_from(["\n", "\r\n"]))
def test_fixes_round_trip_through_cruise_formats(tmp_path_factory, fixes, cruise_format, ending):
    path = tmp_path_factory.getbasetemp() / cruise_format[0]
    path.write_bytes(ending.join(cruise_format[1](*fix) for fix in fixes).encode())
    table, expected = read_source(path), np.array([fix[:3] for fix in fixes]) / [1e5, 1e5, 10]
    np.testing.assert_allclose(table[["lon", "lat", "depth"]], expected, atol=1e-9)
    assert table.time.tolist() == [fix[3] for fix in fixes]


@given(
    FIXES,
    CRUISE_FORMATS,
    st.integers(0, 50),
    st.characters(codec="ascii", exclude_characters="\r\n"),
)
def test_corrupt_byte_affects_only_its_record(tmp_path_factory, fixes, cruise_format, index, byte):
    lines = [cruise_format[1](*fix) for fix in fixes]
    corrupted = lines[0][:index] + byte + lines[0][index + 1 :]
    path = tmp_path_factory.getbasetemp() / cruise_format[0]
    path.write_text("\n".join([*lines, corrupted, *lines]))
    with suppress(InputError):
        actual = read_source(path).depth.tolist()
        assert actual[: len(fixes)] == actual[-len(fixes) :] == [fix[2] / 10 for fix in fixes]


@given(
    st.sampled_from([-180, -179.5, 0, 0.5]), st.booleans(), st.floats(-540, 540), st.floats(-80, 80)
)
def test_global_grid_samples_are_equal_in_any_convention(tmp_path_factory, west, flipped, lon, lat):
    def compute_field(lon, lat):
        return np.sin(np.radians(lon)) + np.cos(np.radians(lon)) + lat / 90

    x, y = west + np.arange(360.0), np.arange(-89.0, 90)[:: -1 if flipped else 1]
    path = tmp_path_factory.getbasetemp() / "globe.nc"
    xr.DataArray(compute_field(x, y[:, None]), {"lat": y, "lon": x}, name="z").to_netcdf(path)
    actual = sample_grid(GridFile(path=path), np.array([lon]), np.array([lat]))
    assert actual[0] == pytest.approx(compute_field(lon, lat), abs=1e-4)
    assert -180 <= wrap_longitude(lon) <= 180


@given(st.sampled_from("=+-@\t\r./"), st.text(max_size=8))
def test_site_name_cannot_be_formula_or_path(first, rest):
    with pytest.raises(InputError, match="cannot name a"):
        load_sites({"sites": {first + rest: {"kind": "merged", "sites": ["a"]}}})
