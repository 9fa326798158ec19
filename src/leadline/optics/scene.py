"""An image with its corrections, read as Rrs one window at a time."""

import threading
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import rasterio
from rasterio.features import geometry_mask
from rasterio.windows import Window, intersect, intersection

from leadline.config.inputs import GridFile
from leadline.config.methods import Screening
from leadline.core.grid import Grid, get_relative_slices
from leadline.core.quality import Quality
from leadline.errors import translate_read_errors
from leadline.formats.imagery.stack import Imagery
from leadline.optics.radiometry import Atmosphere, Glint, convert_to_rrs

# Threads share one handle, and so GDAL's cache of decoded blocks.
_READ_LOCK = threading.Lock()


@dataclass
class Scene:
    """An image with its corrections.

    Attributes
    ----------
    path
        Path of the image, for messages.
    imagery
        Bands and metadata.
    frame
        Grid of the outputs.
    grid
        The part of `frame` inside the nodata border.
    glint, atmosphere
        Corrections that `read` applies.
    area
        Shapely polygon in the CRS of the image; pixels outside it have no data.
    """

    path: str
    imagery: Imagery
    frame: Grid
    grid: Grid
    glint: Glint
    atmosphere: Atmosphere
    area: Any = None

    @cached_property
    def _dataset(self) -> Any:
        return rasterio.open(self.imagery.vrt)

    @cached_property
    def _cloud_lookup(self) -> np.ndarray:
        return np.isin(np.arange(2**16), self.imagery.cloud_codes)

    @property
    def scaling(self) -> np.ndarray:
        """The gain and offset of each band, from stored value to reflectance."""
        return np.array([(layer.gain, layer.offset) for layer in self.imagery.layers.values()])

    def read_stored(self, window: Window) -> np.ndarray:
        """Return stored values (band, row, column), with 0 where there is no data.

        Parameters
        ----------
        window
            Window on `grid`. It may extend beyond the edges.
        """
        with _READ_LOCK, translate_read_errors(self.path, "an image"):
            raster = self._dataset
            values = np.zeros((raster.count, window.height, window.width), raster.dtypes[0])
            if intersect(window, self.grid.whole):
                overlap = intersection(window, self.grid.whole)
                image_window = self.imagery.grid.window_of(self.grid.crop(overlap))
                rows, cols = get_relative_slices(overlap, window)
                values[:, rows, cols] = self.imagery.read_window(raster, image_window)
        return values

    def read(self, window: Window) -> tuple[np.ndarray, np.ndarray]:
        """Return Rrs in 1/sr (band, row, column) and `Quality` codes.

        Parameters
        ----------
        window
            Window on `grid`. It may extend beyond the edges.
        """
        stored, band_count = self.read_stored(window), len(self.imagery.layers)
        rrs, quality = convert_to_rrs(
            stored[:band_count], self.scaling, self.glint, self.atmosphere
        )
        if self.imagery.cloud:
            with np.errstate(invalid="ignore"):  # NaN fill
                cloud_mask = self._cloud_lookup[stored[band_count].astype(np.uint16)]
            quality[cloud_mask & (quality != Quality.NO_DATA)] = Quality.CLOUD
        if self.area is not None:
            outside_mask = geometry_mask(
                [self.area], quality.shape, self.grid.crop(window).transform
            )
            quality[outside_mask], rrs[:, outside_mask] = Quality.NO_DATA, np.nan
        return rrs, quality

    def screen_soundings(
        self, table: pd.DataFrame, settings: Screening, reference: GridFile | None, training: bool
    ) -> None:
        """See `leadline.soundings.site.screen`."""
        from leadline.optics.screening import screen_against_scene

        screen_against_scene(table, self, training)
