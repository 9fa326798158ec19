from contextlib import nullcontext
from itertools import permutations

import numpy as np
import pytest

from helpers import read_tif, write_tif
from leadline.config.inputs import Image
from leadline.config.methods import Correction
from leadline.core.sensors import CORE_BANDS, SENSORS
from leadline.errors import InputError
from leadline.optics.prepare import prepare_scene
from optics.sand_ramp import GRID, RRS, prepare_surface_scene


@pytest.mark.parametrize("order", list(permutations(range(1, 5))))
def test_every_wrong_band_order_is_rejected(ponce_image, order):
    image = ponce_image.model_copy(update={"bands": dict(zip(CORE_BANDS, order, strict=True))})
    with nullcontext() if order == (3, 2, 1, 4) else pytest.raises(InputError, match="bands"):
        assert prepare_scene(image).grid.shape == (280, 444)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"offset": -0.1}, "applied twice"),
        ({"scale": 1e4}, "Set image.scale"),
        ({"offset": 0.1}, "set image.offset: -1000"),
        ({"bands": {"blue": 3, "green": 2, "red": 1, "nir": 4}}, "order in image.bands"),
        ({"bands": {"blue": 1, "green": 2, "red": 3, "nir": 9}}, "it has 4 bands"),
    ],
)
def test_error_names_setting(tmp_path, keys, message):
    with pytest.raises(InputError, match=message):
        prepare_surface_scene(tmp_path, np.pi * RRS, **keys)


def test_missing_landsat_offset_is_rejected(tmp_path):
    with pytest.raises(InputError, match=r"Landsat level 2, -0\.2"):
        prepare_surface_scene(tmp_path, np.pi * RRS + 0.2)


@pytest.mark.parametrize(("blue", "nir"), [(0.0045, 0.0001), (0.0001, 0.0001), (0.0045, 0.006)])
def test_open_sea_clipped_to_black_is_accepted(tmp_path, blue, nir):
    reflectance = np.tile(np.reshape([blue, 0.0001, 0.0001, nir], (4, 1, 1)), (1, 288, 288))
    reflectance[:, :96, :96] = np.pi * RRS
    scene = prepare_surface_scene(tmp_path, reflectance, GRID.resize(288, 288))
    np.testing.assert_allclose(np.pi * scene.read(scene.grid.whole)[0], reflectance, atol=1e-6)


@pytest.mark.parametrize("scale", [1, 1e-2, 1e-3, 1e-4])
def test_radiance_is_rejected(data, tmp_path, scale):
    grid, counts = read_tif(data / "lizard/s2a_l1c_20160721.tif")
    irradiance = np.array([SENSORS["sentinel2a"][name].irradiance for name in CORE_BANDS])
    radiance = (
        counts[[1, 2, 3, 5]] * (1e-4 * irradiance * np.cos(np.radians(44)) / np.pi)[:, None, None]
    )
    image = Image(
        path=write_tif(tmp_path / "a.tif", radiance.astype("f4"), grid),
        sensor="sentinel2a",
        level="toa",
        scale=scale,
        bands=dict(zip(CORE_BANDS, range(1, 5), strict=True)),
        geometry={"sun_zenith": 44},
    )
    with pytest.raises(InputError, match=r"(?i)radiance"):
        prepare_scene(image, Correction(atmosphere="dark_pixel"))


def test_bright_sand_bank_is_accepted(tmp_path):
    reflectance = np.tile(np.reshape([0.22, 0.2, 0.03, 0.002], (4, 1, 1)), (1, *GRID.shape))
    rrs = prepare_surface_scene(tmp_path, reflectance).read(GRID.whole)[0]
    np.testing.assert_allclose(np.pi * rrs, reflectance, atol=1e-6)
