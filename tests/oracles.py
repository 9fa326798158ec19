"""Reference implementation of UQAA, for comparison with SciPy's solver."""

import numpy as np


def compute_modelled_u(chlorophyll, cdom, bands):
    """Return u = b / (a + b) per band, by the optical paper's eqs. 1 to 8.

    a is the absorption and b is the backscattering coefficient.

    Parameters
    ----------
    chlorophyll
        Concentration in mg/m³.
    cdom
        CDOM absorption at 440 nm, in 1/m.
    bands
        Optical constants of each band.
    """
    wavelength_nm, aw, bw, a0, a1 = np.array(
        [(b.centre_nm, b.water_absorption, b.water_backscatter, b.a0, b.a1) for b in bands]
    ).T
    pigment = 0.06 * chlorophyll**0.65
    a = (
        aw
        + np.maximum(a0 + a1 * np.log(pigment), 0) * pigment
        + cdom * np.exp(-0.015 * (wavelength_nm - 440))
    )
    b = bw + 0.0111 * chlorophyll**0.62 * (550 / wavelength_nm) ** 0.67875
    return b / (a + b)


def build_uqaa_problem(rrs, bands):
    """Return the `least_squares` arguments for one pixel, by eqs. 9 and 10 and Table 1.

    Parameters
    ----------
    rrs
        Remote-sensing reflectance in blue, green, red and NIR, in 1/sr.
    bands
        Optical constants of those bands.
    """
    rrs = rrs.astype(float)
    u = (np.sqrt(0.08945**2 + 4 * 0.1247 * rrs / (0.52 + 1.7 * rrs)) - 0.08945) / (2 * 0.1247)
    chlorophyll = (0.05 * (rrs[0] / rrs[1]) ** -1.7 / 0.06) ** (1 / 0.65)
    initial_values = np.clip([chlorophyll, 0.09 * chlorophyll**0.65], 2e-4, [4.9, 0.9])
    return {
        "fun": lambda parameters: compute_modelled_u(*parameters, bands) - u,
        "x0": initial_values,
        "bounds": ([1e-4] * 2, [5, 1]),
    }
