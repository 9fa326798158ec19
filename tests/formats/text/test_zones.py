import numpy as np
import pandas as pd
import pytest
from pydantic import ValidationError

from leadline.config.inputs import TideTable
from leadline.errors import InputError
from leadline.formats.text.tides import read_tide_table


def read_tide(tmp_path, text, **keys):
    (path := tmp_path / "tide.csv").write_text(text)
    return read_tide_table(TideTable(path=path, **{"units": "m", "utc_offset": 0} | keys))


def format_local_table(start, heading):
    """Return 48 hourly UTC times from `start`, and a table of them in New York's local time."""
    times = pd.date_range(start, periods=48, freq="h")
    local = times.tz_localize("UTC").tz_convert("America/New_York").strftime("%Y-%m-%d %H:%M")
    return times, pd.DataFrame({heading: local, "level": np.arange(48) / 100}).to_csv(index=False)


@pytest.mark.parametrize(
    "zone", ["UTC-4", "UTC - 4", "GMT–04:00", "local, UTC−4", "GMT-4, 24 hr", "UTC-0400"]
)
def test_utc_offset_in_heading_is_applied(tmp_path, zone):
    levels = read_tide(tmp_path, f"Time ({zone});Level\n2024-01-31 10:05;1\n", utc_offset=None)
    assert levels.index[0] == pd.Timestamp("2024-01-31 14:05")


@pytest.mark.parametrize("zone", ["UTC+5.30", "UTC 4", "local, not UTC"])
def test_ambiguous_zone_requires_utc_offset(tmp_path, zone):
    with pytest.raises(InputError, match="Set utc_offset"):
        read_tide(tmp_path, f"Time ({zone});Level\n2024-01-31 10:05;1\n", utc_offset=None)


@pytest.mark.parametrize("start", ["2024-03-09", "2024-11-02"])
def test_time_zone_follows_clock_change(tmp_path, start):
    times, text = format_local_table(start, "Time (LST/LDT)")
    levels = read_tide(tmp_path, text, utc_offset=None, time_zone="america/new york")
    assert levels.index.tolist() == times.tolist()
    np.testing.assert_allclose(levels, np.arange(48) / 100)


def test_repeated_hour_is_dropped_unless_both_occurrences_are_listed(tmp_path):
    text = "time,level\n2024-11-03 00:30,1\n2024-11-03 01:30,2\n"
    levels = read_tide(tmp_path, text, utc_offset=None, time_zone="America/New_York")
    assert (levels.tolist(), levels.attrs["blank"]) == ([1], 1)


@pytest.mark.parametrize(
    ("start", "heading"),
    [
        ("2024-07-01", "Time (LST/LDT)"),
        ("2024-07-01", "Time (EST/EDT)"),
        ("2024-03-09", "time"),
        ("2024-11-02", "time"),
    ],
)
def test_utc_offset_is_refused_under_daylight_saving(tmp_path, start, heading):
    with pytest.raises(InputError, match=r"daylight saving.*Set time_zone"):
        read_tide(tmp_path, format_local_table(start, heading)[1], utc_offset=-5)


def test_utc_offset_is_accepted_for_winter_table(tmp_path):
    times, text = format_local_table("2024-01-10", "Time (LST/LDT)")
    assert read_tide(tmp_path, text, utc_offset=-5).index.tolist() == times.tolist()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"time_zone": "Eastern"}, "unknown time zone"),
        ({"time_zone": "UTC", "utc_offset": 0}, "both set"),
    ],
)
def test_invalid_time_zone_config_is_refused(keys, message):
    with pytest.raises(ValidationError, match=message):
        TideTable(path="a.csv", **keys)
