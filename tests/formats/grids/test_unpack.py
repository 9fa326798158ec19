import bz2
import gzip
import shutil

import numpy as np
import pytest
import xarray as xr

from leadline.config.inputs import GridFile
from leadline.core.grid import Grid, wrap_longitude
from leadline.errors import InputError
from leadline.formats.grids.lattice import read_grid

TARGET = Grid.from_bounds((-1, 10, 1, 11), 0.1)


def compute_plane(lon, lat):
    return 3 * wrap_longitude(lon) + 7 * lat


def write_netcdf(path, lon, lat, function=compute_plane, names=("lat", "lon")):
    values = function(*np.meshgrid(lon, lat))
    xr.DataArray(values, dict(zip(names, (lat, lon), strict=True)), name="z").to_netcdf(path)
    return GridFile(path=path)


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("bz2", bz2)])
def test_read_grid_decompresses_file(tmp_path, suffix, module):
    expected = read_grid(write_netcdf(tmp_path / "a.nc", TARGET.x, TARGET.y), TARGET)
    (path := tmp_path / f"a.nc.{suffix}").write_bytes(
        module.compress((tmp_path / "a.nc").read_bytes())
    )
    np.testing.assert_array_equal(read_grid(GridFile(path=path), TARGET), expected)


def test_read_grid_selects_single_grid_in_archive(tmp_path):
    (directory := tmp_path / "gebco").mkdir()
    expected = read_grid(write_netcdf(directory / "gebco.nc", TARGET.x, TARGET.y), TARGET)
    write_netcdf(directory / "gebco_tid.nc", TARGET.x, TARGET.y, np.add)
    (directory / "terms.txt").write_text("Terms of use")
    source = GridFile(path=shutil.make_archive(directory, "zip", directory))
    np.testing.assert_array_equal(read_grid(source, TARGET), expected)
    write_netcdf(directory / "gebco_east.nc", TARGET.x + 2, TARGET.y)
    with pytest.raises(InputError, match=r"gebco\.zip: it holds 3 grids"):
        read_grid(GridFile(path=shutil.make_archive(directory, "zip", directory)), TARGET)
