"""Distances along tracks, and tracks for files that name none."""

import numpy as np

EARTH_RADIUS_M = 6_371_008.8
JUMP_STEP_RATIO, PING_STEP_RATIO = 20, 5
MAX_BEAM_COUNT, MIN_SWATH_DEPTH_M = 1024, 100.0
CHUNK_ROW_COUNT = 2**18


def to_geocentric(lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
    """Return Earth-centred positions on a sphere, in metres, with shape (points, 3).

    Parameters
    ----------
    lon, lat
        Degrees.
    """
    lon, lat = np.radians(lon), np.radians(lat)
    unit = np.column_stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])
    return EARTH_RADIUS_M * unit


def compute_step_lengths(xyz: np.ndarray) -> np.ndarray:
    """Return the distance from each point to the next, in metres.

    Parameters
    ----------
    xyz
        Result of `to_geocentric`.
    """
    return np.linalg.norm(np.diff(xyz, axis=0), axis=1)


def infer_track_starts(lon: np.ndarray, lat: np.ndarray, depth: np.ndarray) -> np.ndarray:
    """Return the index of each track's first point. A jump in position starts a track.

    Parameters
    ----------
    lon, lat
        Degrees, in the order of acquisition.
    depth
        Metres, positive down.
    """

    def compute_steps(rows: slice | np.ndarray) -> np.ndarray:
        with np.errstate(invalid="ignore"):
            return compute_step_lengths(to_geocentric(lon[rows], lat[rows]))

    steps = np.empty(len(lon) - 1, np.float32)
    for start in range(0, len(steps), CHUNK_ROW_COUNT):
        stop = start + CHUNK_ROW_COUNT
        steps[start:stop] = compute_steps(slice(start, stop + 1))
    if not (steps > 0).any():
        return np.zeros(1, int)
    typical_step = np.quantile(steps[steps > 0], 0.75, overwrite_input=True)
    if not len(jumps := np.flatnonzero(steps > JUMP_STEP_RATIO * typical_step)):
        return np.zeros(1, int)
    # One file may hold cruises that log every 50 m and every 2 km, so test the local step too.
    neighbours = np.nan_to_num(np.pad(steps, 4)[jumps[:, None] + np.arange(9)])
    first = np.r_[0, 1 + jumps[steps[jumps] > JUMP_STEP_RATIO * np.median(neighbours, axis=1)]]
    # Consecutive pings of a swath start and end close together, and form one track. In shallow
    # water, a boat's survey lines have the same geometry.
    last = np.r_[first[1:], len(lon)] - 1
    is_adjacent = (
        np.maximum(compute_steps(first), compute_steps(last)) < PING_STEP_RATIO * typical_step
    )
    is_ping = np.r_[False, is_adjacent] & (last - first < MAX_BEAM_COUNT)
    return first[~(is_ping & (depth[first] > MIN_SWATH_DEPTH_M))]
