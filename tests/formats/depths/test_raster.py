import gzip

import numpy as np
import pytest
import rasterio

from helpers import read_source, write_tif
from leadline.core.grid import Grid
from leadline.errors import InputError

UTM = Grid(500_000, 100, 10, 10, 10, 10, "EPSG:32619")


def write_bands(path, values, descriptions=None, dtype="float32", **options):
    """Write one constant band for each of `values`."""
    bands = np.multiply.outer(values, np.ones(UTM.shape)).astype(dtype)
    with rasterio.open(write_tif(path, bands, UTM, **options), "r+") as raster:
        raster.descriptions = descriptions or [""] * len(values)
    return path


def read_unique_depths(path, **keys):
    return read_source(path, UTM, **{"positive": "down"} | keys).depth.unique().tolist()


@pytest.mark.parametrize("fill", [0, -999, -9999, 1.797e308, np.nan])
def test_untagged_fill_is_masked(tmp_path, fill):
    values = np.where(np.eye(10), -4.0, fill)
    table = read_source(write_tif(tmp_path / "a.tif", values, UTM), UTM, positive="up")
    assert table.depth.tolist() == [4] * 10


def test_fill_is_masked_before_scaling(tmp_path):
    path = write_tif(tmp_path / "a.tif", np.where(np.eye(10), -400, -9999).astype("i2"), UTM)
    with rasterio.open(path, "r+") as raster:
        raster.scales = [0.01]
    assert read_source(path, UTM, positive="up").depth.tolist() == [4] * 10


def test_single_and_variable_resolution_bags_are_read(data):
    grid = Grid.from_bounds((-180, -90, 180, 90), 0.001)
    assert (
        read_source(data / "formats/lidar/JD211_public_Release_1-4_UTM.bag", grid)
        .depth.between(-1, 53)
        .all()
    )
    variable = read_source(data / "formats/lidar/test_vr.bag", grid)
    assert variable.attrs["points"]["read"] > 10 * 24  # its coarse index has 24 cells


@pytest.mark.parametrize(
    "descriptions",
    [
        ("Density", "Depth", "Uncertainty"),
        ("min", "mean", "count"),
        ("Depth_Std_Dev", "Depth_MLLW", "Shoal depth"),
        ("count", "", "uncertainty"),
    ],
)
def test_depth_band_is_selected_by_description(tmp_path, descriptions):
    assert read_unique_depths(write_bands(tmp_path / "a.tif", [1, 4, 2], descriptions)) == [4]


@pytest.mark.parametrize("descriptions", [None, ("depth_min", "depth_max"), ("count", "stdev")])
def test_ambiguous_bands_require_band(tmp_path, descriptions):
    path = write_bands(tmp_path / "a.tif", [1, 4], descriptions)
    with pytest.raises(InputError, match="Set band"):
        read_unique_depths(path)
    assert read_unique_depths(path, band=descriptions[1] if descriptions else 2) == [4]


def test_alpha_band_is_not_a_candidate(tmp_path):
    assert read_unique_depths(
        write_bands(tmp_path / "a.tif", [4, 255], dtype="uint8", alpha="YES")
    ) == [4]


def test_colour_images_are_refused(tmp_path):
    rgb = write_bands(tmp_path / "a.tif", [9, 8, 7], dtype="uint8")
    with rasterio.open(
        palette := write_bands(tmp_path / "b.tif", [9], dtype="uint8"), "r+"
    ) as raster:
        raster.write_colormap(1, {9: (0, 0, 255, 255)})
    for path in (rgb, palette):
        with pytest.raises(InputError, match=r"colour image.*set band"):
            read_unique_depths(path)


def test_other_products_in_directory_are_skipped(tmp_path):
    write_bands(tmp_path / "h1.tif", [4])
    write_bands(tmp_path / "h1_b.tif", [30], ["Backscatter"])
    write_bands(tmp_path / "h1_uncertainty.tif", [0.3])
    table = read_source(tmp_path, UTM, positive="down")
    assert (set(table.depth), table.attrs["skipped"]) == ({4}, ["h1_b.tif", "h1_uncertainty.tif"])


def test_compressed_raster_is_read(tmp_path):
    content = write_bands(tmp_path / "a.tif", [4]).read_bytes()
    (path := tmp_path / "b.tif.gz").write_bytes(gzip.compress(content))
    assert read_unique_depths(path) == [4]
