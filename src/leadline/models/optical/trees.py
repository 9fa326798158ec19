"""The optical paper's random forest and AdaBoost, fitted by scikit-learn."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.ensemble import AdaBoostRegressor, RandomForestRegressor
from sklearn.tree import DecisionTreeRegressor

from leadline.core.parallel import get_thread_count
from leadline.kernels.trees import pack_tree, predict_tree_mean
from leadline.models.estimator import FitOptions
from leadline.models.optical.pixelwise import PixelwiseEstimator

TREES_PER_BATCH = 300  # packing a batch frees nine tenths of its memory


@dataclass(frozen=True)
class RandomForest(PixelwiseEstimator):
    """Every feature is tried at every split, as in the paper."""

    trees: tuple[np.ndarray, ...]

    @staticmethod
    def fit_regressor(inputs: np.ndarray, depth: np.ndarray, options: FitOptions) -> dict[str, Any]:
        trees: list[np.ndarray] = []
        while (remaining := options.settings.trees - len(trees)) > 0:
            forest = RandomForestRegressor(
                min(remaining, TREES_PER_BATCH),
                n_jobs=get_thread_count(),
                random_state=int(options.rng.integers(2**31)),
            )
            trees += map(pack_tree, forest.fit(inputs, depth).estimators_)
        return {"trees": tuple(trees)}

    def predict_depth(self, inputs: np.ndarray) -> np.ndarray:
        return predict_tree_mean(self.trees, inputs)


@dataclass(frozen=True)
class AdaBoost(PixelwiseEstimator):
    """AdaBoost.R2, whose prediction is the weighted median of its trees'."""

    trees: tuple[np.ndarray, ...]
    tree_weights: np.ndarray

    @staticmethod
    def fit_regressor(inputs: np.ndarray, depth: np.ndarray, options: FitOptions) -> dict[str, Any]:
        max_depth = options.settings.adaboost_depth or (6 if options.name.endswith("_uqaa") else 4)
        ensemble = AdaBoostRegressor(
            DecisionTreeRegressor(max_depth=max_depth),
            n_estimators=options.settings.trees,
            random_state=int(options.rng.integers(2**31)),
        ).fit(inputs, depth)
        trees = tuple(map(pack_tree, ensemble.estimators_))
        return {"trees": trees, "tree_weights": ensemble.estimator_weights_[: len(trees)]}

    def predict_depth(self, inputs: np.ndarray) -> np.ndarray:
        depths = np.column_stack([predict_tree_mean((tree,), inputs) for tree in self.trees])
        order = depths.argsort(axis=1)
        cumulative = self.tree_weights[order].cumsum(axis=1)
        rows, median_rank = np.arange(len(order)), (cumulative >= cumulative[:, -1:] / 2).argmax(1)
        return depths[rows, order[rows, median_rank]]
