import shutil
from pathlib import Path

import dgsamples
import numpy as np
import pytest
from rasterio.windows import Window

from helpers import read_tif, write_tif
from leadline.config.inputs import Image
from leadline.errors import InputError
from leadline.formats.imagery.delivery import open_imagery
from leadline.formats.sidecars import list_opened_files
from leadline.optics.prepare import open_scene

WORLDVIEW2 = Path(dgsamples.__file__).parent / "wv2_longmont_1k"


def read_reflectance(path):
    scene = open_scene(Image(path=path))
    stored = scene.read_stored(scene.grid.whole)[: len(scene.scaling)]
    return stored * scene.scaling[:, :1, None] + scene.scaling[:, 1:, None]


@pytest.fixture
def delivery(tmp_path):
    return Path(shutil.copytree(WORLDVIEW2, tmp_path / "order"))


def test_reflectance_matches_manual_calibration():
    """Green is band 3: absCalFactor 0.01364197 over 0.063 µm, at a solar elevation of 70.8°."""
    dn = read_tif(next(WORLDVIEW2.glob("*_MUL/*.TIF")))[1][2, 100, 100]
    radiance = 0.936 * dn * 0.01364197 / 0.063 - 3.546
    expected = np.pi * radiance * 1.0162**2 / (1829.0 * np.sin(np.radians(70.8)))
    assert read_reflectance(WORLDVIEW2)[1, 100, 100] == pytest.approx(expected, rel=1e-3)


def test_delivery_is_found_from_any_of_its_files(delivery, tmp_path):
    expected = read_reflectance(WORLDVIEW2)
    paths = [next(delivery.glob(f"*_MUL/*.{suffix}")) for suffix in ("TIF", "IMD", "TIL", "XML")]
    for path in (paths[0].parent, *paths, shutil.make_archive(tmp_path / "a b", "zip", delivery)):
        np.testing.assert_array_equal(read_reflectance(path), expected)
    paths[1].unlink()
    paths[3].rename(paths[3].with_suffix(".xml"))
    np.testing.assert_allclose(read_reflectance(delivery), expected)


def test_tiles_are_mosaicked(delivery):
    mosaic_path = next(delivery.glob("*_MUL/*.TIF"))
    grid, values = read_tif(mosaic_path)
    names = [mosaic_path.name.replace("M2AS", f"M2AS_R{k}C1") for k in (1, 2)]
    for name, window in zip(names, (Window(0, 0, 500, 200), Window(0, 200, 500, 301)), strict=True):
        write_tif(mosaic_path.with_name(name), values[:, *window.toslices()], grid.crop(window))
    mosaic_path.unlink()
    mosaic_path.with_suffix(".TIL").write_text("".join(f'filename = "{name}";\n' for name in names))
    np.testing.assert_array_equal(read_reflectance(delivery), read_reflectance(WORLDVIEW2))
    mosaic_path.with_name(names[1]).unlink()
    with pytest.raises(InputError, match=r"R2C1.* is missing"):
        read_reflectance(delivery)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"LV2A"', '"LV1B"', "not map-projected"),
        ('"Off"', '"DRA/Color"', "DRA"),
        ('"Off"', '"ACOMP"', "ACOMP"),
        ("WV02", "GE01", "GE01"),
    ],
)
def test_uncalibratable_product_is_rejected(delivery, old, new, message):
    metadata = next(delivery.glob("*_MUL/*.IMD"))
    metadata.write_text(metadata.read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        read_reflectance(delivery)


def test_list_opened_files_includes_all_bands(delivery, data):
    landsat = next((data / "formats").rglob("*L2SP*_MTL.txt"))
    for path in (next(delivery.rglob("*M2AS*.IMD")), landsat):
        layers = open_imagery(Image(path=path)).layers.values()
        assert {Path(p) for layer in layers for p in layer.paths} < set(
            list_opened_files(Image(path=path))
        )
