"""Ways to divide a site's soundings into training and withheld sets. Each yields such pairs."""

from collections.abc import Callable, Iterator

import numpy as np

from leadline.core.points import TrainingPoints, to_isotropic_coordinates
from leadline.survey import Survey
from leadline.uncertainty.folds import assign_block_folds

type Folds = Iterator[tuple[TrainingPoints, TrainingPoints]]
type Protocol = Callable[[Survey, np.random.Generator], Folds]


def withhold_blocks(size_m: float, fold_count: int, max_training: int | None = None) -> Protocol:
    """Withhold `fold_count` fifths of blocks of `size_m` in turn; train on `max_training`."""

    def iter_folds(survey: Survey, rng: np.random.Generator) -> Folds:
        grid, points = survey.predictors.grid, survey.samples
        xy = to_isotropic_coordinates(grid, points.row, points.col)
        folds = assign_block_folds(xy, size_m / grid.cell_m[0])
        for fold in range(fold_count):
            yield points[folds != fold].subsample(max_training, rng), points[folds == fold]

    return iter_folds


def keep_random(count: int, repeats: int, max_depth_m: float = 15.0) -> Protocol:
    """Train on `count` random soundings no deeper than `max_depth_m`, `repeats` times over."""

    def iter_folds(survey: Survey, rng: np.random.Generator) -> Folds:
        points = survey.samples
        for _ in range(repeats):
            is_training = np.zeros(len(points), bool)
            is_training[rng.permutation(np.flatnonzero(points.depth <= max_depth_m))[:count]] = True
            yield points[is_training], points[~is_training]

    return iter_folds


def keep_patch(fraction: float, repeats: int, max_training: int | None = None) -> Protocol:
    """Train on the `fraction` of soundings nearest to a random one, `repeats` times over."""

    def iter_folds(survey: Survey, rng: np.random.Generator) -> Folds:
        points = survey.samples
        for centre in rng.integers(len(points), size=repeats):
            distance = np.hypot(points.row - points.row[centre], points.col - points.col[centre])
            is_inside = distance < np.quantile(distance, fraction)
            yield points[is_inside].subsample(max_training, rng), points[~is_inside]

    return iter_folds
