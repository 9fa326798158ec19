"""The sentences at the top of a report: what to expect of the map, and its warnings."""

import numpy as np

from leadline.config.sites import UNSPECIFIED
from leadline.core.grid import Grid
from leadline.core.points import to_isotropic_coordinates
from leadline.core.quality import Quality
from leadline.evaluation.metrics import ALL
from leadline.kernels.neighbours import build_kd_tree
from leadline.maps.extinction import measure_extinction_depth
from leadline.report.page import format_metres, format_percent
from leadline.report.results import SPLIT_NAMES, Results
from leadline.soundings.table import OUTSIDE


def describe_area(grid: Grid, depth: np.ndarray, quality: np.ndarray) -> str:
    """Describe the mapped area of `depth`, in metres on `grid`, given its `quality` codes."""
    is_mapped = np.isfinite(depth)
    if not is_mapped.any():
        return "No cell could be given a depth."
    is_water = ~np.isin(quality, (Quality.LAND, Quality.CLOUD, Quality.NO_DATA))
    area_km2 = float(f"{is_mapped.sum() * np.prod(grid.cell_m) / 1e6:.3g}")
    return (
        f"About {format_metres(area_km2)} km² are mapped, "
        f"{format_percent(is_mapped.sum() / is_water.sum())} of the water, from "
        f"{format_metres(np.nanmin(depth))} to {format_metres(np.nanmax(depth))} m deep."
    ) + " A negative depth dries at the datum." * bool(np.nanmin(depth) < 0)


def describe_datum(datum: str, has_soundings: bool = True) -> str:
    """Describe the vertical `datum`, which a site that `has_soundings` takes from them."""
    if datum != UNSPECIFIED:
        return f"Depths are below {datum}."
    if has_soundings:
        return "The vertical datum is unspecified: it is that of the measured depths."
    return "The vertical datum is unspecified: it is the sea surface at image time, less the tide."


def list_facts(results: Results) -> list[str]:
    """Return the expected error, the measured scores, the area and the datum of `results`."""
    site, facts = results.site, []
    if np.isfinite(rmse := results.get_scores("map").rmse):
        facts.append(
            f"The expected error over the mapped cells is {format_metres(rmse)} m RMS. It is "
            "modelled: it follows from their 95% intervals."
        )
    for split in dict.fromkeys([results.headline_split, "check"]):
        if (row := results.get_scores(split)).n:
            location = f"On {SPLIT_NAMES[split]}"
            if split == "blocks":
                distance_m = results.get_errors(split).distance_m.mean()
                location = (
                    f"In gaps (withheld blocks {_format_distance(results.block_size_m)} wide, on "
                    f"average {_format_distance(distance_m)} from other soundings)"
                )
            facts.append(
                f"{location}, the measured error is {format_metres(row.rmse)} m RMS over "
                f"{row.n:,.0f} soundings. The 95% interval averages "
                f"±{format_metres(row.half_width)} m there, and covers "
                f"{format_percent(row.coverage, 1)} of them."
            )
    facts.append(describe_area(results.grid, results.depth, results.quality))
    if extinction_m := measure_extinction_depth(results.depth, results.quality):
        facts.append(
            f"The map ends at about {format_metres(extinction_m)} m, "
            "where the image no longer shows the bottom."
        )
    if water_level := results.survey.water_level:
        facts.append(f"The tide at image time was taken as {water_level:+.2f} m.")
    return [*facts, describe_datum(site.datum, bool(site.depths))]


def list_warnings(results: Results) -> list[str]:
    """Return the reasons to doubt the map of `results`."""
    warnings, diagnostics = _list_validation_warnings(results), results.diagnostics
    for name, depth in list(results.references.items())[:1]:
        difference = np.sqrt(np.nanmean((results.depth - depth) ** 2))
        if difference > 2 * results.get_scores("map").rmse:
            warnings.append(
                f"The map differs from {name} by {format_metres(difference)} m RMS; see Table 2."
            )
    reasons = results.soundings.rejected[results.soundings.rejected != OUTSIDE]
    if len(reasons) and (rejected_fraction := np.mean(reasons != "")) > 0.15:
        warnings.append(
            f"{format_percent(rejected_fraction)} of the soundings in the area were rejected; "
            "see why below."
        )
    if any(shift := diagnostics["shift"]):
        warnings.append(
            f"The image lies {shift[1]:+d} pixels east and {-shift[0]:+d} north of the soundings. "
            "The map is moved to match the soundings."
        )
    if count := diagnostics["unused_points"]:
        warnings.append(
            f"{count:,} soundings are much deeper than the image shows, and were not learned from."
        )
    return warnings


def _list_validation_warnings(results: Results) -> list[str]:
    split = results.headline_split
    if not (row := results.get_scores(split)).n:
        return [
            "This map is unvalidated: no withheld sounding tests it. Its interval comes from "
            "simulated scenes, and turbid water or a poor atmospheric correction can exceed it."
        ]
    warnings, reach_m = [], results.get_errors(split).distance_m.quantile(0.99)
    if (far_fraction := np.mean(_sample_distances_m(results) > reach_m)) > 0.1:
        warnings.append(
            f"{format_percent(far_fraction)} of the map lies over {_format_distance(reach_m)} from "
            "any sounding, which is farther than could be tested."
        )
    metrics = results.metrics
    best = metrics[(metrics.split == split) & (metrics.band == ALL)].nsmallest(1, "rmse").iloc[0]
    if best.rmse < row.rmse:
        warnings.append(
            f"{best.model} scores better than the mapped model on {SPLIT_NAMES[split]}: "
            f"{format_metres(best.rmse)} m against {format_metres(row.rmse)} m. It mapped "
            f"{format_percent(best.mapped)} of them. To use it, set model: {best.model}."
        )
    if row.coverage < 0.9:
        warnings.append(
            "The interval covers fewer soundings than it should, so it understates the error."
        )
    if not row.r2 > 0.3:
        warnings.append(
            "The model explains little of the withheld depths. Do not rely on this map."
        )
    if row.mapped < 0.9:
        warnings.append(
            f"Only {format_percent(row.mapped)} of withheld soundings got a depth and a score."
        )
    if row.n < 200:
        warnings.append(f"The scores rest on only {row.n:.0f} soundings, so they are rough.")
    return warnings


def _sample_distances_m(results: Results) -> np.ndarray:
    """Return the distance from a sample of mapped cells to the nearest sounding."""
    grid, points = results.survey.predictors.grid, results.survey.samples
    cells = np.argwhere(np.isfinite(results.depth))[:: results.depth.size // 20_000 + 1]
    position = grid.locate(
        *results.grid.get_coordinates(cells[:, 0], cells[:, 1], grid.crs), grid.crs
    )
    tree = build_kd_tree(to_isotropic_coordinates(grid, points.row, points.col))
    distances = tree.query(to_isotropic_coordinates(grid, *position))[0]
    return distances * grid.cell_m[0] if len(cells) else np.zeros(1)


def _format_distance(length_m: float) -> str:
    if length_m < 1000:
        return f"{length_m:.0f} m"
    return f"{length_m / 1000:,.{int(length_m < 1e4)}f} km"
