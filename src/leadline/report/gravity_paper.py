"""The gravity paper's figures and tables, for this site."""

from functools import partial
from typing import Any, cast

import numpy as np
import pandas as pd

from leadline.evaluation.metrics import scores
from leadline.evaluation.spectra import compute_radial_spectra
from leadline.formats.grids.lattice import sample_grid
from leadline.gravity.fields import FIELD_RANGES
from leadline.gravity.source import GravitySource
from leadline.report import drawing
from leadline.report.page import Picture, Section, Table, format_metres, format_percent
from leadline.report.results import Results

DIFFERENCE_HEADER = [
    "Max (m)",
    "Min (m)",
    "Mean (m)",
    "STD (m)",
    "Correlation",
    "Within 100 m",
    "Within 200 m",
]
FIELD_TITLES = {
    "anomaly": "Anomaly",
    "gradient": "Vertical gradient",
    "east": "East deflection",
    "north": "North deflection",
}


def build_gravity_section(results: Results) -> Section:
    """Return the gravity paper's figures and tables for `results`, rendered lazily."""
    builders = (
        _plot_gravity_fields,
        _plot_check_points,
        _build_check_point_table,
        _compare_with_references,
        _plot_radial_spectra,
        _plot_training_curve,
    )
    return Section(
        "The gravity paper's figures", [partial(builder, results) for builder in builders]
    )


def _plot_training_curve(results: Results) -> Picture | str:
    if not (curve := results.get_fold_diagnostics("fcdnn").get("training_rmse")):
        return "Add fcdnn to compare for the paper's training curve."
    figure, (axes,) = drawing.create_plots(row_height_inches=2.6)
    axes.plot(np.arange(len(curve)) + 1, curve, "o-", ms=3)
    axes.set(xlabel="Epoch", ylabel="Training RMSE (m)", yscale="log")
    drawing.set_decimal_log_ticks(axes.yaxis)
    caption = (
        "The training curve of fcdnn, on the control points. It falls almost to zero because its "
        "third input is a linear function of its label, which is also why it scores as ggm does."
    )
    return Picture(figure, caption)


def _plot_gravity_fields(results: Results) -> Picture:
    fields = cast(GravitySource, results.survey.predictors).fields
    output_grid, output_slices = fields.frame, fields.grid.window_of(fields.frame).toslices()
    figure, panels = drawing.create_maps(
        output_grid, *(FIELD_TITLES[name] for name in fields.values)
    )
    for axes, name in zip(panels, fields.values, strict=True):
        values = fields.values[name][output_slices]
        norm = drawing.compute_colour_norm(values, centred=True)
        drawing.draw_values(
            axes, output_grid, values, FIELD_RANGES[name][0], drawing.DIFFERENCE_COLOUR_MAP, norm
        )
    return Picture(figure, "The input fields (the paper's Figure 2).")


def _plot_check_points(results: Results) -> list[Picture]:
    grid, samples = results.survey.predictors.grid, results.survey.samples
    errors = results.get_errors(results.paper_split)
    is_large = errors.error.abs() > 100
    figure, (left, right) = drawing.create_maps(
        results.sounded_grid,
        "Control (grey) and some check points (blue)",
        "Deviations over 100 m (orange)",
    )
    # More check points would occlude the control points.
    subsample = errors.sample(min(len(errors), 1500), random_state=0)
    drawing.draw_points(left, grid, samples.row, samples.col, 2, color="#999999")
    drawing.draw_points(left, grid, subsample.row, subsample.col, 4, color=drawing.COLOURS[0])
    drawing.draw_points(
        right, grid, errors.row[~is_large], errors.col[~is_large], 1.5, color=drawing.COLOURS[5]
    )
    drawing.draw_points(
        right, grid, errors.row[is_large], errors.col[is_large], 7, color=drawing.COLOURS[1]
    )
    histogram, (axes,) = drawing.create_plots(row_height_inches=2.6)
    _draw_histogram(axes, errors.error.to_numpy(), results.site.model)
    within_percent = format_percent(1 - is_large.mean(), 1)
    summary = f"{within_percent} of the deviations at check points are within 100 m"
    return [
        Picture(figure, "The soundings, and where the map misses them (Figures 3 and 7b)."),
        Picture(histogram, f"{summary} (Figure 7a). The end bins are open-ended."),
    ]


def _draw_histogram(axes: Any, differences: np.ndarray, label: str) -> None:
    edges = np.arange(-510, 511, 20)
    counts = np.histogram(np.clip(differences[np.isfinite(differences)], -500, 500), edges)[0]
    axes.stairs(100 * counts / max(int(counts.sum()), 1), edges, label=label, lw=1.5)
    axes.set(xlabel="Difference in depth (m)", ylabel="Frequency (%)")
    axes.legend(frameon=False)


def _format_difference_row(name: str, predicted: Any, measured: Any) -> list[str]:
    metrics = scores(pd.DataFrame({"predicted": predicted, "measured": measured}).dropna())
    metre_cells = [format_metres(metrics.get(key, np.nan)) for key in ("max", "min", "bias", "std")]
    percent_cells = [
        format_percent(metrics.get(key, np.nan), 2)
        for key in ("correlation", "within_100m", "within_200m")
    ]
    return [name, *metre_cells, *percent_cells]


def _build_check_point_table(results: Results) -> Table:
    rows = []
    for model in results.site.scored_models:
        errors = results.get_errors(results.paper_split, model)
        rows.append(_format_difference_row(model, errors.predicted, errors.measured))
    lon, lat = results.survey.predictors.grid.get_coordinates(
        errors.row.to_numpy(), errors.col.to_numpy()
    )
    for name, file in results.site.references.items():
        rows.append(
            _format_difference_row(
                f"{name} (reference)", -sample_grid(file, lon, lat), errors.measured
            )
        )
    caption = (
        "Table 1: each model and reference, less the soundings at check points. References are "
        "built from these same soundings, so their rows are not independent tests."
    )
    return Table(caption, ["", *DIFFERENCE_HEADER], rows)


def _compare_with_references(results: Results) -> list[Any]:
    model, grid, references = results.site.model, results.grid, results.references
    if not references:
        return ["Give the site references for the paper's Table 2 and difference maps."]
    rows = [
        _format_difference_row(f"{model} − {n}", results.depth.ravel(), d.ravel())
        for n, d in references.items()
    ]
    figure, panels = drawing.create_maps(grid, *(row[0] for row in rows))
    histogram, (histogram_axes,) = drawing.create_plots(row_height_inches=2.6)
    differences = {name: results.depth - depth for name, depth in references.items()}
    norm = drawing.compute_colour_norm(np.array(list(differences.values())), centred=True)
    for axes, (name, difference) in zip(panels, differences.items(), strict=True):
        drawing.draw_values(axes, grid, difference, "m", drawing.DIFFERENCE_COLOUR_MAP, norm)
        _draw_histogram(histogram_axes, difference.ravel(), f"{model} − {name}")
    return [
        Table(
            "Table 2: the map less each reference, cell by cell.", ["", *DIFFERENCE_HEADER], rows
        ),
        Picture(figure, "The map less each reference; red is deeper (Figure 8a–c)."),
        Picture(histogram, "The same differences (Figure 8d)."),
    ]


def _plot_radial_spectra(results: Results) -> Picture | str:
    references = results.references
    if min(results.grid.shape) < 8 or np.isnan(results.depth).all():
        return "The map is too small for a spectrum."
    figure, panels = drawing.create_plots(2 if references else 1)
    map_spectra = compute_radial_spectra(results.depth, results.depth, results.grid)
    panels[0].plot(
        map_spectra.wavelength_km, map_spectra.power_db, color="black", label=results.site.model
    )
    for name, depth in references.items():
        cross_spectra = compute_radial_spectra(
            np.where(np.isfinite(depth), results.depth, np.nan), depth, results.grid
        )
        panels[0].plot(cross_spectra.wavelength_km, cross_spectra.other_power_db, label=name)
        panels[1].plot(cross_spectra.wavelength_km, cross_spectra.coherence)
    for axes, label in zip(
        panels, ("Power (dB of m² km²)", "Coherence with the map"), strict=False
    ):
        axes.set(xscale="log", xlabel="Wavelength (km)", ylabel=label)
        axes.invert_xaxis()
        drawing.set_decimal_log_ticks(axes.xaxis)
    panels[0].legend(frameon=False)
    return Picture(
        figure,
        "Radial power spectra (Figure 9). More power can be noise: see the coherence.",
    )
