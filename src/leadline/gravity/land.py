"""Land masks for gravity sites."""

import numpy as np
from scipy import ndimage

from leadline.core.grid import Grid, wrap_longitude
from leadline.core.memory import release_freed_memory

MIN_BASIN_CELLS = 10


def compute_land_mask(grid: Grid, elevation: np.ndarray) -> np.ndarray:
    """Return a mask of the cells above sea level.

    Parameters
    ----------
    grid
        Longitude-latitude grid.
    elevation
        Elevation in metres on `grid`. Where it is NaN, the GSHHG coastline is used.
    """
    return (elevation > 0) | _query_gshhg_land(grid, np.isnan(elevation))


def find_dry_basins(
    grid: Grid, water_mask: np.ndarray, row: np.ndarray, col: np.ndarray
) -> np.ndarray:
    """Return a mask of land below sea level, such as the Qattara Depression.

    A dry basin is a connected component of `water_mask` that has at least `MIN_BASIN_CELLS`
    cells, lies entirely inland and, unlike the Caspian Sea, contains no sounding.

    Parameters
    ----------
    grid
        Longitude-latitude grid.
    water_mask
        Cells classified as water.
    row, col
        Integer cell indices of the soundings.
    """
    labels = ndimage.label(water_mask)[0]
    is_candidate = np.bincount(labels.ravel()) >= MIN_BASIN_CELLS
    is_candidate[labels[row, col]] = is_candidate[0] = False
    is_candidate[labels[~_query_gshhg_land(grid, is_candidate[labels])]] = False
    return is_candidate[labels]


def _query_gshhg_land(grid: Grid, query_mask: np.ndarray) -> np.ndarray:
    """Return a mask of the cells in `query_mask` that are land or lake in GSHHG.

    Loading GSHHG takes seconds, so it is skipped if `query_mask` selects no cell.
    """
    land_mask, (row, col) = np.zeros(grid.shape, bool), np.nonzero(query_mask)
    if len(row):
        from roaring_landmask import LandmaskProvider, RoaringMask

        coastline = RoaringMask.new(LandmaskProvider.Gshhg)
        land_mask[row, col] = coastline.contains_many(wrap_longitude(grid.x[col]), grid.y[row])
        del coastline
        release_freed_memory()
    return land_mask
