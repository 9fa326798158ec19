import numpy as np
import pytest

from leadline.core.grid import Grid
from leadline.uncertainty.calibration import ErrorCovariate, IntervalCalibration
from leadline.uncertainty.remoteness import tabulate_remoteness


def test_interval_follows_its_covariate_and_covers_95_percent():
    rng = np.random.default_rng(0)
    log_scale = rng.uniform(-1, 2, 20_000)
    errors = rng.normal(0, np.exp(log_scale))
    calibration = IntervalCalibration.fit(errors[::2], {"scale": ErrorCovariate(log_scale[::2])})
    half_width = calibration.compute_half_width({"scale": ErrorCovariate(log_scale[1::2])})
    np.testing.assert_allclose(half_width, 1.96 * np.exp(log_scale[1::2]), rtol=0.1)
    assert np.mean(np.abs(errors[1::2]) <= half_width) == pytest.approx(0.95, abs=0.01)


@pytest.mark.parametrize(("count", "tolerance"), [(0, 1e-6), (3, 0.4)])
def test_few_small_errors_barely_move_a_known_interval(count, tolerance):
    covariates = {"scale": ErrorCovariate(np.zeros(count), 1.0)}
    calibration = IntervalCalibration.fit(np.full(count, 0.1), covariates, prior_factor=2.0)
    half_width = calibration.compute_half_width({"scale": ErrorCovariate(np.log([5.0]))})
    assert half_width == pytest.approx([10], rel=tolerance)


def test_dense_patch_does_not_make_the_rest_of_a_survey_remote():
    rng, grid = np.random.default_rng(0), Grid(0, 1, 1 / 60, 1 / 60, 120, 120)
    xy = np.r_[rng.uniform(0, 119, (1500, 2)), rng.uniform(50, 55, (100_000, 2))]
    assert (
        tabulate_remoteness(grid, xy).interpolate(*np.indices(grid.shape).reshape(2, -1)).mean()
        < 0.01
    )
