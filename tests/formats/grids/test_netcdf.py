import numpy as np
import pytest
import xarray as xr

from helpers import run_gmt
from leadline.config.inputs import GridFile
from leadline.core.grid import Grid, wrap_longitude
from leadline.errors import InputError
from leadline.formats.grids.lattice import read_grid

TARGET = Grid.from_bounds((-1, 10, 1, 11), 0.1)


def compute_plane(lon, lat):
    return 3 * wrap_longitude(lon) + 7 * lat


@pytest.mark.parametrize("registration", ["-rg", "-rp"])
def test_read_grid_reads_legacy_gmt_layout(tmp_path, registration):
    run_gmt(
        f"grdmath -R-2/2/9/12 -I0.05 {registration} X 3 MUL Y 7 MUL ADD = flat.grd=cf", tmp_path
    )
    expected = compute_plane(*np.meshgrid(TARGET.x, TARGET.y))
    np.testing.assert_allclose(
        read_grid(GridFile(path=tmp_path / "flat.grd"), TARGET), expected, atol=1e-4
    )


def test_read_grid_selects_variable_only_if_unambiguous(tmp_path):
    ones = xr.DataArray(np.ones(TARGET.shape), {"lat": TARGET.y, "lon": TARGET.x})
    xr.Dataset({"grav_error": ones, "grav": 2 * ones}).to_netcdf(tmp_path / "a.nc")
    xr.Dataset({"curv": ones, "grav": 2 * ones}).to_netcdf(tmp_path / "b.nc")
    for source in (
        GridFile(path=tmp_path / "a.nc"),
        GridFile(path=tmp_path / "b.nc", variable="grav"),
    ):
        np.testing.assert_allclose(read_grid(source, TARGET), 2)
    with pytest.raises(InputError, match="Set variable"):
        read_grid(GridFile(path=tmp_path / "b.nc"), TARGET)
