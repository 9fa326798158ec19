"""Evaluate scikit-learn's regression trees from packed arrays, several times as fast as it does."""

from typing import Any

import numpy as np

from leadline.kernels.jit import compile_kernel

NODE_DTYPE = np.dtype([("threshold", "f4"), ("link", "u4")])
MAX_FEATURES = 8
INTERLEAVED_ROWS = 16


def pack_tree(estimator: Any) -> np.ndarray:
    """Store a fitted `DecisionTreeRegressor` in 8 bytes a node, with siblings adjacent.

    `link` is the left child × 8 + the feature. It is 0 in a leaf, whose `threshold` is its value.
    """
    tree = estimator.tree_
    splits = np.flatnonzero(tree.children_left >= 0)
    order = np.r_[0, np.column_stack([tree.children_left, tree.children_right])[splits].ravel()]
    nodes = np.zeros(tree.node_count, NODE_DTYPE)
    nodes["threshold"] = tree.value[:, 0, 0]
    rounded = tree.threshold[splits].astype(np.float32)
    is_rounded_up = rounded > tree.threshold[splits]  # rounding must not reroute any float32
    nodes["threshold"][splits] = np.where(is_rounded_up, np.nextafter(rounded, -np.inf), rounded)
    nodes["link"][splits] = (1 + 2 * np.arange(len(splits))) * MAX_FEATURES + tree.feature[splits]
    return nodes[order]


def predict_tree_mean(trees: tuple[np.ndarray, ...], inputs: np.ndarray) -> np.ndarray:
    """Return the mean prediction of packed `trees` for `inputs`, shape (row, up to 8 features)."""
    row_count = -(-len(inputs) // INTERLEAVED_ROWS) * INTERLEAVED_ROWS
    padded = np.zeros((row_count, MAX_FEATURES), np.float32)
    padded[: len(inputs), : inputs.shape[1]] = inputs
    total = np.zeros(row_count)
    for tree in trees:
        _accumulate_tree(tree, padded.ravel(), total)
    return total[: len(inputs)] / len(trees)


@compile_kernel
def _accumulate_tree(nodes: np.ndarray, inputs: np.ndarray, total: np.ndarray) -> None:
    """Descend with `INTERLEAVED_ROWS` rows at once and no branches, so that loads overlap."""
    position, uint = np.empty(INTERLEAVED_ROWS, np.uint64), np.uint64
    for start in range(0, len(total), INTERLEAVED_ROWS):
        position[:] = 0
        any_link = uint(1)
        while any_link:
            any_link = uint(0)
            for lane in range(INTERLEAVED_ROWS):
                node = nodes[position[lane]]
                link = uint(node.link)
                value = inputs[uint(MAX_FEATURES * (start + lane)) + (link & uint(7))]
                child = (link >> uint(3)) + uint(value > node.threshold)
                leaf_mask = uint(0) - uint(link == 0)
                position[lane] = (position[lane] & leaf_mask) | (child & ~leaf_mask)
                any_link |= link
        for lane in range(INTERLEAVED_ROWS):
            total[start + lane] += nodes[position[lane]].threshold
