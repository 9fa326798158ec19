"""The rasters of an optical site that need no depths."""

from pathlib import Path

import numpy as np
from rasterio.windows import Window

from leadline.core.quality import Quality
from leadline.formats.export.cog import Product, write_cog
from leadline.optics.scene import Scene
from leadline.optics.uqaa import uqaa

WATER_QUALITY = Product({"C": "mg/m3", "a_g(440)": "1/m", "misfit": "", "bound hits": ""})


def _read_frame_window(scene: Scene, window: Window) -> tuple[np.ndarray, np.ndarray]:
    return scene.read(scene.grid.window_of(scene.frame.crop(window)))


def _get_correction_tags(scene: Scene) -> dict[str, str]:
    steps = {"atmosphere": scene.atmosphere.description, "glint": scene.glint.description}
    return {"image": scene.imagery.description, **steps}


def write_rrs(scene: Scene, target: Path | str) -> None:
    """Write Rrs in 1/sr for every band. Land and cloud keep their reflectance divided by π.

    Parameters
    ----------
    scene
        Corrected scene.
    target
        Output path.
    """
    product = Product(dict.fromkeys(scene.imagery.layers, "1/sr"))
    write_cog(
        target,
        scene.frame,
        product,
        lambda w: _read_frame_window(scene, w)[0],
        _get_correction_tags(scene),
    )


def compute_water_quality(scene: Scene, rrs: np.ndarray, quality: np.ndarray) -> np.ndarray:
    """Return the bands of `WATER_QUALITY` from UQAA, for water pixels only.

    Parameters
    ----------
    scene
        Scene that gives the spectral constants.
    rrs
        Rrs in 1/sr, as (band, ...).
    quality
        `Quality` code of each pixel.
    """
    return np.array(uqaa(np.where(quality == Quality.MAPPED, rrs[:4], np.nan), scene.imagery.bands))


def write_water_quality(scene: Scene, target: Path | str) -> None:
    """Write the bands of `WATER_QUALITY`.

    Parameters
    ----------
    scene
        Corrected scene.
    target
        Output path.
    """
    tags = _get_correction_tags(scene) | {
        "bound_hits": "sum of: 1 C low, 2 C high, 4 a_g low, 8 a_g high"
    }
    write_cog(
        target,
        scene.frame,
        WATER_QUALITY,
        lambda w: compute_water_quality(scene, *_read_frame_window(scene, w)),
        tags,
    )
