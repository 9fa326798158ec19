"""Co-registration: how many pixels an image is displaced from a survey."""

import numpy as np
from scipy.spatial import KDTree

from leadline.core.points import TrainingPoints
from leadline.kernels.pyramid import compute_log_reflectance

MAX_SHIFT_PIXELS = 5
MIN_POINTS = 50
MIN_RELATIVE_GAIN, MIN_T_STATISTIC = 0.03, 3.0


def estimate_shift(points: TrainingPoints, patches: np.ndarray) -> tuple[int, int]:
    """Return the rows and columns from a sounding to the pixel that shows it.

    Depth is regressed on colour at each shift. Both are high-pass filtered, as only detail tells
    shifts apart. A shift is accepted if it reduces the loss by more than chance would.

    Parameters
    ----------
    points
        Soundings on water pixels.
    patches
        Blue, green and red Rrs within `MAX_SHIFT_PIXELS` of each, by point, band, row and column;
        NaN off the water.
    """
    if len(points) < MIN_POINTS:
        return 0, 0
    centre = patches[:, :, MAX_SHIFT_PIXELS, MAX_SHIFT_PIXELS, None, None]
    logs = compute_log_reflectance(np.where(np.isnan(patches), centre, patches))
    logs = logs.reshape(len(points), 3, -1)
    xy = np.column_stack([points.col, points.row])
    neighbours = KDTree(xy).query(xy, range(2, 8))[1]
    log_depth = np.log(points.depth + 3)
    detail = log_depth - log_depth[neighbours].mean(axis=1)
    designs = (logs - logs[neighbours].mean(axis=1)).transpose(2, 0, 1)
    losses = np.array([(x @ np.linalg.lstsq(x, detail)[0] - detail) ** 2 for x in designs])
    best_index, unshifted = int(losses.mean(axis=1).argmin()), losses[len(losses) // 2]
    gain = unshifted - losses[best_index]
    standard_error = gain.std() / len(gain) ** 0.5
    if gain.mean() <= max(MIN_RELATIVE_GAIN * unshifted.mean(), MIN_T_STATISTIC * standard_error):
        return 0, 0
    row, col = divmod(best_index, 2 * MAX_SHIFT_PIXELS + 1)
    return row - MAX_SHIFT_PIXELS, col - MAX_SHIFT_PIXELS
