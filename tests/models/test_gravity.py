from dataclasses import replace

import numpy as np
import pytest

from helpers import (
    compute_rms,
    fit_model,
    map_with_truth,
)
from leadline.config.models import MODELS


def test_gravity_helps_and_the_hybrid_helps_most(seamount, seamount_hybrid):
    errors = {}
    for name in MODELS["gravity"]:
        model = seamount_hybrid if name == "hybrid" else fit_model(seamount, name)
        depth, half_width, _, truth = map_with_truth(seamount, model)
        errors[name] = compute_rms(depth - truth)
        assert np.mean(np.abs(depth - truth) <= half_width) > 0.85, name
    assert errors["hybrid"] < min(errors["ggm"], errors["admittance"])
    assert max(errors["ggm"], errors["admittance"]) < errors["spline"]
    assert errors["fcdnn"] == pytest.approx(errors["ggm"], rel=0.2)


def test_hybrid_needs_only_the_anomaly(seamount):
    survey = replace(seamount, predictors=seamount.predictors.select_fields(["anomaly"]))
    depth, _, _, truth = map_with_truth(survey, fit_model(survey))
    assert compute_rms(depth - truth) < 0.2 * truth.std()


def test_tuned_density_contrast_is_below_the_physical_one(seamount):
    """Gravity is smoothed and measured far above the seabed, so less than 1.67 fits best."""
    model = fit_model(seamount, "ggm", settings={"density_contrast": "tune"})
    assert 0.4 < model.diagnostics["density_contrast"] < 1.67


def test_hybrid_keeps_an_overshooting_summit_under_water(seamount, seamount_hybrid):
    raised = replace(seamount_hybrid.estimator, polish=seamount_hybrid.estimator.polish - 2500)
    depth, _, _, truth = map_with_truth(seamount, replace(seamount_hybrid, estimator=raised))
    assert (truth[np.isfinite(depth)] < 2000).any()
    assert np.nanmin(depth) > 0
