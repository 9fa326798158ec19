"""The georeferenced cells of a raster, and operations on windows and cell indices."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any, Self

import numpy as np
from affine import Affine
from pyproj import CRS, Geod, Transformer
from rasterio.windows import Window

LONLAT = "EPSG:4326"
METRES_PER_DEGREE = 111_195.0


@cache
def get_transformer(source: str, target: str) -> Transformer:
    """Return a cached transformer of horizontal coordinates, x first.

    Parameters
    ----------
    source, target
        CRS definitions that pyproj accepts.
    """
    return Transformer.from_crs(CRS(source).to_2d(), CRS(target).to_2d(), always_xy=True)


@cache
def is_geographic(crs: str) -> bool:
    """Test whether a CRS has longitude and latitude axes.

    Parameters
    ----------
    crs
        Any definition that pyproj accepts.
    """
    return CRS(crs).is_geographic


@cache
def get_metres_per_unit(crs: str) -> float:
    """Return the length of one CRS unit; for degrees, of one degree of latitude.

    Parameters
    ----------
    crs
        Any definition that pyproj accepts.
    """
    return METRES_PER_DEGREE if is_geographic(crs) else CRS(crs).axis_info[0].unit_conversion_factor


@cache
def _compute_ground_scale(crs: str, x: float, y: float) -> tuple[float, float]:
    """Return the metres per CRS unit northwards and eastwards at `x`, `y`. A scale error under
    1%, as in UTM but not Web Mercator, is ignored."""
    unit = get_metres_per_unit(crs)
    if is_geographic(crs):
        return unit, unit * math.cos(math.radians(y))
    lon, lat = get_transformer(crs, LONLAT).transform([x, x, x + 1], [y, y + 1, y])
    y_scale, x_scale = Geod(ellps="WGS84").inv([lon[0]] * 2, [lat[0]] * 2, lon[1:], lat[1:])[2]
    return (
        (y_scale, x_scale)
        if max(abs(y_scale - unit), abs(x_scale - unit)) > 0.01 * unit
        else (unit, unit)
    )


def wrap_longitude(lon: Any, west: float = -180.0) -> Any:
    """Wrap longitudes into [`west`, `west` + 360).

    Parameters
    ----------
    lon, west
        Degrees east.
    """
    return lon - 360 * np.floor((lon - west) / 360)


def describe_extent(west: float, south: float, east: float, north: float) -> str:
    """Format a bounding box for a message.

    Parameters
    ----------
    west, south, east, north
        Edges in degrees.
    """
    return f"longitude {west:.3f} to {east:.3f}, latitude {south:.3f} to {north:.3f}"


@dataclass(frozen=True)
class Grid:
    """North-up cells. Longitudes exceed 180° where the grid crosses the antimeridian."""

    west: float
    north: float
    dx: float
    dy: float
    height: int
    width: int
    crs: str = LONLAT

    @classmethod
    def from_bounds(
        cls, bounds: tuple[float, float, float, float], cell: float, crs: str = LONLAT
    ) -> Self:
        """Cover a bounding box with cells whose edges are multiples of `cell`.

        Parameters
        ----------
        bounds
            West, south, east and north, in CRS units.
        cell
            Cell size in CRS units.
        crs
            Any definition that pyproj accepts.
        """
        west, south = (math.floor(edge / cell + 1e-6) for edge in bounds[:2])
        east, north = (math.ceil(edge / cell - 1e-6) for edge in bounds[2:])
        return cls(west * cell, north * cell, cell, cell, north - south, east - west, crs)

    @classmethod
    def from_dataset(cls, raster: Any) -> Self:
        """Return the grid of a file; `dx` or `dy` is negative if it is mirrored.

        Parameters
        ----------
        raster
            Open rasterio dataset with a CRS and no rotation.
        """
        t = raster.transform
        return cls(t.c, t.f, t.a, -t.e, raster.height, raster.width, raster.crs.to_wkt())

    @property
    def shape(self) -> tuple[int, int]:
        return self.height, self.width

    @property
    def transform(self) -> Affine:
        return Affine(self.dx, 0, self.west, 0, -self.dy, self.north)

    @property
    def profile(self) -> dict[str, Any]:
        """The keyword arguments that describe this grid to rasterio."""
        size = {"width": self.width, "height": self.height}
        return {"crs": self.crs, "transform": self.transform, **size}

    @property
    def bounds(self) -> tuple[float, float, float, float]:
        east, south = self.west + self.width * self.dx, self.north - self.height * self.dy
        return self.west, south, east, self.north

    @property
    def lonlat_bounds(self) -> tuple[float, float, float, float]:
        """Bounds in degrees, east greater than west."""
        if is_geographic(self.crs):
            return self.bounds
        west, south, east, north = get_transformer(self.crs, LONLAT).transform_bounds(*self.bounds)
        return west, south, wrap_longitude(east, west), north

    @property
    def extent(self) -> str:
        return describe_extent(*self.lonlat_bounds)

    @property
    def x(self) -> np.ndarray:
        return self.west + (np.arange(self.width) + 0.5) * self.dx

    @property
    def y(self) -> np.ndarray:
        return self.north - (np.arange(self.height) + 0.5) * self.dy

    @property
    def whole(self) -> Window:
        return Window(0, 0, self.width, self.height)

    @property
    def cell_m(self) -> tuple[float, float]:
        """A central cell's height and width in metres."""
        west, south, east, north = self.bounds
        y_scale, x_scale = _compute_ground_scale(self.crs, (west + east) / 2, (south + north) / 2)
        return self.dy * y_scale, self.dx * x_scale

    def locate(self, x: Any, y: Any, crs: str = LONLAT) -> tuple[np.ndarray, np.ndarray]:
        """Return fractional row and column indices; integers are cell centres.

        Parameters
        ----------
        x, y
            Coordinates in `crs`. Longitudes may be in any range.
        crs
            Any definition that pyproj accepts.
        """
        if crs != self.crs:
            x, y = get_transformer(crs, self.crs).transform(x, y)
        x, y = np.asarray(x, float), np.asarray(y, float)
        if is_geographic(self.crs):
            with np.errstate(invalid="ignore"):
                x = wrap_longitude(x, self.west + self.width * self.dx / 2 - 180)
        return (self.north - y) / self.dy - 0.5, (x - self.west) / self.dx - 0.5

    def get_coordinates(
        self, row: Any, col: Any, crs: str = LONLAT
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return x and y in `crs`; the inverse of `locate`.

        Parameters
        ----------
        row, col
            Fractional indices.
        crs
            Any definition that pyproj accepts.
        """
        x, y = self.west + (col + 0.5) * self.dx, self.north - (row + 0.5) * self.dy
        if crs != self.crs:
            x, y = get_transformer(self.crs, crs).transform(x, y)
        return (wrap_longitude(x) if is_geographic(crs) else x), y

    def contains(self, row: np.ndarray, col: np.ndarray) -> np.ndarray:
        """Return the mask of positions that are inside the grid.

        Parameters
        ----------
        row, col
            Fractional indices.
        """
        return (row >= -0.5) & (row < self.height - 0.5) & (col >= -0.5) & (col < self.width - 0.5)

    def crop(self, window: Window) -> Grid:
        """Return the grid of a window.

        Parameters
        ----------
        window
            Window on this grid. It may extend beyond the edges.
        """
        west, north = self.west + window.col_off * self.dx, self.north - window.row_off * self.dy
        return Grid(west, north, self.dx, self.dy, int(window.height), int(window.width), self.crs)

    def window_of(self, other: Grid) -> Window:
        """Return the window that another grid occupies on this one.

        Parameters
        ----------
        other
            Grid whose cells are aligned with these.
        """
        col, row = (other.west - self.west) / self.dx, (self.north - other.north) / self.dy
        return Window(round(col), round(row), other.width, other.height)

    def resize(self, height: int, width: int) -> Grid:
        """Return a grid with the same bounds and another shape.

        Parameters
        ----------
        height, width
            Size in cells.
        """
        dx, dy = self.dx * self.width / width, self.dy * self.height / height
        return Grid(self.west, self.north, dx, dy, height, width, self.crs)

    def to_north_up(self) -> Grid:
        """Return the same cells with positive `dx` and `dy`, which a file's grid may lack."""
        west, south, east, north = self.bounds
        size = abs(self.dx), abs(self.dy), self.height, self.width
        return Grid(min(west, east), max(south, north), *size, self.crs)

    def iter_windows(self, size: int) -> Iterator[Window]:
        """Yield square windows that tile the grid, in row-major order.

        Parameters
        ----------
        size
            Side length in cells.
        """
        for row in range(0, self.height, size):
            for col in range(0, self.width, size):
                yield Window(col, row, min(size, self.width - col), min(size, self.height - row))


def pad_window(window: Window, halo_cells: int) -> Window:
    """Extend a window on all four sides.

    Parameters
    ----------
    window
        Window on a grid.
    halo_cells
        Padding in cells. The result may extend beyond the grid.
    """
    col, row, width, height = window.flatten()
    return Window(
        col - halo_cells, row - halo_cells, width + 2 * halo_cells, height + 2 * halo_cells
    )


def get_relative_slices(inner: Window, outer: Window) -> tuple[slice, slice]:
    """Return the row and column slices of `inner` in an array that covers `outer`.

    Parameters
    ----------
    inner, outer
        Windows on the same grid.
    """
    row, col = inner.row_off - outer.row_off, inner.col_off - outer.col_off
    return slice(row, row + inner.height), slice(col, col + inner.width)


def group_by_window(
    row: np.ndarray, col: np.ndarray, size: int = 1024
) -> Iterator[tuple[np.ndarray, Window]]:
    """Group pixels by tile; yield each group's indices and bounding window.

    Parameters
    ----------
    row, col
        Integer indices.
    size
        Side length of a tile in cells.
    """
    key = row // size * 2**32 + col // size
    order = np.argsort(key, kind="stable")
    for group in np.split(order, np.flatnonzero(np.diff(key[order])) + 1) if len(row) else ():
        top, left = int(row[group].min()), int(col[group].min())
        shape = int(col[group].max()) + 1 - left, int(row[group].max()) + 1 - top
        yield group, Window(left, top, *shape)


def round_to_cell(position: np.ndarray) -> np.ndarray:
    """Return the index of the cell that contains a position.

    Parameters
    ----------
    position
        Fractional row or column index.
    """
    return np.floor(position + 0.5 + 1e-6).astype(np.int64)


def compute_bilinear_weights(
    row: np.ndarray, col: np.ndarray, shape: tuple[int, int]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the rows, columns and bilinear weights of the four cells around each point.

    Parameters
    ----------
    row, col
        Fractional indices, clipped to the grid.
    shape
        Height and width of the grid.
    """
    row, col = np.clip(row, 0, shape[0] - 1), np.clip(col, 0, shape[1] - 1)
    top, left = row.astype(np.int64), col.astype(np.int64)
    bottom, right = np.minimum(top + 1, shape[0] - 1), np.minimum(left + 1, shape[1] - 1)
    v, u = row - top, col - left
    weights = np.stack([(1 - v) * (1 - u), (1 - v) * u, v * (1 - u), v * u], axis=-1)
    return np.stack([top, top, bottom, bottom], -1), np.stack([left, right] * 2, -1), weights


def interpolate_bilinear(values: np.ndarray, row: np.ndarray, col: np.ndarray) -> np.ndarray:
    """Interpolate a two-dimensional array bilinearly.

    Parameters
    ----------
    values
        Array to interpolate.
    row, col
        Fractional indices, clipped to the array.
    """
    rows, cols, weights = compute_bilinear_weights(row, col, values.shape)
    return (values[rows, cols] * weights).sum(axis=-1)
