"""A site ready for modelling: its raster source, and its accepted depths on that grid."""

from dataclasses import dataclass, replace
from functools import singledispatch
from typing import Any

import numpy as np
import pandas as pd

from leadline.core.cells import compute_group_medians, label_cells
from leadline.core.grid import Grid, round_to_cell
from leadline.core.limits import MAX_TRAINING_PIXELS
from leadline.core.points import TrainingPoints, is_on_map
from leadline.core.quality import Quality
from leadline.core.raster import RasterSource
from leadline.errors import InputError
from leadline.gravity.fields import Fields
from leadline.gravity.land import find_dry_basins
from leadline.gravity.source import GravitySource
from leadline.models.depth_model import DepthModel
from leadline.optics.scene import Scene
from leadline.optics.source import OpticalSource
from leadline.priors.optical import OpticalPrior
from leadline.soundings.independence import require_independent_check
from leadline.soundings.table import describe_files, get_accepted_mask

MIN_SEA_FRACTION = 0.1  # of a gravity site's soundings


@dataclass(frozen=True)
class Survey:
    """What every model of a site learns from.

    Attributes
    ----------
    predictors
        The site's variables.
    samples, check
        The training depths and those of the independent check survey, below the water surface.
    water_level
        The height of that surface above the datum, in metres.
    """

    predictors: RasterSource
    samples: TrainingPoints
    check: TrainingPoints | None = None
    water_level: float = 0.0

    def model(self, name: str = "hybrid", **options: Any) -> DepthModel:
        """Return the unfitted model `name`. `options` are those of `DepthModel`."""
        return DepthModel(name, **options)


def build_survey(
    source: Fields | Scene,
    soundings: pd.DataFrame,
    check: pd.DataFrame | None = None,
    device: str = "cpu",
) -> Survey:
    """Locate screened soundings on the grid of gravity fields or a scene, and compute features.

    Parameters
    ----------
    source
        What `read_fields` or `prepare_scene` returns.
    soundings
        Screened depths to learn from. With a scene, the table may be empty.
    check
        Screened depths of an independent survey, for scoring only.
    device
        The torch device of a scene's prior.
    """
    tables = [table for table in (soundings, check) if table is not None]
    water_level = soundings.attrs["water_level"]
    located = [_locate_soundings(table, source.grid, water_level) for table in tables]
    if check is not None:
        require_check_on_map(check, source.grid, source.frame)
        require_independent_check(soundings, check)
    predictors, points = _build_source(source, located, soundings, device)
    return Survey(predictors, points[0], points[1] if check is not None else None, water_level)


def require_check_on_map(check: pd.DataFrame, grid: Grid, output_grid: Grid) -> None:
    """Raise `InputError` unless an accepted row of `check` on `grid` lies in `output_grid`."""
    if not is_on_map(grid, output_grid, _locate_soundings(check, grid, 0.0)).any():
        raise InputError(
            f"{describe_files(check)}: none of its usable depths lies on the map. Give a "
            "survey inside the site, or remove check."
        )


def mask_dry_basins(fields: Fields, soundings: pd.DataFrame) -> Fields:
    """Mark inland basins of `fields` that have no `soundings` as land; refuse soundings on land."""
    points = _locate_soundings(soundings, fields.grid, 0.0)
    row, col = round_to_cell(points.row), round_to_cell(points.col)
    if np.mean(fields.quality[row, col] == Quality.MAPPED) < MIN_SEA_FRACTION:
        raise InputError(
            f"{describe_files(soundings)}: nearly all depths lie on land, or where the gravity has "
            "no values. The coastline counts inland seas as land: give a reference that shows the "
            "water below 0."
        )
    is_dry = find_dry_basins(fields.grid, fields.quality != Quality.LAND, row, col)
    return replace(fields, quality=np.where(is_dry, np.uint8(Quality.LAND), fields.quality))


@singledispatch
def _build_source(
    source: Any, points: list[TrainingPoints], soundings: pd.DataFrame, device: str
) -> tuple[RasterSource, list[TrainingPoints]]:
    raise TypeError(f"source must be Fields or a Scene, not {type(source).__name__}")


@_build_source.register
def _build_gravity_source(
    fields: Fields, points: list[TrainingPoints], soundings: pd.DataFrame, device: str
) -> tuple[RasterSource, list[TrainingPoints]]:
    return GravitySource.from_fields(mask_dry_basins(fields, soundings)), points


@_build_source.register
def _build_optical_source(
    scene: Scene, points: list[TrainingPoints], soundings: pd.DataFrame, device: str
) -> tuple[RasterSource, list[TrainingPoints]]:
    rng = np.random.default_rng(0)
    points = [_reduce_to_pixels(part).subsample(MAX_TRAINING_PIXELS, rng) for part in points]
    prior = replace(OpticalPrior.from_scene(scene), device=device)
    return OpticalSource(scene, prior).cache_points(*points), points


def _locate_soundings(table: pd.DataFrame, grid: Grid, water_level: float) -> TrainingPoints:
    table = table.loc[get_accepted_mask(table), ["lon", "lat", "depth", "track"]]
    row, col = grid.locate(table.lon.to_numpy(), table.lat.to_numpy())
    depth, track = table.depth.to_numpy() + water_level, table.track.cat.codes.to_numpy(int)
    return TrainingPoints(row, col, depth, track)[grid.contains(row, col)]


def _reduce_to_pixels(points: TrainingPoints) -> TrainingPoints:
    """Keep one median depth per pixel, so that no pixel is on both sides of a split."""
    labels = label_cells(points.row, points.col)
    first = np.flatnonzero(labels > np.maximum.accumulate(np.r_[-1, labels])[:-1])
    is_unique = len(first) == len(labels)
    depth = points.depth if is_unique else compute_group_medians(labels, points.depth)[0]
    row, col = (round_to_cell(values[first]).astype(float) for values in (points.row, points.col))
    return TrainingPoints(row, col, depth, points.track[first])
