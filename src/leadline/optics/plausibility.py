"""Detect a wrong scale, offset, quantity or band order from a sample of reflectance."""

import numpy as np

from leadline.core.sensors import CORE_BANDS
from leadline.formats.imagery.stack import Imagery
from leadline.optics.dark_pixel import compute_scattering_atmosphere
from leadline.optics.glint import select_darkest_patches

MIN_PATCH_COUNT = 20
BLACK_REFLECTANCE = 0.0005  # five counts of Sentinel-2; level 2A clips open sea to one
# Sentinel-2 adds 0.1 to every band and Landsat level 2 adds 0.2; the margin allows for noise.
OFFSET_REFLECTANCE = 0.095
# Overcorrection leaves water slightly negative. Subtracting 0.1 twice leaves its NIR near −0.1.
MIN_GREEN, MIN_MEDIAN = -0.01, -0.05
# The clearest ocean has an Rrs near 0.016/sr in the blue (Morel & Maritorena 2001), a reflectance
# of 0.05; the limit is three times that. Sand that bright is under a few metres of water at most,
# which absorbs 0.09 more per metre in the green, both ways, than in the blue (see `SENSORS`).
MAX_BLUE_WATER, MAX_SAND_BLUE_RATIO = 0.15, 1.3
# No water is darker than the air above it. The margin covers the single-scattering approximation.
MIN_RAYLEIGH_FRACTION = 0.75


def find_reflectance_error(imagery: Imagery, pixels: np.ndarray, patches: np.ndarray) -> str | None:
    """Return the cause and remedy if a sample cannot be reflectance of the stated level.

    Parameters
    ----------
    imagery
        Metadata of the image.
    pixels
        Uncorrected reflectance of any surface, as (band, pixel).
    patches
        Uncorrected reflectance of water, as (patch, band, pixel).
    """
    pixels, patches = pixels[:4], patches[:, :4]
    if error := _find_scale_error(imagery, pixels):
        return error
    deep_water = None
    if len(patches) > MIN_PATCH_COUNT:
        deep_water = np.median(select_darkest_patches(patches), axis=(0, 2))
    return (
        _find_offset_error(imagery, pixels, patches, deep_water)
        or _find_water_colour_error(imagery, deep_water)
        or _find_land_colour_error(imagery, pixels)
        or _find_radiance_error(imagery, pixels)
    )


def _find_scale_error(imagery: Imagery, pixels: np.ndarray) -> str | None:
    medians = np.median(pixels, axis=1)
    green = medians[1]
    if green < MIN_GREEN or medians.min() < MIN_MEDIAN:
        return (
            f"{CORE_BANDS[medians.argmin()]} is mostly negative ({medians.min():.3f}). Is "
            "image.offset applied twice?"
        )
    is_black = not imagery.calibrated and np.quantile(pixels[:2], 0.999) < BLACK_REFLECTANCE
    if is_black or green >= 1.5:
        return (
            f"green reflectance is about {green:.3g}, not 0 to 1. Set image.scale, often 0.0001, "
            "or image.nodata if that value is fill. Convert radiance to reflectance first."
        )
    return None


def _find_offset_error(
    imagery: Imagery, pixels: np.ndarray, patches: np.ndarray, deep_water: np.ndarray | None
) -> str | None:
    if deep_water is None:  # an offset of 0.2 makes all water look like cloud
        darkest = np.quantile(pixels, 0.01, axis=1).min()
        has_offset = not imagery.offset_known and darkest > OFFSET_REFLECTANCE
    else:
        has_offset = np.quantile(patches[:, 3], 0.01) > OFFSET_REFLECTANCE
        if imagery.level == "surface":
            has_offset &= deep_water[:3].min() > OFFSET_REFLECTANCE
    if has_offset and imagery.level == "surface":
        return (
            "no water is darker than 0.1. If it is Sentinel-2, set image.offset: -1000; if Landsat "
            "level 2, -0.2; if it is all cloud, 0."
        )
    is_unstated = imagery.sensor.startswith("sentinel2") and not imagery.offset_known
    if has_offset and is_unstated and deep_water is not None:
        return "no water is darker than 0.1. Set image.offset to -1000, or to 0 if it has none."
    return None


def _find_radiance_error(imagery: Imagery, pixels: np.ndarray) -> str | None:
    """Radiance in any unit is the wrong size for reflectance, and falls faster with wavelength."""
    if imagery.calibrated:
        return None
    rayleigh = np.zeros(2)
    if imagery.level == "toa" and imagery.geometry:
        atmosphere = compute_scattering_atmosphere(imagery.bands, imagery.geometry, haze=0.0)
        rayleigh = (atmosphere.path / atmosphere.gain)[:2]
    blue, green, _, nir = np.quantile(pixels, 0.01, axis=1)
    remedy = "Check image.level and image.scale. Radiance must first be converted to reflectance."
    water_blue, water_green = np.array([blue, green]) - rayleigh - max(nir, 0)
    if water_blue > max(MAX_BLUE_WATER, MAX_SAND_BLUE_RATIO * water_green):
        return f"its darkest pixels are too bright in blue ({blue:.3f}) for water. {remedy}"
    if rayleigh[0] and (median := np.median(pixels[0])) < MIN_RAYLEIGH_FRACTION * rayleigh[0]:
        return (
            f"its blue ({median:.3f}) is darker than Rayleigh scattering alone "
            f"({rayleigh[0]:.3f}), so it is not top-of-atmosphere reflectance. {remedy}"
        )
    return None


def _find_water_colour_error(imagery: Imagery, deep_water: np.ndarray | None) -> str | None:
    if deep_water is None or imagery.level != "surface":
        return None
    blue, green, red, nir = deep_water
    is_clipped = max(green, red) < BLACK_REFLECTANCE
    if (
        (red > 1.3 * max(blue, 0.005) and red > green)
        or min(red, blue) > 1.5 * max(green, 0.005)
        or (nir > green + 0.005 > 2 * red and not is_clipped)
    ):
        return (
            f"its deepest water is not blue or green (blue {blue:.3f}, green {green:.3f}, "
            f"red {red:.3f}, nir {nir:.3f}). Check the order in image.bands."
        )
    return None


def _find_land_colour_error(imagery: Imagery, pixels: np.ndarray) -> str | None:
    """Water has many colours, but vegetation is green and by far the brightest in the NIR."""
    second, highest = np.sort(pixels, axis=0)[-2:]
    peak_bands = pixels.argmax(axis=0)[(highest > 0.15) & (highest < 1) & (highest > 2.5 * second)]
    counts = np.bincount(peak_bands, minlength=4)
    if (band := counts.argmax()) != 3 and counts[band] > 0.003 * len(highest):
        return (
            f"its land is by far the brightest in {CORE_BANDS[band]}, not nir. Check image.bands."
        )
    red, nir = pixels[2:]
    vegetation_mask = (nir > 0.15) & (nir > 3 * red)
    if imagery.level == "surface" and vegetation_mask.sum() > 30:
        blue, green, red = np.median(pixels[:3, vegetation_mask], axis=1)
        if blue > 1.25 * green > 0 and green < 1.1 * red:
            return "its vegetation is blue. Are blue and green swapped in image.bands?"
    return None
