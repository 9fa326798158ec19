import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import rasterio

from leadline.config.inputs import DepthSource
from leadline.core.grid import Grid
from leadline.maps.tiles import predict_window
from leadline.simulate.seafloor import compute_true_depth
from leadline.soundings.read import read_depths
from leadline.soundings.site import screen
from leadline.soundings.tides import WaterLevels
from leadline.survey import build_survey

ROOT = Path(__file__).parents[1]
GLOBE = Grid.from_bounds((-180, -90, 180, 90), 1)


def compute_rms(values):
    return float(np.sqrt(np.nanmean(np.square(values))))


def require_program(program):
    if not (path := shutil.which(program)):
        pytest.skip(f"{program} is not installed")
    return path


def run_gmt(command, directory, **environment):
    """Run one GMT module and return what it prints."""
    options = {"cwd": directory, "env": os.environ | environment, "text": True, "check": True}
    return subprocess.run(
        [require_program("gmt"), *command.split()], capture_output=True, **options
    ).stdout


def read_source(path, grid=GLOBE, tide=None, **keys):
    return read_depths([DepthSource(path=path, **keys)], grid, tide)


def load_survey(source, path, level=0.0, **keys):
    table = read_source(path, source.grid, WaterLevels(level), **keys)
    return build_survey(source, screen(table, source))


def write_tif(path, values, grid, **options):
    values = values.reshape(-1, *grid.shape)
    profile = {"count": len(values), "dtype": values.dtype} | grid.profile | options
    with rasterio.open(path, "w", **profile) as raster:
        raster.write(values)
    return path


def read_tif(path):
    with rasterio.open(path) as raster:
        return Grid.from_dataset(raster), raster.read()


def build_snakemake_command(directory, sites, *arguments):
    command = [
        sys.executable,
        "-m",
        "snakemake",
        *arguments,
        "--snakefile",
        str(ROOT / "Snakefile"),
    ]
    command += ["--directory", str(directory), "--cores", "2"]
    if sites is not None:
        (directory / "sites.json").write_text(json.dumps({"sites": sites}, default=str))
        command += ["--configfile", str(directory / "sites.json")]
    return command


def run_command(command, succeeds=True, **options):
    """Return all that `command` prints, having checked its exit status."""
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    process = subprocess.run(list(map(str, command)), **streams, **options)
    assert (process.returncode == 0) == succeeds, process.stdout[-3000:]
    return process.stdout


def run_snakemake(directory, sites, *arguments, succeeds=True):
    return run_command(build_snakemake_command(directory, sites, *arguments), succeeds)


def build_small_sites(example):
    """A gravity and an optical site on the example's files, with the quickest models."""
    quick = {"compare": [], "validation": {"folds": 1, "splits": ["blocks"]}}
    sea = {
        "kind": "gravity",
        "region": {"west": -135.5, "east": -134.5, "south": -9.5, "north": -8.5},
        "gravity": {"anomaly": example / "grav.nc"},
        "references": {"topo": example / "topo.nc"},
        "depths": example / "cruises",
    }
    reef = {"kind": "optical", "image": example / "worldview", "depths": example / "lidar.laz"}
    reef |= {"atmosphere": "dark_pixel", "model": "stumpf"}
    return {"sea": sea | quick | {"model": "ggm"}, "reef": reef | quick}


def fit_model(survey, name="hybrid", points=None, **options):
    """Fit the model `name`, with quick settings, to `points` or else to all soundings."""
    model = survey.model(name, **{"settings": {"trees": 20, "epochs": 15}} | options)
    return model.fit(survey.predictors, survey.samples if points is None else points)


def map_with_truth(survey, model):
    """Return the depth, half-width and quality of a simulated site's map, and its true depth."""
    grid = survey.predictors.output_grid
    (depth, half_width), (quality,) = predict_window(model, survey, grid)
    return (
        depth,
        half_width,
        quality,
        compute_true_depth(*grid.get_coordinates(*np.indices(grid.shape))),
    )
