"""Timings of single stages, each with a peer in the same run. Compilation is excluded."""

import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from scipy.optimize import least_squares
from scipy.spatial import KDTree
from sklearn.ensemble import RandomForestRegressor
from tests.oracles import build_uqaa_problem

from benchmarks.inputs import build_mirrored_ponce
from benchmarks.peers import compute_autograd_loss_gradient, grid_with_gmt, time_call
from leadline.config.inputs import DepthSource
from leadline.core.grid import Grid, interpolate_bilinear
from leadline.core.parallel import get_thread_count, map_in_chunks
from leadline.core.sensors import CORE_BANDS, SENSORS
from leadline.kernels import kriging
from leadline.kernels.spline import grid_block_medians
from leadline.kernels.trees import pack_tree, predict_tree_mean
from leadline.optics.uqaa import uqaa
from leadline.soundings.read import read_depths

BANDS = [SENSORS["sentinel2a"][name] for name in CORE_BANDS]


def _load_water_pixels(data_directory: Path, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Return Rrs in 1/sr, shape (band, pixel), and depth in metres, of a `size` × `size` scene."""
    _, bands, depth = build_mirrored_ponce(data_directory, size)
    return (bands[:, depth > 0] * (1e-4 / np.pi)).astype("f4"), depth[depth > 0]


def time_uqaa(data_directory: Path, working_directory: Path) -> Iterator[str]:
    """Compare UQAA's throughput and final cost with those of SciPy's `least_squares`."""
    rrs = _load_water_pixels(data_directory, 2048)[0]
    duration_s, water_quality = time_call(lambda: uqaa(rrs, BANDS), 3)
    subsample = np.arange(0, rrs.shape[1], rrs.shape[1] // 3000)
    peer_duration_s, peer_costs = time_call(
        lambda: [2 * least_squares(**build_uqaa_problem(rrs[:, k], BANDS)).cost for k in subsample]
    )
    rate, peer_rate = rrs.shape[1] / duration_s, len(subsample) / peer_duration_s
    matches_peer = water_quality.misfit[subsample] <= np.array(peer_costs) * (1 + 1e-4)
    yield f"{rate / 1e6:.1f} Mpx/s, SciPy {peer_rate:.0f} px/s: {rate / peer_rate:,.0f} x"
    yield f"cost at most SciPy's on {matches_peer.mean():.2%} of pixels"


def time_forest(data_directory: Path, working_directory: Path) -> Iterator[str]:
    """Compare prediction by 300 packed trees, including UQAA, with scikit-learn's `predict`."""
    rrs, depth = _load_water_pixels(data_directory, 640)
    inputs = np.c_[rrs.T, *uqaa(rrs, BANDS)[:2]]
    peer = RandomForestRegressor(300, n_jobs=get_thread_count()).fit(inputs[::97], depth[::97])
    trees = tuple(map(pack_tree, peer.estimators_))

    def predict_depth() -> None:
        features = np.c_[rrs.T, *uqaa(rrs, BANDS)[:2]]
        map_in_chunks(lambda rows: predict_tree_mean(trees, features[rows]), len(depth), 16384)

    rate = len(depth) / time_call(predict_depth, 2)[0] / 1e6
    peer_rate = len(depth) / time_call(lambda: peer.predict(inputs), 2)[0] / 1e6
    yield (
        f"{rate:.2f} Mpx/s with UQAA, scikit-learn {peer_rate:.2f} without: "
        f"{rate / peer_rate:.1f} x"
    )


def time_gridding(data_directory: Path, working_directory: Path) -> Iterator[str]:
    """Compare the tension spline's time and RMSE in withheld blocks with those of GMT."""
    points, bounds = np.loadtxt(data_directory / "guinea/soundings.xyz"), (-15, -4, 5, 4)
    row, col = (points[:, 1] + 4) * 60, (points[:, 0] + 15) * 60
    training_mask = (row // 30 + 3 * (col // 30)) % 7 != 0
    peer_duration_s, peer_surface = time_call(
        lambda: grid_with_gmt(points[training_mask], bounds, working_directory)
    )
    duration_s, surface = time_call(
        lambda: grid_block_medians(
            row[training_mask], col[training_mask], points[training_mask, 2], peer_surface.shape
        ),
        2,
    )
    rmse, peer_rmse = (
        np.sqrt(np.mean((interpolate_bilinear(z, row, col) - points[:, 2])[~training_mask] ** 2))
        for z in (surface, peer_surface)
    )
    yield (
        f"{training_mask.sum():,} points in {duration_s:.2f} s, GMT {peer_duration_s:.1f} s: "
        f"{peer_duration_s / duration_s:.0f} x; RMSE in gaps {rmse:.0f} m, GMT {peer_rmse:.0f} m"
    )


def time_kriging(data_directory: Path, working_directory: Path) -> Iterator[str]:
    """Compare the analytic gradient of the kriging loss with autograd, each on one thread."""
    target_count, neighbour_count = 128, 24
    rng, point_count = np.random.default_rng(0), target_count * (neighbour_count + 1)
    xy, depth = rng.uniform(0, 50, (point_count, 2)), rng.normal(size=point_count)
    raw_parameters = rng.normal(0, 0.4, (point_count, kriging.PARAMETER_COUNT)).astype("f4")
    targets = np.arange(target_count, dtype=np.int32)
    neighbours = KDTree(xy).query(xy[targets], neighbour_count + 1)[1][:, 1:].astype(np.int32)
    duration_s, gradient = time_call(
        lambda: kriging.compute_loss_gradient(
            xy, depth, kriging.exponentiate_parameters(raw_parameters), targets, neighbours
        ),
        100,
    )
    peer_duration_s, peer_gradient = time_call(
        lambda: compute_autograd_loss_gradient(xy, depth, raw_parameters, targets, neighbours), 100
    )
    difference = np.linalg.norm(gradient - peer_gradient) / np.linalg.norm(peer_gradient)
    yield (
        f"{target_count} targets with {neighbour_count} neighbours in {duration_s * 1e3:.2f} ms, "
        f"torch autograd {peer_duration_s * 1e3:.1f} ms: {peer_duration_s / duration_s:.1f} x; "
        f"relative difference of the gradients {difference:.0e}"
    )


def time_mgd77t(data_directory: Path, working_directory: Path) -> Iterator[str]:
    """Compare reading an MGD77T cruise, at two file sizes, with GMT `mgd77list`."""
    header, _, rows = (data_directory / "flemish/ew0007.m77t").read_text().partition("\n")
    global_grid = Grid.from_bounds((-180, -90, 180, 90), 1)
    path = working_directory / "cruise.m77t"
    command = "MGD77_HOME=. gmt mgd77list cruise.m77t -Flon,lat,depth -bo -Vq > out"
    run_peer = partial(subprocess.run, command, shell=True, cwd=working_directory, check=True)
    for copy_count in (1, 20):
        path.write_text(f"{header}\n{rows * copy_count}")
        duration_s = time_call(lambda: read_depths([DepthSource(path=path)], global_grid), 3)[0]
        peer_duration_s = time_call(run_peer, 3)[0]
        yield (
            f"{path.stat().st_size / 1e6:.0f} MB in {duration_s:.2f} s, "
            f"mgd77list {peer_duration_s:.2f} s: {peer_duration_s / duration_s:.1f} x"
        )


CASES = {
    "uqaa": time_uqaa,
    "forest": time_forest,
    "gridding": time_gridding,
    "kriging": time_kriging,
    "mgd77t": time_mgd77t,
}
