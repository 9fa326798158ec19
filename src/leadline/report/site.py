"""The report of a gravity or optical site."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from leadline.core.grid import Grid
from leadline.core.quality import Quality
from leadline.report import drawing
from leadline.report.accuracy import build_accuracy_section
from leadline.report.page import Bullets, Picture, Section, Table, format_percent
from leadline.report.results import Results
from leadline.report.summary import list_facts, list_warnings


def build_site_sections(
    results: Results, descriptions: list[str], build_paper_section: Callable[[Results], Section]
) -> list[Section]:
    """Return the sections for `results`, with the `descriptions` of the site's inputs.
    `build_paper_section` builds the last one, which depends on the kind of site."""
    is_scored = (results.metrics.basis == "measured").any()
    summary = [
        partial(plot_depth_map, results.grid, results.depth, results.quality),
        Bullets(list_facts(results)),
        Bullets(list_warnings(results), warning=True),
    ]
    return [
        Section("Summary", summary),
        Section("Uncertainty and quality", [partial(_plot_uncertainty_and_quality, results)]),
        _build_inputs_section(results, descriptions),
        *([build_accuracy_section(results)] if is_scored else []),
        build_paper_section(results),
    ]


def _plot_uncertainty_and_quality(results: Results) -> Picture:
    figure, (left, right) = drawing.create_maps(results.grid, "Uncertainty", "Quality")
    draw_uncertainty(left, results.grid, results.half_width)
    drawing.draw_classes(right, results.grid, results.quality, drawing.QUALITY_COLOURS)
    caption = "The half-width of each cell's 95% interval, and why each cell has or lacks a depth."
    return Picture(figure, caption)


def plot_depth_map(grid: Grid, depth: np.ndarray, quality: np.ndarray) -> Picture:
    """Return a hillshaded map of `depth`, in metres on `grid`, with land from `quality` codes."""
    figure, (axes,) = drawing.create_maps(grid, "")
    drawing.draw_depth(axes, grid, depth, quality == Quality.LAND)
    return Picture(figure, "Depth, lit from the north-west. Land is tan; grey has no depth.")


def draw_uncertainty(axes: Any, grid: Grid, half_width: np.ndarray) -> None:
    """Draw the 95% interval's `half_width`, in metres on `grid`, on `axes` with a log scale."""
    drawing.draw_values(
        axes, grid, half_width, "± m", "viridis", drawing.compute_colour_norm(half_width, log=True)
    )


def build_screening_table(soundings: pd.DataFrame) -> Table:
    """Return a table that counts `soundings` by the reason in their `rejected` column."""
    counts = soundings.rejected.value_counts()
    rows = [
        [reason or "accepted", f"{count:,}", format_percent(count / len(soundings), 1)]
        for reason, count in counts.items()
        if count
    ]
    caption = (
        f"What became of the {len(soundings):,} depths read. Screening comes before any split, so "
        "scores are of accepted soundings."
    )
    return Table(caption, ["Outcome", "Soundings", "Fraction"], rows, name="screening")


def _build_inputs_section(results: Results, descriptions: list[str]) -> Section:
    facts, soundings = list(descriptions), results.soundings
    if (point_counts := soundings.attrs["points"])["read"]:
        facts.append(
            f"Rasters and point clouds contained {point_counts['read']:,} depths. The "
            f"{point_counts['in_grid']:,} in the area were averaged by cell, and the table counts "
            "those cells."
        )
    facts.append(
        f"The mapped model learned from {results.diagnostics['training_points']:,} depths."
    )
    if soundings.empty:
        return Section("Inputs", [Bullets(facts)])
    parts = [
        Bullets(facts),
        build_screening_table(soundings),
        partial(_plot_screened_soundings, soundings, results.sounded_grid),
    ]
    return Section("Inputs and screening", parts)


def _plot_screened_soundings(soundings: pd.DataFrame, grid: Grid) -> Picture:
    figure, (axes,) = drawing.create_maps(grid, "")
    for is_rejected, table in soundings.groupby(soundings.rejected != ""):
        # Subsample first, so that only the drawn points are projected.
        table = table.sample(min(len(table), drawing.MAX_DRAWN_POINTS), random_state=0)
        style = (
            {"color": drawing.COLOURS[1], "size": 7}
            if is_rejected
            else {"color": drawing.COLOURS[0]}
        )
        drawing.draw_points(axes, grid, *grid.locate(table.lon, table.lat), **style)
    return Picture(
        figure,
        f"Accepted soundings in blue and rejected ones in orange, "
        f"up to {drawing.MAX_DRAWN_POINTS:,} of each.",
    )
