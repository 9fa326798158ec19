"""Merge measured depths, optical maps and gravity maps, in that order of priority."""

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import ndimage

from leadline.core.grid import Grid
from leadline.core.quality import Quality
from leadline.core.tolerances import compute_tolerances
from leadline.formats.export.cog import Product
from leadline.kernels.spline import solve_tension_spline
from leadline.maps.layers import Layer

# Maps of one area share their soundings, bottom types and water, and so most of their error.
CORRELATION = 0.75
FEATHER_CELLS = 8
# Gravity is discarded within this many of its own cells of a reef, which it cannot resolve.
UNRESOLVED_CELLS = 1.5
# In a gap the half-width grows per metre from the edge: a fraction of the slope, plus a constant.
GAP_SLOPE_FRACTION, GAP_SLOPE = 0.75, 0.08
MAX_ARTEFACT_AREA_M2, MIN_ARTEFACT_DEPTH_M = 100_000, 1000


class Origin(IntEnum):
    """GEBCO's type identifiers."""

    LAND = 0
    SINGLEBEAM = 10
    MULTIBEAM = 11
    LIDAR = 15
    OPTICAL = 16
    GRAVITY = 40
    INTERPOLATED = 41


NO_ORIGIN = 255
SOURCE = Product({"source": ""}, {int(code): code.name.lower() for code in Origin})


class Merged(NamedTuple):
    """Depth and interval half-width in metres, with `Origin` and `Quality` codes."""

    depth: np.ndarray
    half_width: np.ndarray
    origin: np.ndarray
    quality: np.ndarray


def merge_layers(
    grid: Grid, optical: Sequence[Layer], gravity: Sequence[Layer], measured: pd.DataFrame
) -> Merged:
    """Merge maps and soundings, and interpolate the gaps between them.

    Parameters
    ----------
    grid
        Merged grid.
    optical, gravity
        Maps on `grid`, from `read_layer`.
    measured
        Result of `summarise_measured_cells`.
    """
    optical_land, land, water = _compute_coast_masks(grid, optical, gravity)
    measured = measured[~optical_land.ravel()[measured.index]]
    min_depth = np.full(grid.shape, -np.inf, np.float32)
    for layer in optical:
        deep_mask = layer.quality == Quality.TOO_DEEP
        min_depth[deep_mask] = np.maximum(min_depth[deep_mask], layer.depth_limit)

    depth, half_width = blend_layers(optical, grid)
    origin = np.where(np.isfinite(depth), Origin.OPTICAL, NO_ORIGIN).astype(np.uint8)
    if gravity:
        gravity_depth, gravity_width = blend_layers(gravity, grid)
        artefact_mask = _find_artefacts(
            np.isfinite(depth) | optical_land, gravity_depth, measured, grid
        )
        (
            depth[artefact_mask],
            optical_land[artefact_mask],
            land[artefact_mask],
            water[artefact_mask],
        ) = np.nan, False, False, True
        _adjust_gravity_depth(
            gravity_depth,
            max(x.cell_m for x in gravity),
            grid,
            np.isfinite(depth) | optical_land,
            measured,
        )
        gravity_mask = water & np.isfinite(gravity_depth)
        depth[gravity_mask], half_width[gravity_mask] = (
            np.maximum(gravity_depth, min_depth).clip(0)[gravity_mask],
            gravity_width[gravity_mask],
        )
        origin[gravity_mask] = Origin.GRAVITY
    origin[land] = Origin.LAND

    cells = np.unravel_index(measured.index, grid.shape)
    depth[cells] = measured.depth
    origin[cells] = [Origin[name.upper()] for name in measured.instrument]
    limits = compute_tolerances(depth[cells])
    tolerance = np.where(
        origin[cells] == Origin.SINGLEBEAM, limits["iho_order_2"], limits["iho_order_1"]
    )
    half_width[cells] = np.hypot(tolerance, measured.standard_deviation)

    gap = _select_adjacent(water & np.isnan(depth), np.isfinite(depth))
    # Optically deep water is interpolated only if its gap borders a deeper value.
    deep_mask = water & np.isnan(depth) & np.isfinite(min_depth)
    gap &= ~deep_mask | _select_adjacent(
        gap, (origin == Origin.GRAVITY) | (depth > min_depth.max())
    )
    if gap.any():
        _interpolate_gaps(depth, half_width, gap, optical_land, min_depth, grid)
        origin[gap & np.isfinite(depth)] = Origin.INTERPOLATED
    # On a slope, the unknown position of a sounding in its cell adds to the error.
    half_width[cells] = np.hypot(half_width[cells], 0.7 * _compute_slope(depth, (1, 1))[cells])
    quality_masks = {
        Quality.MAPPED: np.isfinite(depth),
        Quality.LAND: land,
        Quality.TOO_DEEP: deep_mask,
        Quality.UNFAMILIAR: water,
    }
    return Merged(
        depth,
        half_width,
        origin,
        np.select([*quality_masks.values()], [*quality_masks], Quality.NO_DATA),
    )


def _compute_coast_masks(
    grid: Grid, optical: Sequence[Layer], gravity: Sequence[Layer]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the masks of optical land, all land and all water. Optical maps take priority."""

    def compute_union_mask(layers: Sequence[Layer], *codes: Quality) -> np.ndarray:
        masks = (np.isin(layer.quality, codes) for layer in layers)
        return np.any([np.zeros(grid.shape, bool), *masks], axis=0)

    optical_water = compute_union_mask(
        optical, Quality.MAPPED, Quality.TOO_DEEP, Quality.UNFAMILIAR
    )
    gravity_water, optical_land = (
        compute_union_mask(gravity, Quality.MAPPED),
        compute_union_mask(optical, Quality.LAND) & ~optical_water,
    )
    land = optical_land | (
        compute_union_mask(gravity, Quality.LAND) & ~gravity_water & ~optical_water
    )
    cloud = compute_union_mask(optical, Quality.CLOUD) & ~optical_water
    land |= (
        inland := _select_adjacent(cloud, optical_land) & ~_select_adjacent(cloud, optical_water)
    )
    return optical_land | inland, land, ~land & (optical_water | gravity_water | cloud)


def blend_layers(layers: Sequence[Layer], grid: Grid) -> tuple[np.ndarray, np.ndarray]:
    """Return the depth and half-width, in metres, of a weighted mean of maps.

    Parameters
    ----------
    layers
        Maps, weighted by precision and resolution and feathered towards their edges.
    grid
        Merged grid.
    """
    total, mean, mean_square, weighted_width, weighted_variance = np.zeros((5, *grid.shape))
    for layer in layers:
        valid = np.isfinite(layer.depth)
        depth, width = np.nan_to_num(layer.depth), np.nan_to_num(layer.half_width, nan=1) + 1e-6
        weight = valid / width**2 / max(layer.cell_m, grid.cell_m[0])
        if len(layers) > 1 and not valid.all():
            feather_cells = FEATHER_CELLS * max(layer.cell_m / grid.cell_m[0], 1)
            weight *= np.minimum(ndimage.distance_transform_edt(valid) / feather_cells, 1)
        total += weight
        mean += weight * depth
        mean_square += weight * depth.astype(float) ** 2
        weighted_width += weight * width
        weighted_variance += (weight * width) ** 2
    total[total == 0] = np.nan
    mean /= total
    variance = (CORRELATION * weighted_width**2 + (1 - CORRELATION) * weighted_variance) / total**2
    between_variance = np.maximum(mean_square / total - mean**2, 0)
    return mean.astype(np.float32), np.sqrt(variance + between_variance).astype(np.float32)


def _select_adjacent(cells: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Return the connected components of `cells` that are adjacent to `others`."""
    labels = ndimage.label(cells)[0]
    return cells & np.isin(labels, labels[cells & ndimage.binary_dilation(others)])


def _find_artefacts(
    reef: np.ndarray, gravity_depth: np.ndarray, measured: pd.DataFrame, grid: Grid
) -> np.ndarray:
    """Return small, unsounded components of land or shoal in deep ocean: ships and clouds."""
    labels, count = ndimage.label(reef)
    small = (
        np.bincount(labels.ravel(), minlength=count + 1) * np.prod(grid.cell_m)
        < MAX_ARTEFACT_AREA_M2
    )
    small[labels.ravel()[measured.index]] = small[
        labels[~(gravity_depth > MIN_ARTEFACT_DEPTH_M)]
    ] = False
    return reef & small[labels]


def _adjust_gravity_depth(
    depth: np.ndarray, cell_m: float, grid: Grid, reef: np.ndarray, measured: pd.DataFrame
) -> None:
    """Mask `depth` near `reef`, and add a damped spline of its residuals at the soundings."""
    if reef.any():
        depth[ndimage.distance_transform_edt(~reef, grid.cell_m) < UNRESOLVED_CELLS * cell_m] = (
            np.nan
        )
    residual = measured.depth.to_numpy() - depth.ravel()[measured.index]
    if (valid := np.isfinite(residual)).any():
        row, col = np.unravel_index(measured.index[valid], grid.shape)
        damping = (2 * grid.cell_m[0] / cell_m) ** 2
        depth += solve_tension_spline(row, col, residual[valid], grid.shape, 1.0, damping=damping)


def _compute_slope(depth: np.ndarray, cell: tuple[float, float]) -> np.ndarray:
    if min(depth.shape) < 2:
        return np.zeros(depth.shape)
    return np.nan_to_num(np.hypot(*np.gradient(depth, *cell)))


def _interpolate_gaps(
    depth: np.ndarray,
    half_width: np.ndarray,
    gap: np.ndarray,
    optical_land: np.ndarray,
    min_depth: np.ndarray,
    grid: Grid,
) -> None:
    """Fill the gaps in place by harmonic interpolation, which cannot overshoot their edges."""
    box = ndimage.find_objects(ndimage.binary_dilation(gap).astype(np.uint8))[0]
    depth, half_width, gap, optical_land, min_depth = (
        v[box] for v in (depth, half_width, gap, optical_land, min_depth)
    )
    unknown = np.isnan(depth) & ~optical_land
    boundary = ndimage.binary_dilation(gap) & ~unknown
    if not boundary.any():
        return
    row, col = np.nonzero(boundary)
    surface, edge_width = (
        solve_tension_spline(row, col, np.nan_to_num(v[boundary]), gap.shape, 1.0, weight=300.0)
        for v in (depth, half_width)
    )
    depth[gap] = np.maximum(surface, min_depth)[gap]
    distance = ndimage.distance_transform_edt(unknown, grid.cell_m)
    growth = (GAP_SLOPE_FRACTION * _compute_slope(surface, grid.cell_m) + GAP_SLOPE) * distance
    half_width[gap] = (np.abs(edge_width) + growth)[gap]
