"""Real sites from their raw files, with limits on accuracy."""

import pandas as pd
import pytest

from helpers import run_snakemake

pytestmark = pytest.mark.slow
ONE_FOLD = {"validation": {"splits": ["blocks"], "folds": 1}}


def read_scores(directory, site):
    return (
        pd.read_csv(directory / f"results/{site}/metrics.csv")
        .query("band == 'all' and split != 'map'")
        .set_index("model")
    )


def test_flemish_cap_from_its_cruise_with_experiments(data, tmp_path):
    site = ONE_FOLD | {
        "kind": "gravity",
        "region": {"west": -46.5, "east": -41.3, "south": 45.1, "north": 48.1},
        "gravity": {"anomaly": data / "flemish/grav.nc", "gradient": data / "flemish/curv.nc"},
        "depths": data / "flemish/ew0007.m77t",
        "references": {"srtm15": data / "flemish/srtm15.nc"},
        "experiments": {"seeds": 2, "density_contrasts": [1, 1.67]},
    }
    run_snakemake(tmp_path, {"cap": site}, "all", "results/cap/experiments.html")
    rmse = read_scores(tmp_path, "cap").rmse
    assert len(rmse) == 5
    assert rmse["hybrid"] < rmse["spline"]
    assert "anomaly, gradient" in (tmp_path / "results/cap/experiments.html").read_text()


def test_ponce_from_its_rasters_with_experiments(data, ponce_image, tmp_path):
    site = {
        "kind": "optical",
        "image": ponce_image.model_dump(exclude_unset=True),
        "depths": {"path": data / "ponce/ponce_depth_aoi1_10m_crct.tif", "positive": "up"},
        "training_points": 4000,
        "compare": ["rf_uqaa"],
        "model_settings": {"trees": 30},
        "validation": {"splits": ["blocks"], "folds": 2, "block_size": 500},
        "experiments": {"seeds": 2, "training_points": [100, 300], "trees": [5, 10]},
    }
    run_snakemake(tmp_path, {"ponce": site}, "all", "results/ponce/experiments.html")
    actual = read_scores(tmp_path, "ponce")
    assert actual.rmse["hybrid"] < 0.4 * actual.rmse["rf_uqaa"]
    assert actual.coverage.between(0.9, 0.99).all()
    assert pd.read_csv(tmp_path / "results/ponce/experiments.csv").study.nunique() == 7
