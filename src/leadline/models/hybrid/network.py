"""A network that predicts the trend and covariance of kriging, trained through the kriging itself.

Each training example withholds a disc of soundings of random radius and predicts one of them from
the rest, so the network learns only what the surrounding soundings do not already tell.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
import torch
from torch import nn

from leadline.core.device import require_device
from leadline.kernels import kriging
from leadline.kernels.neighbours import NeighbourIndex
from leadline.models.estimator import FitOptions
from leadline.models.perceptron import Perceptron, build_perceptron

# Parameters are offsets plus these times the network's outputs, for targets of unit variance.
OUTPUT_SCALES = np.array([1, 2, 2, 2, 3, 3, 1.5, 1.5, 1, 1, 1, 1], np.float32)
MIN_INPUT_SCALE = 0.02
HIDDEN_WIDTH, STEP_COUNT, BATCH_SIZE = 32, 420, 128
EXAMPLE_REUSE = 2  # finding an example's neighbours takes half as long as learning from it
MAX_STEPS_PER_POINT = 1.4
AMPLE_POINTS = 2000  # with fewer, training is shorter and the weights are kept smaller


@dataclass(frozen=True)
class TrainingDesign:
    """The hyperparameters that differ between kinds of site.

    Attributes
    ----------
    neighbour_counts
        The `counts` of `NeighbourIndex`.
    initial_parameters
        The kriging parameters before training: amplitudes and nugget relative to the prior's
        deviation, and lengths in point spacings, all as logarithms.
    gap_radii
        The range of the withheld discs' radii, in point spacings.
    no_gap_fraction, no_data_fraction
        The fractions of examples that withhold only their target, and all soundings.
    """

    neighbour_counts: tuple[int, ...]
    initial_parameters: tuple[float, ...]
    gap_radii: tuple[float, float]
    learning_rate: float
    weight_decay: float
    no_gap_fraction: float = 0.1
    no_data_fraction: float = 0.0


class KrigingInputs(NamedTuple):
    """Per point: coordinates in cells, the network's inputs, and the prior that is corrected."""

    xy: np.ndarray
    features: np.ndarray
    prior_mean: np.ndarray
    prior_deviation: np.ndarray

    def take(self, index: np.ndarray | slice) -> KrigingInputs:
        """Return the points at `index`."""
        return KrigingInputs(*(values[index] for values in self))


@dataclass(frozen=True)
class TargetScaling:
    """The residual from the prior is kriged less `residual_mean`, in units of `scale`."""

    residual_mean: float
    scale: float
    prior_centre: float
    initial_parameters: np.ndarray

    def standardise(self, inputs: KrigingInputs, target: np.ndarray) -> np.ndarray:
        """Return the standardised residual of `target` at `inputs`."""
        return (target - inputs.prior_mean - self.residual_mean) / self.scale

    def restore(self, inputs: KrigingInputs, mean: np.ndarray, deviation: np.ndarray) -> np.ndarray:
        """Return a standardised `mean` and `deviation` at `inputs` in the unit of the target."""
        return np.array(
            [inputs.prior_mean + self.residual_mean + self.scale * mean, self.scale * deviation]
        )

    def build_offsets(self, inputs: KrigingInputs) -> np.ndarray:
        """Return the parameters before the network's adjustment, then the prior's variation."""
        offsets = np.tile(np.append(self.initial_parameters, np.float32(0)), (len(inputs.xy), 1))
        offsets[:, kriging.SHORT_AMPLITUDE : kriging.NUGGET + 1] += np.log(
            inputs.prior_deviation / self.scale
        )[:, None]
        offsets[:, -1] = (inputs.prior_mean - self.prior_centre) / self.scale
        offsets[:, kriging.LATENT] *= offsets[:, -1]
        return offsets


@dataclass(frozen=True)
class KrigingNetwork:
    """Each output adjusts one kriging parameter.

    One more output rescales the prior's own variation, so that a site can learn where that is
    only noise.
    """

    perceptron: Perceptron
    scaling: TargetScaling

    @classmethod
    def fit(
        cls,
        inputs: KrigingInputs,
        target: np.ndarray,
        index: NeighbourIndex,
        design: TrainingDesign,
        options: FitOptions,
    ) -> Self:
        """Learn to krige `target` at `inputs` from the neighbours in `index`."""
        require_device(options.device)
        initial = np.array(design.initial_parameters, np.float32)
        initial[kriging.SHORT_LENGTH :] += math.log(index.spacing)
        scaling = TargetScaling(
            float(np.mean(target - inputs.prior_mean)),
            float(np.sqrt(np.mean(inputs.prior_deviation**2))),
            float(inputs.prior_mean.mean()),
            initial,
        )
        residual = scaling.standardise(inputs, target)
        raw = torch.as_tensor(inputs.features, dtype=torch.float32, device=options.device)
        deviation, mean = torch.std_mean(raw, 0, correction=0)
        scale = deviation + MIN_INPUT_SCALE
        sizes = [raw.shape[1], HIDDEN_WIDTH, HIDDEN_WIDTH, kriging.PARAMETER_COUNT + 1]
        module = build_perceptron(sizes, options.rng, options.device)
        weights = [parameter for parameter in module.parameters() if parameter.ndim == 2]
        biases = [parameter for parameter in module.parameters() if parameter.ndim == 1]
        with torch.no_grad():
            weights[-1].mul_(0.1)
            biases[-1].zero_()
        sufficiency = min(len(target) / AMPLE_POINTS, 1.0)
        step_count = min(
            int(STEP_COUNT * max(sufficiency, 0.3)), math.ceil(MAX_STEPS_PER_POINT * len(target))
        )
        groups = [
            {"params": weights, "weight_decay": design.weight_decay / max(sufficiency, 0.05)},
            {"params": biases, "weight_decay": 0.0},
        ]
        optimiser = torch.optim.AdamW(groups, design.learning_rate, fused=True)
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimiser, lambda step: _get_rate_factor(step / step_count)
        )
        standardised = (raw - mean) / scale
        offsets = torch.as_tensor(scaling.build_offsets(inputs), device=options.device)
        for examples in _sample_batches(inputs.xy, index, design, step_count, options.rng):
            local, used = pd.factorize(examples.ravel())
            local = np.where(examples < 0, -1, local.reshape(examples.shape)).astype(np.int32)
            rows = torch.as_tensor(used.clip(0), device=options.device)
            parameters = _combine_outputs(
                module(standardised.index_select(0, rows)), offsets.index_select(0, rows)
            )
            gradient = kriging.compute_loss_gradient(
                inputs.xy.take(used, axis=0),
                residual.take(used),
                kriging.exponentiate_parameters(parameters.detach().cpu().numpy()),
                local[:, 0].copy(),
                local[:, 1:].copy(),
            )
            optimiser.zero_grad()
            parameters.backward(torch.as_tensor(gradient, device=options.device))
            nn.utils.clip_grad_norm_(module.parameters(), 1.0)
            optimiser.step()
            schedule.step()
        return cls(Perceptron.from_module(module, mean.cpu().numpy(), scale.cpu().numpy()), scaling)

    def predict_parameters(self, inputs: KrigingInputs, device: str = "cpu") -> np.ndarray:
        """Return the parameters at `inputs`, with amplitudes, nugget and lengths as logarithms."""
        outputs = self.perceptron.predict(inputs.features, device)
        return _combine_outputs(
            torch.as_tensor(outputs), torch.as_tensor(self.scaling.build_offsets(inputs))
        ).numpy()


def _combine_outputs(outputs: torch.Tensor, offsets: torch.Tensor) -> torch.Tensor:
    parameters = torch.addcmul(offsets[:, :-1], outputs[:, :-1], outputs.new_tensor(OUTPUT_SCALES))
    parameters[:, kriging.TREND] += outputs[:, -1] * offsets[:, -1]
    return parameters


def _get_rate_factor(progress: float) -> float:
    """Warm up linearly over the first tenth of training, and decay as a cosine."""
    return min(10 * progress + 0.05, 1) * (1 + math.cos(math.pi * progress)) / 2


def _sample_batches(
    xy: np.ndarray,
    index: NeighbourIndex,
    design: TrainingDesign,
    step_count: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """Return indices by step and example: a target, then its neighbours outside a random disc."""
    count = step_count * BATCH_SIZE // EXAMPLE_REUSE
    targets, (smallest, largest) = np.sort(rng.integers(0, len(xy), count)), design.gap_radii
    radius = index.spacing * smallest * (largest / smallest) ** rng.random(count)
    radius[rng.random(count) < design.no_gap_fraction] = 1e-3
    radius[rng.random(count) < design.no_data_fraction] = 1e6
    displacement = (
        0.999 * radius * np.sqrt(rng.random(count)) * np.exp(2j * np.pi * rng.random(count))
    )
    discs = np.c_[xy[targets] + np.c_[displacement.real, displacement.imag], radius]
    examples = np.c_[targets, index.find_neighbours(xy[targets], discs)]
    order = rng.permutation(step_count * BATCH_SIZE) % count
    return examples[order].reshape(step_count, BATCH_SIZE, -1)
