"""The papers' experiments. Each study is run once per seed, and each seed has its own split."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pkgutil import resolve_name
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from leadline.config.methods import Experiments, ModelSettings, Validation
from leadline.config.models import MODELS
from leadline.core.parallel import map_in_threads
from leadline.core.points import TrainingPoints
from leadline.core.quality import Quality
from leadline.evaluation.metrics import scores
from leadline.evaluation.splits import build_validation_masks
from leadline.evaluation.validate import select_scored_points
from leadline.models.estimator import FitOptions
from leadline.survey import Survey

PAPER_POINTS = 4000
RUN_KEYS = ["study", "model", "setting", "seed"]
FIELD_SUBSETS = {
    "anomaly": ["anomaly"],
    "anomaly, gradient": ["anomaly", "gradient"],
    "anomaly, deflections": ["anomaly", "east", "north"],
    "all four": ["anomaly", "gradient", "east", "north"],
}


class Run(NamedTuple):
    """One fit. `setting` labels what the study varies."""

    model: str
    setting: Any
    source: Any
    training: TrainingPoints
    settings: ModelSettings


class StudyDesign(NamedTuple):
    """The split on which a paper's studies are scored, and the generator of their runs."""

    split: str
    iter_runs: Callable[[str, Run, Experiments, np.random.Generator], Iterator[Run]]


def run_study(
    study: str,
    design: StudyDesign,
    survey: Survey,
    plan: Experiments,
    options: FitOptions,
    seed: int = 0,
    block_size_m: float | None = None,
) -> pd.DataFrame:
    """Run one study with bare estimators, as the papers do: no interval and no mask.

    Parameters
    ----------
    study
        One of the site's `studies`.
    design
        `GRAVITY_DESIGN` or `OPTICAL_DESIGN`.
    survey
        The site.
    plan
        The values that the studies sweep.
    options
        The settings and device of every fit.
    seed
        Of the split and the fits.
    block_size_m
        Of a split by blocks. Default: matched to the map.

    Returns
    -------
    pandas.DataFrame
        A row per run and point: `RUN_KEYS`; `role`, which is `withheld` or, for the first
        `PAPER_POINTS` of the training set, `training`; `row`, `col`, and the `measured` and
        `predicted` depths in metres on the datum.
    """
    source, points, rng = survey.predictors, survey.samples, np.random.default_rng(seed)
    validation = Validation(block_size=block_size_m, folds=5)
    masks = build_validation_masks(design.split, source, points, validation, seed)
    is_withheld = masks[seed % len(masks)]
    withheld = select_scored_points(survey, points[is_withheld], rng)
    withheld = withheld[
        source.sample_points(withheld.row, withheld.col)["quality"] == Quality.MAPPED
    ]

    def tabulate_points(role: str, subset: TrainingPoints, predicted: Any = np.nan) -> pd.DataFrame:
        depths = {"measured": subset.depth, "predicted": predicted}
        columns = {name: depth - survey.water_level for name, depth in depths.items()}
        return pd.DataFrame({"row": subset.row, "col": subset.col, **columns}, dtype="f4").assign(
            role=role
        )

    def execute_run(run: Run) -> pd.DataFrame:
        run_options = replace(
            options, name=run.model, settings=run.settings, rng=np.random.default_rng(seed)
        )
        estimator_type = resolve_name(MODELS[source.kind][run.model].estimator)
        estimator = estimator_type.fit(run.source, run.training, run_options)
        rows, cols, weights = run.source.compute_support(withheld.row, withheld.col)
        depth = estimator.predict(
            run.source.sample_points(rows.ravel(), cols.ravel()), options.device
        ).depth
        tables = [
            tabulate_points("training", run.training[:PAPER_POINTS]),
            tabulate_points(
                "withheld", withheld, (depth.reshape(weights.shape) * weights).sum(axis=1)
            ),
        ]
        return pd.concat(tables).assign(
            study=study, model=run.model, setting=str(run.setting), seed=seed
        )

    runs = design.iter_runs(
        study, Run("", None, source, points[~is_withheld], options.settings), plan, rng
    )
    return pd.concat(map_in_threads(execute_run, runs, "runs"), ignore_index=True)


def build_score_table(outcomes: pd.DataFrame) -> pd.DataFrame:
    """Return a row of scores per run of `outcomes`, which is what `run_study` returns."""
    runs = outcomes[outcomes.role == "withheld"].groupby(RUN_KEYS, sort=False)
    return pd.DataFrame(dict(zip(RUN_KEYS, keys, strict=True)) | scores(run) for keys, run in runs)


def _iter_optical_runs(
    study: str, base: Run, plan: Experiments, rng: np.random.Generator
) -> Iterator[Run]:
    pool = base.training[rng.permutation(len(base.training))]
    if study == "trees":
        for tree_count in plan.trees:
            settings = base.settings.model_copy(update={"trees": tree_count})
            for model in ("rf", "rf_uqaa"):
                yield Run(model, tree_count, base.source, pool[:PAPER_POINTS], settings)
    elif study == "second_sample":
        count = min(PAPER_POINTS, len(pool) // 2)
        for name, sample in (("first", pool[:count]), ("second", pool[count : 2 * count])):
            for model in ("rf", "rf_uqaa"):
                yield base._replace(model=model, setting=name, training=sample)
    else:
        for count in sorted({min(count, len(pool)) for count in plan.training_points}):
            for model in (study, f"{study}_uqaa"):
                yield base._replace(model=model, setting=count, training=pool[:count])


def _iter_gravity_runs(
    study: str, base: Run, plan: Experiments, rng: np.random.Generator
) -> Iterator[Run]:
    if study == "density_contrast":
        for contrast in plan.density_contrasts:
            settings = base.settings.model_copy(update={"density_contrast": contrast})
            for model in ("ggm", "fcdnn"):
                yield base._replace(model=model, setting=contrast, settings=settings)
        return
    yield base._replace(model="spline", setting="no gravity")
    for label, names in FIELD_SUBSETS.items():
        if set(names) <= base.source.fields.values.keys():
            source = base.source.select_fields(names)
            for model in ("fcdnn", "hybrid"):
                yield base._replace(model=model, setting=label, source=source)


GRAVITY_DESIGN = StudyDesign("blocks", _iter_gravity_runs)
OPTICAL_DESIGN = StudyDesign("points", _iter_optical_runs)
