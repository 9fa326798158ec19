"""BP: one layer of tanh units, trained by Levenberg–Marquardt as MATLAB's `trainlm` does."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, func, nn
from torch.nn import functional
from torch.nn.utils import parameters_to_vector, vector_to_parameters

from leadline.models.estimator import FitOptions
from leadline.models.optical.pixelwise import PixelwiseEstimator
from leadline.models.perceptron import Perceptron, build_perceptron

GOAL_MSE = 1e-5
# MATLAB's defaults: stop when the error on 15% of the data has not fallen for 6 epochs.
VALIDATION_FRACTION, MAX_VALIDATION_FAILURES = 0.15, 6
INITIAL_DAMPING, MIN_DAMPING, MAX_DAMPING = 1e-3, 1e-6, 1e10
JACOBIAN_ROWS = 8192


@dataclass(frozen=True)
class Backpropagation(PixelwiseEstimator):
    """A perceptron whose output is standardised depth."""

    network: Perceptron
    depth_mean_m: float
    depth_scale_m: float

    @staticmethod
    def fit_regressor(inputs: np.ndarray, depth: np.ndarray, options: FitOptions) -> dict[str, Any]:
        mean_m, scale_m, input_count = depth.mean(), depth.std() + 1e-12, inputs.shape[1]
        x, y = torch.tensor(inputs).double(), torch.tensor((depth[:, None] - mean_m) / scale_m)
        is_validation = torch.tensor(options.rng.permutation(len(y)) < VALIDATION_FRACTION * len(y))
        sizes = [input_count, options.settings.hidden_units, 1]
        module = build_perceptron(sizes, options.rng, activation=nn.Tanh).double()
        training, validation = ((x[mask], y[mask]) for mask in (~is_validation, is_validation))
        _train_network(module, training, validation, options.settings.bp_epochs)
        network = Perceptron.from_module(
            module, np.zeros(input_count), np.ones(input_count), "tanh"
        )
        return {"network": network, "depth_mean_m": mean_m, "depth_scale_m": scale_m}

    def predict_depth(self, inputs: np.ndarray) -> np.ndarray:
        return self.depth_mean_m + self.depth_scale_m * self.network.predict(inputs)[:, 0]


@torch.no_grad()
def _train_network(
    module: nn.Module,
    training: tuple[Tensor, Tensor],
    validation: tuple[Tensor, Tensor],
    max_epochs: int,
) -> None:
    """Leave `module` with the weights of least validation error. torch has no such optimiser."""

    def compute_mse(weights: Tensor, data: tuple[Tensor, Tensor]) -> float:
        vector_to_parameters(weights, module.parameters())
        return float(functional.mse_loss(module(data[0]), data[1]))

    weights = best_weights = parameters_to_vector(module.parameters())
    damping, best_mse, failure_count = INITIAL_DAMPING, np.inf, 0
    for _ in range(max_epochs):
        mse = compute_mse(weights, training)
        curvature, gradient = _compute_normal_equations(module, *training)
        while damping < MAX_DAMPING:
            step = torch.linalg.solve(curvature + damping * torch.eye(len(weights)), gradient)
            if compute_mse(weights - step, training) < mse:
                weights, damping = weights - step, max(damping / 10, MIN_DAMPING)
                break
            damping *= 10
        failure_count += 1
        if (validation_mse := compute_mse(weights, validation)) < best_mse:
            best_weights, best_mse, failure_count = weights, validation_mse, 0
        if mse <= GOAL_MSE or failure_count >= MAX_VALIDATION_FAILURES or damping >= MAX_DAMPING:
            break
    vector_to_parameters(best_weights, module.parameters())


def _compute_normal_equations(module: nn.Module, x: Tensor, y: Tensor) -> tuple[Tensor, Tensor]:
    """Return JᵀJ and Jᵀ(error), where J is the Jacobian of the outputs in the weights."""

    def predict_row(parameters: dict[str, Any], row: Tensor) -> Tensor:
        return func.functional_call(module, parameters, (row,))[0]

    curvature, gradient = torch.zeros(()), torch.zeros(())
    for inputs, labels in zip(x.split(JACOBIAN_ROWS), y.split(JACOBIAN_ROWS), strict=True):
        by_name = func.vmap(func.grad(predict_row), (None, 0))(
            dict(module.named_parameters()), inputs
        )
        jacobian = torch.cat([part.flatten(1) for part in by_name.values()], 1)
        curvature = curvature + jacobian.T @ jacobian
        gradient = gradient + jacobian.T @ (module(inputs) - labels)[:, 0]
    return curvature, gradient
