"""Compose relief, water and artifacts into batches of simulated scenes."""

from typing import NamedTuple

import torch
from torch import Tensor

from leadline.core.quality import Quality
from leadline.simulate.reflectance import compute_lee_rrs
from leadline.simulate.scenes.artifacts import add_obstructions, add_sensor_errors
from leadline.simulate.scenes.sampler import Sampler
from leadline.simulate.scenes.seabed import simulate_albedo, simulate_relief
from leadline.simulate.scenes.water import draw_sensor, simulate_water

# Rrs of forest and of dry sand, in 1/sr, in the order of `leadline.core.sensors.BAND_ORDER`.
LAND_SPECTRA = (
    (0.010, 0.020, 0.013, 0.110, 0.008, 0.016, 0.040),
    (0.060, 0.085, 0.105, 0.135, 0.050, 0.095, 0.115),
)


class SimulatedScenes(NamedTuple):
    """Tensors by tile, channel, row and column. Absent bands have a centre of 0 nm."""

    rrs: Tensor
    quality: Tensor
    centre_nm: Tensor
    pixel_m: Tensor
    depth_m: Tensor
    is_optically_deep: Tensor
    is_obscured: Tensor


def generate_scenes(sampler: Sampler) -> SimulatedScenes:
    """Simulate one batch of scenes, with pixels of 2 to 60 m, from the randomness of `sampler`."""
    bands = draw_sensor(sampler)
    pixel_m = (10 * sampler.draw_normal(0.85).exp()).clamp(2, 60)
    turbidity = sampler.draw_uniform(0, 1.1)
    depth_m, reef = simulate_relief(sampler, pixel_m, turbidity)
    albedo = simulate_albedo(sampler, depth_m, reef, turbidity)
    water = simulate_water(sampler, bands, depth_m, turbidity)
    sun_secant = sampler.draw_uniform(1.01, 1.3)
    rrs = compute_lee_rrs(*water, depth_m.clamp(min=0), albedo, sun_secant)
    bottom_signal = rrs - compute_lee_rrs(*water, 1e4, albedo, sun_secant)

    is_land = depth_m <= 0
    forest, sand = torch.tensor(LAND_SPECTRA, device=sampler.device)[..., None, None]
    is_beach = depth_m > -(sampler.draw_uniform(0, 1) ** 2)
    rrs = torch.where(is_land, torch.where(is_beach, sand, forest), rrs)
    rrs, is_obscured = add_obstructions(sampler, rrs, depth_m)
    rrs, noise_rrs = add_sensor_errors(sampler, rrs, bands, is_land)
    is_optically_deep = bottom_signal[:, :3].abs().amax(1, keepdim=True) < noise_rrs
    return SimulatedScenes(
        rrs * bands.is_present,
        _classify_pixels(sampler, rrs, is_land),
        (bands.centre_nm * bands.is_present).flatten(1),
        pixel_m.flatten(),
        depth_m,
        is_optically_deep,
        is_obscured,
    )


def _classify_pixels(sampler: Sampler, rrs: Tensor, is_land: Tensor) -> Tensor:
    """Return `Quality` codes as a threshold on the NIR gives them, with borders of no data."""
    nir, visible = rrs[:, 3:4], rrs[:, :2].amax(1, keepdim=True)
    quality = torch.where(nir > sampler.draw_uniform(0.03, 0.06), Quality.CLOUD, Quality.MAPPED)
    quality = torch.where(is_land | (nir - visible > 0.004 + 0.12 * nir), Quality.LAND, quality)
    along, _ = sampler.rotate_axes(sampler.y, sampler.x)
    is_border = along * sampler.draw_bernoulli(0.25, per_tile=True) > sampler.draw_uniform(10, 60)
    is_premasked = (quality != Quality.MAPPED) & (sampler.draw_bernoulli(0.15) > 0)
    return torch.where(is_border | is_premasked, Quality.NO_DATA, quality)
