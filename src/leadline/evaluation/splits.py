"""Which soundings to withhold. Splits depend on where soundings lie, never on their depths."""

import numpy as np

from leadline.config.methods import Validation
from leadline.core.cells import label_cells
from leadline.core.limits import MIN_SOUNDINGS
from leadline.core.points import TrainingPoints, is_on_map, to_isotropic_coordinates
from leadline.core.raster import RasterSource
from leadline.errors import InputError
from leadline.kernels.neighbours import build_kd_tree, compute_point_spacing
from leadline.uncertainty.folds import FOLD_COUNT, assign_block_folds, limit_block_size

THREE_FOLD_POINTS = 2000  # with this many soundings, three folds of the five give a stable score
ONE_FOLD_BLOCKS = 5000  # with this many sounded blocks, one does


def sample_map_distances(source: RasterSource, points: TrainingPoints) -> np.ndarray:
    """Return the distance in cells from sampled cells of `source` to the nearest of `points`."""
    tree = build_kd_tree(to_isotropic_coordinates(source.grid, points.row, points.col))
    return tree.query(to_isotropic_coordinates(source.grid, *source.sample_water_cells()))[0]


def match_block_size(xy: np.ndarray, distances: np.ndarray) -> float:
    """Return the block size in cells that puts withheld points `xy` at the mean `distances`."""
    limit, size = limit_block_size(xy, np.ptp(xy, axis=0).max()), 2 * compute_point_spacing(xy)
    target_distance = distances.mean() if len(distances) else np.inf
    while size < limit:
        is_withheld = assign_block_folds(xy, size) == 0
        subsample = xy[is_withheld][:: is_withheld.sum() // 2000 + 1]
        distance = (
            build_kd_tree(xy[~is_withheld]).query(subsample)[0].mean() if len(subsample) else 0
        )
        if distance >= target_distance:
            break
        size *= np.clip(target_distance / (distance + 1e-9), 1.1, 1.6)
    return float(max(min(size, limit), 1))


def choose_block_size_m(
    source: RasterSource, points: TrainingPoints, settings: Validation
) -> float:
    """Return the block size of `settings`, or one that matches the map's distance to `points`."""
    if settings.block_size:
        return settings.block_size
    xy = to_isotropic_coordinates(source.grid, points.row, points.col)
    return match_block_size(xy, sample_map_distances(source, points)) * source.grid.cell_m[0]


def build_validation_masks(
    split: str, source: RasterSource, points: TrainingPoints, settings: Validation, seed: int
) -> list[np.ndarray]:
    """Return one mask of withheld points for each fold.

    Parameters
    ----------
    split
        `points`, `blocks` or `tracks`.
    source, points
        The site's variables, and its soundings on their grid.
    settings
        The block size and the number of folds.
    seed
        Places the folds.
    """
    rng = np.random.default_rng(seed)
    if split == "points":
        if source.has_ordered_points:  # the gravity paper picks its check points evenly
            return [np.arange(len(points)) % FOLD_COUNT == seed % FOLD_COUNT]
        return [rng.permutation(len(points)) % FOLD_COUNT == 0]
    if split == "blocks":
        size = choose_block_size_m(source, points, settings) / source.grid.cell_m[0]
        xy = to_isotropic_coordinates(source.grid, points.row, points.col)
        folds = assign_block_folds(xy, size, rng.random(2))
        has_many_blocks = label_cells(xy[:, 1], xy[:, 0], size).max() >= ONE_FOLD_BLOCKS
        remedy = "Set a smaller validation.block_size."
    else:
        tracks, index = np.unique(points.track, return_inverse=True)
        folds, has_many_blocks = (rng.permutation(len(tracks)) % FOLD_COUNT)[index], False
        remedy = "Name the tracks with columns.track, or remove tracks from validation.splits."
    is_scored = is_on_map(source.grid, source.output_grid, points)
    masks = [
        m
        for fold in range(FOLD_COUNT)
        if (m := folds == fold).mean() < 0.8 and (m & is_scored).any()
    ]
    if not masks and len(points) >= MIN_SOUNDINGS:
        raise InputError(f"the soundings cannot be split by {split}: they all lie in one. {remedy}")
    default_count = FOLD_COUNT if len(points) < THREE_FOLD_POINTS else 1 if has_many_blocks else 3
    return masks[: settings.folds or default_count]
