"""Multilayer perceptrons: torch modules for training, and plain arrays for storage."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from leadline.core.device import require_device


def build_perceptron(
    sizes: Sequence[int],
    rng: np.random.Generator,
    device: str = "cpu",
    activation: type[nn.Module] = nn.ReLU,
) -> nn.Sequential:
    """Create linear layers with torch's default initialisation.

    Parameters
    ----------
    sizes
        The number of inputs, the width of each hidden layer, and the number of outputs.
    rng
        Seeds the weights. torch's global generator would make concurrent fits irreproducible.
    device
        The torch device.
    activation
        The module between two layers.
    """
    require_device(device)
    generator, modules = torch.Generator().manual_seed(int(rng.integers(2**31))), []
    for input_count, output_count in pairwise(sizes):
        layer, bound = nn.Linear(input_count, output_count), 1 / math.sqrt(input_count)
        for parameter in layer.parameters():
            nn.init.uniform_(parameter, -bound, bound, generator)
        modules += [layer, activation()]
    return nn.Sequential(*modules[:-1]).to(device)


@dataclass(frozen=True)
class Perceptron:
    """The weights and biases of a trained perceptron, and the name of its activation function."""

    weights: tuple[np.ndarray, ...]
    biases: tuple[np.ndarray, ...]
    activation: str = "relu_"

    @classmethod
    def from_module(
        cls,
        module: nn.Sequential,
        input_mean: np.ndarray,
        input_scale: np.ndarray,
        activation: str = "relu_",
    ) -> Self:
        """Copy a `module` that was trained on (inputs − `input_mean`) / `input_scale`.

        The scaling is folded into the first layer, so that the copy takes raw inputs.
        """
        arrays = [parameter.detach().cpu().double().numpy() for parameter in module.parameters()]
        arrays[0] = arrays[0] / input_scale
        arrays[1] = arrays[1] - arrays[0] @ input_mean
        single = [array.astype(np.float32) for array in arrays]
        return cls(tuple(single[::2]), tuple(single[1::2]), activation)

    def predict(self, inputs: np.ndarray, device: str = "cpu") -> np.ndarray:
        """Return the outputs for `inputs`, shape (row, input), computed on the torch `device`."""
        require_device(device)
        values = torch.as_tensor(inputs, dtype=torch.float32, device=device)
        for index, arrays in enumerate(zip(self.weights, self.biases, strict=True)):
            values = getattr(torch, self.activation)(values) if index else values
            values = functional.linear(values, *(torch.as_tensor(a, device=device) for a in arrays))
        return values.cpu().numpy()
