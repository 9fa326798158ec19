"""The values of providers' classification bands that are masked as cloud."""

import numpy as np

from leadline.formats.grids.raster import open_raster
from leadline.formats.imagery.stack import Layer

# Classes of Sentinel-2's SCL. Class 2, dark area, is often clear open sea and is never masked.
SCL_SATURATED, SCL_SHADOW, SCL_CLOUDS = 1, 3, (8, 9, 10)  # medium, high probability; cirrus
# Shadow cast by clouds outside a tile: with cloud tops at 12 km (the limit in Fmask; Zhu &
# Woodcock 2012) and the sun at 45°, it reaches a tenth of the way across 110 km.
MAX_EXTERNAL_SHADOW_FRACTION = 0.1
CLOUD_BITS = {
    "qa_pixel": 0b11110,  # Landsat: dilated cloud, cirrus, cloud and cloud shadow
    "qa60": 0b11 << 10,  # Sentinel-2 in Earth Engine: opaque cloud and cirrus
}


def select_cloud_codes(band_name: str, layer: Layer) -> tuple[int, ...]:
    """Return the stored values to mask.

    SCL often labels dark sea as cloud shadow, so that class is masked only if the image has
    enough cloud to cast it.

    Parameters
    ----------
    band_name
        `scl`, or a key of `CLOUD_BITS`.
    layer
        The classification band.
    """
    if band_name in CLOUD_BITS:
        return tuple(code for code in range(2**16) if code & CLOUD_BITS[band_name])
    counts = _count_classes(layer)
    max_shadow = counts[list(SCL_CLOUDS)].sum() + MAX_EXTERNAL_SHADOW_FRACTION * counts[1:].sum()
    shadow_codes = (SCL_SHADOW,) if counts[SCL_SHADOW] <= max_shadow else ()
    return (SCL_SATURATED, *shadow_codes, *SCL_CLOUDS)


def _count_classes(layer: Layer, class_count: int = 12) -> np.ndarray:
    counts = np.zeros(class_count, np.int64)
    for path in layer.paths:
        with open_raster(path) as raster:
            for _, window in raster.block_windows(layer.index):
                classes = raster.read(layer.index, window=window)
                classes = classes[(classes >= 0) & (classes < class_count)].astype(np.uint8)
                counts += np.bincount(classes, minlength=class_count)
    return counts
