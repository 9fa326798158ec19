"""Random inherent optical properties of the water."""

from typing import NamedTuple

import torch
from torch import Tensor

from leadline.core.sensors import BAND_ORDER, SENSORS
from leadline.simulate.scenes.sampler import Sampler


class BandConstants(NamedTuple):
    """The fields of `leadline.core.sensors.Band` that the model uses, by tile and band."""

    centre_nm: Tensor
    water_absorption: Tensor
    water_backscatter: Tensor
    a0: Tensor
    a1: Tensor
    is_present: Tensor


def draw_sensor(sampler: Sampler) -> BandConstants:
    """Choose a sensor per scene, and which of its bands beyond the core four are given."""
    complete = SENSORS["worldview2"]
    table = [
        [
            [getattr(bands.get(name, complete[name]), key) for key in BandConstants._fields[:-1]]
            + [name in bands]
            for name in BAND_ORDER
        ]
        for bands in SENSORS.values()
    ]
    index = sampler.draw_uniform(0, len(table) - 1e-3).long().flatten()
    *constants, is_present = torch.tensor(table, device=sampler.device)[index].unbind(-1)
    is_given = sampler.draw_bernoulli(0.45) * sampler.draw_bernoulli(0.85, len(BAND_ORDER))
    is_given[:, :4] = 1
    return BandConstants._make(
        [*(values[..., None, None] for values in constants), is_present[..., None, None] * is_given]
    )


def simulate_water(
    sampler: Sampler, bands: BandConstants, depth_m: Tensor, turbidity: Tensor
) -> tuple[Tensor, Tensor]:
    """Return absorption and backscatter in 1/m, by band and pixel.

    Phytoplankton follows Lee et al. (1998). Dissolved matter and sediment decay exponentially
    with wavelength, and vary with plumes, fronts and resuspension over shallows.

    Parameters
    ----------
    sampler
        Source of random fields.
    bands
        What `draw_sensor` returns.
    depth_m
        Depth by pixel.
    turbidity
        From 0 for oceanic to 1 for turbid coastal water.
    """
    plume = sampler.draw_fractal_field((3.2, 5.0), (50, 500))
    front = torch.tanh(sampler.draw_fractal_field((3.6, 5.0), (100, 500)) * 5)
    plume = plume + front * sampler.draw_bernoulli(0.3, per_tile=True)
    plume = plume + sampler.draw_normal(0.8, per_tile=True)
    plume = plume * sampler.draw_log_uniform(0.02, 0.3) * (0.6 + turbidity)
    shallows = torch.exp(-depth_m.clamp(min=0) / sampler.draw_log_uniform(3, 20))
    shallows = sampler.smooth(shallows, sampler.draw_log_uniform(1.5, 12))
    shallows = shallows * sampler.draw_uniform(0, 1.25) ** 2

    def draw_concentration(clear: float, turbid: float, scatter: float) -> Tensor:
        local = (plume + shallows) * sampler.draw_uniform(0.3, 1.2) + sampler.draw_normal(scatter)
        return clear * (turbid / clear) ** turbidity * local.exp()

    pigment = draw_concentration(0.007, 0.11, 0.45)
    dissolved = draw_concentration(0.008, 0.3, 0.55)
    particles = draw_concentration(0.0009, 0.028, 0.5)
    from_blue_nm = bands.centre_nm - 440
    # A band's mean absorption is above that at its centre, as the spectrum is convex.
    band_mean = 1.05 * sampler.draw_normal(0.06, len(BAND_ORDER)).exp()
    absorption = (
        bands.water_absorption * band_mean
        + pigment * (bands.a0 + bands.a1 * pigment.log()).clamp(min=0)
        + dissolved * torch.exp(-sampler.draw_uniform(0.011, 0.02) * from_blue_nm)
        + particles * sampler.draw_log_uniform(0.5, 5) * torch.exp(-0.011 * from_blue_nm)
    )
    spectral_slope = sampler.draw_uniform(0.3, 1.8) - 0.5 * turbidity
    return absorption, bands.water_backscatter + particles * (
        550 / bands.centre_nm
    ) ** spectral_slope
