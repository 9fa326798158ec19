import numpy as np
import pandas as pd
import pytest

from leadline.evaluation.metrics import build_metrics_table, scores

PREDICTIONS = pd.DataFrame(
    {"measured": [0.1, 4, 12, 12], "predicted": [0.6, 3, 14, np.nan], "half_width": 1.0}
)


def test_scores_match_closed_form_values():
    actual = scores(PREDICTIONS)
    expected = {
        "n": 3,
        "mapped": 0.75,
        "rmse": 1.75**0.5,
        "mae": 3.5 / 3,
        "bias": 0.5,
        "coverage": 2 / 3,
    }
    expected |= {
        "mre": (100 + 25 + 100 / 6) / 3,
        "within_iho_order_2": 2 / 3,
        "interval_score": 2 + 40 / 3,
    }
    assert {key: actual[key] for key in expected} == pytest.approx(expected)


def test_build_metrics_table_subsamples_each_depth_band():
    rows = build_metrics_table(
        PREDICTIONS.assign(model="m", split="points"), {"model": "m"}, (0, 5, 10), 1
    )
    assert rows.split.tolist() == ["map", "points", "points", "points"]
    assert rows.band.tolist() == ["all", "all", "0 to 5 m", "over 10 m"]
    assert rows.n[2] == 1
