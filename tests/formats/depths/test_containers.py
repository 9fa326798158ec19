import h5py
import numpy as np
import pytest
import xarray as xr

from helpers import read_source
from leadline.core.grid import Grid
from leadline.errors import InputError

AREA = Grid.from_bounds((0, 0, 5, 5), 1)


def write_grids(path, **variables):
    """Write constant grids, each given as its value and attributes."""
    grids = {
        name: (("lat", "lon"), np.full((2, 3), value), attrs)
        for name, (value, attrs) in variables.items()
    }
    xr.Dataset(grids, {"lat": [1.5, 2.5], "lon": [0.5, 1.5, 2.5]}).to_netcdf(path)
    return path


def test_netcdf_depth_variable_is_selected_with_its_attributes(tmp_path):
    depth = (-10.0, {"units": "ft", "positive": "up"})
    path = write_grids(tmp_path / "a.nc", count=(7.0, {}), elevation=depth, uncertainty=(0.3, {}))
    table = read_source(path, AREA).sort_values(["lon", "lat"])
    assert table.iloc[0][["lon", "lat", "depth"]].tolist() == pytest.approx([0.5, 1.5, 3.048])


def test_ambiguous_netcdf_variables_require_variable(tmp_path):
    path = write_grids(tmp_path / "a.nc", a=(7.0, {}), b=(4.0, {}))
    with pytest.raises(InputError, match=r"1 \(a\), 2 \(b\). Set variable"):
        read_source(path, AREA, positive="down")
    assert set(read_source(path, AREA, positive="down", variable="b").depth) == {4}


def test_netcdf_points_are_read(tmp_path):
    columns = {"lon": [1.0, 2], "lat": [3.0, 4], "temperature": [20.0, 21], "depth": [10.0, 20]}
    points = xr.Dataset({name: ("record", values) for name, values in columns.items()})
    points.depth.attrs |= {"units": "cm", "positive": "down"}
    points.to_netcdf(tmp_path / "a.nc")
    assert read_source(tmp_path / "a.nc").depth.tolist() == pytest.approx([0.1, 0.2])


def test_s102_surface_is_read(tmp_path):
    values = np.zeros((2, 2), [("depth", "f4"), ("uncertainty", "f4")])
    values["depth"], values["uncertainty"] = [[4, 5], [6, 1e6]], 0.3
    with h5py.File(path := tmp_path / "102.h5", "w") as file:
        file.attrs.update(
            productSpecification="INT.IHO.S-102.2.2",
            horizontalCRS=np.int32(4326),
            verticalDatum=np.int32(12),
        )
        coverage = file.create_group("BathymetryCoverage/BathymetryCoverage.01")
        coverage.attrs.update(
            gridOriginLongitude=0.5,
            gridOriginLatitude=1.5,
            gridSpacingLongitudinal=1.0,
            gridSpacingLatitudinal=1.0,
        )
        coverage.attrs.update(numPointsLongitudinal=np.int32(2), numPointsLatitudinal=np.int32(2))
        coverage["Group_001/values"] = values
    table = read_source(path, AREA).sort_values("depth")
    np.testing.assert_allclose(
        table[["lon", "lat", "depth"]], [[0.5, 1.5, 4], [1.5, 1.5, 5], [0.5, 2.5, 6]]
    )
    assert list(table.attrs["datums"]) == ["MLLW"]
