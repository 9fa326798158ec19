"""End-to-end timings through Snakemake, from input files to the map and report."""

import json
import subprocess
import sys
from ast import literal_eval
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import rasterio
from sklearn.neighbors import KNeighborsRegressor

from benchmarks.inputs import build_mirrored_ponce, write_basin_site, write_scene_site
from benchmarks.peers import grid_with_gmt, time_call, train_plain_fcdnn
from leadline.core.sensors import CORE_BANDS, SENSORS
from leadline.optics.dark_pixel import compute_scattering_atmosphere
from leadline.simulate.deliveries import write_las, write_worldview
from leadline.simulate.example import IMAGE_GEOMETRY, IMAGE_TIME

CORE_COUNT = 2
SCENE_SIZE = 8192  # width and height in pixels
SURVEY_SLICES = np.s_[:280, :444]  # the north-west corner, from which soundings are sampled
SNAKEFILE = Path(__file__).parents[1] / "Snakefile"


def run_snakemake(working_directory: Path, *options: str, snakefile: Path = SNAKEFILE) -> None:
    """Run `snakefile` in `working_directory` with command-line `options`; exit if it fails."""
    command = [sys.executable, "-m", "snakemake", "-s", str(snakefile), "--cores", str(CORE_COUNT)]
    process = subprocess.run(
        [*command, *options], cwd=working_directory, capture_output=True, text=True
    )
    if process.returncode:
        sys.exit(f"snakemake exited with status {process.returncode}:\n{process.stderr[-3000:]}")


def profile_site(
    working_directory: Path, site: dict[str, Any], true_depth: np.ndarray | None = None
) -> str:
    """Run every job of one site, and return a summary of time and peak memory.

    Parameters
    ----------
    working_directory
        Contains the input files, and receives the results.
    site
        The site's config.
    true_depth
        Depth in metres on the map's grid, 0 on land. If given, the map is also scored.
    """
    (working_directory / "site.json").write_text(json.dumps({"sites": {"a": site}}))
    options = "--configfile", "site.json", "--forceall", "--benchmark-extended"
    duration_s = time_call(lambda: run_snakemake(working_directory, *options))[0]
    output_directory = working_directory / "results/a"
    jobs = {
        path.stem: pd.read_csv(path, sep="\t").iloc[0]
        for path in output_directory.glob("benchmarks/*")
    }
    peak_mb = max(job.max_pss for job in jobs.values())
    fraction = max(job.max_pss / literal_eval(job.resources)["mem_mb"] for job in jobs.values())
    summary = f"{duration_s:.0f} s, at most {peak_mb:,.0f} MB and {fraction:.0%} of mem_mb per job"
    if true_depth is not None:
        summary += f"; {_describe_accuracy(output_directory, true_depth)}"
    return f"{summary}\n    " + ", ".join(
        f"{name} {job.s:.0f} s {job.max_pss:.0f} MB"
        for name, job in sorted(jobs.items(), key=lambda item: -item[1].s)
    )


def _describe_accuracy(output_directory: Path, true_depth: np.ndarray) -> str:
    is_water = true_depth > 0
    with rasterio.open(output_directory / "depth.tif") as raster:
        depth, half_width = raster.read()[:, is_water]
    is_mapped = np.isfinite(depth)
    error = np.abs(depth - true_depth[is_water])[is_mapped]
    # The first row is the expected error over the map.
    expected_rmse = pd.read_csv(output_directory / "metrics.csv").rmse[0]
    return (
        f"{is_mapped.mean():.0%} mapped, RMSE {np.sqrt(np.mean(error**2)):.2f} m, "
        f"expected RMSE {expected_rmse:.2f} m, "
        f"interval covers {np.mean(error <= half_width[is_mapped]):.0%}"
    )


def time_scene(data_directory: Path, working_directory: Path) -> Iterator[str]:
    """Time two scene sizes with 4,000 soundings in one corner, and a nearest-neighbour peer."""
    for size in (2590, SCENE_SIZE):
        grid, bands, depth = build_mirrored_ponce(data_directory, size)
        site = write_scene_site(working_directory, grid, bands, depth[SURVEY_SLICES], 4000)
        yield f"{size**2 / 1e6:.1f} Mpx: {profile_site(working_directory, site, depth)}"
    pixels = bands[:, *SURVEY_SLICES].reshape(4, -1).T[::31]
    peer = KNeighborsRegressor(5, weights="distance", n_jobs=CORE_COUNT)
    peer.fit(pixels, depth[SURVEY_SLICES].ravel()[::31])
    duration_s = 64 * time_call(lambda: peer.predict(bands[:, ::64].reshape(4, -1).T))[0]
    yield f"5 nearest neighbours, predict only, scaled from every 64th row: {duration_s:.0f} s"


def time_sounded_scene(data_directory: Path, working_directory: Path) -> Iterator[str]:
    """Time a scene with uniformly distributed soundings."""
    grid, bands, depth = build_mirrored_ponce(data_directory, SCENE_SIZE)
    site = write_scene_site(working_directory, grid, bands, depth, 100_000)
    yield f"100,000 uniformly distributed soundings: {profile_site(working_directory, site, depth)}"


def time_land_scene(data_directory: Path, working_directory: Path) -> Iterator[str]:
    """Time a scene that is 90% land, then one that is 90% fill value."""
    grid, bands, depth = build_mirrored_ponce(data_directory, SCENE_SIZE)
    for name, spectrum in (("land", [300, 600, 400, 3500]), ("fill", [0] * 4)):
        bands[:, SCENE_SIZE // 10 :] = np.array(spectrum, "u2")[:, None, None]
        site = write_scene_site(working_directory, grid, bands, depth[SURVEY_SLICES], 4000)
        yield f"90% {name}: {profile_site(working_directory, site)}"


def time_raw_scene(data_directory: Path, working_directory: Path) -> Iterator[str]:
    """Time an uncorrected WorldView delivery with a lidar point cloud."""
    grid, bands, depth = build_mirrored_ponce(data_directory, SCENE_SIZE)
    atmosphere = compute_scattering_atmosphere(
        [SENSORS["worldview2"][name] for name in CORE_BANDS], IMAGE_GEOMETRY, 0.01
    )
    path_reflectance = atmosphere.path[:, None, None].astype("f4")
    gain = atmosphere.gain[:, None, None].astype("f4")
    write_worldview(
        working_directory / "order/a_MUL/a.TIF",
        (bands * np.float32(1e-4) + path_reflectance) / gain,
        grid,
        IMAGE_TIME,
        IMAGE_GEOMETRY,
    )
    row, col = np.mgrid[0:1415:4473j, 0:1415:4473j].reshape(2, -1)  # 10 points per pixel
    elevation = -depth[np.rint(row).astype(int), np.rint(col).astype(int)]
    write_las(
        working_directory / "a.laz",
        np.array([*grid.get_coordinates(row, col, grid.crs), elevation]),
        np.where(elevation < 0, 40, 2),  # ASPRS classes: bathymetric point, ground
        grid.crs,
    )
    site = {"kind": "optical", "image": "order", "depths": "a.laz", "compare": []}
    summary = profile_site(working_directory, site, depth)
    yield f"WorldView digital numbers through 6S, and 20 million points: {summary}"


def time_basin(data_directory: Path, working_directory: Path) -> Iterator[str]:
    """Time a 10° × 5° gravity site, its peers, and Snakemake's overhead."""
    site = write_basin_site(working_directory, 10, 5, 112_000)
    summary = profile_site(working_directory, site)
    yield f"600 × 300 cells, 112,000 soundings, all gravity models: {summary}"

    points, bounds = np.loadtxt(working_directory / "ship.xyz"), tuple(site["region"].values())
    inputs = np.random.default_rng(0).random((90_000, 6))
    gridding_s = time_call(lambda: grid_with_gmt(points, bounds, working_directory))[0]
    training_s = time_call(lambda: train_plain_fcdnn(inputs, inputs[:, :1]))[0]
    yield f"one GMT gridding and one plain FC-DNN: {gridding_s + training_s:.0f} s"

    empty_snakefile = working_directory / "empty.smk"
    empty_snakefile.write_text("rule all:\n    input: []\n")
    for name, options in (("dry run", ["--dry-run"]), ("no-op run", [])):
        run_workflow = partial(run_snakemake, working_directory, *options)
        duration_s = time_call(partial(run_workflow, "--configfile", "site.json"), 3)[0]
        baseline_s = time_call(partial(run_workflow, snakefile=empty_snakefile), 3)[0]
        yield f"{name}: {duration_s:.2f} s, an empty Snakefile {baseline_s:.2f} s"


def time_ocean(data_directory: Path, working_directory: Path) -> Iterator[str]:
    """Time a 25° × 20° gravity site."""
    site = write_basin_site(working_directory, 25, 20, 1_120_000)
    yield f"ten times the basin's area and soundings: {profile_site(working_directory, site)}"


CASES = {
    "scene": time_scene,
    "sounded": time_sounded_scene,
    "land": time_land_scene,
    "raw": time_raw_scene,
    "basin": time_basin,
    "ocean": time_ocean,
}
