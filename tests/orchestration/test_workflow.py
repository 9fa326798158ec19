import json
import os
import re
import shutil
import sys
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
import rasterio
import xarray as xr
from rio_cogeo.cogeo import cog_validate

from helpers import build_small_sites, read_tif, run_command, run_gmt, run_snakemake
from leadline.cli import main
from leadline.core.quality import Quality
from leadline.formats.files import compute_sha256, expand_path
from leadline.orchestration.plan import Plan

NAME = "récif 1"
EXTRAS = [f"results/{site}/depth.{form}" for site in ("sea", NAME) for form in ("nc", "bag")]
EXTRAS += [
    f"results/{NAME}/{name}"
    for name in ("rrs.tif", "water_quality.tif", "models/lyzenga/depth.tif")
]


@pytest.fixture(scope="module")
def sites(example, tmp_path_factory):
    check = tmp_path_factory.mktemp("names") / "<b x>=1+1; $(touch x).m77t"
    check.write_bytes((example / "cruises/SIM01.m77t").read_bytes())
    small = build_small_sites(example)
    sea = small["sea"] | {
        "check": check,
        "depths": {"path": example / "cruises", "exclude": "SIM01"},
        "tiles": 3,
    }
    return {"sea": sea, NAME: small["reef"] | {"datum": "MLLW", "tide": 0.85}}


@pytest.fixture(scope="module")
def results(sites, example, tmp_path_factory):
    directory = tmp_path_factory.mktemp("a run")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(example.parent))
        output = run_snakemake(directory, sites, "all", *EXTRAS)
    assert re.search(
        r"sea: ggm: .* \d+ m RMSE on withheld blocks.*\n(  .*\n)*  results/sea/depth.tif", output
    )
    return directory / "results"


def list_pending_rules(directory, sites):
    output = run_snakemake(directory, sites, "--dry-run")
    return set(re.findall(r"^(?:local)?rule (\w+):", output, re.M)) - {
        "all",
        "write_index",
        "publish_site",
    }


def test_the_dag_shows_every_stage_before_any_output_exists(tmp_path):
    dag = run_snakemake(tmp_path, None, "--dag", "dot")
    stages = "prepare_inputs build_features fit_model map_tile validate_model"
    assert all(stage in dag for stage in [*stages.split(), "merge_sites", "write_report"])
    assert not (tmp_path / "results").exists()


def test_a_bad_config_gives_a_short_message(tmp_path, sites):
    for change, message in (
        ({"modle": 1}, "unknown key 'modle'"),
        ({"depths": "no.xyz"}, "depths: no.xyz: no such file"),
    ):
        output = run_snakemake(tmp_path, {"sea": sites["sea"] | change}, succeeds=False)
        assert f"Error: site 'sea': {message}" in output
        assert output.splitlines()[-1].startswith("Error")
        assert "Traceback" not in output


def test_the_stored_formats(results):
    grid, (depth, half_width) = read_tif(results / "sea/depth.tif")
    assert (grid.shape, grid.bounds) == ((60, 60), pytest.approx((-135.5, -9.5, -134.5, -8.5)))
    assert (half_width > 0).all()
    assert (
        np.isfinite(depth) == (read_tif(results / "sea/quality.tif")[1][0] == Quality.MAPPED)
    ).all()
    soundings = pd.read_parquet(results / "sea/soundings.parquet")
    assert list(soundings)[:5] == ["lon", "lat", "depth", "track", "rejected"]
    assert {"", "spike", "excluded", "quality code", "contradicted at crossings"} <= set(
        soundings.rejected
    )
    metrics = pd.read_csv(results / "sea/metrics.csv")
    assert list(metrics)[:4] == ["model", "split", "band", "n"]
    assert metrics.split.unique().tolist() == ["map", "blocks", "check"]


def test_the_map_is_a_described_cog_on_the_images_grid(results, example):
    path = results / NAME / "depth.tif"
    assert cog_validate(path, quiet=True)[:2] == (True, [])
    assert read_tif(path)[0] == read_tif(next(example.rglob("*.TIF")))[0]
    with rasterio.open(path) as raster:
        assert (raster.descriptions[0], raster.units) == ("depth", ("m", "m"))
        assert {
            "datum": "MLLW",
            "model": "stumpf",
            "warning": "Not for navigation.",
        }.items() <= raster.tags().items()
    chlorophyll, cdom = read_tif(results / NAME / "water_quality.tif")[1][:2, 5:40, 60:100]
    assert (np.median(chlorophyll), np.median(cdom)) == (
        pytest.approx(0.15, rel=0.3),
        pytest.approx(0.015, rel=0.3),
    )


@pytest.mark.parametrize("site", ["sea", NAME])
def test_exports_read_back(results, tmp_path, site):
    grid, (depth, half_width) = read_tif(results / site / "depth.tif")
    exported = xr.load_dataset(results / site / "depth.nc")
    np.testing.assert_array_equal(exported.depth[::-1], depth)
    checker = Path(sys.executable).with_name("compliance-checker")
    assert "All tests passed" in run_command(
        [checker, "--test", "cf:1.8", results / site / "depth.nc"]
    )
    with rasterio.open(results / site / "depth.bag") as bag:
        np.testing.assert_array_equal(bag.read(masked=True).filled(np.nan), [-depth, half_width])
        assert tuple(bag.bounds) == pytest.approx(grid.bounds)
    with h5py.File(results / site / "depth.bag") as bag:
        metadata = bag["BAG_root/metadata"][:].tobytes()
    assert b"Not for navigation" in metadata
    assert exported.vertical_datum.encode() in metadata
    (tmp_path / "d.nc").symlink_to(results / site / "depth.nc")
    west, east, south, north, *_, pixel_registered, _ = map(
        float, run_gmt("grdinfo -Cn d.nc", tmp_path).split()
    )
    assert ((west, south, east, north), pixel_registered) == (pytest.approx(grid.bounds), 1)


def test_file_names_stay_text(results):
    page = (results / "sea/report.html").read_text()
    assert "&lt;b x&gt;=1+1; $(touch x).m77t" in page
    assert "<b x>" not in page
    assert not (results.parent / "x").exists()
    assert 'href="r%C3%A9cif%201/report.html"' in (results / "index.html").read_text()


def test_a_changed_setting_reruns_only_what_depends_on_it(results, sites):
    def list_rules_after(site, **change):
        return list_pending_rules(results.parent, sites | {site: sites[site] | change})

    assert "Nothing to be done" in run_snakemake(results.parent, sites, "all", *EXTRAS, "-n")
    assert list_rules_after("sea", model_settings={"epochs": 3}) == {"write_report"}
    expected = {"validate_model", "score_models", "write_report"}
    assert list_rules_after("sea", validation={"folds": 2}) == expected
    # Optional outputs that are already published are rebuilt without being requested.
    assert {"fit_model", "export_map"} <= list_rules_after("sea", screening={"max_difference": 300})
    assert {"map_water", "gather_model_map"} <= list_rules_after(NAME, deglint=False)
    assert "map_water" not in list_rules_after(NAME, tide=0.5)


def test_the_manifest_describes_every_published_file(results):
    manifest = json.loads((results / NAME / "manifest.json").read_text())
    assert {"depth.bag", "rrs.tif", "models/lyzenga/quality.tif"} <= manifest["outputs"].keys()
    for name, record in manifest["outputs"].items():
        assert compute_sha256(results / NAME / name) == record["sha256"]


def test_no_output_names_the_home_directory(results, example):
    for name in ("report.html", "manifest.json"):
        text = (results / "sea" / name).read_text()
        assert str(example.parent) not in text
        assert f"~/{example.name}/grav.nc" in text


def test_the_example_never_replaces_real_results(results, tmp_path):
    shutil.copytree(
        results / NAME, tmp_path / "results/reef", ignore=shutil.ignore_patterns("work")
    )
    assert "holds results of real data" in run_snakemake(tmp_path, None, succeeds=False)
    assert compute_sha256(tmp_path / "results/reef/depth.tif") == compute_sha256(
        results / NAME / "depth.tif"
    )


def test_an_input_replaced_by_an_older_file_is_read_again(results, sites):
    check = sites["sea"]["check"]
    original = check.stat()
    os.utime(check, (1e9, 1e9))
    try:
        assert {"prepare_inputs", "validate_model"} <= list_pending_rules(results.parent, sites)
    finally:
        os.utime(check, ns=(original.st_atime_ns, original.st_mtime_ns))


def test_results_with_no_record_are_not_taken_as_up_to_date(results, sites, tmp_path):
    shutil.copytree(results, tmp_path / "results")
    assert {"prepare_inputs", "fit_model", "write_report"} <= list_pending_rules(tmp_path, sites)


def test_an_input_folder_leaves_out_the_results_in_it(results, monkeypatch):
    monkeypatch.chdir(results.parent)
    assert expand_path(".") == [Path("sites.json")]
    assert not expand_path("**/depth.tif")
    assert expand_path("results/sea/*.tif")


def test_a_shapefiles_fields_are_watched(tmp_path, sites):
    for suffix in ("shp", "dbf", "prj", "qml"):
        (tmp_path / f"a.{suffix}").write_text("1")
    plan = Plan({"sites": {"sea": sites["sea"] | {"depths": tmp_path / "a.shp"}}})
    assert [Path(file).name for file in plan.list_opened_files("sea", "depths")] == [
        "a.shp",
        "a.dbf",
        "a.prj",
    ]


def test_only_networks_jobs_ask_for_a_gpu(tmp_path, sites):
    site = sites["sea"] | {"device": "cuda", "model": "hybrid", "compare": ["ggm"]}
    jobs = run_snakemake(tmp_path, {"sea": site}, "--dry-run").split("rule ")[1:]
    gpu_jobs = [job for job in jobs if "gpu=1" in job]
    assert {job.split(":")[0] for job in gpu_jobs} == {
        "fit_model_gpu",
        "validate_model_gpu",
        "map_tile_gpu",
    }
    assert all("model=hybrid" in job and "gpu_turns=1" in job for job in gpu_jobs)


def test_cuda_with_no_gpu_stops_before_any_job(tmp_path, sites, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    output = run_snakemake(tmp_path, {"sea": sites["sea"] | {"device": "cuda"}}, succeeds=False)
    assert "no GPU is visible" in output
    assert "Finished job" not in output


def test_check_says_what_it_found(results, capsys):
    assert main(["check", str(results.parent / "sites.json")]) == 0
    actual = capsys.readouterr().out
    assert all(
        part in actual for part in ("UTM zone 8S", "bands blue, green, red, nir", "mGal", "m deep")
    )
