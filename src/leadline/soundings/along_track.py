"""Along-track quality checks. Arrays are sorted by track, then by position along the track."""

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage

from leadline.soundings.tracks import compute_step_lengths

MAX_SPEED_M_S = 25.0
TIME_TOLERANCE_S = 60  # old logs round times to minutes
SPIKE_FLOOR_M, SPIKE_DEPTH_FRACTION, SPIKE_SLOPE = 50.0, 0.02, 0.4


def find_impossible_speeds(xyz: np.ndarray, time: np.ndarray, track: np.ndarray) -> np.ndarray:
    """Return a mask of fixes whose incoming and outgoing speeds both exceed `MAX_SPEED_M_S`.

    Parameters
    ----------
    xyz
        Geocentric coordinates in metres, shape (sounding, 3).
    time
        Time of each sounding, as datetime64.
    track
        Track ID of each sounding.
    """
    elapsed_s = np.abs(np.diff(time) / np.timedelta64(1, "s"))
    same_track = track[1:] == track[:-1]
    too_fast = same_track & (
        compute_step_lengths(xyz) > MAX_SPEED_M_S * (elapsed_s + TIME_TOLERANCE_S)
    )
    # Exempt tracks on which most steps are too fast: they have bad timestamps or are airborne.
    too_fast &= pd.Series(too_fast).groupby(track[1:]).transform("mean").to_numpy() < 0.5
    return np.r_[False, too_fast] & np.r_[too_fast, False]


def find_spikes(xyz: np.ndarray, depth: np.ndarray, track: np.ndarray) -> np.ndarray:
    """Return a mask of spikes of one or two soundings, by deviation from a 5-point median.

    The tolerance increases with depth and with sounding spacing.

    Parameters
    ----------
    xyz
        Geocentric coordinates in metres, shape (sounding, 3).
    depth
        Depth in metres.
    track
        Track ID of each sounding.
    """
    spike_mask = np.zeros(len(depth), bool)
    if len(depth) < 5:
        return spike_mask
    median = np.median(sliding_window_view(depth, 5), axis=1)
    spacing = sliding_window_view(compute_step_lengths(xyz), 4).mean(axis=1)
    tolerance = SPIKE_FLOOR_M + SPIKE_DEPTH_FRACTION * median + SPIKE_SLOPE * spacing
    spike_mask[2:-2] = (track[:-4] == track[4:]) & (np.abs(depth[2:-2] - median) > tolerance)
    return spike_mask


def find_duplicate_segments(
    lon: np.ndarray, lat: np.ndarray, depth: np.ndarray, track: np.ndarray
) -> np.ndarray:
    """Return a mask of segments that duplicate an earlier track, as when archives share a cruise.

    Soundings match to about 10 m in position and 1 m in depth. Rounding separates some
    duplicates, so the mask is median-filtered over 9 soundings.

    Parameters
    ----------
    lon, lat
        Coordinates in degrees.
    depth
        Depth in metres.
    track
        Track ID of each sounding.
    """
    keys = pd.DataFrame({"lon": lon.round(4), "lat": lat.round(4), "depth": depth.round()})
    is_duplicate = keys.duplicated() & ~keys.assign(track=track).duplicated()
    return ndimage.median_filter(is_duplicate.to_numpy(), 9, mode="nearest")
