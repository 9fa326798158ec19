"""The optical paper's figures and tables, for this site."""

from functools import partial
from typing import cast

import numpy as np
from rasterio.windows import Window

from leadline.core.grid import round_to_cell
from leadline.core.limits import MAX_OPTICAL_DEPTH_M
from leadline.evaluation.metrics import ALL, MRE_FLOOR_M
from leadline.evaluation.splits import build_validation_masks
from leadline.maps.water import compute_water_quality
from leadline.optics.scene import Scene
from leadline.optics.source import OpticalSource
from leadline.report import drawing
from leadline.report.page import Picture, Section, Table, format_metres, format_percent
from leadline.report.points import draw_relative_errors, draw_scatter, draw_soundings
from leadline.report.results import Results

MAX_VIEW_SIZE_PIXELS = 2000


def build_optical_section(results: Results) -> Section:
    """Return the optical paper's figures and tables for `results`, rendered lazily."""
    is_scored = len(results.get_errors(results.paper_split)) > 0
    builders = (
        (
            _plot_reflectance_spectra,
            _plot_water_quality,
            _plot_split_points,
            _plot_depth_scatter,
            _build_depth_band_table,
            _plot_relative_errors,
        )
        if is_scored
        else (_plot_water_quality,)
    )
    return Section(
        "The optical paper's figures", [partial(builder, results) for builder in builders]
    )


def _get_scene(results: Results) -> Scene:
    return cast(OpticalSource, results.survey.predictors).scene


def _plot_reflectance_spectra(results: Results) -> Picture:
    scene, samples = _get_scene(results), results.survey.samples
    wavelengths_nm = np.array([band.centre_nm for band in scene.imagery.bands])
    order = np.argsort(wavelengths_nm)
    figure, (before, after) = drawing.create_plots(2, row_height_inches=2.8)
    for index in np.argsort(samples.depth)[
        (np.array([0.03, 0.35, 0.65, 0.97]) * len(samples)).astype(int)
    ]:
        pixel = Window(round_to_cell(samples.col[index]), round_to_cell(samples.row[index]), 1, 1)
        reflectance = (
            scene.read_stored(pixel)[: len(wavelengths_nm), 0, 0] * scene.scaling[:, 0]
            + scene.scaling[:, 1]
        )
        before.plot(
            wavelengths_nm[order], reflectance[order], "o-", label=f"{samples.depth[index]:.1f} m"
        )
        after.plot(wavelengths_nm[order], scene.read(pixel)[0][order, 0, 0], "o-")
    level = "Top-of-atmosphere" if scene.imagery.level == "toa" else "Surface"
    before.set(title="Before correction", xlabel="Wavelength (nm)", ylabel=f"{level} reflectance")
    after.set(title="After correction", xlabel="Wavelength (nm)", ylabel="Rrs (1/sr)")
    before.legend(frameon=False)
    return Picture(figure, "Spectra at four soundings, by depth of water (the paper's Figure 3).")


def _plot_water_quality(results: Results) -> Picture:
    scene = _get_scene(results)
    col, row, width, height = scene.grid.window_of(results.sounded_grid).flatten()
    size = min(width, MAX_VIEW_SIZE_PIXELS), min(height, MAX_VIEW_SIZE_PIXELS)
    window = Window(col + (width - size[0]) // 2, row + (height - size[1]) // 2, *size)
    stride = max(size) // 500 + 1
    rrs, quality = (values[..., ::stride, ::stride] for values in scene.read(window))
    chlorophyll, cdom, misfit, bounds = compute_water_quality(scene, rrs, quality)
    grid = scene.grid.crop(window)
    figure, panels = drawing.create_maps(
        grid, "The corrected image", "Chlorophyll, C", "CDOM absorption, a_g(440)", "UQAA's misfit"
    )
    rgb = np.nan_to_num(np.clip(rrs[2::-1] * np.pi / 0.16, 0, 1)) ** 0.6
    drawing.draw_image(panels[0], grid, rgb.transpose(1, 2, 0))
    for axes, values, unit in zip(
        panels[1:],
        (chlorophyll, cdom, np.sqrt(misfit)),
        ("mg/m³", "1/m", "root sum of squares in u"),
        strict=True,
    ):
        drawing.draw_values(
            axes, grid, values, unit, "viridis", drawing.compute_colour_norm(values, log=True)
        )
    at_bound_fraction = np.sum(bounds > 0) / max(np.isfinite(bounds).sum(), 1)
    caption = (
        "The image around the soundings, and UQAA's fit to it (Figures 2b and 5); "
        f"{format_percent(at_bound_fraction)} of its pixels end on a bound. "
        "In optically shallow water, these values follow the bottom, not the water."
    )
    return Picture(figure, caption)


def _plot_split_points(results: Results) -> Picture:
    grid, samples = results.survey.predictors.grid, results.survey.samples
    validation = results.get_errors(results.paper_split)
    site, predictors = results.site, results.survey.predictors
    training = samples[
        ~build_validation_masks(
            results.paper_split, predictors, samples, site.validation, site.seed
        )[0]
    ]
    figure, panels = drawing.create_maps(results.sounded_grid, "Calibration", "Validation")
    depth = training.depth - results.survey.water_level
    norm = drawing.compute_colour_norm(np.r_[depth, validation.measured])
    for axes, points, values in zip(
        panels, (training, validation), (depth, validation.measured), strict=True
    ):
        draw_soundings(axes, grid, points.row, points.col, values, norm)
    return Picture(figure, f"Each side of {results.paper_split_name} (Figure 4).")


def _plot_depth_scatter(results: Results) -> Picture:
    models = results.site.scored_models
    figure, panels = drawing.create_plots(
        len(models), column_count=4, row_height_inches=2.9 if len(models) > 2 else 3.8
    )
    for axes, model in zip(panels, models, strict=True):
        errors = results.get_errors(results.paper_split, model)
        draw_scatter(
            axes, model, errors, results.survey.samples.depth.clip(max=MAX_OPTICAL_DEPTH_M).max()
        )
    return Picture(
        figure, f"Predicted against measured depth, on {results.paper_split_name} (Figure 8)."
    )


def _build_depth_band_table(results: Results) -> Table:
    table = results.metrics[results.metrics.split == results.paper_split].reindex(
        columns=["model", "band", "mre", "rmse"]
    )
    bands = [*table.band[table.band != ALL].unique(), ALL]
    rows = []
    for model, group in table.groupby("model", sort=False):
        by_band = group.set_index("band").reindex(bands)
        rows.append(
            [
                model,
                *(
                    cell
                    for row in by_band.itertuples()
                    for cell in (format_percent(row.mre / 100, 1), format_metres(row.rmse))
                ),
            ]
        )
    points_per_band = results.site.validation.points_per_band
    sampling_clause = f", with up to {points_per_band} points per band" if points_per_band else ""
    caption = (
        f"Table 2, on {results.paper_split_name}{sampling_clause}. "
        f"MRE divides by the measured depth, or by {MRE_FLOOR_M} m if that is more."
    )
    return Table(
        caption, ["Model", *(f"{b}: {s}" for b in bands for s in ("MRE", "RMSE (m)"))], rows
    )


def _plot_relative_errors(results: Results) -> Picture:
    grid, models = results.survey.predictors.grid, results.site.scored_models
    models = list(
        dict.fromkeys([models[0], *(m for m in ("rf", "rf_uqaa") if m in models), *models])
    )[:4]
    figure, panels = drawing.create_maps(results.sounded_grid, *models, legend=True)
    for axes, model in zip(panels, models, strict=True):
        draw_relative_errors(axes, grid, results.get_errors(results.paper_split, model))
    return Picture(
        figure,
        "Relative bathymetric error at validation points, in the paper's classes (Figure 9).",
    )
