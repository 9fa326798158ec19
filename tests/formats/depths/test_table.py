import json
from datetime import UTC

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import shapely
from pyproj import CRS

from helpers import read_source
from leadline.errors import InputError


def read_csv(tmp_path, text, **keys):
    (path := tmp_path / "sondages été.csv").write_bytes(text.encode())
    return read_source(path, **{"positive": "down"} | keys)


PHOTONS = {
    "class_ph": [40, 41, 40],
    "ortho_h": [-5.0, 0.25, -30.0],
    "sensor_depth_exceeded": [False, False, True],
    "rgt": [126] * 3,
    "cycle": [12] * 3,
    "gt": [10] * 3,
}


def test_unit_sign_and_crs_are_applied(tmp_path):
    text = "Easting,Northing,Elevation (ft)\n500000,0,-10\n500000,1000,-20\n"
    table = read_csv(tmp_path, text, positive="up", crs="32619")
    np.testing.assert_allclose(table.depth, [3.048, 6.096])
    np.testing.assert_allclose(table.lon, -69)
    np.testing.assert_allclose(read_csv(tmp_path, "1,2,3.5", units="cm").depth[0], 0.035)


def test_999_is_fill_unless_other_depths_are_similar(tmp_path):
    for neighbour, expected in ((12, np.nan), (1040, 999)):
        (tmp_path / "a.xyz").write_text(f"1 2 999\n1 3 -999\n1 4 {neighbour}\n")
        actual = read_source(tmp_path / "a.xyz", positive="down").depth
        np.testing.assert_array_equal(actual, [expected, np.nan, neighbour])


def test_sliderule_csv_is_read(data):
    table = read_source(data / "formats/icesat2/atl24x_sliderule_first10rows.csv")
    assert (len(table), table.depth[0], table.instrument[0]) == (10, 1.757621, "lidar")


@pytest.mark.parametrize(
    "name", ["Corr Depth", "Reduced depth (m)", "depth_mllw", "Z_final", "Tide corrected depth"]
)
def test_raw_and_corrected_columns_require_selection(tmp_path, name):
    text = f"lon,lat,Depth,{name}\n1,2,5,4\n"
    with pytest.raises(InputError, match=r"'Depth' and .* Set columns.depth"):
        read_csv(tmp_path, text)
    assert read_csv(tmp_path, text, columns={"depth": name}).depth.tolist() == [4]
    assert read_csv(tmp_path, text.replace("Depth,", "Raw depth,", 1)).depth.tolist() == [4]


def test_related_columns_are_not_corrected_depths(tmp_path):
    text = "lon,lat,depth,depth_correction,uncorrected_depth,depth_uncertainty\n1,2,4,1,5,0.3\n"
    assert read_csv(tmp_path, text).depth.tolist() == [4]


def test_cm_edits_are_applied(data):
    table = read_source(data / "formats/soundings/19050007.cm")
    assert table.iloc[0][["lon", "lat", "depth"]].tolist() == [-8.3473, 48.7309, 20]
    assert np.sum(table.rejected == "quality code") == 65


@pytest.mark.parametrize(
    "time", [pd.Timestamp("2024-01-31 14:05", tz=UTC), 1706709900, 1706709900e3]
)
def test_parquet_is_read(tmp_path, time):
    rows = pd.DataFrame(
        {"lon": [1.0], "lat": [2.0], "depth_ft": [10], "track": ["A"], "time": [time]}
    )
    rows.astype({"track": "category"}).to_parquet(path := tmp_path / "a.parquet")
    table = read_source(path, positive="down", columns={"time": "time"})
    assert table.iloc[0][["depth", "track", "time"]].tolist() == [
        3.048,
        "A",
        pd.Timestamp("2024-01-31 14:05"),
    ]


@pytest.mark.parametrize("suffix", ["parquet", "csv"])
def test_sliderule_geometry_column_is_read(tmp_path, suffix):
    points, path = shapely.points([[1, 2], [1, 3], [1, 4]]), tmp_path / f"a.{suffix}"
    if suffix == "csv":
        pd.DataFrame(PHOTONS | {"geometry": shapely.to_wkt(points)}).to_csv(path, index=False)
    else:
        geo = {
            "primary_column": "geometry",
            "columns": {"geometry": {"crs": CRS(7912).to_json_dict()}},
        }
        columns = PHOTONS | {"geometry": shapely.to_wkb(points)}
        pq.write_table(pa.table(columns, metadata={"geo": json.dumps(geo)}), path)
    table = read_source(path)
    np.testing.assert_allclose(
        table.iloc[0][["lon", "lat", "depth"]].tolist(), [1, 2, 5], atol=1e-4
    )
    assert table.rejected.tolist() == ["", "not seabed", "sensor depth exceeded"]
    assert set(table.track) == {"cycle12/gt10/rgt126"}


def test_sliderule_parquet_without_seafloor_is_refused(data):
    with pytest.raises(InputError, match="no column is known as depth"):
        read_source(data / "formats/icesat2/sliderule_atl03x_geo.parquet")
