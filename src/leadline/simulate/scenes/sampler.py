"""Seeded random parameters and random fields for a batch of simulated scenes."""

import math

import torch
from torch import Tensor

# The tiles of one scene share its water, atmosphere and sensor, but not its relief.
TILES_PER_SCENE = 2


class Sampler:
    """Draws tensors that broadcast to (tile, channel, row, column).

    Parameters
    ----------
    scene_count
        Scenes per batch. Each has `TILES_PER_SCENE` consecutive tiles.
    size
        Side of a tile, in pixels.
    generator
        Source of randomness. Tensors are created on its device.
    """

    def __init__(self, scene_count: int, size: int, generator: torch.Generator) -> None:
        self.tile_count, self.size = scene_count * TILES_PER_SCENE, size
        self.generator, self.device = generator, generator.device
        self.frequency_y = torch.fft.fftfreq(size, device=self.device)[:, None]
        self.frequency_x = torch.fft.rfftfreq(size, device=self.device)
        axis = torch.arange(size, device=self.device) - size / 2
        self.y, self.x = axis[:, None], axis

    def draw_uniform(
        self, low: float = 0, high: float = 1, channels: int = 1, per_tile: bool = False
    ) -> Tensor:
        """Draw from [`low`, `high`), once per scene or `per_tile`, for each of `channels`."""
        repeats = 1 if per_tile else TILES_PER_SCENE
        shape = (self.tile_count // repeats, channels, 1, 1)
        values = torch.rand(shape, generator=self.generator, device=self.device)
        return low + (high - low) * values.repeat_interleave(repeats, 0)

    def draw_log_uniform(self, low: float, high: float, per_tile: bool = False) -> Tensor:
        """Draw a value whose logarithm is uniform between those of `low` and `high`."""
        return self.draw_uniform(math.log(low), math.log(high), per_tile=per_tile).exp()

    def draw_normal(self, scale: float = 1, channels: int = 1, per_tile: bool = False) -> Tensor:
        """Draw from a normal distribution of mean 0 and standard deviation `scale`."""
        return scale * torch.special.ndtri(self.draw_uniform(1e-4, 1 - 1e-4, channels, per_tile))

    def draw_bernoulli(
        self, probability: float, channels: int = 1, per_tile: bool = False
    ) -> Tensor:
        """Draw 1 with `probability`, and otherwise 0."""
        return (self.draw_uniform(channels=channels, per_tile=per_tile) < probability).float()

    def draw_white_noise(self, channels: int = 1) -> Tensor:
        """Draw an independent standard normal value for each pixel of each of `channels`."""
        shape = (self.tile_count, channels, self.size, self.size)
        return torch.randn(shape, generator=self.generator, device=self.device)

    def draw_fractal_field(
        self, exponents: tuple[float, float], scales_px: tuple[float, float]
    ) -> Tensor:
        """Draw an anisotropic von Kármán field of mean 0 and variance 1.

        Parameters
        ----------
        exponents
            Range of the exponent with which power falls with frequency.
        scales_px
            Range of the outer scale, in pixels, above which the spectrum is flat.
        """
        along, across = self.rotate_axes(self.frequency_y, self.frequency_x)
        aspect = self.draw_normal(0.4, per_tile=True).exp()
        squared = (along * aspect) ** 2 + (across / aspect) ** 2
        squared = squared * self.draw_log_uniform(*scales_px, per_tile=True) ** 2
        gain = (1 + squared) ** (-self.draw_uniform(*exponents, per_tile=True) / 4)
        return standardise(self.apply_filter(self.draw_white_noise(), gain))

    def rotate_axes(self, y: Tensor, x: Tensor) -> tuple[Tensor, Tensor]:
        """Return the coordinates `y` and `x` along and across a random direction per tile."""
        angle = self.draw_uniform(0, 2 * math.pi, per_tile=True)
        return x * angle.cos() + y * angle.sin(), y * angle.cos() - x * angle.sin()

    def apply_filter(self, image: Tensor, gain: Tensor) -> Tensor:
        """Multiply the spectrum of `image` by `gain`."""
        return torch.fft.irfft2(torch.fft.rfft2(image) * gain)

    def smooth(self, image: Tensor, sigma_px: Tensor | float) -> Tensor:
        """Convolve `image` with a Gaussian of standard deviation `sigma_px`, wrapping at edges."""
        squared = self.frequency_y**2 + self.frequency_x**2
        return self.apply_filter(image, torch.exp(-2 * (math.pi * sigma_px) ** 2 * squared))


def standardise(field: Tensor) -> Tensor:
    """Scale each tile of `field` to mean 0 and variance 1."""
    deviation, mean = torch.std_mean(field, (2, 3), keepdim=True)
    return (field - mean) / (deviation + 1e-12)
