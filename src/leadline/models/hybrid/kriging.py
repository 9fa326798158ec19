"""Kriging from a site's soundings with an ensemble of `KrigingNetwork`s."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from leadline.core.parallel import map_in_chunks
from leadline.kernels import kriging
from leadline.kernels.neighbours import NeighbourIndex
from leadline.models.estimator import FitOptions
from leadline.models.hybrid.network import KrigingInputs, KrigingNetwork, TrainingDesign

FAR_SPACINGS = 8
FINAL_NEIGHBOUR_FACTOR = 2  # in training, more neighbours would only take longer
POINTS_PER_BATCH = 4096


@dataclass(frozen=True)
class KrigingEnsemble:
    """`networks`, and the soundings that they krige from, with each one's view of them."""

    networks: tuple[KrigingNetwork, ...]
    xy: np.ndarray
    residuals: tuple[np.ndarray, ...]
    parameters: tuple[np.ndarray, ...]
    neighbour_counts: tuple[int, ...]

    @classmethod
    def fit(
        cls, inputs: KrigingInputs, target: np.ndarray, design: TrainingDesign, options: FitOptions
    ) -> Self:
        """Train one network on the soundings `inputs`, whose values are `target`."""
        index = NeighbourIndex(inputs.xy, design.neighbour_counts, options.rng)
        network = KrigingNetwork.fit(inputs, target, index, design, options)
        return cls.from_networks([network], inputs, target, design.neighbour_counts)

    @classmethod
    def from_networks(
        cls,
        networks: Sequence[KrigingNetwork],
        inputs: KrigingInputs,
        target: np.ndarray,
        neighbour_counts: Sequence[int],
    ) -> Self:
        """Condition trained `networks` on the soundings `inputs`, whose values are `target`."""
        logs = (network.predict_parameters(inputs) for network in networks)
        parameters = tuple(map(kriging.exponentiate_parameters, logs))
        residuals = tuple(network.scaling.standardise(inputs, target) for network in networks)
        return cls(tuple(networks), inputs.xy, residuals, parameters, tuple(neighbour_counts))

    @cached_property
    def index(self) -> NeighbourIndex:
        return NeighbourIndex(self.xy, self.neighbour_counts, np.random.default_rng(0))

    def predict_trend(self, inputs: KrigingInputs, device: str = "cpu") -> np.ndarray:
        """Return what `predict` does at `inputs` that are beyond the reach of any sounding."""
        moments = []
        for network in self.networks:
            parameters = np.ascontiguousarray(network.predict_parameters(inputs, device).T)
            log_deviations = parameters[kriging.SHORT_AMPLITUDE : kriging.NUGGET + 1].clip(max=3)
            loadings = parameters[kriging.LOADING : kriging.ANISOTROPY]
            variance = np.exp(2 * log_deviations).sum(axis=0) + (loadings**2).sum(axis=0)
            moments.append(
                network.scaling.restore(inputs, parameters[kriging.TREND], np.sqrt(variance))
            )
        return np.stack(moments, axis=1)

    def predict(
        self, inputs: KrigingInputs, device: str = "cpu", viewpoint_count: int = 0
    ) -> tuple[np.ndarray, np.ndarray]:
        """Krige at `inputs`, running the networks on the torch `device`.

        Far from soundings all neighbours would change at once along a line, and leave a scarp.
        There the mean is averaged over the neighbours of `viewpoint_count` surrounding points.

        Returns
        -------
        tuple
            Mean and standard deviation, shape (2, network, point), in the target's unit; and
            the distance to the nearest sounding, in point spacings.
        """
        index = self.index

        def predict_batch(part: slice) -> tuple[np.ndarray, np.ndarray]:
            batch = inputs.take(part)
            neighbours = index.find_neighbours(batch.xy)
            distance = np.hypot(*(batch.xy - self.xy[neighbours[:, 0]]).T) / index.spacing
            far = np.flatnonzero(distance > FAR_SPACINGS)
            radius = 0.35 * (distance[far, None] - FAR_SPACINGS) * index.spacing
            moments = np.empty((2, len(self.networks), len(distance)))
            for member, network in enumerate(self.networks):
                known = self.xy, self.residuals[member], self.parameters[member]
                parameters = kriging.exponentiate_parameters(
                    network.predict_parameters(batch, device)
                )
                mean, deviation = kriging.krige(*known, batch.xy, parameters, neighbours)
                if viewpoint_count and len(far):
                    turns = (
                        np.arange(viewpoint_count) + member / len(self.networks)
                    ) / viewpoint_count
                    viewpoints = (
                        batch.xy[far] + radius * [z.real, z.imag]
                        for z in np.exp(2j * np.pi * turns)
                    )
                    means = [
                        kriging.krige(
                            *known, batch.xy[far], parameters[far], index.find_neighbours(xy)
                        )[0]
                        for xy in viewpoints
                    ]
                    mean[far] = np.mean(means, axis=0)
                moments[:, member] = network.scaling.restore(batch, mean, deviation)
            return moments, distance

        moments, distances = zip(
            *map_in_chunks(predict_batch, len(inputs.xy), POINTS_PER_BATCH), strict=True
        )
        return np.concatenate(moments, axis=2), np.concatenate(distances)


def pool_members(moments: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the mean, the standard deviation and the deviation among members of an ensemble.

    `moments` is each member's mean and standard deviation, shape (2, member, point). Members
    with a smaller deviation get more weight.
    """
    mean, deviation = moments
    pooled = np.average(mean, axis=0, weights=1 / deviation)
    return pooled, np.sqrt((deviation**2).mean(axis=0)), mean.std(axis=0)
