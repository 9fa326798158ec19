"""What a model reads: named variables on a grid, a window or a set of points at a time."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, Self

import numpy as np
from rasterio.windows import Window

from leadline.core.grid import Grid
from leadline.core.points import TrainingPoints


@dataclass(frozen=True)
class FeatureBatch:
    """Named variables at some cells. A variable has one value, or one vector, per cell."""

    row: np.ndarray
    col: np.ndarray
    variables: Mapping[str, np.ndarray]

    def __len__(self) -> int:
        return len(self.row)

    def __getitem__(self, name: str) -> np.ndarray:
        return self.variables[name]

    def take(self, index: Any) -> Self:
        """Return the cells at `index`: a slice, a mask or integer indices."""
        variables = {name: values[index] for name, values in self.variables.items()}
        return type(self)(self.row[index], self.col[index], variables)

    def stack(self, names: Sequence[str]) -> np.ndarray:
        """Return the variables `names` side by side, shape (cell, channel)."""
        return np.column_stack([self.variables[name] for name in names])


class RasterWindow(Protocol):
    """One window of a source, held in memory. `quality` has its `Quality` codes."""

    @property
    def quality(self) -> np.ndarray: ...

    def sample_cells(
        self, row: np.ndarray, col: np.ndarray, names: Collection[str]
    ) -> FeatureBatch:
        """Return at least the variables `names` at integer rows and columns of `grid`."""
        ...


class RasterSource(Protocol):
    """The variables of one site.

    Attributes
    ----------
    kind
        The key of its models in `leadline.config.models.MODELS`.
    grid
        The grid of the variables.
    output_grid
        The grid of the map. Its cells are aligned with those of `grid`.
    has_ordered_points
        Whether soundings are in track order, so that a regular subsample is an even one.
    window_size
        The side, in cells, of a window that is quick to read and small in memory.
    """

    @property
    def kind(self) -> str: ...
    @property
    def grid(self) -> Grid: ...
    @property
    def output_grid(self) -> Grid: ...
    @property
    def has_ordered_points(self) -> bool: ...
    @property
    def window_size(self) -> int: ...

    def read_window(self, window: Window) -> RasterWindow:
        """Load `window` of `grid`. A cell's variables do not depend on the window."""
        ...

    def sample_points(self, row: np.ndarray, col: np.ndarray) -> FeatureBatch:
        """Return every variable, and `quality`, at fractional rows and columns."""
        ...

    def compute_support(
        self, row: np.ndarray, col: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the rows, columns and weights of the cells from which points read the map."""
        ...

    def sample_water_cells(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the rows and columns of a random sample of the cells that will be mapped."""
        ...

    def estimate_shift(self, points: TrainingPoints) -> tuple[int, int]:
        """Return the rows and columns from `points` to the cells that show them."""
        ...

    def apply_shift(self, shift: tuple[int, int]) -> Self:
        """Return a view in which each cell has the variables of the cell `shift` away."""
        ...


class Prior(Protocol):
    """Depth and its uncertainty as the physics gives them, from no soundings."""

    def predict(self, rrs: np.ndarray, quality: np.ndarray) -> Mapping[str, np.ndarray]:
        """Return named variables, by row, column and channel, for one window of a scene.

        Parameters
        ----------
        rrs
            Remote-sensing reflectance in 1/sr, by band, row and column.
        quality
            `Quality` codes by row and column.
        """
        ...
