"""The default estimator of gravity sites."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import erfcx

from leadline.core.cells import compute_group_medians, label_cells
from leadline.core.grid import Grid, compute_bilinear_weights
from leadline.core.points import TrainingPoints, to_isotropic_coordinates
from leadline.core.raster import FeatureBatch
from leadline.gravity.source import GravitySource
from leadline.kernels.spline import solve_tension_spline
from leadline.models.estimator import Estimator, FitOptions, Prediction
from leadline.models.hybrid.kriging import FINAL_NEIGHBOUR_FACTOR, KrigingEnsemble, pool_members
from leadline.models.hybrid.network import KrigingInputs, TrainingDesign

DESIGN = TrainingDesign(
    neighbour_counts=(8, 8, 6, 4),
    initial_parameters=(0, -2, -1.2, -4, 0, 0, 1, 0, 0, 0, 1.1, 3),
    gap_radii=(2, 25),
    learning_rate=0.01,
    weight_decay=0.1,
)
THINNING_CELLS = 0.7
VIEWPOINT_COUNT = 4
MAX_VARIANCE_GROWTH = 2.5  # past the widest gap in training
POLISH_WEIGHT, POLISH_DAMPING = 20.0, 2.0


@dataclass(frozen=True)
class InputEncoding:
    """How cells are presented to the networks. The prior is flat, with the soundings' variance.

    Position is an input, so that the ratio of depth to gravity can vary by province. It is
    clipped to `extent`, the box of the soundings, so that it is not extrapolated.
    """

    grid: Grid
    extent: np.ndarray
    depth_deviation_m: float

    def encode(self, features: FeatureBatch) -> KrigingInputs:
        """Return the kriging inputs of `features`."""
        position = np.clip(np.c_[features.row, features.col], *self.extent).astype(np.float32)
        return KrigingInputs(
            to_isotropic_coordinates(self.grid, features.row, features.col),
            np.c_[features["neighbourhood"], position],
            np.zeros(len(features)),
            np.full(len(features), self.depth_deviation_m),
        )


@dataclass(frozen=True)
class GravityHybrid(Estimator):
    """Each calibration fold trains one network. The final fit averages them, on all soundings.

    `polish` is a correction in metres, by cell, that makes the interpolated map meet the tracks.
    """

    encoding: InputEncoding
    ensemble: KrigingEnsemble
    polish: np.ndarray | None = None
    variables = ("neighbourhood",)
    calibration_fold_count = 3

    @classmethod
    def fit(cls, source: GravitySource, points: TrainingPoints, options: FitOptions) -> Self:
        encoding, inputs, depth = _encode_points(source, points)
        return cls(encoding, KrigingEnsemble.fit(inputs, depth, DESIGN, options))

    @classmethod
    def fit_final(
        cls,
        fold_fits: Sequence[Self],
        source: GravitySource,
        points: TrainingPoints,
        options: FitOptions,
    ) -> Self:
        encoding, inputs, depth = _encode_points(source, points)
        networks = [network for fit in fold_fits for network in fit.ensemble.networks]
        counts = [FINAL_NEIGHBOUR_FACTOR * count for count in DESIGN.neighbour_counts]
        unpolished = cls(encoding, KrigingEnsemble.from_networks(networks, inputs, depth, counts))
        shape = source.grid.shape
        rows, cols, weights = compute_bilinear_weights(points.row, points.col, shape)
        cell_ids, index = np.unique(rows * shape[1] + cols, return_inverse=True)
        features = source.sample_points(*np.divmod(cell_ids, shape[1]))
        mapped = unpolished.predict(features, options.device).depth
        residual = points.depth - (mapped[index] * weights).sum(axis=1)
        cell = label_cells(points.row, points.col)
        weight = POLISH_WEIGHT / np.sqrt(np.bincount(cell)[cell])
        polish = solve_tension_spline(
            points.row, points.col, residual, shape, 1.0, 1.0, weight, POLISH_DAMPING, 1e-2
        )
        return replace(unpolished, polish=polish.astype(np.float32))

    def predict(self, features: FeatureBatch, device: str = "cpu") -> Prediction:
        moments, distance = self.ensemble.predict(
            self.encoding.encode(features), device, VIEWPOINT_COUNT
        )
        depth, deviation, ensemble_deviation = pool_members(moments)
        deviation *= np.sqrt(np.clip(2 * distance / DESIGN.gap_radii[1], 1, MAX_VARIANCE_GROWTH))
        if self.polish is not None:
            depth += self.polish[features.row, features.col]
        # The cell is known to be sea, so its depth is the mean of the part of its distribution
        # that is under water. Otherwise a large anomaly in a wide gap can overshoot the surface.
        scale = np.hypot(deviation, ensemble_deviation)
        depth += scale * np.sqrt(2 / np.pi) / erfcx(-depth / scale / np.sqrt(2))
        return Prediction(depth, deviation, ensemble_deviation)


def _encode_points(
    source: GravitySource, points: TrainingPoints
) -> tuple[InputEncoding, KrigingInputs, np.ndarray]:
    """Thin `points` by block medians; return the encoding, their inputs and their depths."""
    blocks = label_cells(points.row, points.col, THINNING_CELLS)
    row, col, depth = compute_group_medians(blocks, points.row, points.col, points.depth)
    extent = np.array([[row.min(), col.min()], [row.max(), col.max()]])
    encoding = InputEncoding(source.grid, extent, depth.std() + 1e-3)
    return encoding, encoding.encode(source.sample_points(row, col)), depth
