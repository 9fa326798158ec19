"""What lies between the water and the corrected image: foam, cloud, glint, blur and noise."""

import torch
from torch import Tensor

from leadline.simulate.scenes.sampler import Sampler
from leadline.simulate.scenes.water import BandConstants

# Rrs of foam or cloud, in 1/sr, above which a pixel is labelled obscured.
OBSCURING_RRS = 0.006
# Seconds after blue at which Sentinel-2 records each band, in the order of `BAND_ORDER`.
ACQUISITION_ORDER = (0.0, 0.5, 1.0, 0.3, 2.3, 0.8, 1.3)


def add_obstructions(sampler: Sampler, rrs: Tensor, depth_m: Tensor) -> tuple[Tensor, Tensor]:
    """Return `rrs` with surf, boats, wakes, clouds and shadows, and a mask of what they obscure.

    Parameters
    ----------
    sampler
        Source of random fields.
    rrs
        Remote-sensing reflectance in 1/sr.
    depth_m
        Depth by pixel. Waves break in the shallowest water.
    """
    breaking = torch.sigmoid(3 * (sampler.draw_uniform(0.3, 3) - depth_m))
    surf = sampler.draw_fractal_field((1.5, 3.0), (4, 40)) - sampler.draw_uniform(0.3, 2)
    surf = surf.clamp(min=0) * breaking * sampler.draw_log_uniform(0.005, 0.08)
    foam = surf * sampler.draw_bernoulli(0.4) + _simulate_wake(sampler)
    whitecaps = sampler.draw_white_noise() > sampler.draw_uniform(2.8, 7)
    foam = foam + whitecaps * sampler.draw_log_uniform(0.002, 0.04)
    # Water absorbs the NIR inside foam, but not in a cloud.
    foam_spectrum = 1 - sampler.draw_uniform(0, 0.4) * torch.tensor(
        [0, 0, 0.2, 1, 0, 0.1, 0.4], device=sampler.device
    ).reshape(-1, 1, 1)

    cloud = sampler.draw_fractal_field((2.8, 4.0), (15, 200))
    cloud = (cloud - sampler.draw_uniform(0.6, 2.8, per_tile=True)).clamp(min=0)
    cloud = cloud * sampler.draw_bernoulli(0.25, per_tile=True)
    opacity = -torch.expm1(-cloud * sampler.draw_log_uniform(0.03, 2, per_tile=True))
    shadow = sampler.draw_fractal_field((3.0, 4.2), (20, 200))
    shadow = (4 * (shadow - sampler.draw_uniform(0.8, 2.8, per_tile=True))).clamp(0, 1)
    shadow = shadow * sampler.draw_bernoulli(0.15, per_tile=True) * sampler.draw_uniform(0.2, 0.8)
    rrs = (rrs + foam * foam_spectrum) * (1 - shadow) - shadow * sampler.draw_uniform(0, 0.004)
    rrs = torch.lerp(rrs, sampler.draw_uniform(0.1, 0.25).expand_as(rrs), opacity)
    return rrs, (foam + 0.17 * opacity > OBSCURING_RRS) | (shadow > 0.3)


def _simulate_wake(sampler: Sampler) -> Tensor:
    """Return the Rrs of one boat and its fading wake in some tiles."""
    along, across = sampler.rotate_axes(sampler.y, sampler.x)
    along = along + sampler.draw_uniform(-40, 40, per_tile=True)
    across = across + sampler.draw_uniform(-40, 40, per_tile=True)
    width = sampler.draw_log_uniform(0.4, 2, per_tile=True)
    length = sampler.draw_log_uniform(1, 40, per_tile=True)
    wake = torch.exp(-((across / width) ** 2) / 2 - along.abs() / length) * (along > -width)
    brightness = sampler.draw_log_uniform(0.004, 0.1, per_tile=True)
    return wake * brightness * sampler.draw_bernoulli(0.25, per_tile=True)


def _simulate_swell(sampler: Sampler) -> Tensor:
    """Return the relative glint of a wave train in some scenes, with each band's own phase."""
    along, _ = sampler.rotate_axes(sampler.y, sampler.x)
    phase = 2 * torch.pi * along / sampler.draw_log_uniform(3, 20)
    phase = phase + sampler.draw_uniform(1, 4) * sampler.draw_fractal_field((3.5, 4.5), (20, 60))
    lag = torch.tensor(ACQUISITION_ORDER, device=sampler.device).reshape(-1, 1, 1)
    swell = torch.sin(phase + lag * sampler.draw_uniform(0, 1.5))
    return swell * sampler.draw_uniform(0, 3) * sampler.draw_bernoulli(0.3)


def add_sensor_errors(
    sampler: Sampler, rrs: Tensor, bands: BandConstants, is_land: Tensor
) -> tuple[Tensor, Tensor]:
    """Return `rrs` as an imperfectly corrected image has it, and its noise in 1/sr.

    Parameters
    ----------
    sampler
        Source of random fields.
    rrs
        Remote-sensing reflectance in 1/sr.
    bands
        The sensor of each tile.
    is_land
        Pixels that have no glint.
    """
    band_count, relative_nm = rrs.shape[1], bands.centre_nm / 560
    coarser_bands = torch.tensor([0, 0, 0, 0, 1.5, 0, 0.5], device=sampler.device).reshape(-1, 1, 1)
    blur_px = sampler.draw_uniform(0.15, 0.75) + coarser_bands * sampler.draw_bernoulli(0.3)
    rrs = sampler.smooth(rrs, blur_px)
    adjacency = sampler.draw_uniform(0, 0.35) ** 2 / relative_nm
    rrs = rrs + adjacency * (sampler.smooth(rrs, sampler.draw_log_uniform(4, 30)) - rrs)

    # Bands are recorded moments apart, so each sees slightly different waves.
    waves = sampler.draw_fractal_field((0.5, 3.0), (2, 10))
    waves = waves + sampler.draw_uniform(0.1, 0.8) * sampler.smooth(
        sampler.draw_white_noise(band_count), 0.5
    )
    waves = waves + _simulate_swell(sampler)
    sea_state = 1 + 0.3 * sampler.draw_fractal_field((3.0, 4.0), (30, 300))
    glint_rrs = sampler.draw_log_uniform(5e-5, 2e-3)
    glint = glint_rrs * sea_state * (waves + 2) * relative_nm ** sampler.draw_uniform(0, 0.6)
    haze = sampler.draw_fractal_field((3.0, 4.5), (60, 500)) + sampler.draw_normal(per_tile=True)
    haze = (
        haze * sampler.draw_log_uniform(2e-5, 6e-4) * relative_nm ** -sampler.draw_uniform(0, 1.5)
    )
    noise_rrs = sampler.draw_log_uniform(5e-5, 5e-4) * sampler.draw_normal(0.2, band_count).exp()
    noise = sampler.smooth(sampler.draw_white_noise(band_count), sampler.draw_uniform(0, 0.5))
    rrs = rrs + glint * ~is_land + haze + noise * noise_rrs

    # Deglinting subtracts the NIR's excess, and with it some light from the shallowest bottoms.
    slopes = sampler.draw_uniform(0.65, 1.0) * sampler.draw_normal(0.05, band_count).exp()
    slopes[:, 3] = 1
    bottom_nir = (rrs[:, 3:4] - glint[:, 3:4] - haze[:, 3:4] - 0.001).clamp(min=0)
    excess = rrs[:, 3:4] - bottom_nir * sampler.draw_uniform(0.3, 1.5).clamp(max=1)
    is_deglinted = sampler.draw_bernoulli(0.55) * ~is_land * (rrs[:, 3:4] < 0.05)
    rrs = rrs - is_deglinted * slopes * excess

    gain = (sampler.draw_normal(0.12) + sampler.draw_normal(0.04, band_count)).exp()
    offset = (sampler.draw_normal() + 0.3) * relative_nm ** -sampler.draw_uniform(0, 3)
    offset = offset + sampler.draw_normal(0.35, band_count) + sampler.draw_normal(0.5)
    rrs = rrs * gain + offset * sampler.draw_log_uniform(3e-4, 3.5e-3)
    rrs = torch.where(sampler.draw_bernoulli(0.2) > 0, rrs.clamp(min=3e-5), rrs)
    return rrs, noise_rrs[:, 1:2] + 0.4 * glint_rrs
