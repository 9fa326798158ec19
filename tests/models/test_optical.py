from dataclasses import replace

import numpy as np
import pytest
from sklearn.ensemble import AdaBoostRegressor
from sklearn.tree import DecisionTreeRegressor

from helpers import (
    compute_rms,
    fit_model,
    map_with_truth,
)
from leadline.config.methods import ModelSettings, Validation
from leadline.config.models import MODELS
from leadline.errors import TooFewSoundingsError
from leadline.evaluation.splits import (
    build_validation_masks,
)
from leadline.evaluation.validate import tabulate_predictions
from leadline.formats.state import read_state, write_state
from leadline.models.estimator import FitOptions
from leadline.models.optical.trees import AdaBoost
from leadline.simulate.seafloor import compute_true_depth


@pytest.mark.parametrize("name", [name for name in MODELS["optical"] if name != "hybrid"])
def test_optical_model_learns_the_reef_and_survives_storage(reef, name, tmp_path):
    is_withheld = build_validation_masks("points", reef.predictors, reef.samples, Validation(), 0)[
        0
    ]
    training, withheld = reef.samples[~is_withheld], reef.samples[is_withheld]
    write_state(fit_model(reef, name, training, training_points=1200), tmp_path / "model.h5")
    model = read_state(tmp_path / "model.h5")
    table = tabulate_predictions(reef, model, training, withheld).dropna()
    error = table.predicted - table.measured
    assert len(table) > 0.9 * len(withheld)
    assert compute_rms(error) < 0.4 * table.measured.std()
    assert 0.88 < np.mean(error.abs() <= table.half_width) < 0.995
    row, col = np.mgrid[10:440:9, 30:400:9].reshape(2, -1).astype(float)
    is_deep = compute_true_depth(*reef.predictors.grid.get_coordinates(row, col)) > 100
    assert (
        np.isfinite(model.predict(reef.predictors, row[is_deep], col[is_deep]).depth).mean() < 0.02
    )


def test_stored_adaboost_predicts_as_scikit_learn_does():
    inputs = np.random.default_rng(0).normal(size=(300, 4)).astype("f4")
    depth, options = (
        inputs[:, 0] ** 2 + inputs[:, 1],
        FitOptions("adaboost", ModelSettings(trees=15), np.random.default_rng(1)),
    )
    model = AdaBoost(
        None, np.zeros(4), np.ones(4), **AdaBoost.fit_regressor(inputs, depth, options)
    )
    seed = int(np.random.default_rng(1).integers(2**31))
    peer = AdaBoostRegressor(DecisionTreeRegressor(max_depth=4), n_estimators=15, random_state=seed)
    np.testing.assert_allclose(
        model.predict_depth(inputs), peer.fit(inputs, depth).predict(inputs), atol=1e-5
    )


def test_few_real_soundings_set_no_false_extinction_depth(ponce):
    for seed in range(8):
        points = ponce.samples.subsample(160, np.random.default_rng(seed))
        assert fit_model(ponce, "stumpf", points).diagnostics["unused_points"] == 0


def test_one_deep_sounding_does_not_extend_the_depth_limit(reef):
    points = reef.samples[reef.samples.depth < 12][::30]
    points.depth[0] = 25
    assert fit_model(reef, "stumpf", points).diagnostics["depth_limit"] < 13.5


def test_empirical_model_refuses_five_soundings(reef):
    with pytest.raises(TooFewSoundingsError, match="stumpf needs 15 training depths"):
        fit_model(reef, "stumpf", reef.samples[:5])


def test_displaced_image_is_registered_unless_published(reef):
    assert fit_model(reef, "stumpf").shift == (0, 0)
    displaced = replace(reef.samples, col=reef.samples.col - 3, row=reef.samples.row + 1)
    survey = replace(reef, predictors=reef.predictors.cache_points(displaced), samples=displaced)
    depth, _, _, truth = map_with_truth(survey, model := fit_model(survey, "rf"))
    assert model.shift == (-1, 3)
    assert compute_rms(depth - np.roll(truth, (1, -3), (0, 1))) < 0.7 * compute_rms(depth - truth)
    assert fit_model(survey, "stumpf", published=True).shift == (0, 0)


def test_displaced_real_image_is_registered_within_one_pixel(ponce):
    points = ponce.samples[ponce.samples.col > 3][::10]
    displaced = replace(points, col=points.col - 3)
    assert ponce.predictors.cache_points(displaced).estimate_shift(displaced) == pytest.approx(
        (0, 3), abs=1
    )
