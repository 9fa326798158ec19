"""Gravity fields and land, cut to a region with a margin around it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import ndimage

from leadline.config.inputs import GravityFiles, GridFile, Region
from leadline.config.methods import Screening
from leadline.core.grid import Grid, pad_window
from leadline.core.quality import Quality
from leadline.core.units import find_unit, is_unit
from leadline.errors import InputError
from leadline.formats.grids.lattice import open_lattice, read_grid
from leadline.gravity.land import compute_land_mask
from leadline.soundings.screening import (
    require_enough,
    require_on_map,
    screen_basics,
    screen_tracks,
)

MARGIN_DEGREES = 1.0
# The unit of each field, and the range in which its standard deviation lies at sea.
FIELD_RANGES = {
    "anomaly": ("mGal", 0.5, 250),
    "gradient": ("Eötvös", 0.05, 250),
    "east": ("µrad", 0.3, 300),
    "north": ("µrad", 0.3, 300),
}


@dataclass(frozen=True)
class Fields:
    """The gravity of a region.

    Attributes
    ----------
    grid
        The map's grid with its margin.
    frame
        The map's grid.
    values
        Each field on `grid`, by name, with its holes filled.
    quality
        `Quality` codes on `grid`.
    """

    grid: Grid
    frame: Grid
    values: dict[str, np.ndarray]
    quality: np.ndarray

    def screen_soundings(
        self, table: pd.DataFrame, settings: Screening, reference: GridFile | None, training: bool
    ) -> None:
        """See `leadline.soundings.site.screen`."""
        screen_basics(table, self.grid)
        if training:
            screen_tracks(table, settings, reference)
            require_on_map(table, self.frame)
            require_enough(table)


def build_region_grids(region: Region, cell_arcmin: float = 1.0) -> tuple[Grid, Grid]:
    """Return the grid of `region` with its margin, and without it, in cells of `cell_arcmin`."""
    output_grid = Grid.from_bounds(region.bounds, cell_arcmin / 60)
    margin_degrees = min(MARGIN_DEGREES, (360 - output_grid.width * output_grid.dx) / 2)
    window = pad_window(output_grid.whole, int(margin_degrees / output_grid.dx + 1e-6))
    return output_grid.crop(window), output_grid


def read_field(name: str, source: GridFile, grid: Grid, output_grid: Grid) -> np.ndarray:
    """Read one field, and refuse it if it misses the map or cannot be in its unit.

    Parameters
    ----------
    name
        A key of `FIELD_RANGES`.
    source
        Its file.
    grid
        The grid to resample it to.
    output_grid
        The part of `grid` in which it must have values.
    """
    values = read_grid(source, grid)
    if np.isnan(values[grid.window_of(output_grid).toslices()]).all():
        raise InputError(f"{source.path}: it has no values in the region, {output_grid.extent}.")
    with open_lattice(source) as lattice:
        is_metres = is_unit(lattice.units) and find_unit(lattice.units) == "m" and not source.scale
    unit, low, high = FIELD_RANGES[name]
    deviation, median = np.nanstd(values), np.nanmedian(values)
    if is_metres or not low <= deviation <= high or abs(median) > high:
        hint = " (100000 for m/s²)" if name == "anomaly" and deviation < 0.01 else ""
        raise InputError(
            f"{source.path}: its values, {median:.3g} ± {deviation:.3g}{' m' * is_metres}, cannot "
            f"be gravity.{name} in {unit}. Check that it is the right grid, or give it a "
            f"scale{hint}."
        )
    return values


def read_fields(
    files: GravityFiles, region: Region, reference: GridFile | None = None, cell_arcmin: float = 1.0
) -> Fields:
    """Cut gravity grids to a region, and mark land.

    Parameters
    ----------
    files
        The grids.
    region
        The area to map.
    reference
        An elevation grid that marks land. Where it has no value, the GSHHG coastline does.
    cell_arcmin
        The size of a cell, in arc minutes.
    """
    grid, output_grid = build_region_grids(region, cell_arcmin)
    values = {name: read_field(name, file, grid, output_grid) for name, file in files if file}
    quality = np.full(grid.shape, Quality.MAPPED, np.uint8)
    quality[np.isnan(values["anomaly"])] = Quality.NO_DATA
    elevation = read_grid(reference, grid) if reference else np.full(grid.shape, np.nan)
    quality[compute_land_mask(grid, elevation)] = Quality.LAND
    return Fields(grid, output_grid, {n: fill_nodata(v) for n, v in values.items()}, quality)


def fill_nodata(values: np.ndarray) -> np.ndarray:
    """Extend `values` smoothly into their NaN cells, so that filters do not ring there."""
    is_missing = np.isnan(values)
    if not is_missing.any():
        return values
    nearest = ndimage.distance_transform_edt(
        is_missing, return_distances=False, return_indices=True
    )
    return np.where(is_missing, ndimage.gaussian_filter(values[tuple(nearest)], 2), values)
