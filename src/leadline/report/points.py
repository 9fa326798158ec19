"""Panels of soundings that several pages draw: depths, relative errors, and scatter."""

from typing import Any

import numpy as np
import pandas as pd

from leadline.core.grid import Grid
from leadline.evaluation.metrics import compute_relative_error, scores
from leadline.report import drawing
from leadline.report.page import format_metres

MAX_SCATTER_POINTS = 4000  # limits overplotting
# The optical paper's classes of |RBE|: lower and upper bound in percent, and colour index.
RBE_CLASSES = {"under 10%": (0, 10, 5), "10 to 20%": (10, 20, 4), "20% or more": (20, np.inf, 1)}


def draw_soundings(axes: Any, grid: Grid, row: Any, col: Any, depth: Any, norm: Any) -> None:
    """Draw soundings at `row` and `col` of `grid` on `axes`, coloured by `depth` in metres under
    `norm`, with a colour bar."""
    drawing.draw_points(axes, grid, row, col, 4, c=depth, cmap=drawing.DEPTH_COLOUR_MAP, norm=norm)
    drawing.add_colour_bar(axes, drawing.DEPTH_COLOUR_MAP, norm, "Depth (m)").ax.invert_yaxis()


def draw_relative_errors(axes: Any, grid: Grid, held_out: pd.DataFrame) -> None:
    """Draw the `held_out` points of `grid` on `axes`, coloured by their class of relative
    bathymetric error (RBE). The legend's percentages are of all points, drawn or not."""
    measured = held_out.measured.to_numpy()
    rbe = compute_relative_error(held_out.predicted.to_numpy() - measured, measured)
    subsample_mask = np.random.default_rng(0).permutation(len(rbe)) < MAX_SCATTER_POINTS
    for label, (low, high, colour_index) in RBE_CLASSES.items():
        class_mask = (rbe >= low) & (rbe < high)
        points, label = (
            held_out[class_mask & subsample_mask],
            f"{label} ({class_mask.sum() / max(len(rbe), 1):.0%})",
        )
        drawing.draw_points(
            axes, grid, points.row, points.col, 5, color=drawing.COLOURS[colour_index], label=label
        )
    drawing.add_legend_below(axes, markerscale=3)


def draw_scatter(axes: Any, title: str, held_out: pd.DataFrame, max_depth_m: float) -> None:
    """Plot predicted against measured depth of `held_out` on `axes`, from 0 to 10% past
    `max_depth_m`, with RMSE and R² under `title`."""
    metrics, limits = scores(held_out), (0, 1.1 * max_depth_m)
    subsample = held_out.sample(min(len(held_out), MAX_SCATTER_POINTS), random_state=0)
    axes.plot(subsample.measured, subsample.predicted, ".", ms=2, alpha=0.5)
    axes.plot(limits, limits, color="black", lw=0.8)
    axes.set(xlim=limits, ylim=limits, aspect=1, xlabel="Measured (m)", ylabel="Predicted (m)")
    rmse, r2 = (metrics.get(name, np.nan) for name in ("rmse", "r2"))
    axes.set_title(f"{title}\nRMSE {format_metres(rmse)} m, R² {r2:.2f}", fontsize=9)
