"""Compute `leadline/optics/sixs_table.npz` with the 6S program, version 1.1.

Needs `sixs` from conda-forge on the PATH, and takes about 80 minutes of CPU time. Each run's output
is cached, so adding a sensor to `leadline.core.sensors` and rerunning takes a minute.
"""

import argparse
import hashlib
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from Py6S import PredefinedWavelengths
from scipy.linalg import cho_factor, cho_solve
from scipy.optimize import minimize
from scipy.stats import qmc

from leadline.core.sensors import NARROW_NIR, SENSORS
from leadline.optics.sixs import NARROW_NIR_KEY, TABLE_PATH
from leadline.optics.sixs_interpolation import Hyperparameters, approximate_path, compute_covariance

# 6S's code of each aerosol model, and the size of its design. Sea salt has a rainbow and a glory,
# which take more runs to resolve.
AEROSOLS = {"maritime": (2, 512), "continental": (1, 256), "urban": (3, 256), "desert": (5, 256)}
# 6S's code of each standard atmosphere.
PROFILES = {
    "tropical": 1,
    "midlatitude_summer": 2,
    "midlatitude_winter": 3,
    "subarctic_summer": 4,
    "subarctic_winter": 5,
}
NO_GASES, NO_AEROSOL = "0", 0
CLEAR_RUN_COUNT = 128
SENTINEL_BANDS = {"coastal": 1, "blue": 2, "green": 3, "red": 4, "red_edge": 5, "nir": 8}
LANDSAT_BANDS = {"coastal": 1, "blue": 2, "green": 3, "red": 4, "nir": 5}
# Response curves that 6S has. Other sensors get a flat filter between the band's edges.
RESPONSE_CURVES = {
    "sentinel2a": ("S2A_MSI_0", SENTINEL_BANDS),
    "sentinel2b": ("S2B_MSI_0", SENTINEL_BANDS),
    "landsat8": ("LANDSAT_OLI_B", LANDSAT_BANDS),
    "landsat9": ("LANDSAT_OLI_B", LANDSAT_BANDS),
}
STEP_UM = 0.0025
WAVELENGTHS_UM = 0.4 + STEP_UM * np.arange(209)
# Columns of 6S's spectral output.
GAS, DOWNWARD, UPWARD, ALBEDO, PATH, IRRADIANCE = range(1, 7)


def sample_conditions(count: int) -> np.ndarray:
    """Return `count` rows of sun zenith, view zenith, relative azimuth and aerosol depth.

    They are a Sobol sequence, made denser at the edges of its range and in clear air.
    """
    sun, view, azimuth, depth = qmc.Sobol(4, seed=0).random(1024)[:count].T
    sun_zenith = 77 * np.sin(np.pi / 2 * sun) ** 1.3
    view_zenith = 57 * np.sin(np.pi / 2 * view) ** 2
    return np.c_[sun_zenith, view_zenith, 180 * azimuth**1.2, 0.01 + 2.09 * depth**2].round(3)


def sample_steep_conditions(count: int) -> np.ndarray:
    """Return `count` rows each near backscatter and at oblique angles, where the path is steep."""
    a, b, azimuth, depth = qmc.Sobol(4, seed=1).random(128)[:count].T
    aerosol_depth = 0.01 + 1.1 * depth**2
    backscatter = np.c_[57 * a + 16 * b**2, 57 * a, 12 * azimuth**2, aerosol_depth]
    oblique = np.c_[77 - 32 * a**1.5, 57 - 32 * b**1.5, 90 - 90 * np.cos(np.pi * azimuth)]
    return np.r_[backscatter, np.c_[oblique, aerosol_depth]].round(3)


def sample_typical_conditions() -> np.ndarray:
    """Return further rows in the range of the scenes that bathymetry is made from."""
    sun, view, azimuth, depth = qmc.Sobol(4, seed=2).random(128).T
    return np.c_[72 * sun**0.6, 47 * view**0.8, 180 * azimuth, 0.01 + 0.54 * depth].round(3)


def run_sixs(cache: Path, conditions: np.ndarray, gases: str, aerosol_code: int) -> np.ndarray:
    """Return 6S's spectral output over a black surface, with a row for each of `WAVELENGTHS_UM`."""
    sun, view, azimuth, depth = conditions
    aerosol = f"{aerosol_code}\n0\n{depth}" if aerosol_code else "0\n-1"
    deck = (
        f"0\n{sun} 0 {view} {azimuth} 4 4\n{gases}\n{aerosol}\n"
        "0\n-1000\n"  # sea level, seen from orbit
        "-2\n0.4 0.92\n"  # print every wavelength
        "0\n0\n0\n0\n-1\n"  # a uniform black surface, and no correction
    )
    path = cache / f"{hashlib.sha256(deck.encode()).hexdigest()[:16]}.txt"
    if not path.exists():
        path.write_text(subprocess.check_output(["sixs"], input=deck, text=True))
    lines = path.read_text().splitlines()
    return np.array([line.strip("* ").split() for line in lines if line.startswith("*0.")], float)


def build_response(sensor: str, band_name: str) -> np.ndarray:
    """Return a band's filter at `WAVELENGTHS_UM`, with 6S's rounding and trapezoid weights."""
    band = SENSORS[sensor][band_name] if sensor in SENSORS else NARROW_NIR
    low, high, curve = band.low_nm / 1000, band.high_nm / 1000, np.ones(len(WAVELENGTHS_UM))
    if sensor in RESPONSE_CURVES:
        prefix, numbers = RESPONSE_CURVES[sensor]
        _, low, high, curve = getattr(PredefinedWavelengths, f"{prefix}{numbers[band_name]}")
    first, last = (int((edge - WAVELENGTHS_UM[0]) / STEP_UM + 0.5) for edge in (low, high))
    response = np.zeros(len(WAVELENGTHS_UM))
    response[first : last + 1] = curve[: last + 1 - first]
    response[[first, last]] /= 2
    return response


def fit_hyperparameters(
    conditions: np.ndarray, path: np.ndarray, rayleigh_depth: np.ndarray
) -> np.ndarray:
    """Return the `Hyperparameters` under which `path`, by run and band, is most likely.

    Only the bands that see the seabed count, and only aerosol depths at which they can.
    """
    is_visible, is_clear = rayleigh_depth > 0.06, conditions[:, 3] < 1.2
    conditions, path, start = (
        conditions[is_clear],
        path[is_clear][:, is_visible],
        np.array(Hyperparameters()),
    )

    def compute_loss(log_factors: np.ndarray) -> float:
        shape = Hyperparameters(*start * np.exp(log_factors))
        residuals = np.log(path / approximate_path(conditions, rayleigh_depth[is_visible], shape))
        residuals -= residuals.mean(axis=0)
        covariance = compute_covariance(conditions, conditions, shape)
        factor = cho_factor(covariance + shape.nugget * np.eye(len(conditions)))
        variances = (residuals * cho_solve(factor, residuals)).mean(axis=0)
        return np.log(variances).mean() / 2 + np.log(np.diag(factor[0])).mean()

    bounds, options = [(-4, 4)] * len(start), {"maxiter": 25, "eps": 1e-4}
    return start * np.exp(minimize(compute_loss, 0 * start, bounds=bounds, options=options).x)


def compute_table(cache: Path) -> dict[str, np.ndarray]:
    """Return the arrays that `leadline.optics.sixs` describes. `cache` holds each run's output."""
    bands: list[tuple[str, ...]] = [
        (sensor, name) for sensor in SENSORS for name in SENSORS[sensor]
    ]
    bands.append(tuple(NARROW_NIR_KEY.split("/")))
    responses = np.array([build_response(*band) for band in bands])

    def run_design(conditions: np.ndarray, gases: str, aerosol_code: int) -> np.ndarray:
        """Return band means by run, output column and band."""
        with ThreadPoolExecutor(2) as pool:
            spectra = pool.map(lambda row: run_sixs(cache, row, gases, aerosol_code), conditions)
        stacked = np.array(list(spectra))
        weights = responses * stacked[0, :, IRRADIANCE]
        return (stacked.mT @ (weights.T / weights.sum(axis=1))).astype(np.float32)

    def select_scattering(means: np.ndarray) -> np.ndarray:
        transmittance = means[:, DOWNWARD] * means[:, UPWARD]
        return np.stack([means[:, PATH], transmittance, means[:, ALBEDO]], axis=1)

    clear = sample_conditions(CLEAR_RUN_COUNT) * [1, 1, 1, 0]
    table = {"bands": np.array(["/".join(band) for band in bands]), "clear/conditions": clear}
    table["clear"] = select_scattering(run_design(clear, NO_GASES, NO_AEROSOL))
    table["rayleigh_depth"] = table["clear"][0, 2]  # the spherical albedo is close to it
    for name, code in PROFILES.items():
        means = run_design(clear, str(code), NO_AEROSOL)
        table[name] = np.concatenate([select_scattering(means), means[:, None, GAS]], axis=1)
    for name, (code, count) in AEROSOLS.items():
        conditions = np.r_[
            sample_conditions(count),
            sample_steep_conditions(count // 8),
            sample_typical_conditions(),
        ]
        table[f"{name}/conditions"] = conditions
        table[name] = select_scattering(run_design(conditions, NO_GASES, code))
        table[f"{name}/hyperparameters"] = fit_hyperparameters(
            conditions, table[name][:, 0], table["rayleigh_depth"]
        )
    return table


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cache", type=Path, help="directory for the output of each run")
    cache_directory = parser.parse_args().cache
    cache_directory.mkdir(parents=True, exist_ok=True)
    np.savez_compressed(TABLE_PATH, allow_pickle=False, **compute_table(cache_directory))
