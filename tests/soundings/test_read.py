import pandas as pd
import pytest

from helpers import read_source
from leadline.errors import InputError
from leadline.soundings.store import read_soundings, write_soundings


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("soundings/01010006.mgd77", "holds no depths"),
        ("soundings/01010006.nc", "holds no depths"),
        ("grids/gebco2014_rockall.nc", "set positive"),
        ("icesat2/processed_ATL03_20190918042424_12540401_003_01.h5", "Download the ATL24"),
        ("lidar/las14_prf6.laz", "no CRS that can be read"),
        ("lidar/file_with_both_wkt_and_geotiff_vlrs.las", r"classes are \[2, 3, 4, 5, 6, 7\]"),
    ],
)
def test_files_without_depths_are_refused_with_cause(data, name, message):
    with pytest.raises(InputError, match=message):
        read_source(data / "formats" / name)


def test_cruises_are_excluded_by_name(example):
    table = read_source(example / "cruises", exclude="sim03")
    assert set(table.track[table.rejected == "excluded"]) == {"SIM03"}
    with pytest.raises(InputError, match="exclude names 'SIM99'"):
        read_source(example / "cruises", exclude="SIM99")


@pytest.mark.parametrize("name", ["lidar.laz", "grav.nc"])
def test_truncated_file_is_refused(example, tmp_path, name):
    (path := tmp_path / name).write_bytes((example / name).read_bytes()[:9000])
    with pytest.raises(InputError, match=name):
        read_source(path)


def test_soundings_round_trip_through_parquet(example, tmp_path):
    write_soundings(table := read_source(example / "cruises"), tmp_path / "a.parquet")
    actual = read_soundings(tmp_path / "a.parquet")
    pd.testing.assert_frame_equal(actual, table, check_categorical=False)
    assert actual.attrs == table.attrs | {"format_version": 1}
