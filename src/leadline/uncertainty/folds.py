"""Spatial folds: blocks of soundings that are withheld together."""

import numpy as np

from leadline.kernels.neighbours import compute_point_spacing

FOLD_COUNT = 5
MIN_BLOCK_COUNT = 15


def assign_block_folds(xy: np.ndarray, size: float, offset: np.ndarray | float = 0.0) -> np.ndarray:
    """Return each point's fold, by its square block. No two blocks of a fold are adjacent.

    Parameters
    ----------
    xy
        Point coordinates in cells, shape (point, 2).
    size
        Side of a block, in cells.
    offset
        Displacement of the block grid, in blocks.
    """
    col, row = np.floor((xy - xy.min(axis=0)) / size + offset).astype(np.int64).T
    return (col + 2 * row) % FOLD_COUNT


def limit_block_size(xy: np.ndarray, size: float) -> float:
    """Shrink `size`, in cells, until the points `xy` fill enough blocks to withhold a fifth."""
    while size > 1:
        blocks = np.floor((xy - xy.min(axis=0)) / size).astype(np.int64) @ [1, 2**32]
        counts = np.unique(blocks, return_counts=True)[1]
        if len(counts) >= MIN_BLOCK_COUNT and counts.max() < 0.3 * len(xy):
            break
        size /= 1.2
    return size


def build_calibration_masks(
    xy: np.ndarray, count: int, rng: np.random.Generator, is_usable: np.ndarray | None = None
) -> list[np.ndarray]:
    """Return masks that each withhold about a fifth of the points, in gaps of mixed sizes.

    Parameters
    ----------
    xy
        Point coordinates in cells, shape (point, 2).
    count
        Number of masks, at most `FOLD_COUNT`.
    rng
        Places the blocks.
    is_usable
        The points that can be scored. Default: all.
    """
    is_usable = np.ones(len(xy), bool) if is_usable is None else is_usable
    size = limit_block_size(xy[is_usable], 30 * compute_point_spacing(xy[is_usable]))
    wide, narrow = (assign_block_folds(xy, side, rng.random(2)) for side in (size, size / 3.5))
    # Each part of the site gets wide gaps or narrow ones; single points are withheld everywhere.
    block_fold = np.where(assign_block_folds(xy, 2 * size, rng.random(2)) < 3, wide, narrow)
    point_fold = rng.integers(0, 5 * FOLD_COUNT, len(xy))
    random_fold = np.argsort(np.argsort(rng.random(len(xy)) + is_usable)) % FOLD_COUNT
    masks = [(block_fold == fold) | (point_fold == fold) for fold in range(count)]
    return [
        mask if 0.05 < mask[is_usable].mean() < 0.5 else random_fold == fold
        for fold, mask in enumerate(masks)
    ]
