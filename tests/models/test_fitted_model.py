from dataclasses import replace

import numpy as np
import pytest
import torch
from rasterio.windows import Window

from helpers import (
    compute_rms,
    fit_model,
    map_with_truth,
)
from leadline.errors import InputError
from leadline.formats.state import read_state, write_state
from leadline.maps.tiles import get_tile_grid, predict_window


@pytest.mark.parametrize("site", ["reef", "seamount"])
def test_tiles_of_a_stored_model_have_no_seams(request, site, tmp_path):
    survey, model = request.getfixturevalue(site), request.getfixturevalue(f"{site}_hybrid")
    grid = survey.predictors.output_grid
    expected = predict_window(model, survey, grid)[0]
    write_state(model, tmp_path / "model.h5")
    model = read_state(tmp_path / "model.h5")
    strips = [predict_window(model, survey, get_tile_grid(grid, index, 3))[0] for index in range(3)]
    np.testing.assert_allclose(np.concatenate(strips, axis=1), expected, atol=1e-3, rtol=1e-6)
    window = Window(31, 17, 35, 41) if site == "seamount" else Window(131, 217, 75, 41)
    actual = predict_window(model, survey, grid.crop(window))[0]
    np.testing.assert_allclose(actual, expected[:, *window.toslices()], atol=1e-3, rtol=1e-6)


def test_gravity_scores_interpolate_the_map(seamount, seamount_hybrid):
    mapped = seamount_hybrid.map(seamount.predictors, Window(80, 90, 2, 1)).depth[0]
    actual = seamount_hybrid.predict(seamount.predictors, np.array([90.0]), np.array([80.25])).depth
    assert actual == pytest.approx(0.75 * mapped[0] + 0.25 * mapped[1])


def test_optical_scores_are_the_maps_own_values(reef, reef_hybrid):
    points = reef.samples[::40]
    mapped = reef_hybrid.map(reef.predictors, reef.predictors.grid.whole)
    scored = reef_hybrid.predict(reef.predictors, points.row, points.col)
    for raster, values in zip(mapped, scored, strict=True):
        np.testing.assert_allclose(
            raster[points.row.astype(int), points.col.astype(int)], values, atol=1e-3
        )


def test_cuda_is_refused_without_a_gpu_and_matches_the_cpu_with_one(seamount, seamount_hybrid):
    if not torch.cuda.is_available():
        with pytest.raises(InputError, match="device is cuda, but"):
            fit_model(seamount, device="cuda")
        return
    depth, _, _, truth = map_with_truth(seamount, seamount_hybrid)
    np.testing.assert_allclose(
        map_with_truth(seamount, replace(seamount_hybrid, device="cuda"))[0], depth, atol=0.5
    )
    trained = map_with_truth(seamount, fit_model(seamount, device="cuda"))[0]
    assert compute_rms(trained - truth) < 1.3 * compute_rms(depth - truth)
