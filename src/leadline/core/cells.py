"""Reduce many depths to one per cell."""

import numpy as np
import pandas as pd

from leadline.core.grid import Grid, round_to_cell


class CellMeans:
    """The running mean position and depth in each cell of a grid.

    Parameters
    ----------
    grid
        Cells to average over. Memory grows with the occupied cells, not with the points.
    """

    def __init__(self, grid: Grid) -> None:
        self.grid = grid
        self._partial_sums = [(np.empty(0, np.int64), np.empty((4, 0), np.float32))]

    def add_points(self, row: np.ndarray, col: np.ndarray, depth: np.ndarray) -> int:
        """Add a batch of points, and return how many lie in the grid.

        Parameters
        ----------
        row, col
            Fractional indices; whole numbers are cell centres.
        depth
            Metres. NaN is ignored.
        """
        is_inside = self.grid.contains(row, col) & np.isfinite(depth)
        row, col, depth = row[is_inside], col[is_inside], depth[is_inside]
        cell_row = np.minimum(round_to_cell(row), self.grid.height - 1)
        cell_col = np.minimum(round_to_cell(col), self.grid.width - 1)
        terms = np.stack([np.ones(len(depth)), row - cell_row, col - cell_col, depth])
        self._partial_sums.append(_sum_by_cell(cell_row * self.grid.width + cell_col, terms))
        merged_count, *pending_counts = (len(cells) for cells, _ in self._partial_sums)
        if sum(pending_counts) > max(merged_count, 10**6):
            self._merge_sums()
        return len(depth)

    def _merge_sums(self) -> None:
        cells, sums = zip(*self._partial_sums, strict=True)
        self._partial_sums = [_sum_by_cell(np.concatenate(cells), np.concatenate(sums, axis=1))]

    def compute_means(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the mean fractional row, column and depth (m) of each occupied cell."""
        self._merge_sums()
        cells, (count, row, col, depth) = self._partial_sums[0]
        cell_row, cell_col = np.divmod(cells, self.grid.width)
        return cell_row + row / count, cell_col + col / count, (depth / count).astype(float)


def _sum_by_cell(cells: np.ndarray, terms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    index, unique = pd.factorize(cells)
    return unique, np.array([np.bincount(index, row, len(unique)) for row in terms], np.float32)


def label_cells(row: np.ndarray, col: np.ndarray, size: float = 1.0) -> np.ndarray:
    """Label each point by its square block, numbering blocks from 0 in order of appearance.

    Parameters
    ----------
    row, col
        Fractional indices on a grid.
    size
        Side of a block, in cells.
    """
    return pd.factorize(round_to_cell(row / size) * 2**32 + round_to_cell(col / size))[0]


def compute_group_medians(ids: np.ndarray, *columns: np.ndarray) -> np.ndarray:
    """Return the median of each column in each group, with shape (columns, groups).

    Parameters
    ----------
    ids
        Group of each point. The result is in ascending order of these.
    *columns
        One value per point, in any unit.
    """
    return pd.DataFrame(dict(enumerate(columns))).groupby(ids).median().to_numpy().T
