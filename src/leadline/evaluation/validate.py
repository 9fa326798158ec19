"""Predict soundings that a model was not given."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from leadline.config.methods import Validation
from leadline.core.parallel import map_in_threads
from leadline.core.points import TrainingPoints, is_on_map, to_isotropic_coordinates
from leadline.errors import TooFewSoundingsError
from leadline.evaluation.splits import build_validation_masks, choose_block_size_m
from leadline.kernels.neighbours import build_kd_tree
from leadline.models.depth_model import DepthModel
from leadline.models.fitted_model import FittedModel
from leadline.survey import Survey

MAX_SCORED_POINTS = 25_000  # per fold
COLUMNS = ("model", "split", "row", "col", "measured", "predicted", "half_width", "distance_m")


def validate(
    survey: Survey, new_model: Callable[[], DepthModel], settings: Validation, seed: int = 0
) -> pd.DataFrame:
    """Return a row per withheld sounding of every split, with depths in metres on the datum.

    `attrs` holds `block_size_m` and, by split, the `diagnostics` of its last fit.

    Parameters
    ----------
    survey
        The site. Its check survey, if any, is the split `check`.
    new_model
        Returns the unfitted model. Each fold is fitted from nothing.
    settings
        The splits and folds.
    seed
        Places the folds.
    """
    source, points = survey.predictors, survey.samples
    splits = list(dict.fromkeys(settings.splits)) if len(points) > 1 else []
    if "blocks" in splits:
        block_size_m = choose_block_size_m(source, points, settings)
        settings = settings.model_copy(update={"block_size": block_size_m})
    folds: list[tuple[str, TrainingPoints, TrainingPoints]] = [
        (split, points[~mask], points[mask])
        for split in splits
        for mask in build_validation_masks(split, source, points, settings, seed)
    ]
    if survey.check is not None:
        folds.append(("check", points, survey.check))

    def run_fold(
        fold: tuple[str, TrainingPoints, TrainingPoints],
    ) -> tuple[pd.DataFrame, dict[str, Any]]:
        split, training, withheld = fold
        withheld, model = (
            select_scored_points(survey, withheld, np.random.default_rng(seed)),
            new_model(),
        )
        try:
            fitted = model.fit(source, training)
        except TooFewSoundingsError:  # its rows are reported as unmapped
            table, diagnostics = pd.DataFrame({"measured": withheld.depth - survey.water_level}), {}
        else:
            table, diagnostics = (
                tabulate_predictions(survey, fitted, training, withheld),
                fitted.diagnostics,
            )
        return table.assign(model=model.name, split=split), diagnostics

    results = list(map_in_threads(run_fold, folds, "folds"))
    tables = [table for table, _ in results] or [pd.DataFrame()]
    predictions = pd.concat(tables, ignore_index=True).reindex(columns=COLUMNS)
    diagnostics = {fold[0]: result[1] for fold, result in zip(folds, results, strict=True)}
    predictions.attrs = {"block_size_m": settings.block_size, "diagnostics": diagnostics}
    return predictions


def select_scored_points(
    survey: Survey, withheld: TrainingPoints, rng: np.random.Generator
) -> TrainingPoints:
    """Return those of `withheld` that lie on the map of `survey`, or a sample of them by `rng`."""
    is_inside = is_on_map(survey.predictors.grid, survey.predictors.output_grid, withheld)
    return withheld[is_inside].subsample(MAX_SCORED_POINTS, rng)


def tabulate_predictions(
    survey: Survey, model: FittedModel, training: TrainingPoints, withheld: TrainingPoints
) -> pd.DataFrame:
    """Return the depths at `withheld` of a `model` of `survey` that was fitted to `training`.

    Both the measured and the predicted depths are in metres on the datum.
    """
    grid = survey.predictors.grid
    estimate = model.predict(survey.predictors, withheld.row, withheld.col)
    tree = build_kd_tree(to_isotropic_coordinates(grid, training.row, training.col))
    distance = tree.query(to_isotropic_coordinates(grid, withheld.row, withheld.col))[0]
    return pd.DataFrame(
        {
            "row": withheld.row,
            "col": withheld.col,
            "measured": withheld.depth - survey.water_level,
            "predicted": estimate.depth - survey.water_level,
            "half_width": estimate.half_width,
            "distance_m": distance * grid.cell_m[0],
        }
    )
