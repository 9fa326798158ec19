"""The workflow under conda and on SLURM, for real."""

import os
import re
import shlex
import shutil
import sys

import numpy as np
import pytest
import yaml

from helpers import (
    ROOT,
    build_small_sites,
    build_snakemake_command,
    read_tif,
    require_program,
    run_command,
    run_snakemake,
    write_tif,
)
from leadline.core.grid import Grid

pytestmark = pytest.mark.slow
TEST_TOOLS = ("pytest", "hypothesis")
# These tests open or write a file of every format that the rules of `geo` do.
FORMAT_TESTS = ("tests/formats", "--ignore", "tests/formats/imagery/test_worldview.py")
# Jobs in `learn` read windows of imagery, which is GeoTIFF or JPEG 2000.
LEARN_CODE = (
    "import rasterio, sys; import leadline.maps.tiles, leadline.evaluation.validate;"
    "import leadline.models.hybrid.optical, leadline.models.hybrid.gravity;"
    "assert rasterio.open(sys.argv[1]).read().sum() == 64"
)


def test_the_example_runs_under_conda_from_a_bare_host(tmp_path):
    require_program("conda")
    run_command([sys.executable, "-m", "venv", tmp_path / "host"])
    run_command([tmp_path / "host/bin/pip", "install", "snakemake", "pydantic"])
    command = build_snakemake_command(tmp_path, None, "--sdm", "conda")
    run_command([tmp_path / "host/bin/python", *command[1:]])
    assert (tmp_path / "results/island/report.html").exists()
    # A job can borrow the host's packages, so each environment is also tried alone.
    paths = (tmp_path / ".snakemake/conda").glob("*.yaml")
    prefixes = {path.read_text(): path.with_suffix("") for path in paths}
    run_command([tmp_path / "host/bin/pip", "install", "--target", tmp_path / "tools", *TEST_TOOLS])
    grid = Grid.from_bounds((0, 0, 8, 8), 1)
    options = {"driver": "JP2OpenJPEG", "reversible": "YES", "quality": 100}
    band = write_tif(tmp_path / "band.jp2", np.ones(grid.shape, "u2"), grid, **options)
    runs = {"geo": ["-m", "pytest", *FORMAT_TESTS], "learn": ["-c", LEARN_CODE, band]}
    environment = os.environ | {"PYTHONPATH": f"{ROOT / 'src'}:{tmp_path / 'tools'}"}
    for name, arguments in runs.items():
        prefix = prefixes[(ROOT / f"envs/{name}.yaml").read_text()]
        command = ["conda", "run", "--prefix", prefix, "python", "-s", *arguments]
        run_command(command, cwd=ROOT, env=environment)


def test_kernels_are_cached_where_the_install_is_read_only(tmp_path):
    if os.geteuid():
        pytest.skip("only root can mount a directory read-only")
    shutil.copytree(ROOT / "src", tmp_path / "src", ignore=shutil.ignore_patterns("__pycache__"))
    code = (
        "import numpy as np; from leadline.kernels.spline import _prolong_correction as kernel;"
        "kernel(np.zeros((4, 4)), np.zeros((4, 4)));"
        "print(sum(kernel.stats.cache_hits.values()), 'from the cache')"
    )
    script = 'mount --bind -o ro src src && "$@" && "$@"'
    command = [
        require_program("unshare"),
        "--mount",
        "bash",
        "-c",
        script,
        "-",
        sys.executable,
        "-c",
        code,
    ]
    environment = {
        "HOME": str(tmp_path),
        "PYTHONPATH": str(tmp_path / "src"),
        "PATH": os.environ["PATH"],
    }
    assert (
        run_command(command, cwd=tmp_path, env=environment)
        == "0 from the cache\n1 from the cache\n"
    )
    assert list(tmp_path.glob(".cache/numba/*/spline.*.nbc"))


def test_the_cuda_environment_solves_to_a_cuda_build():
    *packages, wheels = yaml.safe_load((ROOT / "envs/learn-cuda.yaml").read_text())["dependencies"]
    options = ["--dry-run", "--name", "trial", "--override-channels", "-c", "conda-forge"]
    solution = run_command([require_program("conda"), "create", *options, *packages])
    version = re.search(r"::python-(3\.\d+)", solution)[1]
    assert version == (ROOT / ".python-version").read_text().strip()
    command = [sys.executable, "-m", "pip", "install", "--dry-run", "--no-deps", "-I", "-q"]
    assert "nvidia-cudnn" in run_command([*command, "--report", "-", *wheels["pip"]])


def test_two_sites_on_slurm_with_tiles_and_a_gpu_rule(example, tmp_path):
    require_program("slurmctld")
    if os.geteuid():
        pytest.skip("only root can start SLURM")
    sites = build_small_sites(example)
    (local := tmp_path / "local").mkdir()
    run_snakemake(local, sites, "results/reef/depth.tif")
    sites["reef"]["tiles"] = 3
    # This cluster's GPU is a stand-in, so the job that gets it must fail, and say why.
    sites["sea"] |= {"device": "cuda", "compare": ["fcdnn"]}
    options = [
        "--profile",
        ROOT / "profiles/slurm",
        "--retries",
        "0",
        "--slurm-status-command",
        "squeue",
    ]
    options += [
        "--slurm-init-seconds-before-status-checks",
        "1",
        "--seconds-between-status-checks",
        "1",
    ]
    targets = [
        "results/reef/report.html",
        "results/sea/work/models/ggm/model.h5",
        "results/sea/work/models/fcdnn/model.h5",
    ]
    command = shlex.join(map(str, build_snakemake_command(tmp_path, sites, *targets, *options)))
    output = run_command(
        [
            "bash",
            ROOT / "tests/with_slurm.sh",
            "bash",
            "-c",
            f"{command}; scontrol --oneliner show job",
        ],
        timeout=600,
    )

    assert (tmp_path / "results/reef/report.html").exists(), output[-5000:]
    assert (tmp_path / "results/sea/work/models/ggm/model.h5").exists()
    tiled, whole = (
        read_tif(directory / "results/reef/depth.tif")[1] for directory in (tmp_path, local)
    )
    np.testing.assert_allclose(tiled, whole, atol=1e-3, rtol=0)
    assert "Error: site 'sea': device is cuda, but" in output.rpartition("Exiting because")[2]
    jobs = [line for line in output.splitlines() if line.startswith("JobId=")]
    assert sum("rule_map_tile" in job for job in jobs) == 3
    assert sum("fit_model_gpu" in job for job in jobs) == 1
    assert len(jobs) <= 13
    for job in jobs:
        assert (
            ("gres:gpu" in job or "gres/gpu" in job) == ("Partition=gpu" in job) == ("_gpu" in job)
        )
