"""Verify that the check survey is independent of the training soundings."""

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from leadline.errors import InputError
from leadline.soundings.table import get_accepted_mask
from leadline.soundings.tracks import to_geocentric

MATCH_RADIUS_M = 1.0  # a copy may be rounded to five decimals of a degree
MIN_DUPLICATE_FRACTION = 0.85
MIN_BLOCK_COUNT, BLOCK_SIZE_M = 10, 20.0  # cruises from one berth share a block


def require_independent_check(training: pd.DataFrame, check: pd.DataFrame) -> None:
    """Raise `InputError` if a check file duplicates the training depths at shared positions.

    Two surveys on one grid share their positions and, by chance, some depths. A file counts as a
    copy only if at least `MIN_DUPLICATE_FRACTION` of the collocated depths match.

    Parameters
    ----------
    training, check
        Sounding tables with `lon` and `lat` in degrees, `depth` in metres, and `file`. Only
        accepted rows are compared.
    """
    training, check = (
        table.loc[get_accepted_mask(table), ["lon", "lat", "depth", "file"]]
        for table in (training, check)
    )
    training = training[np.isfinite(_find_nearest(check, training)[0])]
    for file, file_soundings in check.groupby("file", observed=True):
        distance, row = _find_nearest(file_soundings, training)
        pairs = training.assign(distance=distance.round(3), row=row)[np.isfinite(distance)]
        pairs["difference"] = np.abs(pairs.depth - file_soundings.depth.to_numpy()[pairs.row])
        collocated = pairs.sort_values(["distance", "difference"]).drop_duplicates("row")
        step = max(
            _infer_rounding_step_m(file_soundings.depth), _infer_rounding_step_m(collocated.depth)
        )
        # Independent surveys can agree to 1 m, so at that rounding step require identical
        # positions (within 0.1 m).
        duplicates = collocated[
            (collocated.difference <= 0.51 * step) & ((collocated.distance < 0.1) | (step < 1))
        ]
        block_count = len(
            np.unique(to_geocentric(duplicates.lon, duplicates.lat) // BLOCK_SIZE_M, axis=0)
        )
        is_widespread = block_count >= MIN_BLOCK_COUNT or len(
            duplicates
        ) >= MIN_DUPLICATE_FRACTION * len(file_soundings)
        if is_widespread and len(duplicates) >= MIN_DUPLICATE_FRACTION * len(collocated):
            raise InputError(
                f"{file}: {len(duplicates):,} of its depths also train the model, from "
                f"{duplicates.file.iloc[0]}, so it is no independent check. "
                "Remove them from depths."
            )


def _find_nearest(candidates: pd.DataFrame, queries: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    tree = KDTree(to_geocentric(candidates.lon, candidates.lat))
    return tree.query(to_geocentric(queries.lon, queries.lat), distance_upper_bound=MATCH_RADIUS_M)


def _infer_rounding_step_m(depth: pd.Series) -> float:
    """Return the step to which depths may have been rounded: 1 m, 0.1 m, 0.1 ft or 1 cm."""
    steps = (
        step
        for step in (1, 0.1, 0.03048)
        if np.allclose(depth / step, np.rint(depth / step), 0, 1e-3)
    )
    return next(steps, 0.01)
