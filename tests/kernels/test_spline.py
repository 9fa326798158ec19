import numpy as np
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st

from helpers import compute_rms, run_gmt
from leadline.core.grid import interpolate_bilinear
from leadline.kernels.spline import grid_block_medians


def test_grid_block_medians_matches_gmt_surface_on_real_tracks(data, tmp_path):
    lon, lat, depth = points = np.loadtxt(data / "guinea/soundings.xyz").T
    row, col = (lat + 3) * 60, (lon + 15) * 60
    inside, in_gap = (
        (col > 0) & (col < 300) & (row > 0) & (row < 240),
        (row // 20 + col // 20) % 4 == 0,
    )
    training_mask, validation_mask = inside & ~in_gap, inside & in_gap
    np.savetxt(tmp_path / "in.xyz", points.T[training_mask])
    (tmp_path / "medians.xyz").write_text(
        run_gmt("blockmedian in.xyz -R-15/-10/-3/1 -I1m", tmp_path)
    )
    run_gmt("surface medians.xyz -R-15/-10/-3/1 -I1m -T0.25 -Gout.nc", tmp_path)
    expected = xr.load_dataset(tmp_path / "out.nc").z.to_numpy()
    actual = grid_block_medians(
        row[training_mask], col[training_mask], depth[training_mask], expected.shape
    )
    rms_errors = [
        compute_rms(
            interpolate_bilinear(surface, row[validation_mask], col[validation_mask])
            - depth[validation_mask]
        )
        for surface in (actual, expected)
    ]
    assert (
        compute_rms(
            interpolate_bilinear(actual - expected, row[validation_mask], col[validation_mask])
        )
        < 0.25 * rms_errors[1]
    )
    assert rms_errors[0] < 1.02 * rms_errors[1]


@given(st.integers(20, 60), st.integers(20, 60), st.floats(-50, 50), st.floats(0.05, 1))
def test_grid_block_medians_reproduces_plane(height, width, slope, tension):
    row, col = np.array([0.0, 0, height - 1, height - 1]), np.array([0.0, width - 1] * 2)
    surface = grid_block_medians(row, col, slope * row - col, (height, width), tension)
    np.testing.assert_allclose(
        surface,
        slope * np.arange(height)[:, None] - np.arange(width),
        atol=0.02 * (abs(slope) * height + width),
    )


def test_grid_block_medians_limits_cross_track_slope_for_collinear_points():
    col = np.arange(100.0)
    row = 50 + 0.15 * np.sin(col / 10)
    assert np.abs(grid_block_medians(row, col, 300 * np.sin(col / 10), (100, 100))).max() < 700


def test_grid_block_medians_interpolates_input_points():
    rng = np.random.default_rng(0)
    row, col = rng.uniform(0, 99, (2, 300))
    value = np.sin(row / 9) * np.cos(col / 13)
    assert (
        compute_rms(
            interpolate_bilinear(grid_block_medians(row, col, value, (100, 100)), row, col) - value
        )
        < 0.005
    )
