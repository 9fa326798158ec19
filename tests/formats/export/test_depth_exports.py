from xml.etree import ElementTree as ET

import h5py
import numpy as np
import pytest
import rasterio
import xarray as xr

from leadline.core.grid import Grid
from leadline.formats.export.bag import export_bag
from leadline.formats.export.cog import DEPTH, write_array
from leadline.formats.export.netcdf import export_netcdf

GRID = Grid.from_bounds((179.5, 0, 180.5, 1), 0.25)
VALUES = np.arange(32, dtype="f4").reshape(2, 4, 4)


def write_depth_map(directory, grid=GRID, **tags):
    tags = {"site": "a & b", "model": "ggm", "datum": "MSL"} | tags
    write_array(directory / "depth.tif", grid, DEPTH, VALUES, tags)
    return directory / "depth.tif"


def read_bag_metadata(path):
    with h5py.File(path) as file:
        root = ET.fromstring(file["BAG_root/metadata"][:].tobytes().rstrip(b"\0"))
    return {node.tag.rpartition("}")[2]: "".join(node.itertext()).strip() for node in root.iter()}


@pytest.mark.parametrize(
    ("grid", "expected"),
    [
        (GRID, (179.5, -179.5)),
        (Grid.from_bounds((290, 0, 291, 1), 0.25), (-70, -69)),
        (Grid(8e5, 2e4, 2e4, 2e3, 4, 4, "EPSG:32660"), (179.696, -179.586)),
    ],
)
def test_export_bag_writes_valid_metadata(tmp_path, grid, expected):
    export_bag(write_depth_map(tmp_path, grid), tmp_path / "depth.bag")
    metadata = read_bag_metadata(tmp_path / "depth.bag")
    bounds = [float(metadata[f"{side}BoundLongitude"]) for side in ("west", "east")]
    assert bounds == pytest.approx(expected, abs=0.005)
    assert metadata["otherConstraints"] == "Not for navigation."
    assert metadata["verticalUncertaintyType"] == "productUncert"
    assert metadata["useConstraints"] == "otherRestrictions"
    assert metadata["code"].startswith('VERT_CS["MSL"')
    assert metadata["description"].startswith("Leadline")
    assert metadata["title"] == "Depth of a & b"
    assert "Simulated" not in metadata["abstract"]
    with rasterio.open(tmp_path / "depth.bag") as bag:
        np.testing.assert_array_equal(bag.read(), [-VALUES[0], VALUES[1]])
        assert tuple(bag.bounds) == pytest.approx(grid.bounds)


@pytest.mark.parametrize(
    ("datum", "surface"),
    [("MSL", "mean_sea_level"), ("EGM2008", "geoid"), ("MLLW", "geopotential_datum")],
)
def test_export_netcdf_sets_standard_name(tmp_path, datum, surface):
    export_netcdf(write_depth_map(tmp_path, datum=datum), tmp_path / "depth.nc")
    dataset = xr.load_dataset(tmp_path / "depth.nc")
    assert dataset.depth.standard_name == f"sea_floor_depth_below_{surface}"
    assert "simulated" not in dataset.attrs
    np.testing.assert_array_equal(dataset.depth[::-1], VALUES[0])


def test_exports_keep_simulated_tag(tmp_path):
    source = write_depth_map(tmp_path, simulated="yes")
    export_netcdf(source, tmp_path / "depth.nc")
    export_bag(source, tmp_path / "depth.bag")
    assert xr.load_dataset(tmp_path / "depth.nc").simulated == "yes"
    assert "Simulated: yes." in read_bag_metadata(tmp_path / "depth.bag")["abstract"]
