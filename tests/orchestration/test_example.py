"""The built-in example, run as the README says from an installed wheel, in an empty directory."""

import os
import sys
import sysconfig
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import rasterio
from selenium import webdriver
from selenium.webdriver.common.by import By

from helpers import ROOT, compute_rms, read_tif, require_program, run_command
from leadline.maps.merge import Origin
from leadline.report.page import format_metres
from leadline.simulate.seafloor import compute_true_depth

pytestmark = pytest.mark.slow
SURVEYED_DEPTH_M = 30  # below the LiDAR, only the interval of the optical map is tested


def install_package(source, directory):
    """Install Leadline alone into a new environment that borrows this one's libraries."""
    run_command([sys.executable, "-m", "venv", directory])
    run_command([directory / "bin/pip", "install", "--no-deps", source])
    (next(directory.glob("lib/*/site-packages")) / "borrowed.pth").write_text(
        sysconfig.get_path("purelib")
    )
    package_path = run_command(
        [directory / "bin/python", "-c", "import leadline; print(leadline.__file__)"], cwd=directory
    )
    assert package_path.startswith(str(directory))
    return directory / "bin/leadline"


@pytest.fixture(scope="module")
def command(tmp_path_factory):
    directory = tmp_path_factory.mktemp("installed")
    run_command([sys.executable, "-m", "build", "--wheel", "--outdir", directory, ROOT])
    return install_package(next(directory.glob("*.whl")), directory / "venv")


@pytest.fixture(scope="module")
def results(command, tmp_path_factory):
    directory = tmp_path_factory.mktemp("empty")
    assert "results/island/report.html" in run_command([command, "run"], cwd=directory)
    return directory / "results"


def test_an_install_from_git_carries_the_workflow(tmp_path):
    installed = install_package(f"git+{ROOT.as_uri()}", tmp_path / "venv")
    assert "merge_sites" in run_command([installed, "run", "--dry-run"], cwd=tmp_path)
    assert "slurm" in run_command([installed, "init", "--slurm"], cwd=tmp_path)
    assert (tmp_path / "profiles/slurm/config.yaml").exists()


@pytest.mark.parametrize(("site", "limit_m"), [("reef", 0.5), ("seamount", 70)])
def test_each_site_recovers_the_truth(results, site, limit_m):
    grid, (depth, half_width) = read_tif(results / site / "depth.tif")
    truth = compute_true_depth(*grid.get_coordinates(*np.indices(grid.shape)))
    error = depth - truth
    assert compute_rms(error[(truth < SURVEYED_DEPTH_M) | (site != "reef")]) < limit_m
    assert np.mean((np.abs(error) <= half_width)[np.isfinite(depth)]) > 0.92


@pytest.mark.parametrize(
    ("origin", "limit_m"),
    [(Origin.LIDAR, 0.8), (Origin.OPTICAL, 0.8), (Origin.INTERPOLATED, 150), (Origin.GRAVITY, 120)],
)
def test_the_merged_map_and_its_interval_hold_in_the_gap_too(results, origin, limit_m):
    grid, (depth, half_width) = read_tif(results / "island/depth.tif")
    cells = read_tif(results / "island/source.tif")[1][0] == origin
    truth = compute_true_depth(*grid.get_coordinates(*np.indices(grid.shape)))[cells]
    error = depth[cells] - truth
    assert compute_rms(error[(truth < SURVEYED_DEPTH_M) | (origin != Origin.OPTICAL)]) < limit_m
    assert np.mean(np.abs(error) <= half_width[cells]) > 0.9


@pytest.mark.parametrize("site", ["reef", "seamount", "island"])
def test_simulated_outputs_say_so(results, site):
    with rasterio.open(results / site / "depth.tif") as raster:
        assert "simulated" in raster.tags()
    assert "The data are simulated." in (results / site / "report.html").read_text()


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    options.binary_location = require_program("chromium")
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking"
    for flag in [*flags.split(), "disable-component-update", *["no-sandbox"] * (os.geteuid() == 0)]:
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(
        options, webdriver.ChromeService(require_program("chromedriver"))
    ) as driver:
        yield driver


@pytest.mark.parametrize("site", ["reef", "seamount"])
def test_the_report_in_a_browser_agrees_with_metrics_csv(results, browser, site):
    browser.get((results / "index.html").as_uri())
    browser.find_element(By.LINK_TEXT, site).click()
    images = browser.execute_script(
        "return [...document.images].map(i => [i.naturalWidth, i.src.slice(0, 5)])"
    )
    assert len(images) > 8
    assert all(width > 500 and scheme == "data:" for width, scheme in images)
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []
    metrics = pd.read_csv(results / site / "metrics.csv").query("band == 'all'")
    assert f"{format_metres(metrics.rmse.iloc[0])} m RMS" in browser.find_element(By.ID, "s1").text
    for split, table in metrics.query("split != 'map'").groupby("split"):
        rows = browser.find_elements(By.CSS_SELECTOR, f"#scores-{split} tbody tr")
        for row, expected in zip(rows, table.itertuples(), strict=True):
            model, n, _, rmse, *_, coverage = row.text.replace(",", "").split()
            assert (model, int(n)) == (expected.model, expected.n)
            assert float(rmse) == pytest.approx(expected.rmse, rel=0.01, abs=0.005)
            assert float(coverage[:-1]) == pytest.approx(100 * expected.coverage, abs=0.051)


def test_snakemakes_own_report_carries_the_pages(command, results):
    run_command([command, "run", "--report", "report.zip"], cwd=results.parent)
    names = {Path(name).name for name in zipfile.ZipFile(results.parent / "report.zip").namelist()}
    assert {"report.html", "metrics.csv"} <= names
