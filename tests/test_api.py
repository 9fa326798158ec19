import shutil

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import leadline
from helpers import ROOT, build_small_sites, compute_rms
from leadline.config.load import load_sites, read_config
from leadline.errors import InputError
from leadline.orchestration.publishing import list_optional_outputs, require_replaceable
from leadline.report.headline import format_headline
from leadline.simulate.seafloor import compute_true_depth
from leadline.soundings.store import read_soundings

FORMAT_1 = ROOT / "tests/data/format_1"


def test_map_site_returns_depths_at_map_coordinates(example):
    dataset = leadline.map_site(**build_small_sites(example)["sea"])
    truth = compute_true_depth(*np.meshgrid(dataset.lon, dataset.lat))
    assert compute_rms(dataset.depth - truth) < 0.3 * truth.std()
    assert (dataset.depth.notnull() == (dataset.quality == 0)).all()


def test_map_site_subtracts_the_tide(example):
    keys = {"kind": "optical", "image": example / "worldview", "atmosphere": "dark_pixel"}
    low, high = (leadline.map_site(**keys, tide=tide).depth for tide in (0, 2))
    assert float((low - high).mean()) == pytest.approx(2, abs=1e-3)


def test_map_site_names_a_missing_file(example):
    with pytest.raises(InputError, match=r"depths: absent\.csv: no such file"):
        leadline.map_site(**build_small_sites(example)["sea"] | {"depths": "absent.csv"})


def test_outputs_of_format_version_1_open(tmp_path):
    directory = shutil.copytree(FORMAT_1 / "sea", tmp_path / "sea")
    assert load_sites(read_config(FORMAT_1 / "sites.yaml"))["sea"].model == "ggm"
    dataset = leadline.open_map(directory)
    assert (dataset.depth.shape, dataset.format_version, dataset.datum) == ((30, 30), "1", "MSL")
    np.testing.assert_array_equal(
        dataset.depth, xr.load_dataset(directory / "depth.nc").depth[::-1]
    )
    soundings = read_soundings(directory / "soundings.parquet")
    np.testing.assert_array_equal(
        soundings.depth, pd.read_parquet(directory / "soundings.parquet").depth
    )
    rmse = pd.read_csv(directory / "metrics.csv").rmse[0]
    assert format_headline(directory / "metrics.csv").startswith(
        f"ggm: {rmse:.0f} m RMSE on withheld blocks"
    )
    require_replaceable(directory, [path.name for path in directory.iterdir()])
    assert list_optional_outputs(directory) == ["depth.nc"]
