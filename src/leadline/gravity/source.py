"""Gravity fields as a raster source."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
from rasterio.windows import Window

from leadline.core.grid import Grid, compute_bilinear_weights, round_to_cell
from leadline.core.points import TrainingPoints
from leadline.core.quality import Quality
from leadline.core.raster import FeatureBatch
from leadline.gravity.features import compute_neighbourhood_features
from leadline.gravity.fields import Fields

WATER_SAMPLE_SIZE = 5000


@dataclass(frozen=True)
class GravitySource:
    """A region, held whole.

    Its variables are the given fields (`anomaly`, `gradient`, `east`, `north`), the vector
    `neighbourhood` of multi-scale features, and `roughness`.
    """

    fields: Fields
    neighbourhood: np.ndarray
    kind: ClassVar[str] = "gravity"
    has_ordered_points: ClassVar[bool] = True
    window_size: ClassVar[int] = 256

    @classmethod
    def from_fields(cls, fields: Fields) -> Self:
        """Compute the features of `fields`."""
        return cls(fields, compute_neighbourhood_features(fields))

    @property
    def grid(self) -> Grid:
        return self.fields.grid

    @property
    def output_grid(self) -> Grid:
        return self.fields.frame

    def select_fields(self, names: Collection[str]) -> Self:
        """Return the source of a user who has only the fields `names`."""
        values = {name: self.fields.values[name] for name in names}
        return self.from_fields(replace(self.fields, values=values))

    def read_window(self, window: Window) -> GravityWindow:
        return GravityWindow(self, self.fields.quality[window.toslices()])

    def sample_points(self, row: np.ndarray, col: np.ndarray) -> FeatureBatch:
        rasters = self.fields.values | {"neighbourhood": self.neighbourhood}
        if row.dtype.kind == "i":
            variables = {name: raster[row, col] for name, raster in rasters.items()}
        else:
            rows, cols, weights = self.compute_support(row, col)
            variables = {
                name: np.einsum("nk,nk...->n...", weights.astype(np.float32), raster[rows, cols])
                for name, raster in rasters.items()
            }
        variables["roughness"] = variables["neighbourhood"][:, -1]
        variables["quality"] = self.fields.quality[round_to_cell(row), round_to_cell(col)]
        return FeatureBatch(row, col, variables)

    def compute_support(
        self, row: np.ndarray, col: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return compute_bilinear_weights(row, col, self.grid.shape)

    def sample_water_cells(self) -> tuple[np.ndarray, np.ndarray]:
        window = self.grid.window_of(self.output_grid)
        row, col = np.nonzero(self.fields.quality[window.toslices()] == Quality.MAPPED)
        count = min(len(row), WATER_SAMPLE_SIZE)
        index = np.random.default_rng(0).integers(0, max(len(row), 1), count)
        return row[index] + window.row_off, col[index] + window.col_off

    def estimate_shift(self, points: TrainingPoints) -> tuple[int, int]:
        """Altimetry is georeferenced to much less than a cell."""
        return 0, 0

    def apply_shift(self, shift: tuple[int, int]) -> Self:
        return self


@dataclass(frozen=True)
class GravityWindow:
    """A view of part of a `GravitySource`."""

    source: GravitySource
    quality: np.ndarray

    def sample_cells(
        self, row: np.ndarray, col: np.ndarray, names: Collection[str]
    ) -> FeatureBatch:
        return self.source.sample_points(row, col)
