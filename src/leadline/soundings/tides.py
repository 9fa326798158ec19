"""The water level: metres above the site's datum.

A depth below the datum, plus the level, is the water column at the time of an image or sounding.
"""

from datetime import datetime

import numpy as np
import pandas as pd

from leadline.config.inputs import TideTable
from leadline.errors import InputError
from leadline.formats.text.tides import read_tide_table

MAX_LINEAR_GAP = np.timedelta64(3, "h")
MAX_SEMIDIURNAL_GAP = np.timedelta64(8, "h")  # half an M2 period is 6.2 h
# Half a K1 period is 12 h. Three half periods of M2, 18.6 h, mean that two extremes are missing.
MAX_DIURNAL_GAP = np.timedelta64(18, "h")


def interpolate_levels(levels: pd.Series, times: np.ndarray) -> np.ndarray:
    """Interpolate water levels: linearly, or by a cosine between high and low waters.

    Parameters
    ----------
    levels
        Metres, indexed by ascending time in UTC.
    times
        UTC, as `datetime64[ms]`. The result is NaN outside `levels` and in its gaps.
    """
    known_times, heights = levels.index.to_numpy("datetime64[ms]"), levels.to_numpy()
    if len(known_times) < 2:
        return np.where(times == known_times[0], heights[0], np.nan)
    spans = np.diff(known_times)
    before = np.clip(np.searchsorted(known_times, times), 1, len(spans)) - 1
    fraction = (times - known_times[before]) / spans[before]
    is_extremes = np.median(spans) > MAX_LINEAR_GAP
    is_valid = _find_half_cycles(spans, heights) if is_extremes else spans <= MAX_LINEAR_GAP
    is_covered = (fraction >= 0) & (fraction <= 1) & (is_valid[before] | (fraction % 1 == 0))
    if is_extremes:
        fraction = (1 - np.cos(np.pi * fraction)) / 2
    interpolated = heights[before] * (1 - fraction) + heights[before + 1] * fraction
    return np.where(is_covered, interpolated, np.nan)


def _find_half_cycles(spans: np.ndarray, heights: np.ndarray) -> np.ndarray:
    """Mark the intervals that run from one extreme to the next.

    A diurnal interval must rise where its neighbours fall, or the reverse, which fails where an
    extreme is missing. Readings at fixed hours are not extremes.
    """
    slopes = np.sign(np.diff(heights))
    is_turning = np.r_[True, slopes[1:] * slopes[:-1] < 0, True]
    is_diurnal = is_turning[:-1] & is_turning[1:] & (spans <= MAX_DIURNAL_GAP)
    is_diurnal &= len(spans) > 1 and not (spans == np.timedelta64(12, "h")).all()
    return (spans <= MAX_SEMIDIURNAL_GAP) | is_diurnal


class WaterLevels:
    """A site's tide, as a constant or a table.

    Parameters
    ----------
    tide
        Level at image time in metres above the datum, or the config of a table.
    image_time
        Time of the image, with a zone. Required with a table.

    Attributes
    ----------
    at_image : float
        Level at image time, in metres.
    table : pandas.Series or None
        Result of `read_tide_table`.
    datum : str or None
        Vertical datum that the table states and no `offset` converts.
    """

    def __init__(self, tide: float | TideTable = 0.0, image_time: datetime | None = None) -> None:
        self.table = None
        self.datum: str | None = None
        if not isinstance(tide, TideTable):
            self.at_image = float(tide)
            return
        self.table = read_tide_table(tide)
        self.datum = self.table.attrs["datum"]
        if image_time is None:
            raise InputError(f"{tide.path}: a tide table needs the image's time. Set image.time.")
        utc_time = pd.Timestamp(image_time).tz_convert(None).to_datetime64()
        self.at_image = float(self.interpolate(np.array([utc_time], "datetime64[ms]"))[0])
        if np.isnan(self.at_image):
            first, last = self.table.index[[0, -1]]
            raise InputError(
                f"{tide.path}: it has no level near the image's time, {image_time:%Y-%m-%d %H:%M} "
                f"UTC; it runs from {first} to {last}, and {self.table.attrs['blank']:,} rows are "
                "blank or flagged. Give a table that covers that hour."
            )

    def interpolate(self, times: np.ndarray) -> np.ndarray:
        """Return the table's level in metres; NaN outside it and in its gaps.

        Parameters
        ----------
        times
            UTC, as `datetime64[ms]`.
        """
        assert self.table is not None
        return interpolate_levels(self.table, times)
