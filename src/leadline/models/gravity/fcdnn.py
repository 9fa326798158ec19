"""The gravity paper's fully connected network (its sections 3.3 and 3.4)."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import torch
from sklearn.preprocessing import MinMaxScaler
from torch import nn
from torch.nn import functional

from leadline.core.device import require_device
from leadline.core.points import TrainingPoints
from leadline.core.raster import FeatureBatch
from leadline.gravity.source import GravitySource
from leadline.models.estimator import Estimator, FitOptions, Prediction
from leadline.models.gravity.ggm import GravityGeologic
from leadline.models.perceptron import Perceptron, build_perceptron

HIDDEN_WIDTHS = (20, 10, 5)
OTHER_FIELDS = ("gradient", "east", "north")
MIN_STEPS_PER_EPOCH = 100  # so that 30 epochs of a small survey still train
MAX_ATTEMPTS = 5


@dataclass(frozen=True)
class Fcdnn(Estimator):
    """Maps position, the short-wavelength anomaly and the other fields to depth."""

    ggm: GravityGeologic
    network: Perceptron
    min_depth_m: float
    depth_range_m: float
    epoch_rmse_m: np.ndarray

    @classmethod
    def fit(cls, source: GravitySource, points: TrainingPoints, options: FitOptions) -> Self:
        ggm = GravityGeologic.fit(source, points, options)
        features = source.sample_points(points.row, points.col)
        scaler = MinMaxScaler()
        table = scaler.fit_transform(
            np.c_[_build_inputs(ggm, features, points.depth), points.depth]
        )
        require_device(options.device)
        scaled = torch.as_tensor(table, dtype=torch.float32, device=options.device)
        inputs, labels = scaled[:, :-1], scaled[:, -1:]
        for _ in range(MAX_ATTEMPTS):
            module = build_perceptron(
                [inputs.shape[1], *HIDDEN_WIDTHS, 1], options.rng, options.device
            )
            _activate_units(module, inputs)
            losses = _train_network(module, inputs, labels, options)
            if losses[-1] < 0.5 * labels.std():  # otherwise its narrowest layer died in training
                break
        minimum, extent = scaler.data_min_, 1 / scaler.scale_
        network = Perceptron.from_module(module, minimum[:-1], extent[:-1])
        return cls(ggm, network, minimum[-1], extent[-1], losses * extent[-1])

    def predict(self, features: FeatureBatch, device: str = "cpu") -> Prediction:
        inputs = _build_inputs(self.ggm, features, self.ggm.predict(features).depth)
        scaled = self.network.predict(inputs, device)[:, 0]
        return Prediction(self.min_depth_m + self.depth_range_m * scaled)

    def get_diagnostics(self) -> dict[str, Any]:
        return self.ggm.get_diagnostics() | {"training_rmse": self.epoch_rmse_m.tolist()}


def _build_inputs(ggm: GravityGeologic, features: FeatureBatch, depth_m: np.ndarray) -> np.ndarray:
    fields = [features[name] for name in OTHER_FIELDS if name in features.variables]
    return np.column_stack(
        [features.col, -features.row, ggm.compute_short_anomaly(depth_m), *fields]
    )


@torch.no_grad()
def _activate_units(module: nn.Sequential, inputs: torch.Tensor) -> None:
    """Raise each hidden unit's bias until it is active on three quarters of `inputs`."""
    values = inputs[:: len(inputs) // 2000 + 1]
    for layer in module[:-1]:
        if isinstance(layer, nn.Linear):
            layer.bias.sub_(layer(values).quantile(0.25, dim=0).clamp(max=0))
        values = layer(values)


def _train_network(
    module: nn.Sequential, inputs: torch.Tensor, labels: torch.Tensor, options: FitOptions
) -> np.ndarray:
    """Minimise the RMSE with Adam, and return its mean over each epoch."""
    settings, losses = options.settings, []
    batch_size = max(min(settings.batch_size, len(inputs) // MIN_STEPS_PER_EPOCH), 1)
    optimiser = torch.optim.Adam(module.parameters(), settings.learning_rate, fused=True)
    decay = settings.late_learning_rate / settings.learning_rate
    schedule = torch.optim.lr_scheduler.MultiStepLR(optimiser, [settings.late_after_epoch], decay)
    for _ in range(settings.epochs):
        order = torch.as_tensor(options.rng.permutation(len(inputs)), device=inputs.device)
        squared_errors = []
        for x, y in zip(
            inputs[order].split(batch_size), labels[order].split(batch_size), strict=True
        ):
            optimiser.zero_grad()
            squared_error = functional.mse_loss(module(x), y)
            (squared_error + 1e-20).sqrt().backward()
            optimiser.step()
            squared_errors.append(squared_error.detach())
        schedule.step()
        losses.append(float(torch.stack(squared_errors).mean().sqrt()))
    return np.array(losses)
