from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest

from helpers import (
    compute_rms,
    fit_model,
    load_survey,
    map_with_truth,
    read_tif,
    write_tif,
)
from leadline.core.quality import Quality
from leadline.models.hybrid import optical
from leadline.optics.prepare import prepare_scene
from leadline.simulate.seafloor import compute_true_depth


def test_reef_is_recovered_and_deep_water_is_masked(reef, reef_hybrid):
    depth, half_width, quality, truth = map_with_truth(reef, reef_hybrid)
    is_visible = (truth > 0) & (truth < 20) & (quality != Quality.CLOUD)
    assert np.isfinite(depth[is_visible]).mean() > 0.98
    assert compute_rms((depth - truth)[is_visible]) < 0.4
    assert np.mean((np.abs(depth - truth) <= half_width)[is_visible]) > 0.9
    assert np.isfinite(depth[(truth > 60) | (truth < -1)]).mean() < 0.002
    assert (np.isfinite(depth) == (quality == Quality.MAPPED)).all()


def test_a_few_soundings_do_no_harm_and_many_help(reef):
    errors = []
    for count in (0, 5, 200):
        points = reef.samples.subsample(count, np.random.default_rng(0))
        depth, half_width, _, truth = map_with_truth(reef, fit_model(reef, points=points))
        is_scored = (truth > 0) & (truth < 15) & np.isfinite(depth)
        assert is_scored.sum() > 0.9 * np.sum((truth > 0) & (truth < 15))
        assert np.mean((np.abs(depth - truth) <= half_width)[is_scored]) > 0.85
        errors.append(compute_rms((depth - truth)[is_scored]))
    assert errors[2] < 0.7 * errors[0] < 0.4 * truth[is_scored].std()
    assert errors[1] < 1.1 * errors[0]


@pytest.mark.parametrize("count", [1, 2, 3])
def test_a_few_soundings_give_a_finite_interval(reef, count):
    model = fit_model(reef, points=reef.samples.subsample(count, np.random.default_rng(0)))
    estimate = model.predict(reef.predictors, reef.samples.row[::50], reef.samples.col[::50])
    assert np.mean(np.abs(estimate.depth - reef.samples.depth[::50]) <= estimate.half_width) > 0.75


def test_one_mistyped_depth_does_not_bend_the_map(reef):
    points = reef.samples[reef.samples.depth < 12].subsample(40, np.random.default_rng(0))
    mistyped = replace(
        points, depth=np.where(points.depth == np.sort(points.depth)[10], 10, 1) * points.depth
    )
    clean, dirty = (fit_model(reef, points=training) for training in (points, mistyped))
    assert (clean.diagnostics["unused_points"], dirty.diagnostics["unused_points"]) == (0, 1)
    (expected, _, _, truth), (actual, *_) = (
        map_with_truth(reef, model) for model in (clean, dirty)
    )
    assert compute_rms((actual - expected)[truth < 12]) < 0.25


def test_shallow_soundings_do_not_turn_deep_water_into_shoals(reef):
    model = fit_model(reef, points=reef.samples[reef.samples.depth < 10], training_points=600)
    depth, half_width, _, truth = map_with_truth(reef, model)
    assert np.mean((depth + half_width < truth)[truth > 15]) < 0.01
    assert np.isfinite(depth[(truth > 0.5) & (truth < 6)]).mean() > 0.9


def test_soundings_in_optically_deep_water_do_not_bend_the_fit(reef, tmp_path):
    grid, rng = reef.predictors.grid, np.random.default_rng(0)
    lon, lat = grid.get_coordinates(*(rng.uniform(20, size - 20, 900) for size in grid.shape))
    pd.DataFrame({"lon": lon, "lat": lat, "depth": compute_true_depth(lon, lat)}).to_csv(
        tmp_path / "d.csv"
    )
    survey = load_survey(reef.predictors.scene, tmp_path / "d.csv", 0.85, positive="down")
    depth, _, quality, truth = map_with_truth(survey, fit_model(survey))
    assert np.sum(survey.samples.depth > 40) > 300
    assert compute_rms((depth - truth)[truth < 15]) < 0.6
    assert np.isin(quality[truth > 80], (Quality.TOO_DEEP, Quality.NO_DATA)).mean() > 0.99


@pytest.mark.parametrize("max_ensemble_pixels", [optical.MAX_ENSEMBLE_PIXELS, 0])
def test_unsounded_shoals_in_a_real_scene_are_mapped(
    ponce, ponce_image, tmp_path, monkeypatch, max_ensemble_pixels
):
    """Squares of Ponce's reef flat are copied into water of 12 to 19 m."""
    monkeypatch.setattr(optical, "MAX_ENSEMBLE_PIXELS", max_ensemble_pixels)
    grid, bands = read_tif(ponce_image.path)
    corners = list(product((40, 100, 160), (30, 80)))
    is_unsounded = np.zeros(grid.shape, bool)
    for index, (row, col) in enumerate(corners):
        bands[:, row : row + 5, col : col + 5] = bands[
            :, 232:237, 290 + 8 * index : 295 + 8 * index
        ]
        is_unsounded[row : row + 5, col : col + 5] = True
    path = write_tif(tmp_path / "scene.tif", bands, grid)
    points = ponce.samples[
        ~is_unsounded[ponce.samples.row.astype(int), ponce.samples.col.astype(int)]
    ][::100]
    source = replace(
        ponce.predictors, scene=prepare_scene(ponce_image.model_copy(update={"path": str(path)}))
    ).cache_points(points)
    depth = ponce.model().fit(source, points).map(source, grid.whole).depth
    assert max(np.nanmin(depth[row : row + 5, col : col + 5]) for row, col in corners) < 4
    assert min(np.nanmedian(depth[row + 10 : row + 15, col : col + 5]) for row, col in corners) > 10


def test_interval_covers_outside_a_compact_survey(ponce):
    points, is_covered = ponce.samples, []
    for row, col in product((70, 210), (75, 220, 370)):
        is_inside = np.hypot(points.row - row, points.col - col) < 50
        model = fit_model(ponce, points=points[is_inside], training_points=200)
        withheld = points[~is_inside][::20]
        depth, half_width, quality = model.predict(ponce.predictors, withheld.row, withheld.col)
        assert np.mean(quality[withheld.depth < 3] == Quality.TOO_DEEP) < 0.05
        is_covered += list((np.abs(depth - withheld.depth) <= half_width)[np.isfinite(depth)])
    assert np.mean(is_covered) > 0.85
