"""Refuse sources that contradict each other: by datum, by overlap, or as their own reference."""

import filecmp
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from leadline.config.inputs import DepthSource, GridFile
from leadline.core.tolerances import CATZOC_ZONES, IHO_ORDERS
from leadline.errors import InputError
from leadline.formats.files import expand_path
from leadline.formats.text.headings import find_datum

MIN_SHARED_CELLS = 10
MAX_COMPARED_RASTERS = 4  # bounds the work where many rasters cover one area


class RasterCells(NamedTuple):
    """A raster's mean depths in metres, by flat index into the site's grid."""

    name: str
    indices: np.ndarray
    depth: np.ndarray


def require_one_datum(files_by_datum: Mapping[str, str], remedy: str) -> None:
    """Raise `InputError` if more than one vertical datum is stated.

    Parameters
    ----------
    files_by_datum
        Maps each datum to a file or setting that states it.
    remedy
        Last sentence of the error message.
    """
    if len(files_by_datum) > 1:
        clauses = " but ".join(f"{file} is on {datum}" for datum, file in files_by_datum.items())
        raise InputError(f"{clauses}. {remedy}")


def require_site_datum(tables: Iterable[pd.DataFrame], site_datum: str = "") -> None:
    """Raise `InputError` unless the datums that files state, with no `offset`, are the site's.

    Parameters
    ----------
    tables
        Results of `read_depths`, for both `depths` and `check`.
    site_datum
        The site's `datum`. It is compared only if it is a standard name, such as MLLW.
    """
    files_by_datum: dict[str, str] = {}
    for table in tables:
        files_by_datum |= table.attrs["datums"]
    if datum := find_datum(site_datum):
        files_by_datum.setdefault(datum, "the site")
    require_one_datum(
        files_by_datum,
        "Give each source that is not on the site's datum an offset: a number, a separation grid, "
        "or 0 to ignore the difference.",
    )


def require_consistent_overlaps(rasters: list[RasterCells], width: int) -> None:
    """Raise `InputError` if two rasters of one source cover the same cells with other values.

    One of them then holds another quantity, such as uncertainty or backscatter. The median
    difference may not exceed the tolerance of CATZOC C, nor both half the value and the
    constant term of IHO order 1.

    Parameters
    ----------
    rasters
        The source's rasters that have cells in the site's grid.
    width
        Number of columns of that grid.
    """
    if len(rasters) < 2:
        return
    positions = (np.array(np.divmod(raster.indices, width)) for raster in rasters)
    low, high = np.transpose([(p.min(axis=1), p.max(axis=1)) for p in positions], (1, 0, 2))
    for index, raster in enumerate(rasters):
        extents = np.minimum(high[:index], high[index]) - np.maximum(low[:index], low[index]) + 1
        areas = extents.clip(0).prod(axis=1)
        for other in np.argsort(-areas)[:MAX_COMPARED_RASTERS]:
            if areas[other] >= MIN_SHARED_CELLS:
                _compare_rasters(rasters[other], raster)


def _compare_rasters(first: RasterCells, second: RasterCells) -> None:
    _, i, j = np.intersect1d(first.indices, second.indices, True, return_indices=True)
    if len(i) < max(MIN_SHARED_CELLS, min(len(first.depth), len(second.depth)) / 2):
        return
    difference = np.median(np.abs(first.depth[i] - second.depth[j]))
    magnitude = np.median(np.maximum(np.abs(first.depth[i]), np.abs(second.depth[j])))
    constant_m, fraction = CATZOC_ZONES["c"]
    tolerance = min(constant_m + fraction * magnitude, max(IHO_ORDERS["order_1"][0], magnitude / 2))
    if difference > tolerance:
        raise InputError(
            f"{first.name} and {second.name} cover the same cells but differ by a median of "
            f"{difference:.1f} m, so one may hold uncertainty, backscatter or another unit. Set "
            "path to a glob of the depth grids only, or list each as its own source."
        )


def require_distinct_reference(
    sources: Iterable[DepthSource], references: Mapping[str, GridFile]
) -> None:
    """Raise `InputError` if a file of depths is a reference grid, or a copy of one.

    Parameters
    ----------
    sources
        The site's `depths` and `check`.
    references
        The site's `references`, by name.
    """
    paths = [path for source in sources for path in expand_path(source.path)]
    for name, reference in references.items():
        for reference_path in expand_path(reference.path):
            for path in paths:
                if path.samefile(reference_path) or filecmp.cmp(path, reference_path, False):
                    raise InputError(
                        f"{path}: it is also references.{name}. A compiled grid is mostly "
                        "interpolated, so scores against it are not errors of the map. Set depths "
                        "to measured soundings, and keep the grid under references only."
                    )
