"""The report's scores: by model, split, depth and distance, and against hydrographic tolerances."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from leadline.core.tolerances import CATZOC_ZONES, IHO_ORDERS
from leadline.evaluation.metrics import ALL
from leadline.report import drawing
from leadline.report.page import Picture, Section, Table, format_metres, format_percent
from leadline.report.results import SPLIT_NAMES, Results


def format_score_cells(row: Any) -> list[str]:
    """Format one `row` of the metrics table as the cells under `SCORE_HEADER`."""
    metre_cells = [
        format_metres(row.get(name, np.nan)) for name in ("rmse", "mae", "bias", "half_width")
    ]
    return [
        f"{row.n:,.0f}",
        format_percent(row.mapped),
        *metre_cells,
        format_percent(row.get("coverage", np.nan), 1),
    ]


SCORE_HEADER = [
    "Soundings",
    "Mapped",
    "RMSE (m)",
    "MAE (m)",
    "Bias (m)",
    "Interval (± m)",
    "Interval covers",
]


def build_accuracy_section(results: Results) -> Section:
    """Return the section of validation scores for `results`."""
    metrics, model, split = results.metrics, results.site.model, results.headline_split
    parts: list[Any] = [
        "Every score is of soundings that the fit did not see, and that did not calibrate its "
        "interval. Blocks show the error in gaps. The point-wise split leaves training data beside "
        "each check point, so it is optimistic wherever soundings are dense. "
        "A positive bias is too deep."
    ]
    for split_name, table in metrics[(metrics.band == ALL) & (metrics.basis == "measured")].groupby(
        "split", sort=False
    ):
        rows = [[row.model, *format_score_cells(row)] for _, row in table.iterrows()]
        caption = f"Models on {SPLIT_NAMES[str(split_name)]}. The map is by {model}."
        parts.append(Table(caption, ["Model", *SCORE_HEADER], rows, name=f"scores-{split_name}"))
    model_metrics = metrics[(metrics.model == model) & (metrics.split == split)]
    rows = [[row.band, *format_score_cells(row)] for _, row in model_metrics.iterrows()]
    parts.append(
        Table(f"{model} by depth, on {SPLIT_NAMES[split]}.", ["Depth", *SCORE_HEADER], rows)
    )
    if len(results.get_errors(split)):
        parts += [partial(_plot_error_trends, results), _build_tolerance_table(model_metrics)]
    return Section("Accuracy", parts)


def _plot_error_trends(results: Results) -> Picture:
    figure, panels = drawing.create_plots(4, row_height_inches=2.6)
    use_km = results.get_errors(results.headline_split).distance_m.max() > 2000
    axes_labels = {
        "distance_m": f"Distance from training data ({'km' if use_km else 'm'})",
        "measured": "Measured depth (m)",
    }
    for model in results.site.scored_models:
        errors = results.get_errors(results.headline_split, model)
        if errors.empty:
            continue
        for (key, label), rmse_axes, coverage_axes in zip(
            axes_labels.items(), panels[:2], panels[2:], strict=True
        ):
            bins = errors.groupby(
                errors[key].rank(pct=True) * np.clip(len(errors) // 40, 2, 8) // 1.0001
            )
            x = bins[key].mean() / (1000 if use_km and key == "distance_m" else 1)
            rmse_axes.plot(
                x, bins.error.agg(lambda e: np.sqrt(np.mean(e**2))), "o-", ms=3, label=model
            )
            coverage = (errors.error.abs() <= errors.half_width).groupby(bins.ngroup()).mean()
            coverage_axes.plot(x, 100 * coverage, "o-", ms=3)
            rmse_axes.set(ylabel="RMSE (m)")
            coverage_axes.set(xlabel=label, ylabel="Interval covers (%)")
    for axes in panels[:2]:
        axes.set_ylim(bottom=0)
    for axes in panels[2:]:
        axes.axhline(95, color="black", lw=0.8, ls="--")
        axes.set_ylim(min(axes.get_ylim()[0], 85), 100.5)
    figure.legend(
        *panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=6, frameon=False
    )
    split_name = SPLIT_NAMES[results.headline_split]
    return Picture(figure, f"Error and interval coverage on {split_name}, in bins of equal count.")


def _build_tolerance_table(metrics: pd.DataFrame) -> Table:
    columns = {
        f"within_iho_{name}": f"S-44 {name.replace('_', ' ').title()}" for name in IHO_ORDERS
    }
    columns |= {f"within_catzoc_{n}": f"CATZOC {n.upper().replace('_', '/')}" for n in CATZOC_ZONES}
    rows = [
        [row.band, *(format_percent(row[name]) for name in columns)]
        for _, row in metrics.iterrows()
    ]
    caption = (
        "The fraction of withheld errors within each vertical tolerance. This does not imply that "
        "the map meets an order or zone, which also requires position accuracy, coverage and "
        "feature detection."
    )
    return Table(caption, ["Depth", *columns.values()], rows)
