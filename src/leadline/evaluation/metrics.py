"""Scores of withheld soundings. An error is predicted less measured: positive is too deep."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from leadline.core.quality import Quality
from leadline.core.tolerances import compute_tolerances
from leadline.uncertainty.calibration import NORMAL_QUANTILE

ALL = "all"
MRE_FLOOR_M = 0.5  # relative errors divide by at least this, or they diverge at the shore
ERROR_COLUMNS = ("rmse", "mae", "bias", "std", "min", "max", "mre", "r2", "correlation")
INTERVAL_COLUMNS = ("coverage", "half_width", "interval_score")


def compute_relative_error(error: np.ndarray, measured: np.ndarray) -> np.ndarray:
    """Return the optical paper's |RBE| (eq. 15), in percent, of `error` at `measured` depths."""
    return 100 * np.abs(error) / np.maximum(measured, MRE_FLOOR_M)


def scores(held_out: pd.DataFrame) -> dict[str, float]:
    """Score the rows of `held_out` that have a `predicted` depth; `mapped` is their fraction.

    It needs the column `measured`, and for the interval's scores `half_width`, all in metres.
    """
    mapped = held_out.dropna(subset="predicted")
    counts = {"n": len(mapped), "mapped": len(mapped) / max(len(held_out), 1)}
    if mapped.empty:
        return counts
    measured, predicted = mapped.measured.to_numpy(), mapped.predicted.to_numpy()
    error, deviation = predicted - measured, measured.std() or np.nan
    covariance = np.mean((predicted - predicted.mean()) * (measured - measured.mean()))
    statistics = {
        "rmse": np.sqrt(np.mean(error**2)),
        "mae": np.abs(error).mean(),
        "bias": error.mean(),
        "std": error.std(),
        "min": error.min(),
        "max": error.max(),
        "mre": compute_relative_error(error, measured).mean(),
        "r2": 1 - np.mean(error**2) / deviation**2,
        "correlation": covariance / (deviation * (predicted.std() or np.nan)),
    }
    if "half_width" in mapped:
        half_width = mapped.half_width.to_numpy()
        excess = np.maximum(np.abs(error) - half_width, 0)
        statistics |= {"coverage": np.mean(excess == 0), "half_width": half_width.mean()}
        statistics["interval_score"] = np.mean(2 * half_width + 40 * excess)  # Winkler's, at 95%
    limits = {"100m": 100, "200m": 200, **compute_tolerances(measured)}
    fractions = {
        f"within_{name}": np.mean(np.abs(error) <= limit) for name, limit in limits.items()
    }
    return counts | statistics | fractions


def estimate_map_error(half_width: np.ndarray, quality: np.ndarray) -> dict[str, float]:
    """Return the RMSE that a map's intervals imply, their mean, and the fraction mapped.

    Parameters
    ----------
    half_width
        Of the 95% interval at a regular sample of the map's cells, in metres.
    quality
        Their `Quality` codes.
    """
    mapped = half_width[quality == Quality.MAPPED].astype(float)
    water_count = int(np.sum(~np.isin(quality, (Quality.LAND, Quality.CLOUD, Quality.NO_DATA))))
    counts = {"n": 0, "mapped": len(mapped) / max(water_count, 1)}
    if not len(mapped):
        return counts
    return counts | {
        "rmse": np.sqrt(np.mean(mapped**2)) / NORMAL_QUANTILE,
        "half_width": mapped.mean(),
    }


def iter_depth_bands(
    measured: pd.Series, edges_m: Sequence[int]
) -> Iterator[tuple[str, pd.Series]]:
    """Yield the name and mask of each band of `measured` depths that starts at one of `edges_m`.

    The first band also takes drying heights.
    """
    for low, high in pairwise(edges_m):
        yield f"{low} to {high} m", measured.between(low or -np.inf, high, "left")
    yield f"over {edges_m[-1]} m", measured >= edges_m[-1]


def build_metrics_table(
    held_out: pd.DataFrame,
    map_row: dict[str, str | float],
    band_edges_m: Sequence[int],
    points_per_band: int | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """Return the rows of `metrics.csv`: the map's, then one per model, split and depth band.

    Parameters
    ----------
    held_out
        What `validate` returns, for any number of models.
    map_row
        What `estimate_map_error` returns, with the name of the mapped `model`.
    band_edges_m
        The depths at which the bands start.
    points_per_band
        Score the `points` split on a sample of this size in each band.
    seed
        Of that sample.
    """
    rows = [{"model": "", "split": "map", "band": ALL} | map_row]
    for (model, split), group in held_out.groupby(["model", "split"], sort=False):
        bands = {name: group[mask] for name, mask in iter_depth_bands(group.measured, band_edges_m)}
        if points_per_band and split == "points":
            for name, band in bands.items():
                bands[name] = band.sample(min(points_per_band, len(band)), random_state=seed)
        for name, band in {ALL: pd.concat(bands.values()), **bands}.items():
            if len(band):
                rows.append({"model": model, "split": split, "band": name, **scores(band)})
    table = pd.DataFrame(rows)
    leading = ["model", "split", "band", "n", "mapped", *ERROR_COLUMNS, *INTERVAL_COLUMNS]
    table = table.reindex(columns=[*leading, *table.columns.difference(leading, sort=False)])
    return table.assign(basis=np.where(table.split == "map", "modelled", "measured"))
