import numpy as np
import pytest

from helpers import read_source, write_tif
from leadline.config.inputs import Image
from leadline.config.methods import Correction
from leadline.core.grid import Grid
from leadline.errors import InputError
from leadline.optics.prepare import prepare_scene
from leadline.optics.screening import require_under_water
from leadline.soundings.screening import (
    screen_basics,
)

GRID = Grid(700_000, 2_000_000, 10, 10, 64, 64, "EPSG:32619")
DEPTH_M = np.linspace(1, 15, 64)
TIDE_M = 6.0


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    """A seabed that slopes down to the east, under exponential attenuation."""
    coefficients = [(0.02, 0.10, 0.10), (0.015, 0.12, 0.16), (0.004, 0.08, 0.8), (0.002, 0, 0)]
    profiles = np.array(
        [deep + bottom * np.exp(-k * DEPTH_M) for deep, bottom, k in coefficients], "f4"
    )
    path = write_tif(
        tmp_path_factory.mktemp("scene") / "a.tif", profiles[:, None].repeat(64, axis=1), GRID
    )
    bands = {"blue": 1, "green": 2, "red": 3, "nir": 4}
    image = Image(path=path, sensor="sentinel2a", level="surface", bands=bands)
    return prepare_scene(image, Correction(deglint=False))


def read_transect(tmp_path, depth, step):
    rows = np.c_[GRID.x, np.full(64, GRID.y[32]), depth][::step]
    np.savetxt(path := tmp_path / "a.xyz", rows)
    screen_basics(table := read_source(path, positive="down", crs=GRID.crs), GRID, TIDE_M)
    return table


@pytest.mark.parametrize("step", [1, 15])
def test_reversed_sign_under_large_tide_is_refused(tmp_path, scene, step):
    with pytest.raises(InputError, match="Reverse positive"):
        require_under_water(read_transect(tmp_path, -DEPTH_M / 2, step), scene, TIDE_M)


def test_drying_bank_under_large_tide_is_accepted(tmp_path, scene):
    assert require_under_water(read_transect(tmp_path, DEPTH_M / 3 - 5.5, 1), scene, TIDE_M) == 64
