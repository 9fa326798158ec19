"""A corrected scene as a raster source."""

import threading
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
from rasterio.windows import Window

from leadline.core.grid import (
    Grid,
    get_relative_slices,
    group_by_window,
    pad_window,
    round_to_cell,
)
from leadline.core.limits import MAX_OPTICAL_DEPTH_M
from leadline.core.parallel import map_in_threads
from leadline.core.points import TrainingPoints
from leadline.core.quality import Quality
from leadline.core.raster import FeatureBatch, Prior
from leadline.core.sensors import CORE_BANDS
from leadline.kernels.pyramid import Pyramid, add_halo, name_features
from leadline.optics.registration import MAX_SHIFT_PIXELS, estimate_shift
from leadline.optics.scene import Scene

REGISTRATION_POINTS = 4000
WATER_SAMPLE_SIZE = 5000
ALL_VARIABLES = ("rrs", "neighbourhood", "prior")


class ImageWindow:
    """One window of a scene and its halo. Each group of variables is computed on first use.

    `rrs` is Rrs in the four core bands. `neighbourhood` brings the variables of
    `leadline.kernels.pyramid.name_features`, and `prior` those of the source's prior.
    """

    def __init__(self, source: OpticalSource, window: Window) -> None:
        col, row, width, height = window.flatten()
        shifted = Window(col + source.shift[1], row + source.shift[0], width, height)
        padded = add_halo(shifted)
        self._top, self._left = padded.row_off - source.shift[0], padded.col_off - source.shift[1]
        self._rrs, self._codes = source.scene.read(padded)
        self._prior, self._lock = source.prior, threading.Lock()
        self.quality = self._codes[get_relative_slices(shifted, padded)]

    @cached_property
    def _pyramid(self) -> Pyramid:
        return Pyramid(self._rrs, self._codes)

    @cached_property
    def _prior_rasters(self) -> Mapping[str, np.ndarray]:
        return self._prior.predict(self._rrs, self._codes)

    def sample_cells(
        self, row: np.ndarray, col: np.ndarray, names: Collection[str]
    ) -> FeatureBatch:
        """Return the groups of variables `names` at integer rows and columns of `grid`."""
        local_row, local_col = row - self._top, col - self._left
        index = local_row * self._codes.shape[1] + local_col
        variables = {"quality": self._codes.take(index)}
        with self._lock:
            pyramid = self._pyramid if "neighbourhood" in names else None
            rasters = self._prior_rasters if "prior" in names else {}
        if "rrs" in names:
            variables["rrs"] = self._rrs.reshape(len(self._rrs), -1)[: len(CORE_BANDS), index].T
        if pyramid:
            features = pyramid.extract_features(local_row, local_col)
            variables |= name_features(features, len(self._rrs))
        for name, raster in rasters.items():
            variables[name] = raster.reshape(-1, *raster.shape[2:])[index]
        return FeatureBatch(row, col, variables)

    def extract_patches(self, row: np.ndarray, col: np.ndarray) -> np.ndarray:
        """Return the `patches` that `leadline.optics.registration.estimate_shift` takes."""
        offsets = np.arange(-MAX_SHIFT_PIXELS, MAX_SHIFT_PIXELS + 1)
        rows = (row - self._top)[:, None, None] + offsets[:, None]
        cols = (col - self._left)[:, None, None] + offsets
        is_water = self._codes[rows, cols] == Quality.MAPPED
        return np.where(is_water, self._rrs[:3, rows, cols], np.nan).swapaxes(0, 1)


@dataclass(frozen=True)
class PixelCache:
    """Every variable at the sorted `pixel_ids`, and registration patches at `patch_ids`."""

    pixel_ids: np.ndarray
    features: FeatureBatch
    patch_ids: np.ndarray
    patches: np.ndarray


@dataclass(frozen=True)
class OpticalSource:
    """Reads a scene only around the pixels that are requested.

    With a `shift`, a cell of the map takes its variables from that many rows and columns away.
    `caches` holds the sounded pixels for each shift, so that no fit has to read the image.
    """

    scene: Scene
    prior: Prior
    caches: dict[tuple[int, int], PixelCache] = field(default_factory=dict)
    shift: tuple[int, int] = (0, 0)
    kind: ClassVar[str] = "optical"
    has_ordered_points: ClassVar[bool] = False
    window_size: ClassVar[int] = 768

    @property
    def grid(self) -> Grid:
        return self.scene.grid

    @property
    def output_grid(self) -> Grid:
        return self.scene.frame

    def cache_points(self, training: TrainingPoints, *others: TrainingPoints) -> Self:
        """Return a source that holds the pixels of `training` and `others` in memory."""
        ids = [self._to_pixel_ids(points.row, points.col) for points in (training, *others)]
        patch_ids = np.random.default_rng(0).permutation(ids[0])[:REGISTRATION_POINTS]
        return replace(self, caches={self.shift: self._read_pixels(np.concatenate(ids), patch_ids)})

    def read_window(self, window: Window) -> ImageWindow:
        return ImageWindow(self, window)

    def sample_points(self, row: np.ndarray, col: np.ndarray) -> FeatureBatch:
        ids, cache = self._to_pixel_ids(row, col), self.caches.get((0, 0))
        if cache is None or not np.isin(ids, cache.pixel_ids).all():
            cache = self._read_pixels(ids, ids[:0])
        elif (shifted_cache := self.caches.get(self.shift)) is None:
            cache = self.caches[self.shift] = self._read_pixels(cache.pixel_ids, ids[:0])
        else:
            cache = shifted_cache
        return cache.features.take(np.searchsorted(cache.pixel_ids, ids))

    def compute_support(
        self, row: np.ndarray, col: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return round_to_cell(row)[:, None], round_to_cell(col)[:, None], np.ones((len(row), 1))

    def sample_water_cells(self) -> tuple[np.ndarray, np.ndarray]:
        """Water darker than at any sounding is left out, as it is seldom given a depth."""
        sounded, green = self.caches[0, 0].features, CORE_BANDS.index("green")
        min_green = np.quantile(sounded["rrs"][sounded["quality"] == Quality.MAPPED, green], 0.01)
        windows, rng, cells = list(self.grid.iter_windows(128)), np.random.default_rng(0), []
        for window in (windows[index] for index in rng.permutation(len(windows))[:3000]):
            rrs, quality = (values[..., ::4, ::4] for values in self.scene.read(window))
            water = np.argwhere((quality == Quality.MAPPED) & (rrs[green] >= min_green))
            cells.append(4 * water + (window.row_off, window.col_off))
            if sum(map(bool, map(len, cells))) >= 40:
                break
        row, col = rng.permutation(np.concatenate(cells))[:WATER_SAMPLE_SIZE].T
        return row, col

    def estimate_shift(self, points: TrainingPoints) -> tuple[int, int]:
        cache, ids = self.caches[0, 0], self._to_pixel_ids(points.row, points.col)
        is_usable = np.isin(ids, cache.patch_ids) & (points.depth < MAX_OPTICAL_DEPTH_M)
        patches = cache.patches[np.searchsorted(cache.patch_ids, ids[is_usable])]
        is_water = np.isfinite(patches[:, 0, MAX_SHIFT_PIXELS, MAX_SHIFT_PIXELS])
        return estimate_shift(points[is_usable][is_water], patches[is_water])

    def apply_shift(self, shift: tuple[int, int]) -> Self:
        return replace(self, shift=shift)

    def _to_pixel_ids(self, row: np.ndarray, col: np.ndarray) -> np.ndarray:
        return round_to_cell(row) * self.grid.width + round_to_cell(col)

    def _read_pixels(self, pixel_ids: np.ndarray, patch_ids: np.ndarray) -> PixelCache:
        pixel_ids, patch_ids = np.unique(pixel_ids), np.unique(patch_ids)
        row, col = np.divmod(pixel_ids, self.grid.width)
        has_patch = np.isin(pixel_ids, patch_ids)

        def read_group(group: tuple[np.ndarray, Window]) -> tuple[FeatureBatch, np.ndarray]:
            index, window = group[0], self.read_window(pad_window(group[1], MAX_SHIFT_PIXELS))
            patch_index = index[has_patch[index]]
            features = window.sample_cells(row[index], col[index], ALL_VARIABLES)
            return features, window.extract_patches(row[patch_index], col[patch_index])

        groups = list(group_by_window(row, col, self.window_size))
        groups = groups or [(np.empty(0, int), Window(0, 0, 1, 1))]
        batches, patches = zip(*map_in_threads(read_group, groups), strict=True)
        read_order = np.concatenate([index for index, _ in groups])
        variables = {
            name: np.concatenate([batch[name] for batch in batches])[np.argsort(read_order)]
            for name in batches[0].variables
        }
        sorted_patches = np.concatenate(patches)[np.argsort(read_order[has_patch[read_order]])]
        return PixelCache(pixel_ids, FeatureBatch(row, col, variables), patch_ids, sorted_patches)
