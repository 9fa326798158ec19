"""A timer, and the peer implementations that Leadline is compared with."""

import subprocess
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
import xarray as xr

from leadline.kernels import kriging


def time_call[Result](
    function: Callable[[], Result], repeat_count: int = 1
) -> tuple[float, Result]:
    """Return the minimum seconds of `repeat_count` calls to `function`, and its last result."""
    durations_s = []
    for _ in range(repeat_count):
        start, result = time.perf_counter(), function()
        durations_s.append(time.perf_counter() - start)
    return min(durations_s), result


def grid_with_gmt(
    points: np.ndarray, bounds: tuple[float, ...], working_directory: Path
) -> np.ndarray:
    """Grid points at 1′ with GMT `blockmedian` and `surface`. Row 0 is the southernmost.

    Parameters
    ----------
    points
        Longitude and latitude in degrees, and value, shape (point, 3).
    bounds
        West, south, east and north, in degrees.
    working_directory
        Receives GMT's input and output files.
    """
    points.tofile(working_directory / "points")
    options = "-R{0}/{2}/{1}/{3} -I1m -bi3d".format(*bounds)
    command = f"gmt blockmedian points {options} -bo3d | gmt surface {options} -T0.25 -Vq -Gout.nc"
    subprocess.run(command, shell=True, cwd=working_directory, check=True)
    return xr.load_dataset(working_directory / "out.nc").z.to_numpy()


def train_plain_fcdnn(
    inputs: np.ndarray, labels: np.ndarray, epoch_count: int = 30, batch_size: int = 256
) -> None:
    """Train the gravity paper's network in a plain torch loop, without `DataLoader` overhead.

    Parameters
    ----------
    inputs, labels
        Shapes (point, 6) and (point, 1).
    epoch_count
        Number of passes over the points.
    batch_size
        Points per optimiser step.
    """
    layers = []
    for shape in ((6, 20), (20, 10), (10, 5), (5, 1)):
        layers += [torch.nn.Linear(*shape), torch.nn.ReLU()]
    network = torch.nn.Sequential(*layers[:-1])
    optimiser = torch.optim.Adam(network.parameters())
    x, y = torch.tensor(inputs).float(), torch.tensor(labels).float()
    for _ in range(epoch_count):
        for rows in torch.randperm(len(x)).split(batch_size):
            optimiser.zero_grad()
            torch.nn.functional.mse_loss(network(x[rows]), y[rows]).sqrt().backward()
            optimiser.step()


def compute_autograd_loss_gradient(
    xy: np.ndarray,
    depth: np.ndarray,
    raw_parameters: np.ndarray,
    targets: np.ndarray,
    neighbours: np.ndarray,
) -> np.ndarray:
    """Compute `kriging.compute_loss_gradient` with batched torch and autograd, in float32.

    The parameters are the same, except that `raw_parameters` is not yet exponentiated and
    `neighbours` has no padding.
    """
    indices = np.c_[neighbours, targets]  # the target is the last point of each system
    parameters = torch.tensor(raw_parameters, requires_grad=True)
    system = parameters[torch.tensor(indices)]
    trend, short_amplitude, long_amplitude, nugget = system[..., : kriging.LATENT].unbind(-1)
    latent, loading = system[..., kriging.LATENT : kriging.ANISOTROPY].split(2, -1)
    a, b, short_length, long_length = system[:, -1, kriging.ANISOTROPY :].T[..., None, None]

    x, y = torch.tensor(xy[indices]).float().unbind(-1)
    dx, dy = x[:, :, None] - x[:, None], y[:, :, None] - y[:, None]
    c = torch.sqrt(1 + a * a + b * b)
    distance_squared = (c + a) * dx**2 + (c - a) * dy**2 + 2 * b * dx * dy
    latent_distance_squared = sum((v[:, :, None] - v[:, None]) ** 2 for v in latent.unbind(-1))
    covariance = loading @ loading.mT + torch.diag_embed(torch.exp(2 * nugget))
    for amplitude, length, latent_weight in (
        (short_amplitude.exp(), short_length, 1),
        (long_amplitude.exp(), long_length, kriging.LONG_LATENT_WEIGHT),
    ):
        d = torch.sqrt(
            distance_squared * torch.exp(-2 * length)
            + latent_weight * latent_distance_squared
            + 1e-14
        )
        # Equal to (1 + d/4)⁻⁴ + d (1 + d/4)⁻⁵, without torch's slow general power function.
        reciprocal = 1 / (1 + d / 4)
        correlation = reciprocal.square().square() * (1 + d * reciprocal)
        covariance = covariance + amplitude[:, :, None] * amplitude[:, None] * correlation

    cross_covariance = covariance[:, :-1, -1]
    weights = torch.linalg.solve(covariance[:, :-1, :-1], cross_covariance)
    residual = torch.tensor(depth[indices]).float() - trend
    standard_deviation = torch.sqrt(covariance[:, -1, -1] - (weights * cross_covariance).sum(-1))
    log_likelihood = torch.distributions.StudentT(
        kriging.DEGREES_OF_FREEDOM, (weights * residual[:, :-1]).sum(-1), standard_deviation
    ).log_prob(residual[:, -1])
    loss_weights = standard_deviation.detach()
    loss = -(loss_weights @ log_likelihood) / loss_weights.sum()
    return torch.autograd.grad(loss, parameters)[0].numpy()
