"""Grids as rows of longitude, latitude and value, such as SIO's Mercator-spaced extracts."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from leadline.config.inputs import GridFile
from leadline.core.grid import wrap_longitude
from leadline.errors import InputError
from leadline.formats.depths.columns import LONLAT_NAMES, PLANE_NAMES
from leadline.formats.grids.lattice import Lattice
from leadline.formats.text.delimited import read_table


@contextmanager
def open_grid(path: Path, source: GridFile) -> Iterator[Lattice]:
    """Load a text grid.

    Parameters
    ----------
    path
        Table of longitude and latitude in degrees, and value.
    source
        Unused: the caller applies `scale` and `nodata`.
    """
    table = read_table(path)
    if table.column_count != 3:
        raise InputError(
            f"a text grid has longitude, latitude and value, but {table.describe_columns()}."
        )
    named = [
        table.find_column(k, None, LONLAT_NAMES[i] + PLANE_NAMES[i]) for i, k in enumerate("xy")
    ]
    order = [i if column is None else column for i, column in enumerate(named)]
    x, y, value = map(table.read_numbers, (*order, 3 - sum(order)))
    x, y, value = (column[np.isfinite(x + y)] for column in (x, y, value))
    if np.ptp(across := wrap_longitude(x, x[0] - 180)) < np.ptp(x):
        x = across
    (lon, col), (lat, row) = np.unique(x, return_inverse=True), np.unique(y, return_inverse=True)
    if len(lon) * len(lat) > 2 * len(value):
        raise InputError("its points do not lie on a grid. Scattered depths belong under depths.")
    values = np.full((len(lat), len(lon)), np.nan)
    values[row, col] = value
    yield Lattice(lon, lat, lambda rows, cols: values[rows, cols])
