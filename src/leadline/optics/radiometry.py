"""Stored values to remote-sensing reflectance, and the mask of land, cloud and fill."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from leadline.core.quality import Quality
from leadline.kernels.jit import compile_kernel

WATER, LAND, CLOUD, NO_DATA = (
    int(code) for code in (Quality.MAPPED, Quality.LAND, Quality.CLOUD, Quality.NO_DATA)
)
# Glint is white, so it raises all bands; land is brighter in the NIR than in blue or green.
LAND_EXCESS, LAND_NIR_FRACTION = 0.012, 0.12
CLOUD_NIR = 0.16
# No measurement is this negative: it is a band's own fill, after scaling.
FILL_REFLECTANCE = -0.09
# A bottom that raises red by s raises the NIR by about s² times this, which is not glint.
BOTTOM_NIR_FACTOR = 1 / 0.12


@dataclass(frozen=True)
class Atmosphere:
    """6S's form of the correction, by band: y = gain × toa − path; surface = y / (1 + albedo y)."""

    gain: np.ndarray
    path: np.ndarray
    albedo: np.ndarray
    description: str

    @classmethod
    def none(cls, band_count: int) -> Self:
        """Return the identity correction, for surface reflectance.

        Parameters
        ----------
        band_count
            Number of spectral bands.
        """
        return cls(
            np.ones(band_count),
            np.zeros(band_count),
            np.zeros(band_count),
            "corrected by the provider",
        )


@dataclass(frozen=True)
class Glint:
    """The parameters of Hedley's glint correction (eq. 12).

    Attributes
    ----------
    slopes
        Regression slope of each band on the NIR.
    deep_red, deep_nir
        Reflectance of glint-free deep water.
    description
        Summary for reports.
    bottom_nir_factor
        NIR bottom reflectance per squared red bottom reflectance. It is excluded from the glint; 0
        gives the published equation.
    """

    slopes: np.ndarray
    deep_red: float = 0.0
    deep_nir: float = 0.0
    description: str = "not removed"
    bottom_nir_factor: float = BOTTOM_NIR_FACTOR


def convert_to_rrs(
    stored: np.ndarray,
    scaling: np.ndarray,
    glint: Glint,
    atmosphere: Atmosphere,
) -> tuple[np.ndarray, np.ndarray]:
    """Return Rrs in 1/sr and `Quality` codes.

    Parameters
    ----------
    stored
        Stored values as (band, row, column), 0 or NaN where there is no data.
    scaling
        Gain and offset of each band, from stored value to reflectance.
    glint, atmosphere
        Corrections, applied in this order.
    """
    rrs, quality = np.empty(stored.shape, np.float32), np.empty(stored.shape[1:], np.uint8)
    terms = np.c_[scaling, glint.slopes, atmosphere.gain, atmosphere.path, atmosphere.albedo]
    constants = np.array([glint.deep_red, glint.deep_nir, glint.bottom_nir_factor], np.float32)
    _correct_pixels(stored, terms.astype(np.float32), constants, rrs, quality)
    return rrs, quality


@compile_kernel
def _correct_pixels(
    stored: np.ndarray,
    terms: np.ndarray,
    glint_constants: np.ndarray,
    rrs: np.ndarray,
    quality: np.ndarray,
) -> None:
    deep_red, deep_nir, bottom_nir_factor = glint_constants
    band_count, height, width = stored.shape
    zero, one = np.float32(0), np.float32(1)
    measured, surface = (
        np.empty((band_count, width), np.float32),
        np.empty((band_count, width), np.float32),
    )
    glint, missing = np.empty(width, np.float32), np.empty(width, np.bool_)
    for i in range(height):
        # Dark water can be clipped to 0 in one band, so 0 is fill only in both blue and green.
        for j in range(width):
            missing[j] = (stored[0, i, j] == 0) & (stored[1, i, j] == 0)
        for b in range(band_count):
            scale, offset, _, gain, path, _ = terms[b]
            for j in range(width):
                value = np.float32(stored[b, i, j])
                measured[b, j] = value * scale + offset
                surface[b, j] = measured[b, j] * gain - path
                is_valid = (measured[b, j] > FILL_REFLECTANCE) & (measured[b, j] < 1e6)
                missing[j] |= not is_valid
        for j in range(width):
            # Cloud and surf are white, whereas a beach is redder, so bright pixels go by blue.
            nir, blue = surface[3, j], surface[0, j]
            visible = blue if nir > CLOUD_NIR else max(blue, surface[1, j])
            code = CLOUD if nir > CLOUD_NIR else WATER
            code = LAND if nir - visible > LAND_EXCESS + LAND_NIR_FRACTION * nir else code
            quality[i, j] = NO_DATA if missing[j] else code
            excess = measured[3, j] - deep_nir
            bottom = max(measured[2, j] - terms[2, 2] * excess - deep_red, zero)
            excess -= min(bottom * bottom * bottom_nir_factor, max(excess, zero))
            glint[j] = excess if code == WATER else zero
        for b in range(band_count):
            _, _, slope, gain, path, albedo = terms[b]
            for j in range(width):
                y = (measured[b, j] - slope * glint[j]) * gain - path
                value = y / (one + albedo * y) * np.float32(1 / math.pi)
                rrs[b, i, j] = np.float32(np.nan) if missing[j] else value
