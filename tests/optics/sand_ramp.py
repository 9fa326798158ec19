"""A simulated scene over sand, from 0.4 m deep at its west edge to 100 m."""

import numpy as np

from helpers import write_tif
from leadline.config.inputs import Image
from leadline.core.grid import Grid
from leadline.core.sensors import CORE_BANDS, SENSORS
from leadline.optics.prepare import prepare_scene
from leadline.simulate.reflectance import SAND_ALBEDO, compute_shallow_rrs

GRID = Grid(5e5, 9e6, 10, 10, 96, 96, "EPSG:32708")

BANDS = [SENSORS["worldview2"][name] for name in CORE_BANDS]

DEPTH = np.tile(np.geomspace(0.4, 100, 96), (96, 1))

RRS = compute_shallow_rrs(
    DEPTH, np.broadcast_to(SAND_ALBEDO[:, None, None] / 2, (4, 96, 96)), BANDS, 0.2, 0.02
)


def prepare_surface_scene(
    tmp_path, reflectance, grid=GRID, correction=None, area=None, published=False, **keys
):
    write_tif(tmp_path / "s.tif", reflectance.astype("f4"), grid)
    keys = {"bands": dict(zip(CORE_BANDS, range(1, 5), strict=True))} | keys
    return prepare_scene(
        Image(path=tmp_path / "s.tif", sensor="worldview2", level="surface", **keys),
        correction,
        area,
        published,
    )
