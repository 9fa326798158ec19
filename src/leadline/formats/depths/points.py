"""The batch of depths that every reader yields, and the values that mean missing."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from leadline.core.grid import LONLAT

FILL_VALUES = (9999, 99999, 999999, 1e6, 32767, 32768, 9999.9, 9999.99, 99999.9)
# Fill values too, unless the batch holds other depths of this order.
AMBIGUOUS_FILL_VALUES = (999, 999.9, 999.99)


@dataclass
class Points:
    """A batch of depths.

    Attributes
    ----------
    x, y
        Coordinates in `crs`, easting or longitude first.
    depth
        Metres, positive down; NaN where missing.
    crs
        Any definition that PROJ accepts.
    track
        One name, an Arrow array with a name per point, or None to infer tracks.
    time
        UTC, as `datetime64[ms]`.
    flags
        Maps a rejection reason to a mask of points. The first matching reason applies.
    instrument
        `singlebeam`, `multibeam` or `lidar`.
    datum
        Vertical datum that the file states.
    comment_count
        Number of comment lines among a table's rows.
    is_dense
        Whether the file is a raster or point cloud, to be reduced to one depth per cell.
    """

    x: np.ndarray
    y: np.ndarray
    depth: np.ndarray
    crs: str = LONLAT
    track: str | pa.Array | None = None
    time: np.ndarray | None = None
    flags: dict[str, np.ndarray] = field(default_factory=dict)
    instrument: str = "singlebeam"
    datum: str | None = None
    comment_count: int = 0
    is_dense: bool = False


def mask_fill_values(values: np.ndarray, nodata: Sequence[float]) -> np.ndarray:
    """Replace zeros and fill values by NaN.

    Parameters
    ----------
    values
        Floating-point values as stored, before any scale or unit conversion.
    nodata
        Additional stored values that mean missing.
    """
    magnitude = np.abs(values)
    is_missing = (magnitude == 0) | (magnitude > 2e6)
    is_missing |= np.isin(magnitude, np.array(FILL_VALUES, values.dtype))
    is_missing |= np.isin(values, np.array(nodata, values.dtype))
    if (is_ambiguous := np.isin(magnitude, np.array(AMBIGUOUS_FILL_VALUES, values.dtype))).any():
        for same_sign in (values < 0, values > 0):
            if not (same_sign & ~is_ambiguous & (magnitude > 500) & (magnitude < 2000)).any():
                is_missing |= same_sign & is_ambiguous
    return np.where(is_missing, np.nan, values)
