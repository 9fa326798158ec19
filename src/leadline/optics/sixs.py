"""Atmospheric correction from a table of runs of the 6S radiative-transfer code, version 1.1.

`tools/compute_sixs_table.py` writes the table. Its arrays of results are indexed by run, quantity
and band. The quantities are path reflectance, two-way scattering transmittance and spherical
albedo:

- one array per aerosol model, without gases, at the rows of `<model>/conditions`;
- `clear`, with neither gases nor aerosol, at the rows of `clear/conditions`;
- one per standard atmosphere, with gases and no aerosol, at those rows too. These have a fourth
  quantity, the two-way gas transmittance.

Its other arrays are:

- `bands`, the key `<sensor>/<band>` of each band;
- `rayleigh_depth`, the approximate molecular optical depth of each band, which scales the analytic
  path reflectance that is divided out before interpolation;
- `<model>/hyperparameters`, the fields of `sixs_interpolation.Hyperparameters` in order, fitted to
  that aerosol model's runs by maximum likelihood.
"""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from scipy.optimize import brentq

from leadline.config.inputs import Geometry
from leadline.config.methods import Correction
from leadline.errors import InputError
from leadline.formats.imagery.stack import Imagery
from leadline.optics.radiometry import Atmosphere
from leadline.optics.sixs_interpolation import Hyperparameters, fit_interpolator

TABLE_PATH = Path(__file__).with_name("sixs_table.npz")
MAX_ZENITH_DEGREES = {"sun_zenith": 75, "view_zenith": 55}
NARROW_NIR_KEY = "sentinel2/narrow_nir"
DEFAULT_AEROSOL_DEPTH = 0.1
MAX_ESTIMATED_AEROSOL_DEPTH = 1.0
PROFILE_NAMES = {
    "T": "tropical",
    "M": "midlatitude_summer",
    "m": "midlatitude_winter",
    "S": "subarctic_summer",
    "s": "subarctic_winter",
}
# The standard atmosphere by month, at each 10° from 80°S to 80°N, as Py6S selects it.
PROFILES_BY_MONTH = (
    *["mmmSSMTTTTTMSmmss"] * 4,
    *["mmmSSMTTTTTMSSmms"] * 2,
    *["smmmSMMTTTTTMSSmm"] * 2,
    *["mmmmSMMTTTTTMSSmm"] * 2,
    *["mmmSSMTTTTTMSSmss"] * 2,
)


def _require_tabulated_geometry(geometry: Geometry) -> None:
    """Raise `InputError` if a zenith angle of `geometry` is outside the table."""
    for key, limit in MAX_ZENITH_DEGREES.items():
        if (angle := getattr(geometry, key)) > limit:
            raise InputError(
                f"{key} is {angle:g}°, and the 6S table ends at {limit}°. Use a less oblique "
                "scene, or set atmosphere: dark_pixel."
            )


def estimate_sixs_atmosphere(
    imagery: Imagery, settings: Correction, dark: np.ndarray | None
) -> Atmosphere:
    """Return the correction of each band of a scene at sea level.

    Parameters
    ----------
    imagery
        A top-of-atmosphere scene, with its geometry. One with no time is taken to be of April.
    settings
        The aerosol model and, optionally, its optical depth at 550 nm.
    dark
        Top-of-atmosphere reflectance of deep water by band, from which that depth is otherwise
        estimated; None if the scene has no open water.
    """
    get_coefficients = _build_coefficient_function(imagery, settings.aerosol)
    if settings.aerosol_depth is not None:
        depth, origin = settings.aerosol_depth, "given"
    elif dark is None:
        depth, origin = DEFAULT_AEROSOL_DEPTH, "assumed, as the scene has no open water"
    else:

        def compute_excess(aerosol_depth: float) -> float:
            """Return by how much the atmosphere alone outshines dark water in blue or the NIR."""
            gain, path, _ = get_coefficients(aerosol_depth)
            return float((path / gain - dark)[[0, 3]].max())

        low, high, origin = 0.0, MAX_ESTIMATED_AEROSOL_DEPTH, "from dark water"
        if compute_excess(low) >= 0:
            depth = low
        elif compute_excess(high) <= 0:
            depth = high
        else:
            depth = brentq(compute_excess, low, high, xtol=1e-4)
    gain, path, albedo = get_coefficients(depth)
    description = f"6S, {settings.aerosol} aerosol of optical depth {depth:.2f} ({origin})"
    return Atmosphere(gain, path, albedo, description)


def _build_coefficient_function(imagery: Imagery, aerosol: str) -> Callable[[float], np.ndarray]:
    """Return a function from aerosol depth to 6S's gain, path and albedo, by band."""
    geometry = imagery.geometry
    assert geometry is not None
    _require_tabulated_geometry(geometry)
    azimuth = geometry.sun_azimuth - geometry.view_azimuth
    angles = (geometry.sun_zenith, geometry.view_zenith, azimuth)
    latitude = np.clip(np.mean(imagery.grid.lonlat_bounds[1::2]), -80, 80)
    month = imagery.time.month if imagery.time else 4
    profile = PROFILE_NAMES[PROFILES_BY_MONTH[month - 1][round(latitude / 10) + 8]]
    with np.load(TABLE_PATH) as table:
        keys = [f"{imagery.sensor}/{name}" for name in imagery.layers]
        keys[3] = NARROW_NIR_KEY if imagery.narrow_nir else keys[3]
        bands = [table["bands"].tolist().index(key) for key in keys]
        model = (
            table["rayleigh_depth"][bands],
            Hyperparameters(*table[f"{aerosol}/hyperparameters"]),
        )
        clear_runs = np.concatenate([table["clear"], table[profile]], axis=1)[..., bands]
        # The path is interpolated as a ratio to that without gases, whose errors then cancel.
        clear_runs[:, 3] /= clear_runs[:, 0]
        clear = fit_interpolator(table["clear/conditions"], clear_runs, *model)((*angles, 0))
        clear[3] *= clear[0]
        interpolate = fit_interpolator(
            table[f"{aerosol}/conditions"], table[aerosol][..., bands], *model
        )
    rayleigh, with_gases, gas_transmittance = clear[:3], clear[3:6], clear[6]

    def get_coefficients(aerosol_depth: float) -> np.ndarray:
        hazy = interpolate((*angles, aerosol_depth))
        path = with_gases[0] + (hazy[0] - rayleigh[0]) * gas_transmittance
        gain = rayleigh[1] / (hazy[1] * with_gases[1] * gas_transmittance)
        return np.array([gain, gain * path, hazy[2] + with_gases[2] - rayleigh[2]])

    return get_coefficients
