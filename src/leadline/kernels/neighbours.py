"""Multi-scale neighbour search for kriging.

The nearest neighbours alone would all lie on one track, so further neighbours come from
progressively thinned point sets. The k-d tree is custom because training excludes a different
disc of soundings from each query.
"""

import numpy as np
from scipy.spatial import KDTree

from leadline.core.cells import label_cells
from leadline.kernels.jit import compile_inline, compile_kernel

LEAF_SIZE = 12
THINNING_FACTOR = 3.0
MIN_SPACING = 1.5  # cells


def build_kd_tree(xy: np.ndarray) -> KDTree:
    """Build an unbalanced k-d tree, in a third of the default time, for a few queries.

    Parameters
    ----------
    xy
        Point coordinates in cells, shape (point, 2).
    """
    return KDTree(xy, 32, compact_nodes=False, balanced_tree=False)


def compute_point_spacing(xy: np.ndarray) -> float:
    """Estimate the median nearest-neighbour distance in cells, at least `MIN_SPACING`.

    Parameters
    ----------
    xy
        Point coordinates in cells, shape (point, 2). At most 2,000 points are queried.
    """
    distances = build_kd_tree(xy).query(xy[:: len(xy) // 2000 + 1], [2])[0]
    return max(float(np.median(distances)), MIN_SPACING)


class NeighbourIndex:
    """Spatial index with one k-d tree per thinning level.

    Parameters
    ----------
    xy
        Point coordinates in cells, shape (point, 2).
    counts
        Neighbour count per level. Level 0 has all points; level k has one point per block of
        `THINNING_FACTOR`^k times the point spacing.
    rng
        Selects the point that represents each block.
    """

    def __init__(self, xy: np.ndarray, counts: tuple[int, ...], rng: np.random.Generator) -> None:
        self.counts, self.spacing = counts, compute_point_spacing(xy)
        self._trees, indices = [], rng.permutation(len(xy))
        for level in range(len(counts)):
            if level:
                block_labels = label_cells(
                    xy[indices, 1], xy[indices, 0], self.spacing * THINNING_FACTOR**level
                )
                indices = indices[np.unique(block_labels, return_index=True)[1]]
            order, boxes = _build_heap_tree(xy[indices])
            self._trees.append((xy[indices[order]], indices[order], boxes))

    def find_neighbours(
        self, query_xy: np.ndarray, exclusion_discs: np.ndarray | None = None
    ) -> np.ndarray:
        """Find the neighbours of each query point.

        Parameters
        ----------
        query_xy
            Query coordinates in cells, shape (query, 2).
        exclusion_discs
            One disc (x, y, radius) per query, in cells. Points inside it are skipped.

        Returns
        -------
        numpy.ndarray
            Point indices by increasing distance, shape (query, sum(counts)), padded with −1.
        """
        neighbours = np.full((len(query_xy), sum(self.counts)), -1, np.int32)
        neighbour_counts = np.zeros(len(query_xy), np.int64)
        inner_radius_squared = np.full(len(query_xy), -1.0)
        discs = np.zeros((len(query_xy), 3)) if exclusion_discs is None else exclusion_discs
        for tree, count in zip(self._trees, self.counts, strict=True):
            _search_tree(
                *tree,
                np.ascontiguousarray(query_xy, float),
                discs,
                count,
                inner_radius_squared,
                neighbour_counts,
                neighbours,
            )
        return neighbours


def _build_heap_tree(xy: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Build a k-d tree in heap order; return the point permutation and the node boxes.

    A box is (x min, x max, y min, y max, start index, stop index). The root is node 1.
    """
    # The jitter breaks ties, so SciPy splits every node at its median, as `edges` does.
    order = KDTree(xy + 1e-4 * np.random.default_rng(0).random(xy.shape), LEAF_SIZE // 2).indices
    edges = np.array([0, len(xy)])
    while np.diff(edges).max() > LEAF_SIZE:
        edges = np.sort(np.r_[edges, (edges[:-1] + edges[1:]) // 2])
    x, y = xy[order].T
    bounds = [
        reducer.reduceat(coordinate, edges[:-1])
        for coordinate in (x, y)
        for reducer in (np.minimum, np.maximum)
    ]
    levels = [np.column_stack([*bounds, edges[:-1], edges[1:]])]
    while len(levels[0]) > 1:
        left, right = levels[0][::2], levels[0][1::2]
        levels.insert(
            0, np.where([True, False] * 3, np.minimum(left, right), np.maximum(left, right))
        )
    return order, np.concatenate([np.zeros((1, 6)), *levels])


@compile_inline
def _compute_min_distance_squared(boxes: np.ndarray, node: int, x: float, y: float) -> float:
    dx = max(boxes[node, 0] - x, x - boxes[node, 1], 0.0)
    dy = max(boxes[node, 2] - y, y - boxes[node, 3], 0.0)
    return dx * dx + dy * dy


@compile_inline
def _compute_max_distance_squared(boxes: np.ndarray, node: int, x: float, y: float) -> float:
    return (
        max(x - boxes[node, 0], boxes[node, 1] - x) ** 2
        + max(y - boxes[node, 2], boxes[node, 3] - y) ** 2
    )


@compile_kernel
def _search_tree(
    xy: np.ndarray,
    indices: np.ndarray,
    boxes: np.ndarray,
    query_xy: np.ndarray,
    discs: np.ndarray,
    count: int,
    inner_radius_squared: np.ndarray,
    neighbour_counts: np.ndarray,
    neighbours: np.ndarray,
) -> None:
    """Append each query's `count` nearest points beyond its inner radius to `neighbours`.

    `inner_radius_squared` and `neighbour_counts` are updated in place for the next level.
    """
    best_distances = np.empty(count)
    best_indices = np.empty(count, np.int64)
    stack = np.empty(128, np.int64)
    for query in range(len(query_xy)):
        x = query_xy[query, 0]
        y = query_xy[query, 1]
        disc_x = discs[query, 0]
        disc_y = discs[query, 1]
        disc_radius_squared = discs[query, 2] ** 2
        best_distances[:] = np.inf
        stack[0], stack_size = 1, 1
        while stack_size:
            stack_size -= 1
            node = stack[stack_size]
            if (
                _compute_min_distance_squared(boxes, node, x, y) >= best_distances[-1]
                or _compute_max_distance_squared(boxes, node, disc_x, disc_y) < disc_radius_squared
            ):
                continue
            if 2 * node < len(boxes):
                left_is_nearer = _compute_min_distance_squared(
                    boxes, 2 * node, x, y
                ) < _compute_min_distance_squared(boxes, 2 * node + 1, x, y)
                stack[stack_size] = 2 * node + left_is_nearer
                stack[stack_size + 1] = 2 * node + 1 - left_is_nearer
                stack_size += 2
                continue
            for point in range(int(boxes[node, 4]), int(boxes[node, 5])):
                distance_squared = (xy[point, 0] - x) ** 2 + (xy[point, 1] - y) ** 2
                is_excluded = (xy[point, 0] - disc_x) ** 2 + (
                    xy[point, 1] - disc_y
                ) ** 2 < disc_radius_squared
                if (
                    inner_radius_squared[query] < distance_squared < best_distances[-1]
                    and not is_excluded
                ):
                    rank = count - 1
                    while rank and best_distances[rank - 1] > distance_squared:
                        best_distances[rank] = best_distances[rank - 1]
                        best_indices[rank] = best_indices[rank - 1]
                        rank -= 1
                    best_distances[rank], best_indices[rank] = distance_squared, point
        for rank in range(count):
            if best_distances[rank] < np.inf:
                neighbours[query, neighbour_counts[query]] = indices[best_indices[rank]]
                inner_radius_squared[query] = best_distances[rank]
                neighbour_counts[query] += 1
