"""SIO's `.img` grids: big-endian int16 on a spherical Mercator projection, with no header."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from leadline.config.inputs import GridFile
from leadline.errors import InputError
from leadline.formats.grids.lattice import Lattice, invert_mercator

# Rows and columns at 1′ and 2′, to 80.738° and 72.006°. The file size identifies the shape.
SHAPES = ((17280, 21600), (12672, 21600), (8640, 10800), (6336, 10800))
SCALES = {"grav": 0.1, "east": 0.1, "north": 0.1, "topo": 1.0}


@contextmanager
def open_grid(path: Path, source: GridFile) -> Iterator[Lattice]:
    """Memory-map an SIO `.img`.

    Parameters
    ----------
    path
        File whose name starts with its field, as in `grav_32.1.img` or `grav.img.23.1`.
    source
        Settings; `scale` overrides the scale of that field.
    """
    shape = next((s for s in SHAPES if 2 * s[0] * s[1] == path.stat().st_size), None)
    if shape is None:
        raise InputError("its size matches no SIO .img at 1′ or 2′. Download it again.")
    scale = 1.0 if source.scale else SCALES.get(path.name.lower().replace(".", "_").split("_")[0])
    if scale is None:
        raise InputError(
            "an .img does not state its scale. Set scale: 0.1 for gravity and deflections, 1 for "
            "topography, and for the gradient 0.1 or 0.02, as the README of its version says."
        )
    stored, cell = np.memmap(path, ">i2", "r", shape=shape), 360 / shape[1]
    y = (shape[0] / 2 - np.arange(shape[0]) - 0.5) * cell
    lon = (np.arange(shape[1]) + 0.5) * cell
    yield Lattice(lon, invert_mercator(y), lambda rows, cols: stored[rows, cols] * scale)
