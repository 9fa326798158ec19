import struct

import numpy as np
import pytest
import rasterio
from affine import Affine

from helpers import write_tif
from leadline.config.inputs import GridFile
from leadline.core.grid import LONLAT, Grid, get_transformer, wrap_longitude
from leadline.errors import InputError
from leadline.formats.grids.lattice import read_grid, sample_grid

TARGET = Grid.from_bounds((-1, 10, 1, 11), 0.1)


def compute_plane(lon, lat):
    return 3 * wrap_longitude(lon) + 7 * lat


@pytest.mark.parametrize(
    ("crs", "lat"), [("EPSG:3832", -17), ("EPSG:32660", 52), ("EPSG:3996", 72)]
)
def test_sample_grid_keeps_detail_across_antimeridian(tmp_path, crs, lat):
    def compute_ripples(lon, lat):
        return 100 * np.sin(10 * (lon % 360)) * np.sin(20 * lat)

    x, y = get_transformer(LONLAT, crs).transform(180, lat)
    native = Grid(x - 1e5, y + 1e5, 1000, 1000, 200, 200, crs)
    path = write_tif(
        tmp_path / "a.tif",
        compute_ripples(*native.get_coordinates(*np.indices(native.shape))),
        native,
    )
    positions = np.linspace(179.5, 180.5, 50), np.linspace(lat - 0.4, lat + 0.4, 50)
    np.testing.assert_allclose(
        sample_grid(GridFile(path=path), *positions), compute_ripples(*positions), atol=3
    )


def write_named_bands(path, names):
    """Write a raster whose every band holds its own 1-based index."""
    write_tif(path, np.arange(1.0, len(names) + 1)[:, None, None] + np.zeros(TARGET.shape), TARGET)
    with rasterio.open(path, "r+") as raster:
        raster.descriptions = names
    return path


@pytest.mark.parametrize(
    ("names", "band", "expected"),
    [
        (["Uncertainty", "Elevation"], None, 2),
        (["min", "max", "mean", "count", "stdev"], None, 3),
        (["depth", "half-width of the 95% interval"], None, 1),
        (["", ""], None, 1),
        (["", ""], 2, 2),
        (["mean", "median"], "Median", 2),
    ],
)
def test_read_grid_selects_value_band(tmp_path, names, band, expected):
    source = GridFile(path=write_named_bands(tmp_path / "a.tif", names), band=band)
    np.testing.assert_allclose(read_grid(source, TARGET), expected)


@pytest.mark.parametrize("names", [["min", "max"], ["mean", "median"], ["elevation", "anomaly"]])
def test_read_grid_rejects_ambiguous_bands(tmp_path, names):
    with pytest.raises(InputError, match="Set band"):
        read_grid(GridFile(path=write_named_bands(tmp_path / "a.tif", names)), TARGET)


@pytest.mark.parametrize("band_count", [1, 3, 4])
def test_read_grid_rejects_rendered_image(tmp_path, band_count):
    path = write_tif(tmp_path / "a.tif", np.ones((band_count, *TARGET.shape), "u1"), TARGET)
    if band_count == 1:
        with rasterio.open(path, "r+") as raster:
            raster.write_colormap(1, {1: (0, 0, 255, 255)})
    with pytest.raises(InputError, match="hold colours"):
        read_grid(GridFile(path=path), TARGET)


def test_sample_grid_reads_gtx(tmp_path):
    """GTX is big-endian, south row first, with longitudes from 0 to 360 and −88.8888 as nodata."""
    values = np.array([[1, 2, -88.8888], [3, 4, -88.8888]], ">f4")
    (path := tmp_path / "a.gtx").write_bytes(
        struct.pack(">4d2i", 18, 293, 1, 1, 2, 3) + values.tobytes()
    )
    actual = sample_grid(GridFile(path=path), np.array([-67, -66.5, -65]), np.array([18, 19, 18]))
    np.testing.assert_allclose(actual, [1, 3.5, np.nan])


@pytest.mark.parametrize("crs", [LONLAT, "EPSG:32631"])
@pytest.mark.parametrize(
    "orientation", [Affine.scale(-1, -1), Affine.scale(1, 1), Affine.rotation(30)]
)
def test_sample_grid_handles_any_orientation(tmp_path, crs, orientation):
    centre = get_transformer(LONLAT, crs).transform(3, 10)
    cell = Affine.scale(0.01 if crs == LONLAT else 1000)
    transform = Affine.translation(*centre) * orientation * cell * Affine.translation(-20, -20)
    x, y = transform * tuple(np.indices((40, 40))[::-1] + 0.5)
    values = compute_plane(*get_transformer(crs, LONLAT).transform(x, y))
    path = write_tif(tmp_path / "a.tif", values, Grid(0, 0, 1, 1, 40, 40, crs), transform=transform)
    lon, lat = np.array([2.95, 3.08]), np.array([10.06, 9.97])
    np.testing.assert_allclose(
        sample_grid(GridFile(path=path), lon, lat), compute_plane(lon, lat), atol=0.01
    )
