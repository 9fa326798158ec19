import gzip
import io
import shutil

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from helpers import read_source, run_gmt


def write_cruise(tmp_path, rows):
    """Write headerless MGD77T records whose fields from BAT_TTIME on are `rows`."""
    (path := tmp_path / "a.m77t").write_text(
        "".join(f"A\t0\t20200101\t0010\t1\t2\t\t\t{row}\n" for row in rows)
    )
    return path


@pytest.mark.parametrize(
    "name",
    [
        "flemish/ew0007.m77t",
        "formats/soundings/ew0112.m77t",
        "formats/soundings/78123006.m77t",
        "formats/soundings/01010221_excerpt.mgd77",
    ],
)
def test_cruises_agree_with_gmt(data, tmp_path, name):
    copy = shutil.copy(data / name, tmp_path / f"cruise{(data / name).suffix}")
    listing = run_gmt(
        f"mgd77list {copy.name} -Flon,lat,depth,DEPTH -Ac1 --FORMAT_GEO_OUT=D",
        tmp_path,
        MGD77_HOME=".",
    )
    expected = np.loadtxt(io.StringIO(listing), usecols=(0, 1, 2))
    table = read_source(copy).dropna(subset="depth")
    np.testing.assert_allclose(
        table[["lon", "lat", "depth"]], expected[expected[:, 2] != 0], atol=1e-5
    )


def test_depths_inconsistent_with_travel_time_are_rejected(data):
    table = read_source(data / "formats/soundings/ew0112.m77t")
    assert np.sum(table.rejected == "at odds with travel time") >= 300
    assert set(table.track) == {"EW0112"}


def test_unmatched_quote_or_fill_affects_only_its_record(tmp_path):
    rows = [("", 100, '"L1'), ("A", 9999, "L1"), ("A", 300, '"L2'), ("A", 400, "L2")]
    lines = [
        f"{name}\t0\t20000101\t0\t1\t2\t\t\t\t{depth}" + "\t" * 15 + line
        for name, depth, line in rows
    ]
    (path := tmp_path / "a.m77t").write_text("\n".join(lines))
    np.testing.assert_array_equal(read_source(path).depth, [100, np.nan, 300, 400])


def test_blank_padded_records_are_read(data):
    table = read_source(data / "formats/soundings/NBP0209.snipped.a77")
    assert table.iloc[0][["lon", "lat", "depth"]].tolist() == [173.07136, -43.58196, 31.7]
    assert table.time[0] == pd.Timestamp("2002-12-11 12:46")


def test_mgd77_plus_equals_its_text_source(data, tmp_path):
    shutil.copy(data / "formats/soundings/01010221_excerpt.mgd77", tmp_path / "01010221.mgd77")
    run_gmt("mgd77convert 01010221 -Fa -Tc", tmp_path, MGD77_HOME=".")
    binary, text = read_source(tmp_path / "01010221.nc"), read_source(tmp_path / "01010221.mgd77")
    assert len(text) == 6
    pd.testing.assert_frame_equal(binary.drop(columns="file"), text.drop(columns="file"))


def test_mgd77t_rejection_reasons(tmp_path):
    path = write_cruise(tmp_path, ["4\t3000", "4\t", "4\t2000", "4\t3000\t\t\t6", "\t"])
    expected = ["", "travel time only", "at odds with travel time", "quality code"]
    assert read_source(path).rejected.tolist() == expected
    assert read_source(path, sound_speed=1490).depth[1] == 2980


def test_wrapped_travel_time_keeps_trench_depth(tmp_path):
    path = write_cruise(tmp_path, ["9.9\t7500", "0.8\t8250", "0.8\t5000"])
    assert read_source(path).rejected.tolist() == ["", "", "at odds with travel time"]


def test_wrapped_travel_times_are_unwrapped(tmp_path):
    path = write_cruise(tmp_path, [0.2, 9.8, 0.2, 2, 0.2, 9.8, 4])
    expected = np.array([0.2, 9.8, 10.2, 12, 10.2, 9.8, 4]) * 750
    np.testing.assert_allclose(read_source(path, sound_speed=1500).depth, expected)


def test_compressed_cruise_is_read(tmp_path):
    content = write_cruise(tmp_path, ["4\t3000"]).read_bytes()
    (path := tmp_path / "b.m77t.gz").write_bytes(gzip.compress(content))
    assert read_source(path).depth.tolist() == [3000]


def test_mgd77_plus_applies_flags_and_corrections(tmp_path):
    columns = {"lon": [1.0] * 5, "lat": [2.0] * 5, "depth": [100.0] * 5, "twt": [np.nan] * 5}
    columns |= {"bqc": [1, 5, 1, 1, 1], "MGD77_flags": [0, 0, 1 << 7, 1 << 3, 1 << 10]}
    cruise = xr.Dataset({name: ("record", values) for name, values in columns.items()})
    cruise.depth.attrs |= {"corr_factor": 10.0, "corr_offset": 5.0}
    cruise.to_netcdf(tmp_path / "a.nc")
    table = read_source(tmp_path / "a.nc")
    assert table.rejected.tolist() == ["", *["quality code"] * 3, ""]
    assert table.depth.tolist() == [1005] * 5
