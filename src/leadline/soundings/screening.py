"""Reject invalid soundings, each with the first reason found, and refuse implausible sources."""

import numpy as np
import pandas as pd

from leadline.config.inputs import GridFile
from leadline.config.methods import Screening
from leadline.core.grid import Grid, describe_extent
from leadline.core.limits import DEEPEST_OCEAN_M, MIN_SOUNDINGS
from leadline.errors import InputError
from leadline.formats.grids.lattice import sample_grid
from leadline.soundings.along_track import (
    find_duplicate_segments,
    find_impossible_speeds,
    find_spikes,
)
from leadline.soundings.crossovers import Crossovers
from leadline.soundings.table import OUTSIDE, describe_files, get_accepted_mask, reject_rows
from leadline.soundings.tracks import CHUNK_ROW_COUNT, to_geocentric

# If an optical site's shoalest depths exceed this, they are not depths in metres.
MAX_SHOALEST_DEPTH_M = 25.0
REPRESENTATIVE_ROW_COUNT = 30
MAX_SAMPLE_ROW_COUNT = 1_000_000


def screen_basics(table: pd.DataFrame, grid: Grid, water_level: float | None = None) -> None:
    """Reject, in place, rows that are outside the grid, impossible or duplicated.

    Raises `InputError` if no row is in the grid, or if a file's sign or unit is implausible.

    Parameters
    ----------
    table
        Result of `read_depths`.
    grid
        The site's grid.
    water_level
        At an optical site, the tide at image time in metres. A drying bank below it is seabed.
    """
    is_inside = _find_inside(grid, table.lon.to_numpy(), table.lat.to_numpy())
    if not is_inside.any():
        raise InputError(_describe_missing_overlap(table, grid))
    reject_rows(table, ~is_inside, OUTSIDE)
    is_singlebeam, level = (table.instrument == "singlebeam").to_numpy(), water_level or 0
    # A shallow survey's raster or cloud may be mostly land, so the image tests its sign instead.
    _require_plausible_files(
        table, get_accepted_mask(table) & (is_singlebeam | (water_level is None)), level
    )
    depth = table.depth.to_numpy()
    reject_rows(table, depth <= -level, "above the water")
    reject_rows(table, depth > DEEPEST_OCEAN_M, "deeper than any ocean")
    reject_rows(
        table, _find_duplicates(table, get_accepted_mask(table) & is_singlebeam), "duplicate"
    )


def _find_inside(grid: Grid, lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
    is_inside = np.zeros(len(lon), bool)
    for start in range(0, len(lon), CHUNK_ROW_COUNT):
        rows = slice(start, start + CHUNK_ROW_COUNT)
        is_inside[rows] = grid.contains(*grid.locate(lon[rows], lat[rows]))
    return is_inside


def _describe_missing_overlap(table: pd.DataFrame, grid: Grid) -> str:
    lon, lat = table.lon[np.isfinite(table.lon)], table.lat[np.isfinite(table.lat)]
    remedy = "Check crs, and the site's region, image or area."
    if _find_inside(grid, table.lat.to_numpy(), table.lon.to_numpy()).any():
        remedy = "Longitude and latitude look swapped: set columns: {x: ..., y: ...}."
    return (
        f"{describe_files(table)}: no depth lies in the site. Their bounding box spans "
        f"{describe_extent(lon.min(), lat.min(), lon.max(), lat.max())}; the site, with "
        f"any margin, spans {grid.extent}. {remedy}"
    )


def _require_plausible_files(table: pd.DataFrame, mask: np.ndarray, water_level: float) -> None:
    """Test each file that has enough rows under `mask`, then all those rows together."""
    step = int(mask.sum()) // MAX_SAMPLE_ROW_COUNT + 1
    rows = np.flatnonzero(mask[::step]) * step
    depth, codes = table.depth.to_numpy()[rows], table.file.array.codes[rows]
    names, order = table.file.cat.categories, np.argsort(codes, kind="stable")
    for group in np.split(order, np.flatnonzero(np.diff(codes[order])) + 1):
        if is_representative(len(group), len(rows)):
            require_plausible(names[codes[group[0]]], depth[group], water_level)
    if len(rows) and is_representative(len(rows), int(get_accepted_mask(table).sum())):
        require_plausible(describe_files(table), depth, water_level)


def is_representative(sample_count: int, total_count: int) -> bool:
    """Test whether a sample can refuse a source: it has 30 rows, or half of all rows.

    Parameters
    ----------
    sample_count
        Number of rows in the sample.
    total_count
        Number of rows that it is drawn from.
    """
    return sample_count >= max(1, min(REPRESENTATIVE_ROW_COUNT, total_count / 2))


def _find_duplicates(table: pd.DataFrame, mask: np.ndarray) -> np.ndarray:
    """Mark rows under `mask` that repeat an earlier one's position and depth.

    Equal rows have equal hashes, so each range of hashes is compared on its own, in bounded memory.
    """
    columns = [table[name].to_numpy() for name in ("lon", "lat", "depth")]
    partition_count = min(len(table) // CHUNK_ROW_COUNT + 1, 255)
    partitions = np.empty(len(table), np.uint8)
    for start in range(0, len(table), CHUNK_ROW_COUNT):
        chunk = slice(start, start + CHUNK_ROW_COUNT)
        keys = columns[0][chunk] + np.pi * columns[1][chunk]
        partitions[chunk] = pd.util.hash_array(keys) % partition_count
    is_duplicate = np.zeros(len(table), bool)
    for partition in range(partition_count):
        rows = np.flatnonzero(mask & (partitions == partition))
        is_duplicate[rows] = pd.DataFrame({i: c[rows] for i, c in enumerate(columns)}).duplicated()
    return is_duplicate


def require_plausible(file: str, depth: np.ndarray, water_level: float) -> None:
    """Raise `InputError` if most depths are above the water, or deeper than any ocean.

    Parameters
    ----------
    file
        Name for the error message.
    depth
        Metres below the datum, at one or more positions that should be under water.
    water_level
        Metres above the datum.
    """
    median = np.median(depth)
    if np.mean(depth + water_level > 0) < 0.25:
        raise InputError(
            f"{file}: its depths lie above the water, typically by {-median:.1f} m. Check "
            "positive; heights above the ellipsoid need the geoid's height as offset."
        )
    if median > DEEPEST_OCEAN_M:
        raise InputError(f"{file}: no ocean is {median:.0f} m deep. Set units to cm or ft.")


def require_enough(table: pd.DataFrame, min_count: int = MIN_SOUNDINGS) -> None:
    """Raise `InputError` if the accepted depths are too few, or constant.

    Parameters
    ----------
    table
        Screened soundings.
    min_count
        The fewest accepted depths that the site's model can use.
    """
    accepted, files = table.depth.to_numpy()[get_accepted_mask(table)], describe_files(table)
    if len(accepted) < min_count:
        reasons = table.rejected[~get_accepted_mask(table)].value_counts()
        losses = "".join(f"; {count:,} {reason}" for reason, count in reasons.items() if count)
        raise InputError(
            f"{files}: only {len(accepted)} depths can be used{losses}. The site's model needs at "
            f"least {min_count}."
        )
    low, median, high = np.quantile(accepted, [0.02, 0.5, 0.98], overwrite_input=True)
    if len(accepted) >= REPRESENTATIVE_ROW_COUNT and high - low < 0.01:
        raise InputError(
            f"{files}: nearly every depth is {median:g} m. Check columns.depth and nodata."
        )


def require_on_map(table: pd.DataFrame, output_grid: Grid) -> None:
    """Raise `InputError` if a gravity site's soundings all lie in its unscored margin.

    Parameters
    ----------
    table
        Screened soundings.
    output_grid
        The site's grid without its margin.
    """
    is_inside = _find_inside(output_grid, table.lon.to_numpy(), table.lat.to_numpy())
    if not (is_inside & get_accepted_mask(table)).any():
        raise InputError(
            f"{describe_files(table)}: no usable depth lies in the region, {output_grid.extent}, "
            "only around it, so the map could not be scored. Widen region to include some."
        )


def require_shallow(table: pd.DataFrame) -> None:
    """Raise `InputError` if no accepted depth is optically shallow.

    Parameters
    ----------
    table
        Screened soundings of an optical site.
    """
    depth = table.depth.to_numpy()[get_accepted_mask(table)]
    if not len(depth):
        return
    if (shoalest := np.quantile(depth, 0.03, overwrite_input=True)) > MAX_SHOALEST_DEPTH_M:
        raise InputError(
            f"{describe_files(table)}: even its shoalest depths are about {shoalest:.0f} m, too "
            "deep for an image to show. Set units if they are in cm or ft, or offset if they are "
            "heights above the ellipsoid."
        )


def screen_tracks(table: pd.DataFrame, settings: Screening, reference: GridFile | None) -> None:
    """Reject, in place, soundings that their track, other tracks or the reference contradict.

    Parameters
    ----------
    table
        Soundings of a gravity site, after `screen_basics`.
    settings
        Which tests to apply, and the largest difference from the reference in metres.
    reference
        Grid of elevations in metres, if any.
    """
    lon, lat = table.lon.to_numpy(), table.lat.to_numpy()

    def select_accepted() -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Return the accepted rows in track order: indices, positions, depths and track codes."""
        rows, track = np.flatnonzero(get_accepted_mask(table)), table.track.cat.codes.to_numpy()
        rows = rows[np.argsort(track[rows], kind="stable")]
        return rows, to_geocentric(lon[rows], lat[rows]), table.depth.to_numpy()[rows], track[rows]

    require_enough(table)
    is_singlebeam = (table.instrument == "singlebeam").to_numpy()
    if settings.tracks:
        rows, _, depth, track = select_accepted()
        is_duplicate = find_duplicate_segments(lon[rows], lat[rows], depth, track)
        reject_rows(table, rows[is_duplicate & is_singlebeam[rows]], "duplicate")
        rows, xyz, depth, track = select_accepted()
        is_too_fast = find_impossible_speeds(xyz, table.time.to_numpy()[rows], track)
        reject_rows(table, rows[is_too_fast & is_singlebeam[rows]], "impossible speed")
        rows, xyz, depth, track = select_accepted()
        reject_rows(table, rows[find_spikes(xyz, depth, track) & is_singlebeam[rows]], "spike")
    rows, xyz, depth, track = select_accepted()
    crossovers = Crossovers(xyz, depth, track) if settings.tracks else None
    if reference is not None:
        expected = -sample_grid(reference, lon[rows], lat[rows])
        is_outlier = np.abs(depth - expected) > settings.max_difference
        if is_outlier.sum() > 0.5 * np.isfinite(expected).sum():
            raise InputError(
                f"{describe_files(table)}: most depths are over {settings.max_difference:g} m from "
                f"{reference.path}, typically {np.nanmedian(depth):.0f} m against "
                f"{np.nanmedian(expected):.0f} m. Check their units and positive, and that the "
                "reference holds elevations in metres (its scale can fix that)."
            )
        if crossovers:
            is_outlier &= ~crossovers.find_confirmed_soundings(is_outlier)
        reject_rows(table, rows[is_outlier], "far from the reference")
    if crossovers:
        is_contradicted = crossovers.find_crossover_errors() & is_singlebeam[rows]
        reject_rows(table, rows[is_contradicted], "contradicted at crossings")
