"""The optical prior of one scene: the pretrained network, and its summary of that scene."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Self

import numpy as np

from leadline.core.device import require_device
from leadline.core.grid import get_relative_slices, pad_window
from leadline.core.quality import Quality
from leadline.core.sensors import BAND_ORDER
from leadline.optics.scene import Scene

if TYPE_CHECKING:
    from leadline.priors.network import PriorNetwork

SAMPLE_WINDOW_PIXELS, MAX_SAMPLE_WINDOWS = 128, 96
CONTEXT_SAMPLE_SIZE = 8192


@dataclass(frozen=True)
class OpticalPrior:
    """Predicts a Gaussian over log(1 + depth in metres), by pixel.

    Its variables are the channels of `leadline.priors.network`: `prior_mean`, `prior_log_deviation`
    (local) and `prior_modes` (scene-wide); the logits `optically_deep_logit`, `obscured_logit` and
    `shoal_logit`; and `prior_features`, the last hidden layer. torch is imported on first use.

    Attributes
    ----------
    band_indices
        The index in `BAND_ORDER` of each of the scene's bands.
    dark_rrs, embedding
        The scene's `SceneContext`.
    device
        The torch device that runs the network.
    """

    band_indices: np.ndarray
    dark_rrs: np.ndarray
    embedding: np.ndarray
    device: str = "cpu"

    @classmethod
    def from_scene(cls, scene: Scene) -> Self:
        """Summarise a random sample of the water in `scene`."""
        import torch

        from leadline.priors.network import compute_local_spectra

        indices = np.array([BAND_ORDER.index(name) for name in scene.imagery.layers])
        rng, windows = np.random.default_rng(0), list(scene.grid.iter_windows(SAMPLE_WINDOW_PIXELS))
        samples = []
        for window in (windows[index] for index in rng.permutation(len(windows))):
            rrs, quality = scene.read(padded := pad_window(window, 8))
            inside = get_relative_slices(window, padded)
            if (is_water := quality[inside] == Quality.MAPPED).any():
                tensors = map(torch.as_tensor, (_expand_bands(rrs, indices), quality[None, None]))
                samples.append(
                    compute_local_spectra(*tensors)[0, :, *inside].numpy()[:, is_water].T
                )
            if len(samples) == MAX_SAMPLE_WINDOWS:
                break
        spectra = np.concatenate(samples) if samples else np.zeros((1, 3 * len(BAND_ORDER)), "f4")
        centre_nm = np.zeros(len(BAND_ORDER), np.float32)
        centre_nm[indices] = [band.centre_nm for band in scene.imagery.bands]
        pixel_m = np.float32(np.clip(np.mean(scene.grid.cell_m), 2, 60))
        arrays = (rng.choice(spectra, CONTEXT_SAMPLE_SIZE), centre_nm, pixel_m)
        with torch.inference_mode():
            context = load_network("cpu").encoder(*(torch.as_tensor(a)[None] for a in arrays))
        return cls(indices, context.dark_rrs.numpy(), context.embedding.numpy())

    def predict(self, rrs: np.ndarray, quality: np.ndarray) -> Mapping[str, np.ndarray]:
        """See `leadline.core.raster.Prior`. The window's sides must be multiples of 16 pixels."""
        import torch

        from leadline.priors import network

        arrays = (
            _expand_bands(rrs, self.band_indices),
            quality[None, None],
            self.dark_rrs,
            self.embedding,
        )
        image, codes, *context = (torch.as_tensor(array, device=self.device) for array in arrays)
        # TF32 would move a GPU's depths by centimetres from a CPU's.
        with torch.inference_mode(), torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
            tensors = load_network(self.device)(image, codes, network.SceneContext(*context))
        output, hidden = (tensor[0].permute(1, 2, 0).cpu().numpy() for tensor in tensors)
        return {name: output[..., channel] for name, channel in network.OUTPUT_CHANNELS.items()} | {
            "prior_features": hidden
        }


@cache
def load_network(device: str) -> PriorNetwork:
    """Return the pretrained network that ships with the package, on the torch `device`."""
    from leadline.priors import network

    require_device(device)
    return network.read_network(network.WEIGHTS_PATH).to(device).eval()


def _expand_bands(rrs: np.ndarray, band_indices: np.ndarray) -> np.ndarray:
    """Return one tile with every band of `BAND_ORDER`, and 0 in those that the scene lacks."""
    expanded = np.zeros((1, len(BAND_ORDER), *rrs.shape[1:]), np.float32)
    expanded[0, band_indices] = rrs
    return expanded
