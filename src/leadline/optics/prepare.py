"""Estimate a scene's corrections from a sample of its pixels."""

from dataclasses import replace
from typing import Any

import numpy as np
from rasterio.windows import Window, intersect, intersection

from leadline.config.inputs import File, Image, Region
from leadline.config.methods import Correction
from leadline.core.grid import Grid
from leadline.core.quality import Quality
from leadline.errors import InputError
from leadline.formats.imagery.delivery import open_imagery
from leadline.optics.dark_pixel import compute_scattering_atmosphere, estimate_dark_pixel_atmosphere
from leadline.optics.glint import (
    estimate_dark_water,
    fit_glint,
    fit_published_glint,
    select_darkest_patches,
)
from leadline.optics.radiometry import Atmosphere, Glint
from leadline.optics.sampling import PATCH_SIZE, sample_scene
from leadline.optics.scene import Scene

STRIP_SIZE = 256


def open_scene(image: Image, area: Region | File | None = None) -> Scene:
    """Open an image with only the Rayleigh correction that masking needs.

    Parameters
    ----------
    image
        Path and settings of the image.
    area
        A box crops the image; polygons crop and mask it.
    """
    imagery = open_imagery(image)
    frame, polygon = imagery.grid, None
    if area is not None:
        polygon = _project_area(area, frame)
        frame = _crop_to_polygon(frame, polygon)
    bands = imagery.bands
    atmosphere = Atmosphere.none(len(bands))
    if imagery.level == "toa" and imagery.geometry:
        atmosphere = compute_scattering_atmosphere(bands, imagery.geometry, haze=0.0)
    mask_polygon = None if isinstance(area, Region) else polygon
    glint = Glint(np.zeros(len(bands)))
    return Scene(image.path, imagery, frame, frame, glint, atmosphere, mask_polygon)


def prepare_scene(
    image: Image,
    correction: Correction | None = None,
    area: Region | File | None = None,
    published: bool = False,
) -> Scene:
    """Open an image and estimate its sun glint and atmosphere.

    Parameters
    ----------
    image
        Path and settings of the image.
    correction
        Settings of the glint and atmospheric corrections.
    area
        A box crops the image; polygons crop and mask it.
    published
        Remove glint exactly as in Hedley et al. (2005); see `fit_published_glint`.
    """
    correction = correction or Correction()
    scene = open_scene(image, area)
    patches, darkest_pixels = sample_scene(scene)
    if (data_grid := _trim_nodata_border(scene)) != scene.grid:
        patches, darkest_pixels = sample_scene(scene := replace(scene, grid=data_grid))
    deep_patches = select_darkest_patches(patches) if len(patches) else patches
    if correction.deep_water:
        deep_patches = sample_scene(scene, _project_area(correction.deep_water, scene.grid))[0]
        if not len(deep_patches):
            raise InputError(
                f"{correction.deep_water.path}: its polygons hold no patch of {PATCH_SIZE} by "
                f"{PATCH_SIZE} water pixels. Draw them over open, deep water inside the image."
            )
    dark = None
    if len(deep_patches):
        # Turbid water is bright, so the darkest pixels bound the path reflectance.
        dark = np.minimum(estimate_dark_water(deep_patches), darkest_pixels)
        if correction.deglint:
            scene.glint = (fit_published_glint if published else fit_glint)(deep_patches)
    imagery = scene.imagery
    if imagery.level == "toa" and correction.atmosphere == "6s":
        from leadline.optics.sixs import estimate_sixs_atmosphere

        scene.atmosphere = estimate_sixs_atmosphere(imagery, correction, dark)
    elif imagery.level == "toa" and imagery.geometry and dark is not None:
        scene.atmosphere = estimate_dark_pixel_atmosphere(imagery.bands, imagery.geometry, dark)
    return scene


def _project_area(area: Region | File, grid: Grid) -> Any:
    from leadline.formats.imagery.area import project_area  # loads a second GDAL, so only if needed

    return project_area(area, grid)


def _crop_to_polygon(grid: Grid, polygon: Any) -> Grid:
    if not polygon.is_empty:
        rows, cols = grid.locate(polygon.bounds[::2], polygon.bounds[1::2], grid.crs)
        top, left, bottom, right = (int(f(v) + 0.5) for f in (min, max) for v in (rows, cols))
        window = Window(left, top, right - left + 1, bottom - top + 1)
        if intersect(window, grid.whole):
            return grid.crop(intersection(window, grid.whole))
    raise InputError(f"area does not overlap the image, which covers {grid.extent}.")


def _trim_nodata_border(scene: Scene) -> Grid:
    """Drop rows, then columns, that hold no data, reading inwards from each edge."""
    spans = [[0, scene.grid.height], [0, scene.grid.width]]
    for axis, end in ((0, 0), (0, 1), (1, 0), (1, 1)):
        span, step = spans[axis], -1 if end else 1
        while True:
            if (size := min(STRIP_SIZE, span[1] - span[0])) == 0:
                raise InputError(
                    f"{scene.path}: no pixel holds a usable value. Check area, image.nodata and "
                    "image.offset, which must not be applied twice."
                )
            strip = list(spans)
            strip[axis] = [span[1] - size, span[1]] if end else [span[0], span[0] + size]
            quality = scene.read(Window.from_slices(*map(tuple, strip)))[1]
            has_data = (quality != Quality.NO_DATA).any(axis=1 - axis)[::step]
            span[end] += step * (int(has_data.argmax()) if has_data.any() else size)
            if has_data.any():
                break
    return scene.grid.crop(Window.from_slices(*map(tuple, spans)))
