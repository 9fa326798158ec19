"""The depth at which a finished optical map ends in optically deep water."""

import numpy as np
from scipy import ndimage

from leadline.core.quality import Quality


def measure_extinction_depth(depth: np.ndarray, quality: np.ndarray) -> float | None:
    """Return the median `depth` in metres beside the cells that `quality` calls too deep.

    Unfamiliar cells that adjoin those count too, as they often line a steep slope. It is None if
    the map has no such edge.
    """
    labels = ndimage.label(np.isin(quality, (Quality.TOO_DEEP, Quality.UNFAMILIAR)))[0]
    is_beyond = np.isin(labels, np.unique(labels[quality == Quality.TOO_DEEP]))
    is_edge = np.isfinite(depth) & ndimage.binary_dilation(is_beyond)
    return float(np.median(depth[is_edge])) if is_edge.any() else None
