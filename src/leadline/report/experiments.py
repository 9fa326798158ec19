"""The experiments page: mean scores over seeds, with 95% confidence intervals."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from leadline.config.models import PAPER_OPTICAL_MODELS
from leadline.core.grid import Grid
from leadline.evaluation.experiments import RUN_KEYS
from leadline.report import drawing
from leadline.report.page import Picture, Section, Table
from leadline.report.points import draw_relative_errors, draw_scatter, draw_soundings
from leadline.report.results import compute_sounded_grid
from leadline.survey import Survey

ADABOOST_DEPTH_CAVEAT = (
    "As in the paper, adaboost_uqaa also has deeper trees than adaboost, unless adaboost_depth is "
    "set, so its gain is not UQAA's alone."
)


class ExperimentResults(NamedTuple):
    """The `outcomes` of `run_study`, their scores as `runs`, and previews of `maps` by model."""

    runs: pd.DataFrame
    outcomes: pd.DataFrame
    survey: Survey
    maps: dict[str, tuple[Grid, np.ndarray]]


class RunOutcome(NamedTuple):
    """The training and validation points of one run."""

    study: str
    model: str
    setting: str
    seed: int
    training: pd.DataFrame
    held_out: pd.DataFrame


def compute_mean_and_margin(values: pd.Series) -> tuple[float, float]:
    """Return the mean of `values`, and the half-width of its 95% Student's t interval."""
    return values.mean(), stats.t.ppf(0.975, len(values) - 1) * values.sem()


def _format_mean_and_margin(values: pd.Series, digits: int) -> str:
    return "{:.{d}f} ± {:.{d}f}".format(*compute_mean_and_margin(values), d=digits)


def _build_comparison_table(
    runs: pd.DataFrame, pairs: list[tuple[Any, Any]], caption: str, header: list[str], digits: int
) -> Table:
    """Tabulate the RMSE gain within `pairs` of (model, setting), paired by seed because both
    members use that seed's split."""
    rmse, rows = runs.pivot_table("rmse", "seed", ["model", "setting"]), []
    for baseline, candidate in pairs:
        gain = rmse[baseline] - rmse[candidate]
        mean, margin = compute_mean_and_margin(gain)
        verdict = "no clear change" if abs(mean) <= margin else "better" if mean > 0 else "worse"
        rows.append(
            [
                *candidate,
                *(
                    _format_mean_and_margin(v, digits)
                    for v in (rmse[baseline], rmse[candidate], gain)
                ),
                verdict,
            ]
        )
    return Table(caption, [*header, "Gain (m)", "Verdict"], rows, 2)


def _draw_score_curves(axes: Any, runs: pd.DataFrame, score: str, xlabel: str) -> None:
    for model, group in runs.groupby("model", sort=False):
        steps = group.groupby(group.setting.astype(float))[score].apply(compute_mean_and_margin)
        mean, margin = np.array(steps.tolist()).T
        axes.errorbar(steps.index, mean, margin, marker="o", ms=3, capsize=2, label=model)
    axes.set(xscale="log", xlabel=xlabel, ylabel="RMSE (m)" if score == "rmse" else "MRE (%)")
    median_score = runs[score].median()
    axes.set_ylim(
        max(axes.get_ylim()[0], 0.3 * median_score), min(axes.get_ylim()[1], 3 * median_score)
    )
    axes.set_xticks(steps.index, [f"{value:g}" for value in steps.index])
    axes.minorticks_off()
    axes.legend(frameon=False)


def _build_introduction(runs: pd.DataFrame, split: str) -> Section:
    text = (
        f"Each figure is a mean over {runs.seed.nunique()} seeds, ± its 95% interval. Each seed "
        f"has its own {split} and starting weights. A gain is the drop in RMSE, seed by seed."
    )
    return Section("How to read this page", [text])


def build_optical_sections(results: ExperimentResults) -> list[Section]:
    """Return the sections of the optical paper's experiments for `results`."""
    runs, survey = results.runs, results.survey
    grid, maps = (
        results.maps["rf"][0],
        {name: bands[0] for name, (_, bands) in results.maps.items()},
    )
    learning_curve_runs = runs[runs.study.isin(PAPER_OPTICAL_MODELS)]
    second_sample_runs, tree_count_runs = (
        runs[runs.study == name] for name in ("second_sample", "trees")
    )
    outcomes = results.outcomes[results.outcomes.seed == runs.seed.min()]
    first_seed_outcomes = [
        RunOutcome._make([*keys, run[run.role == "training"], run[run.role == "withheld"]])
        for keys, run in outcomes.groupby(RUN_KEYS, sort=False)
    ]
    parts: dict[str, list[Any]] = {
        "Learning curves": [
            partial(_plot_learning_curves, learning_curve_runs),
            _build_uqaa_gain_table(
                learning_curve_runs, f"What UQAA gains. {ADABOOST_DEPTH_CAVEAT}", "Training points"
            ),
        ],
        "A second sample": [
            partial(_plot_training_samples, first_seed_outcomes, survey),
            _build_uqaa_gain_table(second_sample_runs, "What UQAA gains on each sample.", "Sample"),
        ],
        "Size of the forest": [
            partial(_plot_forest_scatter, first_seed_outcomes),
            _build_uqaa_gain_table(tree_count_runs, "What UQAA gains in each forest.", "Trees"),
            _build_tree_count_table(tree_count_runs),
        ],
        "Maps": [partial(_plot_survey_comparison, survey, grid, maps)],
    }
    introduction = _build_introduction(runs, "point-wise split, training sample")
    return [introduction, *(Section(*section) for section in parts.items())]


def _build_uqaa_gain_table(runs: pd.DataFrame, caption: str, setting_label: str) -> Table:
    baselines = runs[~runs.model.str.endswith("_uqaa")][["model", "setting"]].drop_duplicates()
    pairs = [((model, value), (f"{model}_uqaa", value)) for model, value in baselines.to_numpy()]
    header = ["Model", setting_label, "RMSE without (m)", "RMSE with (m)"]
    return _build_comparison_table(runs, pairs, caption, header, 3)


def _plot_learning_curves(runs: pd.DataFrame) -> Picture:
    figure, panels = drawing.create_plots(2 * len(PAPER_OPTICAL_MODELS), row_height_inches=2.1)
    for index, model in enumerate(PAPER_OPTICAL_MODELS):
        for axes, score in zip(panels[2 * index :], ("rmse", "mre"), strict=False):
            _draw_score_curves(axes, runs[runs.study == model], score, "Training points")
    caption = (
        "The five models, with and without UQAA (the paper's Figure 6). The table has any RMSE "
        "that is off the scale."
    )
    return Picture(figure, caption)


def _plot_training_samples(outcomes: list[RunOutcome], survey: Survey) -> Picture:
    sample_outcomes = [o for o in outcomes if (o.study, o.model) == ("second_sample", "rf_uqaa")]
    titles = [
        title
        for o in sample_outcomes
        for title in (
            f"The {o.setting} {len(o.training):,} points",
            "Relative errors at check points",
        )
    ]
    figure, panels = drawing.create_maps(compute_sounded_grid(survey), *titles, legend=True)
    grid = survey.predictors.grid
    norm = drawing.compute_colour_norm(sample_outcomes[0].training.measured.to_numpy())
    for outcome, left, right in zip(sample_outcomes, panels[::2], panels[1::2], strict=True):
        points = outcome.training
        draw_soundings(left, grid, points.row, points.col, points.measured, norm)
        draw_relative_errors(right, grid, outcome.held_out)
    caption = "rf_uqaa from two samples that share no point, with the first seed (Figure 10)."
    return Picture(figure, caption)


def _plot_forest_scatter(outcomes: list[RunOutcome]) -> Picture:
    forests = sorted((o for o in outcomes if o.study == "trees"), key=lambda o: o.model)
    figure, panels = drawing.create_plots(len(forests), column_count=4, row_height_inches=2.9)
    for axes, forest in zip(panels, forests, strict=True):
        title = f"{forest.model}, {int(forest.setting):,} trees"
        draw_scatter(axes, title, forest.held_out, forest.held_out.measured.quantile(0.999))
    return Picture(figure, "Predicted against measured depth, with the first seed (Figure 11).")


def _build_tree_count_table(runs: pd.DataFrame) -> Table:
    baseline_count, *other_counts = runs.setting.unique()
    pairs = [
        ((model, baseline_count), (model, count))
        for model in runs.model.unique()
        for count in other_counts
    ]
    header = ["Model", "Trees", f"RMSE with {baseline_count} (m)", "RMSE with them (m)"]
    return _build_comparison_table(runs, pairs, "What more trees gain (Table 3).", header, 3)


def _plot_survey_comparison(survey: Survey, grid: Grid, maps: dict[str, np.ndarray]) -> Picture:
    figure, panels = drawing.create_maps(grid, "Survey", *maps, "rf_uqaa − rf")
    samples = survey.samples
    norm = drawing.compute_colour_norm(depth := samples.depth - survey.water_level)
    draw_soundings(panels[0], survey.predictors.grid, samples.row, samples.col, depth, norm)
    for axes, values in zip(panels[1:3], maps.values(), strict=True):
        drawing.draw_depth(axes, grid, values, norm=norm)
    norm = drawing.compute_colour_norm(difference := maps["rf_uqaa"] - maps["rf"], centred=True)
    drawing.draw_values(panels[3], grid, difference, "m", drawing.DIFFERENCE_COLOUR_MAP, norm)
    return Picture(figure, "The forest without and with UQAA, beside the survey (Figure 7).")


def build_gravity_sections(results: ExperimentResults) -> list[Section]:
    """Return the sections of the gravity paper's experiments for `results`."""
    runs = results.runs
    field_runs, contrast_runs = (
        runs[runs.study == name] for name in ("fields", "density_contrast")
    )
    pairs = [
        (("spline", "no gravity") if setting == "anomaly" else (model, "anomaly"), (model, setting))
        for model in ("fcdnn", "hybrid")
        for setting in field_runs[field_runs.model == model].setting.unique()
    ]
    caption = (
        "The anomaly alone is set against a spline with no gravity, and each added field against "
        "the anomaly alone. Fields computed from one geoid carry the same information, and cannot "
        "show what independent ones would add. Here hybrid is one network, not the map's three."
    )
    figure, (axes,) = drawing.create_plots()
    normalised_rmse = (
        contrast_runs.rmse
        / contrast_runs.groupby("seed").rmse.transform("mean")
        * contrast_runs.rmse.mean()
    )
    _draw_score_curves(
        axes, contrast_runs.assign(rmse=normalised_rmse), "rmse", "Density contrast (g/cm³)"
    )
    header = ["Model", "Fields", "RMSE before (m)", "RMSE with them (m)"]
    sweep_caption = (
        "Error in gaps by contrast; 1.67 is the physical value. Each seed's blocks are scaled to "
        "the mean difficulty."
    )
    return [
        _build_introduction(runs, "withheld blocks"),
        Section(
            "Which fields help", [_build_comparison_table(field_runs, pairs, caption, header, 1)]
        ),
        Section("Density contrast", [Picture(figure, sweep_caption)]),
    ]
