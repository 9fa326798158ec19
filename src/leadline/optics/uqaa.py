"""The updated quasi-analytical algorithm (the optical paper's eqs. 1–10 and its Table 1)."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from leadline.core.parallel import map_in_chunks
from leadline.core.sensors import Band
from leadline.kernels.jit import compile_inline, compile_kernel

G0, G1 = 0.08945, 0.1247
BACKSCATTER_SLOPE = 0.67875
LOG_C_MIN, LOG_C_MAX = math.log(1e-4), math.log(5.0)
AG_MIN, AG_MAX = 1e-4, 1.0
MAX_ITERATIONS, TOLERANCE = 60, 1e-7


class WaterQuality(NamedTuple):
    chlorophyll: np.ndarray  # C, mg/m³
    cdom: np.ndarray  # a_g(440), 1/m
    misfit: np.ndarray  # the sum of squared differences in u
    bounds: np.ndarray  # bit flags for the lower and upper bound: 1 and 2 for C, 4 and 8 for a_g


def uqaa(rrs: np.ndarray, bands: Sequence[Band]) -> WaterQuality:
    """Retrieve chlorophyll concentration C and CDOM absorption a_g(440) for each pixel.

    Parameters
    ----------
    rrs
        Remote-sensing reflectance in 1/sr, with blue, green, red and NIR first along axis 0.
    bands
        Optical constants of those bands.

    Returns
    -------
    WaterQuality
        Arrays of shape `rrs.shape[1:]`, NaN where any of the four bands is NaN.

    Examples
    --------
    >>> from leadline.core.sensors import CORE_BANDS, SENSORS
    >>> bands = [SENSORS["worldview2"][name] for name in CORE_BANDS]
    >>> water = uqaa(np.array([[0.0062], [0.0026], [0.0003], [0.00003]]), bands)
    >>> f"{water.chlorophyll[0]:.3f} mg/m³, {water.cdom[0]:.3f} per m"
    '0.075 mg/m³, 0.022 per m'
    """
    pixels = np.ascontiguousarray(rrs[:4].reshape(4, -1), np.float32)
    out, constants = np.empty(pixels.shape, np.float32), _build_band_constants(bands[:4])
    map_in_chunks(
        lambda chunk: _solve_pixels(pixels, constants, chunk.start, chunk.stop, out),
        len(out[0]),
        2**15,
    )
    return WaterQuality(*out.reshape(4, *rrs.shape[1:]))


def _build_band_constants(bands: Sequence[Band]) -> np.ndarray:
    """Return one row per band: a_w, b_bw, a0, a1, and the CDOM and particle spectral factors."""
    wavelength_nm = np.array([band.centre_nm for band in bands])
    return np.column_stack(
        [
            [(band.water_absorption, band.water_backscatter, band.a0, band.a1) for band in bands],
            np.exp(-0.015 * (wavelength_nm - 440)),  # eq. 4
            0.0111 * (550 / wavelength_nm) ** BACKSCATTER_SLOPE,  # eqs. 2 and 3
        ]
    )


@compile_inline
def _linearise_cost(
    log_c: float, ag: float, u: np.ndarray, constants: np.ndarray
) -> tuple[float, ...]:
    """Return the cost, half its gradient (gc, ga) and the Gauss–Newton matrix (cc, ca, aa).

    The variables are ln C and a_g(440). `u` is the observed b / (a + b) per band, where a is the
    absorption and b is the backscattering coefficient.
    """
    log_pigment = math.log(0.06) + 0.65 * log_c  # eq. 1
    pigment, particles = math.exp(log_pigment), math.exp(0.62 * log_c)
    cost = gc = ga = cc = ca = aa = 0.0
    for band in range(4):
        spectral_shape = (
            constants[band, 2] + constants[band, 3] * log_pigment
        )  # eq. 5, which is negative at very low C
        phyto = max(spectral_shape, 0.0) * pigment
        d_phyto = 0.65 * (phyto + constants[band, 3] * pigment) if spectral_shape > 0 else 0.0
        a, b = (
            constants[band, 0] + phyto + ag * constants[band, 4],
            constants[band, 1] + particles * constants[band, 5],
        )  # eqs. 6 and 7
        inverse = 1 / (a + b)
        residual = b * inverse - u[band]  # eq. 8
        jacobian_c = (0.62 * particles * constants[band, 5] * a - b * d_phyto) * inverse * inverse
        jacobian_ag = -b * constants[band, 4] * inverse * inverse
        cost += residual * residual
        gc, ga = gc + jacobian_c * residual, ga + jacobian_ag * residual
        cc = cc + jacobian_c * jacobian_c
        ca = ca + jacobian_c * jacobian_ag
        aa = aa + jacobian_ag * jacobian_ag
    return cost, gc, ga, cc, ca, aa


@compile_inline
def _minimise_cost(
    log_c: float, ag: float, u: np.ndarray, constants: np.ndarray
) -> tuple[float, float, float]:
    """Minimise the cost by bounded Levenberg–Marquardt; return ln C, a_g(440) and the cost.

    A variable is fixed at its bound while the descent direction points out of bounds. p and q
    are the damped diagonal of the Gauss–Newton matrix.
    """
    cost, gc, ga, cc, ca, aa = _linearise_cost(log_c, ag, u, constants)
    damping = 1e-3
    for _ in range(MAX_ITERATIONS):
        c_is_fixed = (log_c <= LOG_C_MIN and gc > 0) or (log_c >= LOG_C_MAX and gc < 0)
        ag_is_fixed = (ag <= AG_MIN and ga > 0) or (ag >= AG_MAX and ga < 0)
        p, q = cc * (1 + damping) + 1e-30, aa * (1 + damping)
        if c_is_fixed or ag_is_fixed:
            step_c, step_ag = 0.0 if c_is_fixed else -gc / p, 0.0 if ag_is_fixed else -ga / q
        else:
            step_c = (ca * ga - q * gc) / (p * q - ca * ca)
            step_ag = -(ga + ca * step_c) / q
        if -(step_c * gc + step_ag * ga) <= TOLERANCE * cost + 1e-16:
            break
        # If one variable is clipped, the other takes its conditionally optimal step.
        new_c = min(max(log_c + min(max(step_c, -3.0), 3.0), LOG_C_MIN), LOG_C_MAX)
        unclipped_ag = ag if ag_is_fixed else ag - (ga + ca * (new_c - log_c)) / q
        new_ag = min(max(unclipped_ag, AG_MIN), AG_MAX)
        if new_ag != unclipped_ag and not c_is_fixed:
            step_c = min(max(-(gc + ca * (new_ag - ag)) / p, -3.0), 3.0)
            new_c = min(max(log_c + step_c, LOG_C_MIN), LOG_C_MAX)
        candidate = _linearise_cost(new_c, new_ag, u, constants)
        if candidate[0] < cost:
            log_c, ag, damping = new_c, new_ag, damping * 0.2
            cost, gc, ga, cc, ca, aa = candidate
        else:
            damping = max(damping * 8, 0.1)
    return log_c, ag, cost


@compile_kernel
def _solve_pixels(
    rrs: np.ndarray, constants: np.ndarray, start: int, stop: int, out: np.ndarray
) -> None:
    u = np.empty(4)
    for pixel in range(start, stop):
        for band in range(4):
            subsurface_rrs = rrs[band, pixel] / (0.52 + 1.7 * rrs[band, pixel])  # eq. 9
            u[band] = (math.sqrt(max(G0 * G0 + 4 * G1 * subsurface_rrs, 0.0)) - G0) / (
                2 * G1
            )  # eq. 10
        if np.isnan(rrs[0, pixel] + rrs[1, pixel] + rrs[2, pixel] + rrs[3, pixel]):
            out[:, pixel] = np.nan
            continue
        ratio = max(rrs[0, pixel], 1e-5) / max(rrs[1, pixel], 1e-5)  # initial values from Table 1
        log_c = (math.log(0.05 / 0.06) - 1.7 * math.log(ratio)) / 0.65
        log_c = min(max(log_c, LOG_C_MIN), LOG_C_MAX)
        ag = min(max(0.09 * math.exp(0.65 * log_c), AG_MIN), AG_MAX)
        log_c, ag, cost = _minimise_cost(log_c, ag, u, constants)
        out[0, pixel], out[1, pixel], out[2, pixel] = math.exp(log_c), ag, cost
        out[3, pixel] = (
            (log_c <= LOG_C_MIN)
            + 2 * (log_c >= LOG_C_MAX)
            + 4 * (ag <= AG_MIN)
            + 8 * (ag >= AG_MAX)
        )
