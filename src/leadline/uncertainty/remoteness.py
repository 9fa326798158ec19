"""How far outside a survey each cell lies, relative to the survey's own size.

Gaps cut out of a survey cannot show how the water, the bottom or the crust changes beyond it.
"""

import numpy as np
from scipy.spatial import KDTree

from leadline.core.cells import label_cells
from leadline.core.grid import Grid
from leadline.core.points import to_isotropic_coordinates
from leadline.kernels.coarse_grid import CoarseGrid

# In survey radii: the RMS distance of the sounded cells from their centroid.
ONSET_RADII, SCALE_RADII = 0.15, 0.6
MAX_NODES_PER_SIDE = 500


def tabulate_distance(grid: Grid, xy: np.ndarray, step: float) -> CoarseGrid:
    """Return the distance in cells from each cell of `grid` to the nearest of the points `xy`.

    Nodes are `step` cells apart, or farther if the grid would have too many.
    """
    tree = KDTree(xy)

    def compute_distance(row: np.ndarray, col: np.ndarray) -> np.ndarray:
        return tree.query(to_isotropic_coordinates(grid, row, col), eps=0.02)[0]

    step = max(step, max(grid.shape) / MAX_NODES_PER_SIDE, 1)
    return CoarseGrid.tabulate(compute_distance, grid.shape, int(step))


def tabulate_remoteness(grid: Grid, xy: np.ndarray) -> CoarseGrid:
    """Return a field on `grid` that is 0 among the soundings `xy` and rises to 1 outside them."""
    # Each cell counts once, so that a dense patch does not shrink the radius.
    first_in_cell = np.unique(label_cells(xy[:, 1], xy[:, 0]), return_index=True)[1]
    radius = max(float(np.sqrt(xy[first_in_cell].var(axis=0).sum())), 1.0)
    distance = tabulate_distance(grid, xy, radius / 12)
    excess = np.maximum(distance.values / radius - ONSET_RADII, 0)
    return CoarseGrid(-np.expm1(-excess / SCALE_RADII), distance.step)
