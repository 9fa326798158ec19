"""The report of a merged site: its sources, and profiles across the seams."""

import numpy as np
import pandas as pd

from leadline.core.grid import Grid
from leadline.evaluation.metrics import ALL
from leadline.maps.merge import Merged, Origin
from leadline.report import drawing
from leadline.report.accuracy import SCORE_HEADER, format_score_cells
from leadline.report.page import Bullets, Picture, Section, Table, format_metres, format_percent
from leadline.report.site import draw_uncertainty, plot_depth_map
from leadline.report.summary import describe_area, describe_datum

ORIGIN_COLOURS = {
    Origin.LAND: drawing.LAND_COLOUR,
    Origin.SINGLEBEAM: "#000000",
    Origin.MULTIBEAM: "#555555",
    Origin.LIDAR: "#d55e00",
    Origin.OPTICAL: "#009e73",
    Origin.GRAVITY: "#56b4e9",
    Origin.INTERPOLATED: "#e69f00",
}


def build_merged_sections(
    datum: str, grid: Grid, merged: Merged, metrics: pd.DataFrame
) -> list[Section]:
    """Return the sections of a merged site's report.

    Parameters
    ----------
    datum
        Name of the vertical datum.
    grid
        Grid of the rasters in `merged`.
    merged
        Previews of depth and interval half-width, in metres, and of origin and quality codes.
    metrics
        The member sites' scores.
    """
    figure, (left, right) = drawing.create_maps(grid, "Uncertainty", "Source")
    draw_uncertainty(left, grid, merged.half_width)
    drawing.draw_classes(right, grid, merged.origin, ORIGIN_COLOURS)
    facts = [describe_area(grid, merged.depth, merged.quality), describe_datum(datum)]
    warning = (
        "No withheld sounding tests the interpolated cells: their interval is a heuristic. "
        "That of a measured cell is assumed from S-44 and the slope. Others keep their site's."
    )
    source_rows = []
    for origin in list(Origin)[1:]:
        if (origin_mask := merged.origin == origin).any():
            medians = (
                np.median(values[origin_mask]) for values in (merged.depth, merged.half_width)
            )
            source_rows.append(
                [
                    f"{origin.name.lower()} ({origin:d})",
                    format_percent(origin_mask.mean(), 1),
                    *map(format_metres, medians),
                ]
            )
    score_rows = [
        [row.site, row.model, row.split, *format_score_cells(row)]
        for _, row in metrics[metrics.band == ALL].iterrows()
    ]
    picture = plot_depth_map(grid, merged.depth, merged.quality)
    return [
        Section("Summary", [picture, Bullets(facts), Bullets([warning], warning=True)]),
        Section(
            "Sources",
            [
                Picture(
                    figure, "The half-width of the 95% interval, and where each depth is from."
                ),
                Table(
                    "Cells by source, with GEBCO's codes.",
                    ["Source", "Fraction", "Median depth (m)", "Median interval (± m)"],
                    source_rows,
                ),
                Table(
                    "Each site's own scores.",
                    ["Site", "Model", "Split", *SCORE_HEADER],
                    score_rows,
                    3,
                ),
            ],
        ),
        Section("Seams", [_plot_seam_profiles(grid, merged)]),
    ]


def _plot_seam_profiles(grid: Grid, merged: Merged) -> Picture:
    """Plot two transects through the optical cell nearest to the centroid of all optical cells."""
    cells = np.argwhere(merged.origin == Origin.OPTICAL)
    cells = cells if len(cells) else np.array([grid.shape]) // 2
    row, col = cells[np.abs(cells - cells.mean(axis=0)).sum(axis=1).argmin()]
    transects = {
        "west to east": (np.s_[row, :], grid.cell_m[1]),
        "north to south": (np.s_[:, col], grid.cell_m[0]),
    }
    figure, panels = drawing.create_plots(2, column_count=1)
    for axes, (name, (transect, step_m)) in zip(panels, transects.items(), strict=True):
        depth, half_width, origin = (values[transect] for values in merged[:3])
        distance_km = np.arange(len(depth)) * step_m / 1000
        axes.fill_between(
            distance_km, np.maximum(depth - half_width, 0), depth + half_width, color="#dddddd"
        )
        for code, colour in ORIGIN_COLOURS.items():
            if code != Origin.LAND and (origin == code).any():
                axes.plot(
                    distance_km[origin == code],
                    depth[origin == code],
                    ".",
                    ms=4,
                    color=colour,
                    label=code.name.lower(),
                )
        axes.set(xlabel=f"Distance, {name} (km)", ylabel="Depth (m)")
        axes.set_yscale("symlog", linthresh=10)
        max_depth_m = 1.5 * np.fmax.reduce(depth + half_width, initial=10)
        axes.set_yticks([0, 10, 100, 1000], ["0", "10", "100", "1,000"])
        axes.set_ylim(max_depth_m, 0)
        if axes.lines:
            axes.legend(frameon=False, markerscale=3, loc="upper left")
    return Picture(
        figure,
        "Profiles across the seams, with the 95% interval in grey. "
        "Past 10 m the scale is logarithmic.",
    )
