import pandas as pd
import pytest

from helpers import read_source
from leadline.config.inputs import TideTable
from leadline.errors import InputError
from leadline.formats.text.tides import read_tide_table


def read_tide(tmp_path, text, **keys):
    (path := tmp_path / "tide.csv").write_text(text)
    return read_tide_table(TideTable(path=path, **{"units": "m", "utc_offset": 0} | keys))


@pytest.mark.parametrize(
    "spelling",
    [
        "2024-01-31 14:05",
        "2024-01-31T15:05:00+01:00",
        "31/01/2024 14:05",
        "1/31/24 2:05 PM",
        "31.01.2024 14:05",
        "31 Jan 2024 14:05",
        "2024/01/31 14:05",
        "2024-01-31 22:05 UTC+8",
    ],
)
def test_timestamp_notations_give_utc(tmp_path, spelling):
    levels = read_tide(tmp_path, f"Time,Level\n{spelling},0.5\n")
    assert levels.to_dict() == {pd.Timestamp("2024-01-31 14:05"): 0.5}


@pytest.mark.parametrize(
    "text",
    [
        "time,level\n1706709900,0.5\n",
        "unix_time,level\n1706709900.0,0.5\n",
        "timestamp,level\n1706709900000,0.5\n",
        "time,level\n1706709900000000000,0.5\n",
        "time,level\n202401311405,0.5\n",
        "year,month,day,hour,minute,level\n2024,1,31,14,5,0.5\n",
        "2024-01-31 14:05 0.5\n",
        "31/01/2024,14:05:00,0.5\n",
    ],
)
def test_numeric_and_split_timestamps_give_utc(tmp_path, text):
    assert read_tide(tmp_path, text).to_dict() == {pd.Timestamp("2024-01-31 14:05"): 0.5}


@pytest.mark.parametrize("time_column", [1, 2])
def test_headerless_depths_join_date_and_clock(tmp_path, time_column):
    (path := tmp_path / "a.txt").write_text("2024-01-31 14:05:00 1 2 3\n")
    columns = {"time": time_column, "x": 3, "y": 4, "depth": 5}
    table = read_source(path, positive="down", columns=columns, utc_offset=2)
    assert table.time.tolist() == [pd.Timestamp("2024-01-31 12:05")]


def test_utc_offset_applies_to_date_and_time_columns(tmp_path):
    levels = read_tide(
        tmp_path, "Date;Time;Tide (cm)\n2024-01-31;14:05;50\n", units=None, utc_offset=8
    )
    assert levels.to_dict() == {pd.Timestamp("2024-01-31 06:05"): 0.5}


def test_empty_date_repeats_previous_row(tmp_path):
    text = "Date;Time (UTC+8);Level\n02.01.2024;10:00;1,5\n;11:00;1,25\n"
    assert read_tide(tmp_path, text, utc_offset=None)["2024-01-02 03:00"] == 1.25


def test_ambiguous_date_requires_date_order(tmp_path):
    text = "time,level\n01/02/2024 10:00,0.5\n"
    with pytest.raises(InputError, match="day or month first"):
        read_tide(tmp_path, text)
    assert read_tide(tmp_path, text, date_order="dmy").index[0].month == 2
