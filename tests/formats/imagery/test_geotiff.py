import numpy as np
import pytest
import rasterio
from affine import Affine
from rasterio.enums import ColorInterp
from rasterio.windows import Window

from helpers import read_tif, write_tif
from leadline.config.inputs import Image
from leadline.core.grid import Grid
from leadline.core.quality import Quality
from leadline.errors import InputError
from leadline.formats.imagery.delivery import open_imagery
from leadline.optics.prepare import open_scene
from leadline.optics.sampling import sample_scene


def read_reflectance(path):
    scene = open_scene(Image(path=path))
    stored = scene.read_stored(scene.grid.whole)[: len(scene.scaling)]
    return stored * scene.scaling[:, :1, None] + scene.scaling[:, 1:, None]


GRID = Grid(5e5, 9e6, 10, 10, 64, 64, "EPSG:32708")

WATER = np.broadcast_to(np.array([900, 600, 300, 150], "u2")[:, None, None], (4, 64, 64))


def build_image(path, **keys):
    bands = {"blue": 1, "green": 2, "red": 3, "nir": 4}
    return Image(path=path, sensor="sentinel2a", bands=bands, **{"level": "surface"} | keys)


def test_rrs_is_read_unchanged(data):
    path, bands = (
        data / "formats/reflectance/cadiz_rrs.tif",
        {"blue": 2, "green": 3, "red": 4, "nir": 8},
    )
    with pytest.raises(InputError, match="set sensor, bands and level"):
        open_imagery(Image(path=path))
    scene = open_scene(Image(path=path, sensor="sentinel2a", level="rrs", bands=bands))
    np.testing.assert_allclose(
        scene.read(scene.grid.whole)[0], read_tif(path)[1][[1, 2, 3, 7]], rtol=1e-5
    )


@pytest.mark.parametrize("kind", ["mask", "alpha"])
def test_masked_pixels_are_nodata(tmp_path, kind):
    valid_mask = np.tri(64, dtype="u1") * 255
    path = write_tif(tmp_path / "a.tif", np.r_[WATER, valid_mask[None]], GRID)
    with rasterio.open(path, "r+") as raster:
        if kind == "mask":
            raster.write_mask(valid_mask)
        else:
            raster.colorinterp = [*raster.colorinterp[:4], ColorInterp.alpha]
    quality = open_scene(build_image(path, scale=1e-4)).read(GRID.whole)[1]
    np.testing.assert_array_equal(quality, np.where(valid_mask, Quality.MAPPED, Quality.NO_DATA))


def test_sentinel2_offset_is_tagged_or_required(tmp_path):
    path = write_tif(tmp_path / "a.tif", WATER + 1000, GRID)
    with pytest.raises(InputError, match="offset to -1000"):
        sample_scene(
            open_scene(build_image(path, scale=1e-4, level="toa", geometry={"sun_zenith": 30}))
        )
    with rasterio.open(path, "r+") as raster:
        raster.scales, raster.offsets = [1e-4] * 4, [-0.1] * 4
    for keys in ({}, {"scale": 1e-4}):
        rrs = open_scene(build_image(path, **keys)).read(GRID.whole)[0]
        np.testing.assert_allclose(rrs * np.pi, WATER / 1e4, atol=1e-6)


def test_local_crs_is_rejected(tmp_path):
    path = write_tif(tmp_path / "a.tif", WATER, GRID, crs='LOCAL_CS["pier",UNIT["metre",1]]')
    with pytest.raises(InputError, match="on the Earth"):
        open_scene(build_image(path))


RAMP = WATER + np.arange(64 * 64, dtype="u2").reshape(64, 64) // 50


def write_bands(path, values, names=None, grid=GRID, **options):
    write_tif(path, values, grid, **options)
    with rasterio.open(path, "r+") as raster:
        raster.descriptions = names or raster.descriptions
    return path


def read_counts(path, **keys):
    """Return reflectance × 10000, with bands identified by name."""
    keys = {"sensor": "sentinel2a", "level": "surface", "scale": 1e-4} | keys
    scene = open_scene(Image(path=path, **keys))
    assert scene.grid.bounds == GRID.bounds
    return np.rint(scene.read(scene.grid.whole)[0] * np.pi * 1e4)


@pytest.mark.parametrize(
    ("sensor", "names"),
    [
        ("sentinel2a", ["B02", "B03", "B04", "B08"]),
        ("sentinel2b", ["B2", "B3", "B4", "B8A"]),
        ("sentinel2a", ["rhos_492", "rhos_560", "rhos_665", "rhos_833"]),
        ("sentinel2a", ["490 nm", "560.5nm", "0.665 µm", "842"]),
        ("landsat8", ["SR_B2", "SR_B3", "SR_B4", "SR_B5"]),
        ("landsat9", ["Blue", "Green", "Red", "nir08"]),
        ("superdove", ["B2", "B4", "B6", "B8"]),
    ],
)
def test_bands_are_identified_by_name(tmp_path, sensor, names):
    path = write_bands(tmp_path / "a.tif", RAMP[::-1], names[::-1])
    np.testing.assert_array_equal(read_counts(path, sensor=sensor), RAMP)


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ([f"Band {n}" for n in range(1, 9)], "Set image.bands"),
        (["B2", "B3", "B4", "B7"], "none is named as nir"),
        ([f"{date}_B{n}" for date in ("may", "june") for n in (2, 3, 4, 8)], "same area"),
        (["Rrs_492", "Rrs_560", "Rrs_665", "Rrs_833"], "Set image.level: rrs"),
        (["Lt_492", "Lt_560", "Lt_665", "Lt_833"], "states radiance"),
    ],
)
def test_ambiguous_or_contradictory_names_are_rejected(tmp_path, names, message):
    path = write_bands(tmp_path / "a.tif", np.tile(RAMP, (len(names) // 4, 1, 1)), names)
    with pytest.raises(InputError, match=message):
        read_counts(path)


def test_derived_bands_are_not_mistaken_for_reflectance(data):
    image = Image(path=data / "formats/reflectance/cadiz_rrs.tif", sensor="sentinel2a", level="rrs")
    assert [layer.index for layer in open_imagery(image).layers.values()] == [2, 3, 4, 8, 5]


def test_one_file_per_band_is_selected_by_level(tmp_path):
    for values, wavelength_nm in zip(RAMP, (492, 560, 665, 833), strict=True):
        write_bands(tmp_path / f"red_sea_rhos_{wavelength_nm}.tif", values)
        write_bands(tmp_path / f"red_sea_rhot_{wavelength_nm}.tif", values + 500)
    write_bands(tmp_path / "red_sea_rhos_865.tif", RAMP[0])
    np.testing.assert_array_equal(read_counts(tmp_path), RAMP)


def test_classification_file_masks_cloud(tmp_path):
    for values, code in zip(RAMP, ("B02", "B03", "B04", "B08"), strict=True):
        write_bands(tmp_path / f"T19_{code}_10m.tif", values)
    classes = np.where(np.eye(32), 9, 6).astype("u1")
    write_bands(tmp_path / "T19_SCL_20m.tif", classes, grid=GRID.resize(32, 32))
    scene = open_scene(Image(path=tmp_path, sensor="sentinel2a", level="surface", scale=1e-4))
    assert np.sum(scene.read(GRID.whole)[1] == Quality.CLOUD) == 32 * 4


@pytest.mark.parametrize("dtype", ["u2", "f4"])
def test_tiles_are_mosaicked(tmp_path, dtype):
    for col, window in ((0, Window(0, 0, 41, 64)), (40, Window(40, 0, 24, 64))):
        values = RAMP[:, *window.toslices()].astype(dtype)
        if col:
            values[:, :, 0] = 0 if dtype == "u2" else np.nan  # fill where the tiles overlap
        path = tmp_path / f"export-0000000000-{col:010}.tif"
        write_bands(path, values, ["B2", "B3", "B4", "B8"], GRID.crop(window))
    for keys in ({}, {"bands": {"blue": 1, "green": 2, "red": 3, "nir": 4}}):
        np.testing.assert_array_equal(read_counts(tmp_path / "export-*.tif", **keys), RAMP)


def test_several_dates_are_not_mosaicked(data):
    with pytest.raises(InputError, match="same area"):
        open_imagery(build_image(data / "narrabeen"))


@pytest.mark.parametrize(("row_step", "col_step"), [(1, -1), (-1, 1), (-1, -1)])
def test_mirrored_image_is_read_north_up(tmp_path, row_step, col_step):
    origin = Affine.translation(64 * (col_step < 0), 64 * (row_step < 0))
    transform = GRID.transform * origin * Affine.scale(col_step, row_step)
    path = write_tif(tmp_path / "a.tif", RAMP[:, ::row_step, ::col_step], GRID, transform=transform)
    scene, window = open_scene(build_image(path)), Window(3, 5, 20, 10)
    assert scene.grid.transform == GRID.transform
    np.testing.assert_array_equal(scene.read_stored(window), RAMP[:, *window.toslices()])


@pytest.mark.parametrize("offset", [-1000, -0.1])
def test_offset_is_in_counts_or_reflectance(tmp_path, offset):
    path = write_bands(tmp_path / "a.tif", RAMP + 1000, ["B2", "B3", "B4", "B8"])
    np.testing.assert_array_equal(read_counts(path, offset=offset), RAMP)


@pytest.mark.parametrize(
    ("dtype", "fill", "keys"),
    [("u2", 65535, {}), ("f4", 65535, {}), ("i2", 32767, {}), ("u2", 9999, {"nodata": 9999})],
)
def test_untagged_fill_is_nodata(tmp_path, dtype, fill, keys):
    values = np.where(np.tri(64), fill, RAMP).astype(dtype)
    path = write_bands(tmp_path / "a.tif", values, ["B2", "B3", "B4", "B8"])
    np.testing.assert_array_equal(read_counts(path, **keys), np.where(np.tri(64), np.nan, RAMP))
