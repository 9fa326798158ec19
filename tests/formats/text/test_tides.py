import zipfile
from datetime import datetime

import pandas as pd
import pytest

from leadline.config.inputs import TideTable
from leadline.errors import InputError
from leadline.formats.text.tides import read_tide_table


def read_tide(tmp_path, text, **keys):
    (path := tmp_path / "tide.csv").write_text(text)
    return read_tide_table(TideTable(path=path, **{"units": "m", "utc_offset": 0} | keys))


def test_noaa_file_requires_unit_and_zone(data):
    path = data / "formats/tides/CO-OPS__8518750__wl.csv"
    for keys, message in (({"utc_offset": 0}, "no unit"), ({"units": "ft"}, "no clear zone")):
        with pytest.raises(InputError, match=message):
            read_tide_table(TideTable(path=path, **keys))
    levels = read_tide_table(TideTable(path=path, units="ft", utc_offset=0))
    assert levels["2022-07-08 00:06"] == pytest.approx(1.946 * 0.3048)


def test_fill_is_counted_and_second_station_is_refused(tmp_path):
    text = "time,level\n2024-01-31 10:00,50\n2024-01-31 11:00,-999\n"
    levels = read_tide(tmp_path, text, units="cm")
    assert (levels.tolist(), levels.attrs["blank"]) == ([0.5], 1)
    assert read_tide(tmp_path, text + "Total,-949\n", units="cm").attrs["blank"] == 2
    lows = text.replace("-999", "-99") + "2024-01-31 12:00,-70\n2024-01-31 13:00,99\n"
    assert read_tide(tmp_path, lows, units="cm").attrs["blank"] == 0
    with pytest.raises(InputError, match="one station"):
        read_tide(tmp_path, text + "2024-01-31 10:00,250\n", units="cm")


def test_preliminary_levels_fill_unverified_rows(tmp_path):
    text = """Date,Time (GMT),Predicted (ft),Preliminary (ft),Verified (ft)
        2024/01/31,10:00,9,-,1
        2024/01/31,10:06,9,2,-
        2024/01/31,10:12,9,-,-"""
    assert read_tide(tmp_path, text, units=None).tolist() == pytest.approx([0.3048, 0.6096])


@pytest.mark.parametrize(
    ("header", "valid", "invalid"),
    [
        ("date,time,sea_level,qc_flag\n", "1", "4"),
        ("date,time,sea_level,use_flag\n", "1", "0"),
        ("date,time,Water Level,F,R,L\n", "0,0,0", "0,1,0"),
        ("", "1,1", "4,0"),
    ],
)
def test_flagged_level_is_dropped(tmp_path, header, valid, invalid):
    text = f"{header}2024/01/31,10:00,0.5,{valid}\n2024/01/31,11:00,2.5,{invalid}\n"
    levels = read_tide(tmp_path, text)
    assert (levels.tolist(), levels.attrs["blank"]) == ([0.5], 1)


def test_flag_of_unknown_scale_requires_valid_flags(tmp_path):
    text = "time,level,flag\n2024-01-31 10:00,0.5,0\n2024-01-31 11:00,2.5,1\n"
    with pytest.raises(InputError, match="Set valid_flags"):
        read_tide(tmp_path, text)
    assert read_tide(tmp_path, text, valid_flags=0).tolist() == [0.5]


def test_concatenated_tables_with_other_units_are_refused(tmp_path):
    text = "time,level (m)\n2024-01-31 10:00,0.5\ntime,level (ft)\n2024-01-31 11:00,2\n"
    with pytest.raises(InputError, match="line 3"):
        read_tide(tmp_path, text, units=None)


def test_layer_selects_worksheet(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "tide.xlsx") as workbook:
        for name, level in (("North", 0.5), ("South", 0.7)):
            rows = pd.DataFrame(
                {"Date": [datetime(2024, 1, 31)], "Time": ["10:00"], "Level (m)": [level]}
            )
            rows.to_excel(workbook, sheet_name=name, index=False)
    levels = read_tide_table(TideTable(path=path, layer="South", utc_offset=0))
    assert levels.to_dict() == {pd.Timestamp("2024-01-31 10:00"): 0.7}


def test_archive_with_notes_is_read(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "tide.zip", "w") as archive:
        archive.writestr("gauge.csv", "time (UTC),level (m)\n2024-01-31 10:00,0.5\n")
        archive.writestr("station.txt", "The gauge is on the pier.\n")
    assert read_tide_table(TideTable(path=path)).tolist() == [0.5]
