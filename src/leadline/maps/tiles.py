"""Predict a map, or one of its tiles, a window at a time."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from rasterio.windows import Window, intersect, intersection

from leadline.core.grid import Grid, get_relative_slices
from leadline.core.parallel import map_in_threads
from leadline.core.quality import Quality
from leadline.formats.export.cog import DEPTH, QUALITY, open_scratch_raster
from leadline.models.fitted_model import FittedModel
from leadline.survey import Survey

STEPS_PER_M = 1024  # depths are rounded to under a millimetre, which halves their files


def get_tile_grid(output_grid: Grid, tile_index: int, tile_count: int) -> Grid:
    """Return strip `tile_index` of `tile_count` of `output_grid` from the north; never empty."""
    top, bottom = ((tile_index + end) * output_grid.height // tile_count for end in (0, 1))
    return output_grid.crop(Window(0, top, output_grid.width, max(bottom - top, 1)))


def predict_window(model: FittedModel, survey: Survey, grid: Grid) -> tuple[np.ndarray, np.ndarray]:
    """Return the bands of `depth.tif` and `quality.tif` on `grid`, within the map of `survey`."""
    bands = np.full((2, *grid.shape), np.nan, np.float32)
    quality = np.full((1, *grid.shape), Quality.NO_DATA, np.uint8)
    source = survey.predictors
    if intersect(window := source.grid.window_of(grid), source.grid.whole):
        overlap = intersection(window, source.grid.whole)
        depth, half_width, codes = model.map(source, overlap)
        index = get_relative_slices(overlap, window)
        bands[0][index] = (
            np.rint((depth - np.float32(survey.water_level)) * STEPS_PER_M) / STEPS_PER_M
        )
        bands[1][index], quality[0][index] = np.ceil(half_width * STEPS_PER_M) / STEPS_PER_M, codes
    return bands, quality


def iter_map_windows(
    model: FittedModel, survey: Survey, grid: Grid
) -> Iterator[tuple[Window, np.ndarray, np.ndarray]]:
    """Yield each window of `grid` with what `predict_window` returns for `model` and `survey`."""
    return map_in_threads(
        lambda window: (window, *predict_window(model, survey, grid.crop(window))),
        grid.iter_windows(survey.predictors.window_size),
        "windows",
    )


def write_tile(
    model: FittedModel, survey: Survey, grid: Grid, depth_path: Path | str, quality_path: Path | str
) -> None:
    """Write the map that `model` makes of `survey` on `grid` to two scratch rasters."""
    with (
        open_scratch_raster(depth_path, grid, DEPTH) as depth_raster,
        open_scratch_raster(quality_path, grid, QUALITY) as quality_raster,
    ):
        for window, bands, quality in iter_map_windows(model, survey, grid):
            depth_raster.write(bands, window=window)
            quality_raster.write(quality, window=window)
