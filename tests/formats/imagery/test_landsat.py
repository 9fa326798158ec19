import shutil

import numpy as np
import pytest

from helpers import write_tif
from leadline.config.inputs import Image
from leadline.core.grid import Grid
from leadline.core.quality import Quality
from leadline.errors import InputError
from leadline.optics.prepare import open_scene


def read_reflectance(path):
    scene = open_scene(Image(path=path))
    stored = scene.read_stored(scene.grid.whole)[: len(scene.scaling)]
    return stored * scene.scaling[:, :1, None] + scene.scaling[:, 1:, None]


@pytest.mark.parametrize("syntax", ["txt", "xml", "json"])
def test_level_2_uses_surface_scaling(data, syntax):
    scene = open_scene(Image(path=next((data / "formats/landsat").glob(f"LC08*_MTL.{syntax}"))))
    assert scene.scaling.tolist() == [[2.75e-5, -0.2]] * 4
    quality = scene.read(scene.grid.whole)[1]
    assert np.mean(quality[quality != Quality.NO_DATA] == Quality.CLOUD) > 0.99  # as its MTL states


def test_level_1_is_divided_by_cosine_of_sun_zenith(data, tmp_path):
    metadata = next((data / "formats/landsat").glob("LC09*_MTL.txt"))
    (directory := tmp_path / "scene").mkdir()
    shutil.copyfile(metadata, directory / metadata.name)
    grid = Grid(6e5, 2e6, 30, 30, 4, 4, "EPSG:32637")
    for band in range(1, 6):
        write_tif(
            directory / metadata.name.replace("MTL.txt", f"B{band}.TIF"),
            np.full((4, 4), 10_000, "u2"),
            grid,
        )
    sun_elevation = float(metadata.read_text().split("SUN_ELEVATION = ")[1].split()[0])
    for path in (directory, shutil.make_archive(directory, "tar", directory)):
        np.testing.assert_allclose(
            read_reflectance(path), np.full((5, 4, 4), 0.1 / np.sin(np.radians(sun_elevation)))
        )
    with pytest.raises(InputError, match="holds 2 scenes"):
        read_reflectance(data / "formats/landsat")
