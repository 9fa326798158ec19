"""Score models on real sites, and fail if a figure is worse than its stored value allows."""

import argparse
import os
import sys
import time
from contextlib import AbstractContextManager, nullcontext
from fnmatch import fnmatch
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np
import pandas as pd

from benchmarks.protocols import Protocol, keep_patch, keep_random, withhold_blocks
from benchmarks.sites import load_survey
from leadline.core.parallel import set_thread_count
from leadline.evaluation.metrics import scores
from leadline.evaluation.validate import select_scored_points, tabulate_predictions
from leadline.models.hybrid import modes, optical

EXPECTED_PATH = Path(__file__).with_name("expected.csv")
FIGURES = ["rmse", "coverage", "interval_score", "mapped"]
# Training amplifies rounding, so another processor moves each figure by about half of these.
RELATIVE_TOLERANCE, FRACTION_TOLERANCE = 0.1, 0.04


class Case(NamedTuple):
    """`models` are fitted to each fold of `protocol`, and scored on soundings to `max_depth_m`."""

    site: str
    protocol_name: str
    protocol: Protocol
    models: str = "hybrid"
    max_depth_m: float = np.inf


CASES = (
    Case("guinea", "blocks", withhold_blocks(55_600, 1), "hybrid fcdnn ggm admittance spline"),
    Case("guinea", "patch", keep_patch(0.1, 2)),
    Case("baja", "blocks", withhold_blocks(55_600, 1), "hybrid ggm"),
    Case(
        "ponce", "blocks", withhold_blocks(500, 2, 4000), "hybrid hybrid_image rf rf_uqaa bp stumpf"
    ),
    Case("ponce", "patch", keep_patch(0.1, 3, 1000)),
    Case("ponce", "100", keep_random(100, 3), "hybrid stumpf"),
    Case("ponce", "none", keep_random(0, 1), max_depth_m=15),
    Case("lizard", "blocks", withhold_blocks(1000, 5), "hybrid rf stumpf", 15),
    Case("lizard", "40", keep_random(40, 4), "hybrid stumpf", 15),
    Case("lizard", "5", keep_random(5, 8), max_depth_m=15),
    Case("lizard", "none", keep_random(0, 1), max_depth_m=15),
    Case("mahahual", "blocks", withhold_blocks(300, 5), "hybrid rf stumpf", 20),
    Case("mahahual", "5", keep_random(5, 8), max_depth_m=15),
    Case("mahahual", "none", keep_random(0, 1), max_depth_m=15),
)
# The optical hybrid with one part removed.
ABLATIONS: dict[str, AbstractContextManager[Any]] = {
    "full": nullcontext(),
    "modes-only": patch.object(
        optical.OpticalHybrid,
        "fit",
        classmethod(lambda cls, source, points, _: cls._condition_modes(source, points)[0]),
    ),
    "no-modes": patch.object(
        modes, "build_design", lambda features: np.zeros((len(features), 1), "f4")
    ),
    "no-applicability": patch.object(
        optical.OpticalHybrid, "_compute_applicability", lambda *_: np.float32(1)
    ),
    "no-censoring": patch.object(optical, "MAX_CENSORING_SHIFT", 0.0),
    "no-shoals": patch.object(optical, "POSSIBLE_SHOAL_LOGIT", np.inf),
}


def score_case(data: Path, case: Case, model_name: str) -> dict[str, float]:
    """Return the pooled figures of `model_name` on `case`, with the real data in `data`."""
    survey, tables, start = load_survey(data, case.site), [], time.perf_counter()
    for training, withheld in list(case.protocol(survey, rng := np.random.default_rng(0))):
        withheld = select_scored_points(survey, withheld[withheld.depth <= case.max_depth_m], rng)
        model = survey.model(model_name).fit(survey.predictors, training)
        tables.append(tabulate_predictions(survey, model, training, withheld))
    figures = scores(pd.concat(tables))
    return {name: figures.get(name, np.nan) for name in FIGURES} | {
        "seconds": time.perf_counter() - start
    }


def list_regressions(actual: dict[str, float], expected: pd.Series) -> list[str]:
    """Return the names of the `actual` figures that are worse than `expected`, past tolerance."""
    is_acceptable = {
        "rmse": actual["rmse"] <= expected.rmse * (1 + RELATIVE_TOLERANCE),
        "interval_score": actual["interval_score"]
        <= expected.interval_score * (1 + RELATIVE_TOLERANCE),
        "coverage": actual["coverage"] >= min(expected.coverage, 0.95) - FRACTION_TOLERANCE,
        "mapped": actual["mapped"] >= expected.mapped - FRACTION_TOLERANCE,
    }
    return [name for name, is_within in is_acceptable.items() if not is_within]


def main() -> int:
    """Run the cases named on the command line, and return the exit status."""
    parser = argparse.ArgumentParser(prog="python -m benchmarks.accuracy", description=__doc__)
    parser.add_argument("patterns", nargs="*", default=["*"], help="such as 'lizard/*/hybrid'")
    parser.add_argument("--update", action="store_true", help="store the figures as expected")
    parser.add_argument("--ablation", choices=ABLATIONS, default="full")
    options = parser.parse_args()
    if "LEADLINE_DATA" not in os.environ:
        parser.error("set LEADLINE_DATA to the directory of real data; see docs/data.md")
    set_thread_count(2)
    data, stored = (
        Path(os.environ["LEADLINE_DATA"]).resolve(),
        pd.read_csv(EXPECTED_PATH, index_col="case"),
    )
    runs = {
        f"{c.site}/{c.protocol_name}/{model}": (c, model)
        for c in CASES
        for model in c.models.split()
    }
    if not (names := [name for name in runs if any(fnmatch(name, p) for p in options.patterns)]):
        parser.error(f"no case matches; choose from {', '.join(runs)}")
    print(f"{'case':28}", *(f"{name + ' (stored)':>24}" for name in FIGURES), "seconds")
    failure_count = 0
    for name in names:
        with ABLATIONS[options.ablation]:
            actual = score_case(data, *runs[name])
        expected = stored.reindex([name]).iloc[0]
        regressions = [] if options.update else list_regressions(actual, expected)
        cells = (f"{f'{actual[key]:.3f} ({expected[key]:.3f})':>24}" for key in FIGURES)
        verdict = f"WORSE: {', '.join(regressions)}" if regressions else ""
        print(f"{name:28}", *cells, f"{actual['seconds']:7.1f}", verdict, flush=True)
        failure_count += bool(regressions)
        stored.loc[name] = [actual[key] for key in FIGURES]
    if options.update:
        stored.reindex(runs).to_csv(EXPECTED_PATH, float_format="%.4g", index_label="case")
    return int(failure_count > 0)


if __name__ == "__main__":
    sys.exit(main())
