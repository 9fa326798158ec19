"""The optical prior's network: a U-Net whose layers are modulated by a summary of the scene.

For each pixel it gives a Gaussian over log(1 + depth). The covariance has a low-rank part, whose
modes span the scene-wide errors of water type and atmospheric correction, and a local part.
"""

from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from leadline.core.quality import Quality
from leadline.core.sensors import BAND_ORDER

WEIGHTS_PATH = Path(__file__).with_name("weights.npz")
BAND_COUNT = len(BAND_ORDER)
WIDTHS = (16, 24, 32, 48, 64)  # channels at each level, from full resolution down
MODE_COUNT = 8
CONTEXT_WIDTH = 192
ATTENTION_HEADS = 6
STRIP_ROWS = 32  # per-pixel layers run on strips, which stay in the CPU cache
DARK_QUANTILE = 0.03
# The channels of the network's output. The last three are logits.
LOG_DEPTH, LOG_LOCAL_DEVIATION, OPTICALLY_DEEP, OBSCURED, SHOAL = range(5)
MODES = slice(5, 5 + MODE_COUNT)
OUTPUT_CHANNELS: dict[str, int | slice] = {
    "prior_mean": LOG_DEPTH,
    "prior_log_deviation": LOG_LOCAL_DEVIATION,
    "optically_deep_logit": OPTICALLY_DEEP,
    "obscured_logit": OBSCURED,
    "shoal_logit": SHOAL,
    "prior_modes": MODES,
}


class SceneContext(NamedTuple):
    """The darkest water's Rrs by band, and the embedding that modulates the layers."""

    dark_rrs: Tensor
    embedding: Tensor


def compute_local_spectra(rrs: Tensor, quality: Tensor) -> Tensor:
    """Stack each pixel's Rrs with its means over the water within 3 and 15 pixels.

    Parameters
    ----------
    rrs
        In 1/sr, by tile, band, row and column; 0 in absent bands.
    quality
        `Quality` codes, with one channel.
    """
    is_water = quality == Quality.MAPPED
    weighted = torch.cat([torch.where(is_water, rrs, 0), is_water], 1)
    spectra = [weighted[:, :-1]]
    for size in (3, 15):
        sums = functional.avg_pool2d(weighted, (size, 1), 1, (size // 2, 0))
        sums = functional.avg_pool2d(sums, (1, size), 1, (0, size // 2))
        spectra.append(sums[:, :-1] / sums[:, -1:].clamp(min=1e-6))
    return torch.cat(spectra, 1)


class SceneEncoder(nn.Module):
    """Summarises a random sample of a scene's water pixels, whatever their order and count."""

    def __init__(self) -> None:
        super().__init__()
        width = CONTEXT_WIDTH
        self.sensor = nn.Linear(3 * BAND_COUNT + 1, width)
        self.pixel = nn.Linear(4 * BAND_COUNT, width)
        self.hidden = nn.Sequential(nn.SiLU(), nn.Linear(width, width), nn.SiLU())
        self.attention = nn.Linear(width, ATTENTION_HEADS)
        self.output = nn.Sequential(
            nn.Linear(3 * width, 2 * width),
            nn.SiLU(),
            nn.Linear(2 * width, width),
            nn.LayerNorm(width),
            nn.SiLU(),
        )

    def forward(self, spectra: Tensor, centre_nm: Tensor, pixel_m: Tensor) -> SceneContext:
        """Encode scenes.

        Parameters
        ----------
        spectra
            Samples of `compute_local_spectra`, by scene, sample and channel.
        centre_nm
            Centre of each band of `BAND_ORDER`, or 0 where it is absent.
        pixel_m
            Pixel size in metres.
        """
        pixel, fine, coarse = spectra.chunk(3, -1)
        dark = fine.quantile(DARK_QUANTILE, dim=1)
        is_present = centre_nm > 0
        nominal_nm = centre_nm.new_tensor([487, 557, 661, 845, 438, 608, 712])
        scene = [
            (dark / 0.004).asinh(),
            is_present * (centre_nm - nominal_nm) / 10,
            is_present,
            (pixel_m[:, None] / 10).log(),
        ]
        signal = fine - dark[:, None]
        inputs = [signal / 0.001, (pixel - fine) / 0.0003, (fine - coarse) / 0.0005]
        inputs = [torch.cat(inputs, -1).asinh() / 2, (signal / 0.02).clamp(-4, 4)]
        sensor = self.sensor(torch.cat(scene, -1))
        hidden = self.hidden(self.pixel(torch.cat(inputs, -1)) + sensor[:, None])
        weights = (3 * self.attention(hidden)).softmax(1)[..., None]
        attended = (hidden.unflatten(-1, (ATTENTION_HEADS, -1)) * weights).sum(1).flatten(1)
        return SceneContext(dark, self.output(torch.cat([hidden.mean(1), attended, sensor], -1)))


class ModulatedConvolution(nn.Module):
    """A convolution and ReLU, scaled and shifted by the scene (FiLM; Perez et al. 2018)."""

    def __init__(self, inputs: int, outputs: int, size: int = 3, stride: int = 1) -> None:
        super().__init__()
        self.weight = nn.Parameter(
            nn.init.kaiming_normal_(torch.empty(outputs, inputs, size, size))
        )
        self.modulation = nn.Linear(CONTEXT_WIDTH, 2 * outputs)
        nn.init.zeros_(self.modulation.weight)
        self.stride, self.padding = stride, size // 2

    def forward(self, image: Tensor, embedding: Tensor) -> Tensor:
        """Apply the layer to `image`, with one row of `embedding` per tile."""
        scale, shift = (0.5 * self.modulation(embedding))[..., None, None].chunk(2, 1)
        if len(image) == 1:  # one tile's modulation folds into the weights, and costs nothing
            weight = self.weight * (1 + scale[0, :, None])
            image = functional.conv2d(image, weight, shift.flatten(), self.stride, self.padding)
        else:
            image = functional.conv2d(image, self.weight, None, self.stride, self.padding)
            image = torch.addcmul(shift, image, 1 + scale)
        return image.relu_()


class PriorNetwork(nn.Module):
    """The scene encoder and the U-Net."""

    def __init__(self) -> None:
        super().__init__()
        layer, fine = ModulatedConvolution, WIDTHS[0]
        self.encoder = SceneEncoder()
        self.stem = nn.ModuleList([layer(BAND_COUNT + 5, 24, 1), layer(24, fine, 1)])
        self.down = nn.ModuleList(layer(a, b, stride=2) for a, b in pairwise(WIDTHS))
        self.across = nn.ModuleList(layer(width, width) for width in WIDTHS[2:])
        self.project = nn.ModuleList(nn.Conv2d(b, a, 1) for a, b in pairwise(WIDTHS))
        self.up = nn.ModuleList(layer(w, w, 3 if w != fine else 1) for w in WIDTHS[:-1])
        self.head = layer(fine, fine, 1)
        self.output = nn.Conv2d(fine, MODES.stop, 1)
        with torch.no_grad():
            self.output.weight *= 0.1
            self.output.bias[LOG_DEPTH] = 2.5  # type: ignore[index]

    def forward(self, rrs: Tensor, quality: Tensor, context: SceneContext) -> tuple[Tensor, Tensor]:
        """Return the output channels and the last hidden layer.

        Parameters
        ----------
        rrs
            In 1/sr, by tile, band, row and column; 0 in absent bands. Both sides must be multiples
            of 16. An output depends on the pixels within 96 of it.
        quality
            `Quality` codes, with one channel.
        context
            What `encoder` returns, with one row per tile.
        """
        embedding = context.embedding
        strips = zip(rrs.split(STRIP_ROWS, 2), quality.split(STRIP_ROWS, 2), strict=True)
        skips = [torch.cat([self._encode_pixels(*strip, context) for strip in strips], 2)]
        for level, layer in enumerate(self.down):
            image = layer(skips[-1], embedding)
            skips.append(image + self.across[level - 1](image, embedding) if level else image)
        image = skips.pop()
        for level in reversed(range(len(self.up))):
            image = self.project[level](image)
            image = functional.interpolate(image, scale_factor=2, mode="bilinear").add_(skips.pop())
            image = self.up[level](image, embedding) if level else image
        hidden = torch.cat(
            [self.head(self.up[0](s, embedding), embedding) for s in image.split(STRIP_ROWS, 2)], 2
        )
        del image
        return self.output(hidden), hidden

    def _encode_pixels(self, rrs: Tensor, quality: Tensor, context: SceneContext) -> Tensor:
        is_water = quality == Quality.MAPPED
        signal = torch.where(is_water, rrs - context.dark_rrs[..., None, None], 0) * 1000
        # x / (1 + |x|)^¾ compresses like asinh, at a fraction of its cost on a CPU.
        root = (1 + signal.abs()).rsqrt()
        compressed = signal * root * root.sqrt()
        inputs = [0.7 * compressed, 0.04 * signal[:, :3], is_water, quality == Quality.LAND]
        image = torch.cat(inputs, 1).contiguous(memory_format=torch.channels_last)
        for layer in self.stem:
            image = layer(image, context.embedding)
        return image


def read_network(path: Path) -> PriorNetwork:
    """Return a network with the weights in the `.npz` file `path`."""
    network = PriorNetwork()
    with np.load(path) as arrays:
        network.load_state_dict({name: torch.as_tensor(values) for name, values in arrays.items()})
    return network
