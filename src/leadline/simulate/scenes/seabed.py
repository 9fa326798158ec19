"""Random relief and bottom cover."""

import torch
from torch import Tensor

from leadline.simulate.scenes.sampler import Sampler, standardise

# Reflectance relative to that in green, in the order of `leadline.core.sensors.BAND_ORDER`.
# Visible bands: Roelfsema, Phinn and Joyce (PANGAEA, CC BY 3.0). Red edge and NIR: Asner, and WASI.
SAND_SPECTRUM = (0.82, 1.0, 1.04, 1.2, 0.68, 1.08, 1.25)
COVER_SPECTRA = (
    (0.46, 1.0, 0.43, 4.0, 0.44, 0.75, 2.6),  # seagrass
    (0.54, 1.0, 0.95, 4.2, 0.38, 1.44, 3.4),  # coral
    (0.73, 1.0, 0.99, 3.1, 0.53, 1.12, 2.7),  # coralline rock
    (0.44, 1.0, 0.61, 2.5, 0.33, 1.03, 3.8),  # macroalgae
    (0.62, 1.0, 0.90, 1.5, 0.50, 1.16, 1.4),  # rubble and silt
)


def simulate_relief(sampler: Sampler, pixel_m: Tensor, turbidity: Tensor) -> tuple[Tensor, Tensor]:
    """Return depth in metres, negative on land, and the fraction of each pixel that is reef.

    Parameters
    ----------
    sampler
        Source of random fields.
    pixel_m
        Pixel size of each tile, in metres. A finer tile spans less relief.
    turbidity
        From 0 for oceanic to 1 for turbid water, which lies over shallower seas.
    """
    along, _ = sampler.rotate_axes(sampler.y, sampler.x)
    slope = sampler.draw_uniform(0, 3, per_tile=True) * sampler.draw_bernoulli(0.7, per_tile=True)
    relief = sampler.draw_fractal_field((3.2, 5.0), (60, 500))
    relief = standardise(relief + slope * along / (0.29 * sampler.size))
    for _ in range(2):  # terraces and drop-offs
        level = sampler.draw_normal(per_tile=True)
        width = sampler.draw_log_uniform(0.02, 0.5, per_tile=True)
        height = sampler.draw_uniform(0, 1, per_tile=True) ** 2
        relief = relief + height * torch.tanh((relief - level) / width)
    amplitude = sampler.draw_log_uniform(0.2, 1.3, per_tile=True) * (pixel_m / 10) ** 0.3
    log_depth = 2.65 - 0.45 * turbidity + sampler.draw_normal(0.5)
    is_offshore = sampler.draw_bernoulli(0.35) * sampler.draw_bernoulli(0.7, per_tile=True)
    log_depth = log_depth + is_offshore * sampler.draw_uniform(0.4, 2.2, per_tile=True)
    log_depth = log_depth + sampler.draw_normal(0.55, per_tile=True)
    shore_offset = sampler.draw_uniform(0, 2, per_tile=True) ** 2 * 1.5
    depth = (log_depth + amplitude * standardise(relief)).clamp(max=6).exp() - shore_offset

    platform = sampler.draw_fractal_field((3.0, 4.6), (30, 300)) - 0.6 * relief
    platform = standardise(platform) - sampler.draw_uniform(0, 2.2, per_tile=True)
    platform = torch.sigmoid(platform / sampler.draw_log_uniform(0.015, 0.4, per_tile=True))
    platform = platform * sampler.draw_bernoulli(0.5, per_tile=True)
    crest = sampler.draw_normal(0.7, per_tile=True) + 1.1
    crest = (crest + 0.45 * sampler.draw_fractal_field((2.8, 4.0), (15, 150))).exp() - 0.7
    depth = torch.lerp(depth, torch.minimum(crest, depth), platform)

    pinnacles = _simulate_pinnacles(sampler)
    summit = (1.1 + 0.8 * sampler.draw_fractal_field((3.0, 4.0), (10, 30))).exp()
    depth = torch.lerp(depth, torch.minimum(summit, depth), pinnacles)
    reef = torch.maximum(platform, pinnacles)
    roughness = sampler.draw_log_uniform(0.005, 0.08, per_tile=True) * (1 + 2 * reef)
    return depth * (roughness * sampler.draw_fractal_field((2.0, 3.5), (4, 30))).exp(), reef


def _simulate_pinnacles(sampler: Sampler) -> Tensor:
    """Return the fractional cover of isolated coral heads, of about 1 to 7 pixels in radius."""
    cover = torch.zeros((), device=sampler.device)
    for radii_px in ((0.7, 2.0), (2.0, 5.5)):
        radius = sampler.draw_log_uniform(*radii_px, per_tile=True)
        seeds = sampler.draw_white_noise() > sampler.draw_uniform(3.2, 5.2, per_tile=True)
        peak = sampler.smooth(seeds.float(), radius) * 2 * torch.pi * radius**2
        peak = peak * (0.25 * sampler.draw_fractal_field((2.5, 3.5), (5, 20))).exp()
        edge = sampler.draw_log_uniform(0.02, 0.25, per_tile=True)
        cover = torch.maximum(cover, ((peak - 0.5) / (2 * edge) + 0.5).clamp(0, 1))
    return cover


def simulate_albedo(sampler: Sampler, depth_m: Tensor, reef: Tensor, turbidity: Tensor) -> Tensor:
    """Return the bottom's reflectance by band: sand or mud, under two kinds of darker cover.

    Parameters
    ----------
    sampler
        Source of random fields.
    depth_m, reef
        What `simulate_relief` returns. Cover depends on both.
    turbidity
        From 0 to 1. Sediment under turbid water is darker.
    """
    sand = torch.tensor(SAND_SPECTRUM, device=sampler.device)[:, None, None]
    spectra = torch.tensor(COVER_SPECTRA, device=sampler.device)
    brightness = (0.42 * (sampler.draw_normal(0.38) - 1.1 * turbidity).exp()).clamp(max=0.7)
    zonation = standardise(depth_m.clamp(0, 40).log1p())
    variation = sampler.draw_uniform(0.02, 0.25) * sampler.draw_fractal_field((2.2, 3.6), (20, 200))
    variation = variation + (sampler.draw_normal(0.1) - 0.04) * zonation
    albedo = brightness * variation.exp() * sand ** sampler.draw_uniform(0.5, 2.2)
    for _ in range(2):
        kind = sampler.draw_uniform(0, len(spectra) - 1e-3).long().flatten()
        cover = spectra[kind][..., None, None] ** sampler.draw_uniform(0.5, 1.15)
        cover = cover * sampler.draw_normal(0.07, channels=len(sand)).exp()
        texture = 0.25 * sampler.draw_fractal_field((1.5, 3.2), (4, 60))
        cover = cover * sampler.draw_log_uniform(0.02, 0.16) * texture.exp()
        affinity = sampler.draw_fractal_field((2.0, 3.8), (8, 200)) - 0.6
        affinity = affinity + sampler.draw_normal(1.1, per_tile=True)
        affinity = affinity + sampler.draw_uniform(-0.5, 3) * reef
        affinity = affinity + sampler.draw_normal(0.7, per_tile=True) * zonation
        fraction = torch.sigmoid(affinity / sampler.draw_log_uniform(0.08, 1.0, per_tile=True))
        albedo = torch.lerp(albedo, cover, fraction)
    return albedo.clamp(max=0.8)
