"""Draw a reproducible sample of a scene's pixels."""

from typing import Any

import numpy as np
from rasterio.features import geometry_mask

from leadline.core.quality import Quality
from leadline.errors import InputError
from leadline.optics.plausibility import find_reflectance_error
from leadline.optics.scene import Scene

WINDOW_SIZE, WINDOW_COUNT = 256, 24
PATCH_SIZE = 8


def sample_scene(scene: Scene, polygon: Any = None) -> tuple[np.ndarray, np.ndarray]:
    """Sample uncorrected reflectance, and raise `InputError` if it is implausible.

    Parameters
    ----------
    scene
        Scene to sample.
    polygon
        Shapely polygon in the scene's CRS that limits the sample. The values are then not checked.

    Returns
    -------
    patches
        Squares that are all water, as (patch, band, pixel).
    darkest
        The first percentile of each band.
    """
    grid, band_count = scene.grid, len(scene.imagery.layers)
    windows = list(grid.iter_windows(WINDOW_SIZE))
    if polygon is not None:
        import shapely

        windows = [w for w in windows if polygon.intersects(shapely.box(*grid.crop(w).bounds))]
    order = np.random.default_rng(0).permutation(len(windows))
    patch_groups = [np.empty((0, band_count, PATCH_SIZE**2))]
    pixel_groups = [np.empty((band_count, 0))]
    for window in (windows[i] for i in order[: 20 * WINDOW_COUNT]):
        stored = scene.read_stored(window)[:band_count]
        with np.errstate(over="ignore", invalid="ignore"):
            reflectance = stored * scene.scaling[:, :1, None] + scene.scaling[:, 1:, None]
        water_mask = scene.read(window)[1] == Quality.MAPPED
        valid_mask = (stored[1] != 0) & (stored[1] > -9999) & (stored[1] < 1e30)
        valid_mask &= np.isfinite(stored).all(axis=0)
        pixel_groups.append(reflectance[:, valid_mask][:, ::7])
        if polygon is not None:
            water_mask &= ~geometry_mask([polygon], water_mask.shape, grid.crop(window).transform)
        if (is_water_patch := _split_into_patches(water_mask[None]).all(axis=(1, 2))).any():
            patch_groups.append(_split_into_patches(reflectance)[is_water_patch])
        data_window_count = sum(group.size > 0 for group in pixel_groups)
        if len(patch_groups) > WINDOW_COUNT or data_window_count > 4 * WINDOW_COUNT:
            break
    patches, pixels = np.concatenate(patch_groups), np.concatenate(pixel_groups, axis=1)
    if not pixels.size:
        return patches, np.zeros(band_count)
    if polygon is None and (error := find_reflectance_error(scene.imagery, pixels, patches)):
        raise InputError(f"{scene.path}: {error}")
    return patches, np.quantile(pixels, 0.01, axis=1)


def _split_into_patches(image: np.ndarray) -> np.ndarray:
    size = PATCH_SIZE
    band_count, row_count, col_count = len(image), image.shape[1] // size, image.shape[2] // size
    blocks = image[:, : row_count * size, : col_count * size]
    blocks = blocks.reshape(band_count, row_count, size, col_count, size)
    return blocks.transpose(1, 3, 0, 2, 4).reshape(row_count * col_count, band_count, size**2)
