from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from leadline.config.methods import Experiments, ModelSettings, Validation
from leadline.core.points import is_on_map
from leadline.evaluation.experiments import OPTICAL_DESIGN, build_score_table, run_study
from leadline.evaluation.splits import (
    build_validation_masks,
    choose_block_size_m,
    sample_map_distances,
)
from leadline.evaluation.validate import validate
from leadline.models.estimator import FitOptions


@pytest.mark.parametrize(
    ("site", "name"),
    [("reef", "hybrid"), ("reef", "rf_uqaa"), ("seamount", "hybrid"), ("seamount", "fcdnn")],
)
def test_corrupting_withheld_depths_moves_no_prediction(request, site, name):
    survey, settings = request.getfixturevalue(site), Validation(splits=["blocks"], folds=1)
    survey = replace(survey, samples=survey.samples[::5])
    is_withheld = build_validation_masks("blocks", survey.predictors, survey.samples, settings, 0)[
        0
    ]
    corrupted = replace(
        survey, samples=replace(survey.samples, depth=survey.samples.depth + 500 * is_withheld)
    )
    model = survey.model(name, settings={"trees": 20, "epochs": 5})
    expected, actual = (
        validate(version, lambda: model, settings) for version in (survey, corrupted)
    )
    np.testing.assert_allclose(actual.measured - expected.measured, 500)
    pd.testing.assert_frame_equal(
        expected.drop(columns="measured"), actual.drop(columns="measured"), check_exact=True
    )


def test_blocks_are_as_far_from_data_as_the_map(seamount):
    source, points = seamount.predictors, seamount.samples
    table = validate(
        seamount, lambda: seamount.model("spline"), Validation(splits=["blocks", "tracks"], folds=5)
    )
    expected_m = sample_map_distances(source, points).mean() * source.grid.cell_m[0]
    assert table.distance_m[table.split == "blocks"].mean() == pytest.approx(expected_m, rel=0.3)
    assert (
        table.split.value_counts().tolist()
        == [is_on_map(source.grid, source.output_grid, points).sum()] * 2
    )
    assert choose_block_size_m(source, points, Validation(block_size=500)) == 500
    for mask in build_validation_masks("tracks", source, points, Validation(), 0):
        assert not set(points.track[mask]) & set(points.track[~mask])


@pytest.mark.parametrize(("step", "block_m", "expected"), [(20, 200, 5), (1, 200, 3), (1, 10, 1)])
def test_fewer_folds_are_run_as_soundings_and_blocks_grow(reef, step, block_m, expected):
    settings = Validation(block_size=block_m)
    assert (
        len(build_validation_masks("blocks", reef.predictors, reef.samples[::step], settings, 0))
        == expected
    )


def test_model_with_too_few_soundings_is_scored_as_unmapped(reef):
    survey = replace(reef, samples=reef.samples.subsample(10, np.random.default_rng(0)))
    table = validate(survey, lambda: survey.model("stumpf"), Validation(splits=["blocks"]))
    assert (len(table), table.predicted.count()) == (10, 0)


def test_learning_curve_falls(reef):
    options = FitOptions("", ModelSettings(trees=10), np.random.default_rng(0))
    outcomes = run_study(
        "rf", OPTICAL_DESIGN, reef, Experiments(training_points=[30, 3000]), options
    )
    rmse = build_score_table(outcomes).set_index(["model", "setting"]).rmse
    assert rmse["rf_uqaa", "3000"] < 0.7 * rmse["rf_uqaa", "30"]
