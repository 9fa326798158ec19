"""Estimate sun glint from deep water (Hedley et al. 2005; the optical paper's eq. 12)."""

import numpy as np

from leadline.optics.radiometry import Glint

DARKEST_FRACTION = 0.2
# Below this correlation of red with NIR, the variance is noise and the correction would add more.
MIN_CORRELATION = 0.5
MIN_BLUE_SLOPE = 0.6  # glint is white; turbid water and bright bottoms raise the NIR with the red
EPSILON = 1e-14  # gives a slope of 0 where the NIR is constant


def select_darkest_patches(patches: np.ndarray) -> np.ndarray:
    """Return the patches with the least green minus NIR, a measure that glint does not affect.

    Parameters
    ----------
    patches
        Reflectance of water, as (patch, band, pixel).
    """
    green_excess = (patches[:, 1] - patches[:, 3]).mean(axis=1)
    return patches[green_excess <= np.quantile(green_excess, DARKEST_FRACTION)]


def estimate_dark_water(deep_patches: np.ndarray) -> np.ndarray:
    """Return each band's reflectance in the pixels that have the least glint.

    Parameters
    ----------
    deep_patches
        Reflectance of deep water, as (patch, band, pixel).
    """
    pixels = _flatten_patches(deep_patches)
    return np.median(pixels[:, pixels[3] <= np.quantile(pixels[3], 0.02)], axis=1)


def fit_glint(deep_patches: np.ndarray) -> Glint:
    """Regress each band on the NIR within patches, so that a trend in depth is not fitted.

    Parameters
    ----------
    deep_patches
        Reflectance of deep water, as (patch, band, pixel).
    """
    anomalies = deep_patches - deep_patches.mean(axis=2, keepdims=True)
    covariance = np.cov(_flatten_patches(anomalies))
    slopes = covariance[3] / (covariance[3, 3] + EPSILON)
    correlation = covariance[2, 3] / (np.sqrt(covariance[2, 2] * covariance[3, 3]) + EPSILON)
    if correlation < MIN_CORRELATION or slopes[0] < MIN_BLUE_SLOPE:
        return Glint(np.zeros(len(slopes)), description="none found in deep water")
    dark = estimate_dark_water(deep_patches)
    return Glint(slopes, dark[2], dark[3], f"removed; {_describe_slopes(slopes)}")


def fit_published_glint(deep_patches: np.ndarray) -> Glint:
    """Fit eq. 12 as published: R′ = R − b (NIR − min NIR), with b by ordinary least squares.

    It is applied to all water, so it also removes any bottom reflectance in the NIR.

    Parameters
    ----------
    deep_patches
        Reflectance of deep water, as (patch, band, pixel).
    """
    pixels = _flatten_patches(deep_patches)
    covariance = np.cov(pixels)
    slopes = covariance[3] / (covariance[3, 3] + EPSILON)
    description = f"removed as published; {_describe_slopes(slopes)}"
    return Glint(slopes, 0.0, float(pixels[3].min()), description, bottom_nir_factor=0.0)


def _flatten_patches(patches: np.ndarray) -> np.ndarray:
    return patches.transpose(1, 0, 2).reshape(patches.shape[1], -1)


def _describe_slopes(slopes: np.ndarray) -> str:
    return "blue, green and red slopes " + ", ".join(f"{slope:.2f}" for slope in slopes[:3])
