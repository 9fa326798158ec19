"""Pretrain the optical prior on simulated scenes: `python -m leadline.priors.pretrain`."""

import argparse
import time
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from leadline.core.files import write_atomically
from leadline.core.limits import MAX_LABELLED_DEPTH_M
from leadline.core.quality import Quality
from leadline.priors import network as channels
from leadline.priors.network import (
    WEIGHTS_PATH,
    PriorNetwork,
    SceneContext,
    compute_local_spectra,
    read_network,
)
from leadline.simulate.scenes.generate import SimulatedScenes, generate_scenes
from leadline.simulate.scenes.sampler import TILES_PER_SCENE, Sampler

TILE_PX = 128
MAX_SOUNDINGS = 64
# A shoal's log depth is below that of its surroundings, a Gaussian of this width, by this much.
SHOAL_SIGMA_PX, SHOAL_CONTRAST = 7.0, 0.4


def iter_batches(
    scene_count: int, tile_px: int, generator: torch.Generator
) -> Iterator[tuple[Tensor, ...]]:
    """Yield the arguments of `compute_losses`, without end.

    Parameters
    ----------
    scene_count
        Scenes per batch.
    tile_px
        Side of a tile, in pixels.
    generator
        Source of randomness, on the device that trains.
    """
    batches_per_draw = 16 if generator.device.type == "cuda" else 1
    sampler = Sampler(scene_count * batches_per_draw, tile_px, generator)
    while True:
        examples = _build_examples(sampler, generate_scenes(sampler))
        yield from zip(*(part.chunk(batches_per_draw) for part in examples), strict=True)


def _build_examples(sampler: Sampler, scenes: SimulatedScenes) -> tuple[Tensor, ...]:
    log_depth = scenes.depth_m.clamp(0, MAX_LABELLED_DEPTH_M).log1p()
    is_shoal = sampler.smooth(log_depth, SHOAL_SIGMA_PX) - log_depth > SHOAL_CONTRAST
    labels = [log_depth, scenes.is_optically_deep, scenes.is_obscured, is_shoal]
    water = _group_by_scene((scenes.quality == Quality.MAPPED).float())[..., 0]
    index = torch.multinomial(water + 1e-9, sampler.size**2 // 4, True, generator=sampler.generator)
    spectra = _group_by_scene(compute_local_spectra(scenes.rrs, scenes.quality))
    # Soundings come first in the sample. Like ICESat-2's, they may stop at some depth.
    targets = _group_by_scene(torch.cat(labels, 1)).take_along_dim(index[..., None], 1)
    count = sampler.draw_log_uniform(1, MAX_SOUNDINGS)[::TILES_PER_SCENE, 0, 0]
    limit = sampler.draw_log_uniform(10, 80)[::TILES_PER_SCENE, 0, 0].log1p()
    is_reachable = targets[:, : 4 * MAX_SOUNDINGS, 0] < limit
    return (
        scenes.rrs,
        scenes.quality,
        spectra.take_along_dim(index[:, : sampler.size**2 // 16, None], 1),
        scenes.centre_nm[::TILES_PER_SCENE],
        scenes.pixel_m[::TILES_PER_SCENE],
        index,
        targets,
        is_reachable & (is_reachable.cumsum(1) <= count),
        (water.mean(1) > 0.02).float(),
    )


def _group_by_scene(image: Tensor) -> Tensor:
    """Rearrange (tile, channel, row, column) as (scene, pixel, channel)."""
    return image.permute(0, 2, 3, 1).reshape(len(image) // TILES_PER_SCENE, -1, image.shape[1])


def compute_losses(network: PriorNetwork, batch: tuple[Tensor, ...]) -> Tensor:
    """Return the losses of `network` on one `batch` of `iter_batches`.

    They are the negative log-likelihood of log depth with no soundings, the same after
    conditioning the scene-wide modes on a few, and the cross-entropy of the three classes.
    """
    rrs, quality, spectra, centre_nm, pixel_m, index, targets, is_sounded, has_water = batch
    with torch.autocast("cuda", torch.bfloat16, enabled=rrs.is_cuda):
        context = network.encoder(spectra, centre_nm, pixel_m)
        context = SceneContext._make(part.repeat_interleave(TILES_PER_SCENE, 0) for part in context)
        hidden = network(rrs, quality, context)[1]
    hidden = _group_by_scene(hidden).take_along_dim(index[..., None], 1).float()
    output = functional.linear(hidden, network.output.weight.flatten(1), network.output.bias)
    error, modes = targets[..., 0] - output[..., channels.LOG_DEPTH], output[..., channels.MODES]
    local_variance = (2 * output[..., channels.LOG_LOCAL_DEVIATION].clamp(max=2)).exp() + 4e-4

    sounded = slice(is_sounded.shape[1])
    weighted = modes[:, sounded] * (is_sounded / local_variance[:, sounded])[..., None]
    precision = weighted.mT @ modes[:, sounded] + torch.eye(modes.shape[-1], device=rrs.device)
    covariance = torch.linalg.inv_ex(precision).inverse
    correction = modes @ (covariance @ (weighted.mT @ error[:, sounded, None]))
    predictions = (
        (error, local_variance + modes.square().sum(-1)),
        (error - correction[..., 0], local_variance + (modes @ covariance * modes).sum(-1)),
    )
    # Weighting by the deviation keeps hard pixels from being given up (Seitzer et al. 2022).
    losses = [
        0.5 * (e**2 / variance + variance.log()) * (variance.detach() / 0.1) ** 0.125
        for e, variance in predictions
    ]
    logits = output[..., channels.OPTICALLY_DEEP : channels.SHOAL + 1]
    entropy = functional.binary_cross_entropy_with_logits(
        logits, targets[..., 1:], reduction="none"
    )
    return (torch.stack([*losses, entropy.sum(-1)]).mean(-1) * has_water).mean(-1)


def pretrain(
    step_count: int, scene_count: int, device: str, seed: int, initial: Path | None = None
) -> Iterator[PriorNetwork]:
    """Train a new network, and yield it after each twentieth of the steps.

    Parameters
    ----------
    step_count
        Optimiser steps.
    scene_count
        Scenes per step. None is used twice.
    device
        `cpu` or `cuda`.
    seed
        Of the initial weights and of the scenes.
    initial
        Weights to continue from, at half the learning rate.
    """
    torch.manual_seed(seed)
    torch.backends.cudnn.benchmark = True
    network, on_gpu = (
        (read_network(initial) if initial else PriorNetwork()).to(device),
        device == "cuda",
    )
    optimiser = torch.optim.AdamW(network.parameters(), betas=(0.9, 0.98), fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser,
        1.5e-3 if initial else 3e-3,
        step_count,
        pct_start=0.04,
        anneal_strategy="linear",
        cycle_momentum=False,
    )
    generator = torch.Generator(device).manual_seed(seed)
    # A CPU has time for few pixels, so it sees most of its scenes as small tiles.
    small_tiles = iter_batches(scene_count, TILE_PX // 2, generator)
    batches = chain(
        islice(small_tiles, 0 if on_gpu else step_count * 7 // 8),
        iter_batches(scene_count, TILE_PX, generator),
    )
    losses, start = torch.zeros(3, device=device), time.perf_counter()
    compute = torch.compile(compute_losses, mode="reduce-overhead", disable=not on_gpu)
    for step in range(1, step_count + 1):
        optimiser.zero_grad()
        batch_losses = compute(network, tuple(part.clone() for part in next(batches)))
        batch_losses.sum().backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.step()
        schedule.step()
        losses += batch_losses.detach()
        if (step_count - step) % (interval := max(step_count // 20, 1)) == 0:
            means = ", ".join(f"{loss / interval:.3f}" for loss in losses.tolist())
            print(f"step {step}, {time.perf_counter() - start:.0f} s: losses {means}", flush=True)
            losses.zero_()
            yield network


def main() -> None:
    """Parse the command line, pretrain, and save the weights."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=30_000)
    parser.add_argument("--scenes", type=int, default=32, help="per step")
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--initial", type=Path, help="weights to continue from")
    parser.add_argument("--output", type=Path, default=WEIGHTS_PATH)
    options = parser.parse_args()
    for network in pretrain(
        options.steps, options.scenes, options.device, options.seed, options.initial
    ):
        arrays = {name: values.cpu().numpy() for name, values in network.state_dict().items()}
        with write_atomically(options.output) as path:
            np.savez_compressed(path, allow_pickle=False, **arrays)


if __name__ == "__main__":
    main()
