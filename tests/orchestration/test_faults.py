"""Runs that are killed, starved of disk or given a broken site."""

import os
import shutil
import signal
import subprocess
import time
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import numpy as np
import pytest

from helpers import (
    build_small_sites,
    build_snakemake_command,
    read_tif,
    require_program,
    run_command,
    run_snakemake,
    write_tif,
)
from leadline.formats.files import compute_sha256

pytestmark = pytest.mark.slow
MAP = "results/sea/depth.tif"
STAGES = "prepare_inputs fit_model map_tile gather_map write_report publish_site"


@pytest.fixture(scope="module")
def sites(example):
    return {"sea": build_small_sites(example)["sea"] | {"tiles": 2}}


@pytest.fixture(scope="module")
def expected_map(sites, tmp_path_factory):
    run_snakemake(
        directory := tmp_path_factory.mktemp("expected_map"),
        {"sea": sites["sea"] | {"tiles": 1}},
        MAP,
    )
    return read_tif(directory / MAP)[1]


def compute_published_checksums(directory):
    return {path.name: compute_sha256(path) for path in (directory / "results/sea").glob("*.*")}


def test_an_interrupted_or_refused_rerun_keeps_the_published_set(sites, tmp_path):
    run_snakemake(tmp_path, sites, "all", "results/sea/depth.nc")
    expected = compute_published_checksums(tmp_path)
    changed = {"sea": sites["sea"] | {"screening": {"max_difference": 200}}}
    options = {"stderr": subprocess.PIPE, "text": True, "start_new_session": True}
    # A process that a script starts in the background inherits an ignored SIGINT.
    command = ["env", "--default-signal=INT", *build_snakemake_command(tmp_path, changed)]
    with subprocess.Popen(command, **options) as process:
        assert any(line.rstrip().endswith("rule gather_map:") for line in process.stderr)
        os.killpg(process.pid, signal.SIGINT)
        process.communicate()
    assert compute_published_checksums(tmp_path) == expected
    refused = {"sea": sites["sea"] | {"screening": {"max_difference": 0.001}}}
    run_snakemake(tmp_path, refused, succeeds=False)
    assert compute_published_checksums(tmp_path) == expected
    run_snakemake(tmp_path, changed, "--rerun-incomplete")
    actual = compute_published_checksums(tmp_path)
    assert all(actual[name] != expected[name] for name in ("depth.tif", "depth.nc"))


def test_downloads_survive_a_forced_rerun_with_the_server_down(sites, example, tmp_path):
    class Handler(SimpleHTTPRequestHandler):
        def translate_path(self, path):
            return str(example / "grav.nc" if "grav" in path else example / "cruises/SIM01.m77t")

        def end_headers(self):
            if "grav" not in self.path:
                self.send_header("Content-Disposition", 'attachment; filename="SIM01.m77t"')
            super().end_headers()

    target = "results/sea/soundings.parquet"
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        remote = {
            "gravity": {"anomaly": f"{url}/grav.nc?token=s3cret"},
            "depths": f"{url}/get?id=1",
        }
        output = run_snakemake(tmp_path, {"sea": sites["sea"] | remote}, target)
        server.shutdown()
    output += run_snakemake(tmp_path, {"sea": sites["sea"] | remote}, target, "--forceall")
    (cached,) = (tmp_path / "resources/downloads").rglob("grav.nc")
    assert compute_sha256(cached) == compute_sha256(example / "grav.nc")
    assert "s3cret" not in output + (tmp_path / "results/sea/manifest.json").read_text()


def test_a_project_with_a_zipped_delivery_can_be_moved(example, tmp_path):
    (first := tmp_path / "first").mkdir()
    shutil.make_archive(first / "scene", "zip", example / "worldview")
    sites = {"reef": build_small_sites(example)["reef"] | {"image": "scene.zip"}}
    run_snakemake(first, sites, "results/reef/soundings.parquet")
    run_snakemake(moved := first.rename(tmp_path / "moved"), sites)
    assert np.isfinite(read_tif(moved / "results/reef/depth.tif")[1]).any()


def test_a_run_killed_at_each_stage_resumes_to_the_same_map(sites, expected_map, example, tmp_path):
    before = {path: compute_sha256(path) for path in example.rglob("*.*")}
    tile = tmp_path / "results/sea/work/models/ggm/depth_0_of_2.tif"
    for stage in STAGES.split():
        options = {"stderr": subprocess.PIPE, "text": True, "start_new_session": True}
        with subprocess.Popen(build_snakemake_command(tmp_path, sites), **options) as process:
            assert any(line.rstrip().endswith(f"rule {stage}:") for line in process.stderr), stage
            time.sleep(0.1)
            os.killpg(process.pid, signal.SIGKILL)
        run_snakemake(tmp_path, sites, "--unlock")
        if stage == "gather_map":
            assert tile.exists()
            assert "rule map_tile" not in run_snakemake(tmp_path, sites, "--dry-run")
    run_snakemake(tmp_path, sites)
    np.testing.assert_allclose(read_tif(tmp_path / MAP)[1], expected_map, atol=1e-3, rtol=0)
    assert before == {path: compute_sha256(path) for path in example.rglob("*.*")}


@pytest.mark.parametrize("size", ["900k", "4m"])
def test_a_full_disk_is_named_and_the_rerun_is_whole(sites, expected_map, tmp_path, size):
    if os.geteuid():
        pytest.skip("only root can mount a small disk")
    (tmp_path / "results").mkdir()
    script = f"""mount -t tmpfs -o size={size} none results
        "$@" && exit 1
        echo RERUN; mount -o remount,size=200m results; "$@" && cp {MAP} whole.tif"""
    command = [
        require_program("unshare"),
        "--mount",
        "bash",
        "-c",
        script,
        "-",
        *build_snakemake_command(tmp_path, sites),
    ]
    first = run_command(command, cwd=tmp_path).split("RERUN")[0]
    assert "disk is full" in first or "No space left" in first
    assert "bug" not in first
    np.testing.assert_allclose(read_tif(tmp_path / "whole.tif")[1], expected_map, atol=1e-3, rtol=0)


def test_broken_sites_are_named_and_the_others_finish(sites, example, tmp_path):
    (cut := tmp_path / "cut.nc").write_bytes((example / "grav.nc").read_bytes()[:20_000])
    grid, image = read_tif(next(example.rglob("*.TIF")))
    cloud = {
        "path": write_tif(tmp_path / "cloud.tif", np.full(image.shape, 0.6, "f4"), grid),
        "level": "surface",
        "offset": 0,
    }
    cloud |= {"sensor": "worldview2", "bands": {"blue": 1, "green": 2, "red": 3, "nir": 4}}
    broken = {
        "missing": sites["sea"] | {"depths": "nowhere.m77t"},
        "cut": sites["sea"] | {"gravity": {"anomaly": cut}},
        "changed": sites["sea"]
        | {"gravity": {"anomaly": {"path": example / "grav.nc", "sha256": "0" * 64}}},
        "cloudy": build_small_sites(example)["reef"] | {"image": cloud},
    }
    output = run_snakemake(tmp_path, sites | broken, "--keep-going", succeeds=False)
    ending = output.rpartition("Exiting because")[2]
    for name, cause in zip(
        broken, ("no such file", "cannot be read", "SHA-256", "100% under cloud"), strict=True
    ):
        assert any(f"site '{name}'" in line and cause in line for line in ending.splitlines())
        assert not (tmp_path / "results" / name / "depth.tif").exists()
    assert "Traceback" not in output
    assert (tmp_path / "results/sea/report.html").exists()
    index = (tmp_path / "results/index.html").read_text()
    assert (index.count("report.html"), index.count("Not finished")) == (1, 4)
    assert "100% under cloud" in index
    run_snakemake(tmp_path, sites)
    assert "Not finished" not in (tmp_path / "results/index.html").read_text()
