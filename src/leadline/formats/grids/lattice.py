"""A grid on disk with longitude and latitude axes, read only where it is needed."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pkgutil import resolve_name

import numpy as np
from scipy import sparse

from leadline.config.formats import GRID_FORMATS
from leadline.config.inputs import GridFile
from leadline.core.grid import Grid, wrap_longitude
from leadline.errors import InputError, translate_read_errors
from leadline.formats.files import require_files
from leadline.formats.grids.unpack import unpack_grid

STRIP_CELLS = 4_000_000
FILL_VALUES = (-9999, -32767, -32768, -99999, 99999)


@dataclass(frozen=True)
class Lattice:
    """A lazily read grid.

    Attributes
    ----------
    lon, lat
        Cell centres in degrees. They may be uneven or descending.
    read
        Returns the values of a slice of rows and a slice of columns.
    units
        Unit that the file states, if any.
    """

    lon: np.ndarray
    lat: np.ndarray
    read: Callable[[slice, slice], np.ndarray]
    units: str = ""


def invert_mercator(y: np.ndarray) -> np.ndarray:
    """Return the latitude in degrees of a spherical Mercator ordinate.

    Parameters
    ----------
    y
        Ordinate in degrees of the equator.
    """
    return np.degrees(2 * np.arctan(np.exp(np.radians(y)))) - 90


@contextmanager
def open_lattice(source: GridFile) -> Iterator[Lattice]:
    """Open a grid of any format, with its scale applied and NaN for missing values.

    Parameters
    ----------
    source
        Path and settings of the grid.
    """
    files = require_files(source.path)
    with (
        translate_read_errors(source.path, "a grid"),
        unpack_grid(files) as (path, format_name),
        resolve_name(GRID_FORMATS[format_name].reader)(path, source) as stored,
    ):
        if min(len(stored.lon), len(stored.lat)) < 2:
            raise InputError("it has only one row or column. Cut a larger area.")
        if np.abs(stored.lat).max() > 90.5 or np.abs(stored.lon).max() > 720:
            raise InputError("its axes are not in degrees. Save it as a GeoTIFF with a CRS.")

        def read_values(rows: slice, cols: slice) -> np.ndarray:
            values = np.asarray(stored.read(rows, cols), float)
            nodata_mask = np.isin(values, FILL_VALUES)
            nodata_mask |= (np.abs(values) > 1e6) | (values == source.nodata)
            return np.where(nodata_mask, np.nan, values) * (source.scale or 1)

        yield Lattice(np.unwrap(stored.lon, period=360), stored.lat, read_values, stored.units)


def _compute_linear_weights(
    axis: np.ndarray, targets: np.ndarray, is_longitude: bool
) -> sparse.csr_array:
    """Return linear interpolation weights; none for targets over half a cell beyond `axis`."""
    index = np.argsort(axis)
    nodes = axis[index].astype(float)
    first_step, last_step = nodes[1] - nodes[0], nodes[-1] - nodes[-2]
    if is_longitude:
        if 0.5 * first_step < nodes[0] + 360 - nodes[-1] < 1.5 * first_step:  # the axis is periodic
            nodes, index = np.append(nodes, nodes[0] + 360), np.append(index, index[0])
        targets = wrap_longitude(targets, (nodes[0] + nodes[-1]) / 2 - 180)
    inside = np.flatnonzero(
        (targets >= nodes[0] - 0.501 * first_step) & (targets <= nodes[-1] + 0.501 * last_step)
    )
    position = np.round(np.interp(targets[inside], nodes, np.arange(len(nodes))), 6)
    low = np.minimum(position.astype(int), len(nodes) - 2)
    weights = np.r_[1 - (position - low), position - low]
    cells = np.tile(inside, 2), index[np.r_[low, low + 1]]
    matrix = sparse.csr_array((weights, cells), shape=(len(targets), len(axis)))
    matrix.eliminate_zeros()
    return matrix


def _compute_averaging_weights(
    axis: np.ndarray, centres: np.ndarray, cell: float, is_longitude: bool
) -> sparse.csr_array:
    """Return weights that average over each cell where `axis` is finer, and else interpolate."""
    count = max(1, round(cell / np.abs(np.diff(axis)).max()))
    offsets = ((np.arange(count) + 0.5) / count - 0.5) * cell
    return (
        sum(_compute_linear_weights(axis, centres + offset, is_longitude) for offset in offsets)
        / count
    )


def _iter_strips(
    lattice: Lattice, row_weights: sparse.csr_array, col_weights: sparse.csr_array
) -> Iterator[tuple[slice, slice, np.ndarray]]:
    """Read the rows and columns that have weight, a strip at a time."""
    rows, cols = np.unique(row_weights.indices), np.unique(col_weights.indices)
    if not (rows.size and cols.size):
        return
    for run in np.split(cols, np.flatnonzero(np.diff(cols) > 2000) + 1):
        col_slice = slice(run[0], run[-1] + 1)
        height = max(1, STRIP_CELLS // (col_slice.stop - col_slice.start))
        for top in range(rows[0], rows[-1] + 1, height):
            row_slice = slice(top, min(top + height, rows[-1] + 1))
            yield row_slice, col_slice, lattice.read(row_slice, col_slice)


def read_grid(source: GridFile, grid: Grid) -> np.ndarray:
    """Resample a grid file; NaN where it has no value.

    Parameters
    ----------
    source
        Path and settings of the file. Finer cells are averaged.
    grid
        Geographic output grid.
    """
    total, weight = np.zeros((2, *grid.shape))
    with open_lattice(source) as lattice:
        row_weights = _compute_averaging_weights(lattice.lat, grid.y, grid.dy, False)
        col_weights = _compute_averaging_weights(lattice.lon, grid.x, grid.dx, True)
        for row_slice, col_slice, values in _iter_strips(lattice, row_weights, col_weights):
            output_rows = np.unique(row_weights[:, row_slice].nonzero()[0])
            left, right = row_weights[output_rows][:, row_slice], col_weights[:, col_slice].T
            total[output_rows] += left @ np.nan_to_num(values) @ right
            weight[output_rows] += left @ np.isfinite(values).astype(float) @ right
    return _compute_weighted_mean(total, weight).astype(np.float32)


def sample_grid(source: GridFile, lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
    """Interpolate a grid file bilinearly at points; NaN where it has no value.

    Parameters
    ----------
    source
        Path and settings of the file.
    lon, lat
        Positions in degrees.
    """
    total, weight = np.zeros((2, len(lon)))
    with open_lattice(source) as lattice:
        row_weights, col_weights = (
            _compute_linear_weights(lattice.lat, lat, False),
            _compute_linear_weights(lattice.lon, lon, True),
        )
        for row_slice, col_slice, values in _iter_strips(lattice, row_weights, col_weights):
            rows = row_weights[:, row_slice].tocoo()
            cols = col_weights[:, col_slice][rows.row].tocoo()  # one entry per corner of each point
            value = values[rows.col[cols.row], cols.col]
            corner_weights = rows.data[cols.row] * cols.data * np.isfinite(value)
            total += np.bincount(
                rows.row[cols.row], corner_weights * np.nan_to_num(value), len(lon)
            )
            weight += np.bincount(rows.row[cols.row], corner_weights, len(lon))
    return _compute_weighted_mean(total, weight)


def _compute_weighted_mean(total: np.ndarray, weight: np.ndarray) -> np.ndarray:
    return np.where(weight >= 0.499, total / np.maximum(weight, 0.499), np.nan)
