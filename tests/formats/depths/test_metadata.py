import struct

import numpy as np
import pyogrio
import pytest
import rasterio
import shapely
import xarray as xr
from pyproj import CRS

from helpers import read_source, write_tif
from leadline.core.grid import Grid
from leadline.errors import InputError
from leadline.simulate.deliveries import write_las

FEET, FEET_AND_HEIGHTS = "EPSG:2236", "EPSG:2236+6360"

TEN_FEET = pytest.approx(3.048, abs=1e-4)

XYZ = np.array([[900_000.0], [500_000.0], [-10.0]])


def read_csv_depth(tmp_path, text, **keys):
    (path := tmp_path / "a.csv").write_text(text)
    return read_source(path, positive="down", **keys).depth[0]


def read_raster_depth(tmp_path, crs, label, **keys):
    grid = Grid(500_000, 500_000, 10, 10, 2, 2, crs)
    with rasterio.open(write_tif(tmp_path / "a.tif", np.full(4, 10.0), grid), "r+") as file:
        file.units = [label]
    return read_source(tmp_path / "a.tif", positive="down", **keys).depth[0]


@pytest.mark.parametrize(
    "heading",
    [
        "Depth (usft)",
        "Depth [US ft]",
        "DepthFt",
        "Z_FEET",
        "ZFT",
        "DepthInFeet",
        "ElevFt88",
        "Feet",
    ],
)
def test_unit_in_heading_is_applied(tmp_path, heading):
    assert read_csv_depth(tmp_path, f"x,y,{heading}\n1,2,10\n", columns={"depth": 3}) == TEN_FEET


@pytest.mark.parametrize(("unit", "value"), [("'", 10), ("in", 120), ("yd", 10 / 3)])
def test_foot_mark_inches_and_yards_are_converted(tmp_path, unit, value):
    assert read_csv_depth(tmp_path, f"x,y,Depth ({unit})\n1,2,{value}\n") == TEN_FEET


def test_column_of_units_is_applied(tmp_path):
    assert read_csv_depth(tmp_path, "x,y,depth,units\n1,2,10,Feet\n") == TEN_FEET
    with pytest.raises(InputError, match="another quantity"):
        read_csv_depth(tmp_path, "x,y,depth,canopy,units\n1,2,10,35,cm\n")
    assert read_csv_depth(tmp_path, "x,y,depth,units,canopy,units\n1,2,10,m,35,cm\n") == 10
    assert read_csv_depth(tmp_path, "x,y,depth,unit\n1,2,10,Ft Pierce\n") == 10
    for other in ("m", "fet"):
        with pytest.raises(InputError, match="holds several"):
            read_csv_depth(tmp_path, f"x,y,depth,units\n1,2,10,ft\n1,3,10,{other}\n")


@pytest.mark.parametrize("label", ["US survey foot", "us-ft", "Foot_US", "feet below MLLW"])
def test_band_unit_is_applied(tmp_path, label):
    assert read_raster_depth(tmp_path, "EPSG:32617", label) == TEN_FEET


def test_unknown_band_unit_is_refused(tmp_path):
    with pytest.raises(InputError, match="'Faden', which is no known length"):
        read_raster_depth(tmp_path, "EPSG:32617", "Faden")
    assert read_raster_depth(tmp_path, "EPSG:32617", "Faden", units="ft") == TEN_FEET


def test_positions_in_feet_require_depth_unit(tmp_path):
    text = "x,y,depth\n900000,500000,10\n"
    with pytest.raises(InputError, match="Set units"):
        read_csv_depth(tmp_path, text, crs=FEET)
    with pytest.raises(InputError, match="Set units"):
        read_raster_depth(tmp_path, FEET, "")
    assert read_csv_depth(tmp_path, text, crs=FEET_AND_HEIGHTS) == TEN_FEET


@pytest.mark.parametrize(("crs", "expected"), [(FEET_AND_HEIGHTS, TEN_FEET), (f"{FEET}+5703", 10)])
def test_horizontal_crs_override_keeps_vertical_unit(tmp_path, crs, expected):
    write_las(tmp_path / "a.las", XYZ, np.array([40]), crs)
    assert read_source(tmp_path / "a.las", crs=FEET).depth[0] == expected


@pytest.mark.parametrize("field", ["Z", "other"])
def test_vertical_unit_of_vector_crs_is_applied(tmp_path, field):
    geometries = shapely.to_wkb(shapely.points(XYZ.T))
    layer = {"geometry_type": "Point Z", "crs": FEET_AND_HEIGHTS}
    pyogrio.raw.write(str(tmp_path / "a.gpkg"), geometries, [XYZ[2]], [field], **layer)
    assert read_source(tmp_path / "a.gpkg", positive="up").depth[0] == TEN_FEET


def test_unit_of_offset_grid_is_applied(tmp_path):
    axes = {"lat": [0.0, 5], "lon": [0.0, 5]}
    grid = xr.DataArray(np.full((2, 2), 10.0), axes, name="z", attrs={"units": "ft"})
    grid.to_netcdf(tmp_path / "offset.nc")
    assert (
        read_csv_depth(tmp_path, "x,y,depth\n1,2,1\n", offset=tmp_path / "offset.nc") - 1
        == TEN_FEET
    )


@pytest.mark.parametrize(("crs", "z"), [("EPSG:26919+5866", 4.0), ("EPSG:26919+5703", -4.0)])
def test_vertical_axis_sets_sign(tmp_path, crs, z):
    write_las(tmp_path / "a.las", np.array([[5e5], [2e6], [z]]), np.array([40]), crs)
    write_tif(tmp_path / "a.tif", np.full(4, z), Grid(5e5, 2e6, 10, 10, 2, 2, crs))
    for name in ("a.las", "a.tif"):
        assert read_source(tmp_path / name).depth.tolist() == [4]


def test_heading_sets_sign(tmp_path):
    (path := tmp_path / "a.csv").write_text("x,y,z (m positive up)\n1,2,-4\n")
    assert read_source(path).depth.tolist() == [4]


@pytest.mark.parametrize("name", ["a.las", "a.tif", "heading.csv", "title.csv"])
def test_ellipsoidal_heights_require_offset(tmp_path, name):
    crs = CRS("EPSG:32619").to_3d().to_wkt()
    write_las(tmp_path / "a.las", np.array([[5e5], [2e6], [-19]]), np.array([40]), crs)
    write_tif(tmp_path / "a.tif", np.full(4, -19.0), Grid(1, 2, 0.1, 0.1, 2, 2, "EPSG:4979"))
    (tmp_path / "heading.csv").write_text("x,y,Height (ellipsoid)\n1,2,-19\n")
    (tmp_path / "title.csv").write_text("# Heights above the GRS80 ellipsoid\n1,2,-19\n")
    with pytest.raises(InputError, match=r"above the ellipsoid. Set offset"):
        read_source(tmp_path / name, positive="up")
    assert read_source(tmp_path / name, positive="up", offset=-15).depth.tolist() == [4]


def test_gtx_offset_grid_is_applied(tmp_path):
    header = struct.pack(">4d2i", 16, 292, 1, 1, 3, 3)  # south, west (0 to 360), steps, shape
    offsets = np.array([[-40, -40, -40], [-42, -42, -42], [-88.8888] * 3], ">f4")
    (grid := tmp_path / "geoid.gtx").write_bytes(header + offsets.tobytes())
    (path := tmp_path / "a.csv").write_text("lon,lat,ellipsoid_height\n-67,16.5,-45\n-67,18,-45\n")
    table = read_source(path, positive="up", offset=grid)
    assert table.depth[0] == pytest.approx(4)
    assert table.rejected.tolist() == ["", "outside the offset grid"]
