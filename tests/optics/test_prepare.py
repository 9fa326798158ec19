import numpy as np
import pytest
import shapely

from leadline.config.inputs import File, Image, Region
from leadline.config.methods import Correction
from leadline.core.grid import Grid, pad_window
from leadline.core.quality import Quality
from leadline.errors import InputError
from leadline.optics.prepare import prepare_scene
from optics.sand_ramp import GRID, RRS, prepare_surface_scene


def test_deep_water_polygon_gives_similar_glint(data):
    bands = {"blue": 2, "green": 3, "red": 4, "nir": 5}
    image = Image(
        path=data / "mahahual/example_sr.tif", sensor="landsat8", level="surface", bands=bands
    )
    full_scene = prepare_scene(
        image, Correction(deep_water=data / "mahahual/example_deepmask.gpkg")
    )
    np.testing.assert_allclose(
        full_scene.glint.slopes, prepare_scene(image).glint.slopes, atol=0.15
    )
    cropped_scene = prepare_scene(image, area=File(path=data / "mahahual/example_deepmask.gpkg"))
    assert cropped_scene.frame.width < full_scene.frame.width
    assert np.nanmax(cropped_scene.read(cropped_scene.grid.whole)[0][1]) < 0.5 * np.nanmax(
        full_scene.read(full_scene.grid.whole)[0][1]
    )


def test_zero_border_does_not_change_rrs(tmp_path):
    image = np.pi * RRS + 0.02 * np.random.default_rng(0).random(GRID.shape)
    expected = prepare_surface_scene(tmp_path, image).read(GRID.whole)[0]
    padded_scene = prepare_surface_scene(
        tmp_path, np.pad(image, ((0, 0), (13, 13), (13, 13))), GRID.crop(pad_window(GRID.whole, 13))
    )
    assert (padded_scene.grid.bounds, padded_scene.frame.shape) == (GRID.bounds, (122, 122))
    np.testing.assert_array_equal(padded_scene.read(padded_scene.grid.whole)[0], expected)


def test_area_crops_scene(tmp_path):
    west, south, east, north = GRID.lonlat_bounds
    box = Region(west=west - 1, east=(west + east) / 2, south=south - 1, north=north + 1)
    assert prepare_surface_scene(tmp_path, np.pi * RRS, area=box).frame.shape in (
        (96, 48),
        (96, 49),
    )
    with pytest.raises(InputError, match="area does not overlap"):
        prepare_surface_scene(
            tmp_path, np.pi * RRS, area=Region(west=-134, east=-133, south=-9, north=-8)
        )


def test_example_has_land_cloud_and_nodata(reef_scene):
    quality = reef_scene.read(reef_scene.grid.whole)[1]
    x, y = np.array([500_000, 500_750, 500_500]), np.array([9_005_150, 9_004_700, 9_005_150])
    row, col = (v.astype(int) for v in reef_scene.grid.locate(x, y, reef_scene.grid.crs))
    assert quality[row, col].tolist() == [Quality.LAND, Quality.CLOUD, Quality.MAPPED]
    assert quality[0, -1] == Quality.NO_DATA


@pytest.mark.parametrize(("west", "east"), [(-150, -120), (-170, 20), (100, -100), (-180, 180)])
def test_wide_box_crops_at_its_parallel(tmp_path, west, east):
    latitude = float(GRID.get_coordinates(47.75, 48)[1])
    area = Region(west=west, east=east, south=latitude, north=60)
    assert prepare_surface_scene(tmp_path, np.pi * RRS, area=area).frame.shape == (49, 96)


def test_wide_polygon_masks_at_its_parallel(tmp_path):
    latitude = float(GRID.get_coordinates(47.5, 48)[1])
    (path := tmp_path / "area.geojson").write_text(
        shapely.to_geojson(shapely.box(-170, latitude, -90, 9))
    )
    scene = prepare_surface_scene(tmp_path, np.pi * RRS, area=File(path=path))
    assert np.sum(scene.read(GRID.whole)[1] == Quality.MAPPED) == 48 * 96


@pytest.mark.parametrize("west", [179.995, -180.005, 290])
def test_box_crops_geographic_image_in_any_longitude_range(tmp_path, west):
    grid = Grid(west, 10, 1e-4, 1e-4, 96, 96)
    area = Region(west=(west + 0.00205) % 360, east=(west + 100) % 360, south=0, north=20)
    assert prepare_surface_scene(tmp_path, np.pi * RRS, grid, area=area).frame.shape == (96, 76)
