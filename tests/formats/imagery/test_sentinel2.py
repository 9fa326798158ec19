import shutil

import numpy as np
import pytest

from helpers import write_tif
from leadline.config.inputs import Image
from leadline.core.grid import Grid
from leadline.core.quality import Quality
from leadline.errors import InputError
from leadline.formats.imagery.delivery import open_imagery
from leadline.optics.prepare import open_scene


def read_reflectance(path):
    scene = open_scene(Image(path=path))
    stored = scene.read_stored(scene.grid.whole)[: len(scene.scaling)]
    return stored * scene.scaling[:, :1, None] + scene.scaling[:, 1:, None]


def write_safe(data, directory, product, bands):
    """Add 640 m squares of `bands`, keyed by file name ending, to a real product's metadata."""
    source = next((data / "formats/sentinel2").glob(f"*{product}*"))
    safe = directory / "order" / source.name
    for file in source.rglob("*.xml"):
        (safe / file.relative_to(source)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, safe / file.relative_to(source))
    granule = next(safe.glob("GRANULE/*"))
    for name, values in bands.items():
        size = values.shape[-1]
        grid = Grid(6e5, 2e6, 640 / size, 640 / size, size, size, "EPSG:32619")
        path = granule / (f"QI_DATA/{name}.jp2" if "MSK" in name else f"IMG_DATA/T_{name}.jp2")
        path.parent.mkdir(exist_ok=True)
        write_tif(path, values, grid, driver="JP2OpenJPEG", reversible="YES", quality=100)
    return safe


def build_bands(suffix="_10m", value=1500, size=64, nir="B08"):
    return {
        code + suffix: np.full((size, size), value, "u2") for code in ("B02", "B03", "B04", nir)
    }


def read_quality(safe):
    scene = open_scene(Image(path=safe))
    return scene.read(scene.grid.whole)[1]


@pytest.mark.parametrize(
    ("product", "level", "expected"),
    [
        ("MSIL1C_2021", "toa", 0.15),
        ("MSIL1C_2022", "toa", 0.05),
        ("MSIL2A_2021", "surface", 0.15),
        ("MSIL2A_2022", "surface", 0.05),
    ],
)
def test_offset_comes_from_metadata(data, tmp_path, product, level, expected):
    bands = build_bands("_10m" * (level == "surface"))
    bands["B05" + "_20m" * (level == "surface")] = np.full((32, 32), 1500, "u2")
    safe = write_safe(data, tmp_path, product, bands)
    for path in (safe, shutil.make_archive(safe, "zip", safe.parent, safe.name)):
        np.testing.assert_allclose(read_reflectance(path), np.full((5, 64, 64), expected))
    imagery = open_imagery(Image(path=safe))
    assert (imagery.level, imagery.sensor[:9]) == (level, "sentinel2")


def test_product_without_bands_is_rejected(data, tmp_path):
    with pytest.raises(InputError, match="lacks the files or bands for blue, green, red, nir"):
        open_imagery(Image(path=write_safe(data, tmp_path, "MSIL2A_2022", {})))


def test_20_m_product_uses_band_8a(data, tmp_path):
    safe = write_safe(data, tmp_path, "MSIL2A_2022", build_bands("_20m", size=32, nir="B8A"))
    np.testing.assert_allclose(read_reflectance(safe), np.full((4, 32, 32), 0.05))
    assert open_imagery(Image(path=safe)).bands[3].centre_nm == 864.7


def test_saturation_shadow_and_cirrus_are_masked(data, tmp_path):
    classes = np.full((32, 32), 6, "u1")
    classes[:6] = np.array([1, 3, 8, 9, 10, 2])[:, None]
    bands = build_bands() | {"SCL_20m": classes}
    bands["B04_10m"][-1] = 65535
    quality = read_quality(write_safe(data, tmp_path, "MSIL2A_2022", bands))
    assert quality[:, 0].tolist() == [Quality.CLOUD] * 10 + [Quality.MAPPED] * 53 + [
        Quality.NO_DATA
    ]


def test_sea_classified_as_shadow_is_kept_under_clear_sky(data, tmp_path):
    classes = np.where(np.tri(32), 3, 6).astype("u1")
    safe = write_safe(data, tmp_path, "MSIL2A_2022", build_bands() | {"SCL_20m": classes})
    assert (read_quality(safe) == Quality.MAPPED).all()


def test_level_1c_cirrus_is_masked(data, tmp_path):
    flags = np.zeros((3, 8, 8), "u1")
    flags[1, 0] = 1
    safe = write_safe(data, tmp_path, "MSIL1C_2022", build_bands("") | {"MSK_CLASSI_B00": flags})
    assert (read_quality(safe)[:, 0] == Quality.CLOUD).tolist() == [True] * 8 + [False] * 56
