"""Crossover analysis of ship tracks. Arrays are sorted by track."""

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from leadline.core.parallel import map_in_chunks
from leadline.soundings.tracks import compute_step_lengths

SEGMENT_LENGTH_M = 500.0  # tracks are compared as medians over segments of this length
SEARCH_RADIUS_M = 2500.0
TOLERANCE_FLOOR_M, TOLERANCE_DEPTH_FRACTION, TOLERANCE_SLOPE = 50.0, 0.02, 0.08
POSITION_ERROR_M = 1500.0
MIN_CROSSING_TRACKS = 3
MAX_REJECTED_FRACTION = 0.8


class Crossovers:
    """Pairs of nearby segments on different tracks, with their crossover errors.

    In `pairs`, `sign` is 0 where the depths agree, and otherwise the sign of the crossover
    error.

    Parameters
    ----------
    xyz
        Geocentric coordinates in metres, shape (sounding, 3).
    depth
        Depth in metres.
    track
        Track ID of each sounding.
    """

    def __init__(self, xyz: np.ndarray, depth: np.ndarray, track: np.ndarray) -> None:
        distance_bin = np.r_[0, np.cumsum(compute_step_lengths(xyz))] // SEGMENT_LENGTH_M
        self.segment_index = np.r_[
            0, np.cumsum((np.diff(distance_bin) != 0) | (np.diff(track) != 0))
        ]
        medians = (
            pd.DataFrame(np.c_[xyz, depth, track]).groupby(self.segment_index).median().to_numpy()
        )
        segment_xyz = medians[:, :3]
        segment_depth = medians[:, 3]
        self.track = medians[:, 4].astype(int)
        tree, slope = KDTree(segment_xyz), np.zeros(len(segment_depth))

        def find_nearest_per_track(chunk: slice) -> pd.DataFrame:
            distance, neighbour_index = tree.query(
                segment_xyz[chunk], 24, distance_upper_bound=SEARCH_RADIUS_M
            )
            query_index, rank = np.nonzero(np.isfinite(distance))
            pairs = pd.DataFrame(
                {
                    "crossing_segment": neighbour_index[query_index, rank],
                    "distance": distance[query_index, rank],
                }
            )
            pairs["segment"], pairs["crossing_track"] = (
                query_index + chunk.start,
                self.track[pairs.crossing_segment],
            )
            pairs["difference"] = (
                segment_depth[pairs.segment] - segment_depth[pairs.crossing_segment]
            )
            same_track = pairs.crossing_track == self.track[pairs.segment]
            along_track_pairs = pairs[same_track]
            pair_slope = along_track_pairs.difference.abs() / (
                along_track_pairs.distance + SEGMENT_LENGTH_M
            )
            np.maximum.at(slope, along_track_pairs.segment.to_numpy(), pair_slope.to_numpy())
            return pairs[~same_track].drop_duplicates(["segment", "crossing_track"])

        pairs = pd.concat(
            map_in_chunks(find_nearest_per_track, len(segment_depth), 2**15), ignore_index=True
        )
        agreement_tolerance = (
            TOLERANCE_FLOOR_M + TOLERANCE_DEPTH_FRACTION * segment_depth[pairs.segment]
        )
        # On a steep slope, a small position error explains a large depth difference.
        max_slope = np.maximum(slope[pairs.segment], slope[pairs.crossing_segment])
        error_tolerance = (
            agreement_tolerance
            + TOLERANCE_SLOPE * pairs.distance
            + max_slope * (pairs.distance + POSITION_ERROR_M)
        )
        absolute_error = pairs.difference.abs()
        # Pairs between the two tolerances are inconclusive and are dropped.
        pairs = pairs.assign(sign=np.sign(pairs.difference) * (absolute_error > error_tolerance))
        self.pairs = pairs[
            (absolute_error > error_tolerance) | (absolute_error < agreement_tolerance)
        ]

    def find_crossover_errors(self) -> np.ndarray:
        """Return a mask of the soundings to reject for crossover errors.

        A segment is rejected if it has two or more crossovers, all with errors of one sign, or
        if it is in a run of same-sign errors against at least `MIN_CROSSING_TRACKS` crossing
        tracks.
        """
        sign_totals = self.pairs.groupby("segment").sign.agg(["sum", "size"])
        rejected = np.zeros(len(self.track), bool)
        sign_sum, pair_count = sign_totals["sum"], sign_totals["size"]
        rejected[sign_totals.index[(sign_sum.abs() == pair_count) & (pair_count >= 2)]] = True
        if sign_totals.empty:
            return rejected[self.segment_index]
        crossover_segments = sign_totals.index.to_numpy()
        majority_sign = np.sign(sign_sum).where(sign_sum.abs() > pair_count / 2, 0).to_numpy()
        run_index = np.r_[
            0,
            np.cumsum(
                (np.diff(majority_sign) != 0) | (np.diff(self.track[crossover_segments]) != 0)
            ),
        ]
        pair_run_index = pd.Series(run_index, crossover_segments)[self.pairs.segment].to_numpy()
        crossing_track_count = (
            self.pairs.crossing_track.groupby(pair_run_index).nunique().to_numpy()
        )
        has_crossover_error = pd.Series(
            (majority_sign != 0) & (crossing_track_count[run_index] >= MIN_CROSSING_TRACKS),
            crossover_segments,
            dtype=float,
        )
        # Reject the segments between two crossovers only if both have a crossover error.
        by_track = has_crossover_error.reindex(range(len(rejected))).groupby(self.track)
        before, after = by_track.ffill(), by_track.bfill()
        rejected |= ((before.fillna(after) == 1) & (after.fillna(before) == 1)).to_numpy()
        # Reject the entire track if more than MAX_REJECTED_FRACTION of it is rejected.
        rejected |= (
            pd.Series(rejected).groupby(self.track).transform("mean").to_numpy()
            > MAX_REJECTED_FRACTION
        )
        return rejected[self.segment_index]

    def find_confirmed_soundings(self, suspect_mask: np.ndarray) -> np.ndarray:
        """Return a mask of the runs of suspect soundings that a crossing track confirms.

        A run is confirmed if it agrees with a suspect segment of another track.

        Parameters
        ----------
        suspect_mask
            Soundings that another check has flagged.
        """
        segment_is_suspect = np.bincount(self.segment_index, suspect_mask) > 0
        confirmed_segments = self.pairs[
            (self.pairs.sign == 0) & segment_is_suspect[self.pairs.crossing_segment]
        ].segment
        run_index = np.r_[
            0, np.cumsum(np.diff(suspect_mask) | (np.diff(self.track[self.segment_index]) != 0))
        ]
        return suspect_mask & np.isin(
            run_index, run_index[suspect_mask & np.isin(self.segment_index, confirmed_segments)]
        )
