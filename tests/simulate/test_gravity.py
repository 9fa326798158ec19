import numpy as np
import pytest

from leadline.core.grid import Grid
from leadline.simulate.gravity import compute_parker_spectrum, simulate_altimetry_fields

GRID = Grid(0, 0, 1000, 1000, 64, 64, "EPSG:32631")
WAVENUMBER = 2 * np.pi / 32_000  # rad/m
SINUSOID = np.tile(np.cos(WAVENUMBER * GRID.x), (64, 1))


def test_compute_parker_spectrum_matches_closed_form_for_sinusoid():
    anomaly = np.fft.irfft2(compute_parker_spectrum(4000 - 10 * SINUSOID, GRID))
    expected = 0.04193 * 1.67 * 10 * np.exp(-4000 * WAVENUMBER) * SINUSOID
    np.testing.assert_allclose(anomaly, expected, atol=1e-3)


def test_altimetry_gradient_equals_anomaly_times_wavenumber():
    fields = simulate_altimetry_fields(4000 - 1000 * SINUSOID, GRID, np.random.default_rng(0))
    assert fields["curv"].std() / fields["grav"].std() == pytest.approx(WAVENUMBER * 1e4, rel=0.1)
