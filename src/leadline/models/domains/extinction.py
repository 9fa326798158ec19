"""The depth past which an image has no skill, as the soundings show it."""

import numpy as np
from sklearn.neighbors import KNeighborsRegressor

from leadline.core.limits import MAX_OPTICAL_DEPTH_M
from leadline.core.points import TrainingPoints, to_isotropic_coordinates
from leadline.core.raster import RasterSource
from leadline.kernels.neighbours import compute_point_spacing
from leadline.uncertainty.folds import FOLD_COUNT, assign_block_folds

MIN_EXTINCTION_DEPTH_M, SHALLOW_DEPTH_M = 5.0, 15.0
MIN_CONCORDANCE = 0.8  # the probability of ranking two depths correctly; 0.5 is chance
MIN_FEATURE_SCALE = 0.05
NEIGHBOUR_COUNT = 5


def estimate_extinction_depth(source: RasterSource, points: TrainingPoints) -> float:
    """Return the depth in metres past which pixels of `source` cannot rank withheld `points`.

    A depth is compared with ones half as deep again. In shallow water any skill counts, as
    turbidity often follows depth. Deeper, only the pixel's colour does.
    """
    features = source.sample_points(points.row, points.col)
    xy, depth = to_isotropic_coordinates(source.grid, points.row, points.col), points.depth
    by_neighbourhood = _cross_predict(xy, features["neighbourhood"], depth)
    by_colour = _cross_predict(xy, features["colour"], depth)
    extinction_m = MAX_OPTICAL_DEPTH_M
    for limit in np.geomspace(MAX_OPTICAL_DEPTH_M, MIN_EXTINCTION_DEPTH_M, 25):
        predicted = by_neighbourhood if limit < SHALLOW_DEPTH_M else by_colour
        near, deeper = (
            predicted[(depth > limit) & (depth < 1.5 * limit)],
            predicted[depth > 1.5 * limit],
        )
        if (count := min(len(near), len(deeper))) < 8:
            continue
        concordance = np.searchsorted(np.sort(near), deeper).mean() / len(near)
        # Masking shallow water is costly, so there the lack of skill must be significant.
        if concordance + (limit < SHALLOW_DEPTH_M) * (0.1 + 1 / count**0.5) >= MIN_CONCORDANCE:
            break
        extinction_m = float(limit)
    return extinction_m


def _cross_predict(xy: np.ndarray, features: np.ndarray, depth: np.ndarray) -> np.ndarray:
    """Predict each point's log depth from the most similar pixels outside its spatial fold."""
    scaled, log_depth = features / (features.std(axis=0) + MIN_FEATURE_SCALE), np.log1p(depth)
    folds, predicted = assign_block_folds(xy, 3 * compute_point_spacing(xy)), log_depth.copy()
    for is_withheld in (folds == fold for fold in range(FOLD_COUNT)):
        if is_withheld.any() and np.sum(~is_withheld) >= NEIGHBOUR_COUNT:
            regressor = KNeighborsRegressor(NEIGHBOUR_COUNT)
            regressor.fit(scaled[~is_withheld], log_depth[~is_withheld])
            predicted[is_withheld] = regressor.predict(scaled[is_withheld])
    return predicted
