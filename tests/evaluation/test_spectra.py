import io

import numpy as np
import pytest
import xarray as xr
from scipy.ndimage import gaussian_filter

from helpers import run_gmt
from leadline.core.grid import Grid
from leadline.evaluation.spectra import compute_radial_spectra


def test_compute_radial_spectra_matches_gmt_grdfft(tmp_path):
    rng = np.random.default_rng(0)
    grid = Grid.from_bounds((0, 58, 8, 62), 1 / 32)  # at 60° north, cells are half as wide as high
    values = gaussian_filter(rng.normal(size=grid.shape), (1.5, 3), mode="wrap")
    xr.DataArray(values[::-1], {"lat": grid.y[::-1], "lon": grid.x}, name="z").to_netcdf(
        tmp_path / "a.nc"
    )
    wavelength, power = np.loadtxt(
        io.StringIO(run_gmt("grdfft a.nc -Er+wk+n -Nf+n -fg", tmp_path)), usecols=(0, 1)
    ).T
    spectra = compute_radial_spectra(values, values + rng.normal(0, 0.05, grid.shape), grid)
    band = spectra.wavelength_km.between(12, 60)
    difference = spectra.power_db[band] - np.interp(
        -spectra.wavelength_km[band], -wavelength, 10 * np.log10(power)
    )
    assert np.ptp(spectra.power_db[band]) > 20
    assert difference.std() < 0.6  # GMT's normalisation differs by a constant in dB
    assert spectra.coherence[band].iloc[0] > 0.9 > 0.2 > spectra.coherence.iloc[-1]


def test_compute_radial_spectra_of_white_noise_equals_variance_times_cell_area():
    rng = np.random.default_rng(0)
    grid, noise = Grid(0, 0, 2000, 2000, 200, 200, "EPSG:32631"), rng.normal(0, 5, (200, 200))
    assert compute_radial_spectra(noise, noise, grid).power_db[20:].mean() == pytest.approx(
        20, abs=0.2
    )
