import io
import tracemalloc

import netCDF4
import numpy as np
import pytest
import xarray as xr

from helpers import run_gmt, write_tif
from leadline.config.inputs import GridFile, Region
from leadline.core.grid import Grid, wrap_longitude
from leadline.formats.grids.lattice import open_lattice, read_grid, sample_grid

TARGET = Grid.from_bounds((-1, 10, 1, 11), 0.1)


def compute_plane(lon, lat):
    return 3 * wrap_longitude(lon) + 7 * lat


def write_netcdf(path, lon, lat, function=compute_plane, names=("lat", "lon")):
    values = function(*np.meshgrid(lon, lat))
    xr.DataArray(values, dict(zip(names, (lat, lon), strict=True)), name="z").to_netcdf(path)
    return GridFile(path=path)


def test_read_grid_gives_same_plane_in_every_format(tmp_path):
    cells = Grid.from_bounds((-2, 9, 2, 12), 0.025)
    values = compute_plane(*np.meshgrid(cells.x, cells.y))
    nodes = np.linspace(-2, 2, 17), np.linspace(9, 12, 13)
    np.savetxt(
        tmp_path / "e.txt",
        np.c_[*(v.ravel() for v in (*np.meshgrid(cells.x % 360, cells.y), values))],
    )
    sources = [
        write_netcdf(tmp_path / "gridline.nc", *nodes),
        write_netcdf(tmp_path / "pixel.nc", cells.x, cells.y[::-1]),
        write_netcdf(tmp_path / "north_first.nc", cells.x, cells.y, names=("y", "x")),
        write_netcdf(tmp_path / "0_to_360.nc", np.arange(0.25, 360, 0.5), nodes[1]),
        GridFile(path=write_tif(tmp_path / "no_crs.tif", values, cells, crs=None)),
        GridFile(path=write_tif(tmp_path / "e.asc", values, cells, driver="AAIGrid", crs=None)),
        GridFile(path=tmp_path / "e.txt"),
    ]
    lon, lat = np.array([-0.93, 0.01, 0.7]), np.array([10.02, 10.5, 10.99])
    for source in sources:
        np.testing.assert_allclose(
            read_grid(source, TARGET), compute_plane(*np.meshgrid(TARGET.x, TARGET.y)), atol=1e-4
        )
        np.testing.assert_allclose(
            sample_grid(source, lon, lat), compute_plane(lon, lat), atol=1e-4
        )


def test_read_grid_crosses_antimeridian(tmp_path):
    def compute_wave(lon, lat):
        return np.sin(np.radians(lon)) + lat

    grid = Grid.from_bounds(Region(west=179, east=-179, south=0, north=1).bounds, 0.1)
    for name, west in (("a.nc", -180), ("b.nc", 0)):
        source = write_netcdf(
            tmp_path / name, west + np.arange(0.25, 360, 0.5), np.arange(-2.0, 3), compute_wave
        )
        np.testing.assert_allclose(
            read_grid(source, grid), compute_wave(*np.meshgrid(grid.x, grid.y)), atol=1e-5
        )


def test_read_grid_loads_only_required_rows(tmp_path):
    globe = Grid.from_bounds((-180, -90, 180, 90), 1 / 240)
    with netCDF4.Dataset(tmp_path / "gebco.nc", "w") as dataset:
        for name, axis in (("lat", globe.y[::-1]), ("lon", globe.x)):
            dataset.createDimension(name, len(axis))
            dataset.createVariable(name, "f8", name)[:] = axis
        dataset.createVariable("elevation", "i2", ("lat", "lon"), chunksizes=(500, 500))[
            24000:24240, 42960:43440
        ] = -7
    tracemalloc.start()
    values = read_grid(GridFile(path=tmp_path / "gebco.nc"), TARGET)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    np.testing.assert_allclose(values, -7)
    assert peak < 50e6


@pytest.mark.parametrize(
    "name", ["AK_gulf_grav.nc", "gebco2014_rockall.nc", "vgg_seamount_SWOT.grd", "gebco_2022.asc"]
)
def test_sample_grid_matches_gmt_on_real_files(data, tmp_path, name):
    (tmp_path / name).symlink_to(data / "formats/grids" / name)
    lon, lat, expected = np.loadtxt(io.StringIO(run_gmt(f"grd2xyz {name}", tmp_path)))[::97].T
    np.testing.assert_allclose(
        sample_grid(GridFile(path=tmp_path / name), lon, lat), expected, atol=0.01
    )


def test_open_lattice_converts_mercator_axes(data):
    with open_lattice(GridFile(path=data / "formats/grids/tasman_grav.nc")) as lattice:
        np.testing.assert_allclose(lattice.lat[[0, -1]], [-50.0164, -24.9699], atol=0.02)
    lon, lat, value = np.loadtxt(extract := data / "formats/grids/sio_extract.txt").T
    np.testing.assert_allclose(sample_grid(GridFile(path=extract), lon, lat), value)
