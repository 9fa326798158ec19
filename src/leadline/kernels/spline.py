"""A spline in tension through scattered points (Smith & Wessel 1990), solved by multigrid.

The surface u minimises  (1 − T) |∇²u|² + T |∇u|² + damping |u|² + Σ weight (u(point) − value)²,
with distances in cells, as in GMT `surface`. The solver is conjugate gradients, preconditioned
with one multigrid V-cycle, so time and memory are linear in the cell count.
"""

from dataclasses import dataclass

import numpy as np

from leadline.core.cells import compute_group_medians, label_cells
from leadline.kernels.jit import compile_inline, compile_kernel

DATA_WEIGHT = 100.0
MAX_COARSEST_NODES = 100
MAX_ITERATIONS = 200


def grid_block_medians(
    row: np.ndarray,
    col: np.ndarray,
    value: np.ndarray,
    shape: tuple[int, int],
    tension: float = 0.25,
    aspect: float = 1.0,
) -> np.ndarray:
    """Grid the median of each cell's points, like GMT `blockmedian` followed by `surface`.

    Parameters
    ----------
    row, col
        Fractional grid indices of the points.
    value
        Value at each point. The result has the same unit.
    shape
        Row and column count of the output grid.
    tension
        T, from 0 (minimum curvature) to 1 (harmonic surface).
    aspect
        Cell width divided by cell height.

    Examples
    --------
    >>> row, col = np.array([1.0, 1, 8, 8]), np.array([1.0, 8, 1, 8])
    >>> float(grid_block_medians(row, col, np.full(4, 7.0), (10, 10))[5, 5].round(3))
    7.0
    """
    row, col, value = compute_group_medians(label_cells(row, col), row, col, value)
    # Tension flattens a surface between its points, so a planar trend is removed first.
    centre = row.mean(), col.mean()
    design = np.column_stack([np.ones(len(row)), row - centre[0], col - centre[1]])
    # Collinear points do not constrain the cross-track slope, so slopes get a ridge penalty.
    ridge = np.diag([0, 1, 1]) * len(row) * (0.03 * max(shape)) ** 2
    plane = np.linalg.solve(design.T @ design + ridge, design.T @ value)
    surface = solve_tension_spline(row, col, value - design @ plane, shape, tension, aspect)
    surface += (plane[0] + plane[1] * (np.arange(shape[0]) - centre[0]))[:, None]
    surface += plane[2] * (np.arange(shape[1]) - centre[1])
    return surface


def solve_tension_spline(
    row: np.ndarray,
    col: np.ndarray,
    value: np.ndarray,
    shape: tuple[int, int],
    tension: float = 0.25,
    aspect: float = 1.0,
    weight: np.ndarray | float = DATA_WEIGHT,
    damping: float = 0.0,
    tolerance: float = 1e-4,
) -> np.ndarray:
    """Fit a spline in tension to scattered points and return it as a grid.

    Parameters
    ----------
    row, col
        Fractional grid indices of the points.
    value
        Value at each point. The result has the same unit.
    shape
        Row and column count of the output grid.
    tension
        T, from 0 (minimum curvature) to 1 (harmonic surface).
    aspect
        Cell width divided by cell height.
    weight
        Weight of the squared misfit, per point or for all points.
    damping
        Weight of |u|², which makes the surface decay to 0 away from the points.
    tolerance
        Relative convergence tolerance on the preconditioned residual norm.
    """
    points = np.column_stack(
        [np.clip(row, 0, shape[0] - 1), np.clip(col, 0, shape[1] - 1), np.ones(len(row)) * weight]
    )
    finest_level = _MultigridLevel.build(
        shape, points, np.array([1 - tension, tension, damping, aspect**-2])
    )
    solution, residual = np.zeros(shape), np.zeros(shape)
    _scatter_points(points, np.asarray(value, float), residual)
    direction, product, previous_norm, initial_norm = np.zeros(shape), np.empty(shape), 1.0, None
    for _ in range(MAX_ITERATIONS):
        preconditioned = finest_level.run_v_cycle(residual)
        residual_norm = float(np.vdot(residual, preconditioned))
        initial_norm = initial_norm or residual_norm
        if residual_norm <= tolerance**2 * initial_norm / DATA_WEIGHT:
            break
        direction *= residual_norm / previous_norm
        direction += preconditioned
        finest_level.apply_operator(direction, product)
        _update_solution(
            solution, residual, direction, product, residual_norm / np.vdot(direction, product)
        )
        previous_norm = residual_norm
    return solution


@dataclass
class _MultigridLevel:
    points: np.ndarray  # row, column, weight
    coefficients: np.ndarray  # bending, tension, damping, and the weight of x differences
    scratch: np.ndarray
    inverse_row_sums: np.ndarray | None = None
    coarser: _MultigridLevel | None = None
    inverse: np.ndarray | None = None

    @classmethod
    def build(
        cls, shape: tuple[int, int], points: np.ndarray, coefficients: np.ndarray
    ) -> _MultigridLevel:
        level = cls(points, coefficients, np.empty(shape))
        node_count = shape[0] * shape[1]
        if node_count <= MAX_COARSEST_NODES:
            matrix = np.empty((node_count, *shape))
            for basis_vector, column in zip(np.eye(node_count), matrix, strict=True):
                level.apply_operator(basis_vector.reshape(shape), column)
            level.inverse = np.linalg.pinv(matrix.reshape(node_count, node_count), hermitian=True)
            return level
        # Dividing by each row's absolute sum makes Jacobi iteration converge for any weights.
        laplacian = 4 * (1 + coefficients[3])
        row_sums = np.full(
            shape, coefficients[0] * laplacian**2 + coefficients[1] * laplacian + coefficients[2]
        )
        _scatter_points(points, np.ones(len(points)), row_sums)
        level.inverse_row_sums = 1 / row_sums
        coarse_shape = (shape[0] // 2 + 1, shape[1] // 2 + 1)
        level.coarser = cls.build(
            coarse_shape, _merge_cell_points(points) * [0.5, 0.5, 1], coefficients * [0.25, 1, 4, 1]
        )
        return level

    def apply_operator(self, u: np.ndarray, out: np.ndarray) -> None:
        _apply_operator(u, self.points, self.coefficients, self.scratch, out)

    def run_v_cycle(self, rhs: np.ndarray) -> np.ndarray:
        if self.coarser is None or self.inverse_row_sums is None:
            return (self.inverse @ rhs.ravel()).reshape(rhs.shape)
        # Two Jacobi steps of these sizes form a Chebyshev smoother.
        long_step, short_step = 4.0, 1.15
        u, product = long_step * self.inverse_row_sums * rhs, np.empty_like(rhs)
        self.apply_operator(u, product)
        _relax_jacobi(u, rhs, product, self.inverse_row_sums, short_step)
        self.apply_operator(u, product)
        coarse = np.zeros_like(self.coarser.scratch)
        _restrict_residual(rhs, product, coarse)
        _prolong_correction(self.coarser.run_v_cycle(coarse), u)
        for step_size in (short_step, long_step):
            self.apply_operator(u, product)
            _relax_jacobi(u, rhs, product, self.inverse_row_sums, step_size)
        return u


def _merge_cell_points(points: np.ndarray) -> np.ndarray:
    """Replace each cell's points by their weighted centroid, for the next coarser level."""
    cell_labels, weight = label_cells(points[:, 0] - 0.5, points[:, 1] - 0.5), points[:, 2]
    total_weight = np.bincount(cell_labels, weight)
    return np.column_stack(
        [*(np.bincount(cell_labels, weight * v) / total_weight for v in points.T[:2]), total_weight]
    )


@compile_kernel
def _apply_laplacian(
    u: np.ndarray, x_weight: float, scale: float, identity_weight: float, out: np.ndarray
) -> None:
    """Set `out` to identity_weight × u − scale × ∇²u, with zero-flux boundaries."""
    height, width = u.shape
    for i in range(height):
        previous_row = u[max(i - 1, 0)]
        centre_row = u[i]
        next_row = u[min(i + 1, height - 1)]
        out_row = out[i]
        for j in range(width):
            out_row[j] = identity_weight * centre_row[j] + scale * (
                2 * centre_row[j] - previous_row[j] - next_row[j]
            )
        left = centre_row[:-1]
        right = centre_row[1:]
        out_left = out_row[:-1]
        out_right = out_row[1:]
        for j in range(width - 1):
            out_left[j] += scale * x_weight * (left[j] - right[j])
        for j in range(width - 1):
            out_right[j] += scale * x_weight * (right[j] - left[j])


@compile_kernel
def _apply_operator(
    u: np.ndarray,
    points: np.ndarray,
    coefficients: np.ndarray,
    scratch: np.ndarray,
    out: np.ndarray,
) -> None:
    _apply_laplacian(u, coefficients[3], coefficients[0], coefficients[1], scratch)
    _apply_laplacian(scratch, coefficients[3], 1.0, 0.0, out)
    if coefficients[2]:
        out += coefficients[2] * u
    for n in range(len(points)):
        i, j, k, m, v, h = _compute_bilinear_stencil(points[n, 0], points[n, 1], u.shape)
        interpolated = (1 - v) * ((1 - h) * u[i, j] + h * u[i, m]) + v * (
            (1 - h) * u[k, j] + h * u[k, m]
        )
        _scatter_bilinear(out, i, j, k, m, v, h, interpolated * points[n, 2])


@compile_kernel
def _scatter_points(points: np.ndarray, value: np.ndarray, out: np.ndarray) -> None:
    for n in range(len(points)):
        i, j, k, m, v, h = _compute_bilinear_stencil(points[n, 0], points[n, 1], out.shape)
        _scatter_bilinear(out, i, j, k, m, v, h, value[n] * points[n, 2])


@compile_inline
def _compute_bilinear_stencil(
    row: float, col: float, shape: tuple[int, int]
) -> tuple[int, int, int, int, float, float]:
    """Return (i, j, k, m, v, h): the top-left node, the bottom-right node and the offsets.

    v and h are the vertical and horizontal offsets from node (i, j), as fractions of a cell.
    """
    i, j = int(row), int(col)
    return i, j, min(i + 1, shape[0] - 1), min(j + 1, shape[1] - 1), row - i, col - j


@compile_inline
def _scatter_bilinear(
    out: np.ndarray, i: int, j: int, k: int, m: int, v: float, h: float, value: float
) -> None:
    out[i, j] += (1 - v) * (1 - h) * value
    out[i, m] += (1 - v) * h * value
    out[k, j] += v * (1 - h) * value
    out[k, m] += v * h * value


@compile_kernel
def _relax_jacobi(
    u: np.ndarray,
    rhs: np.ndarray,
    product: np.ndarray,
    inverse_row_sums: np.ndarray,
    step_size: float,
) -> None:
    for i in range(u.shape[0]):
        for j in range(u.shape[1]):
            u[i, j] += step_size * inverse_row_sums[i, j] * (rhs[i, j] - product[i, j])


@compile_kernel
def _restrict_residual(rhs: np.ndarray, product: np.ndarray, coarse: np.ndarray) -> None:
    for i in range(rhs.shape[0]):
        for j in range(rhs.shape[1]):
            quarter = 0.25 * (rhs[i, j] - product[i, j])
            for k in (i >> 1, (i + 1) >> 1):
                coarse[k, j >> 1] += quarter
                coarse[k, (j + 1) >> 1] += quarter


@compile_kernel
def _prolong_correction(coarse: np.ndarray, u: np.ndarray) -> None:
    for i in range(u.shape[0]):
        above, below = coarse[i >> 1], coarse[(i + 1) >> 1]
        for j in range(u.shape[1]):
            left, right = j >> 1, (j + 1) >> 1
            u[i, j] += 0.25 * (above[left] + above[right] + below[left] + below[right])


@compile_kernel
def _update_solution(
    u: np.ndarray,
    residual: np.ndarray,
    direction: np.ndarray,
    product: np.ndarray,
    step_size: float,
) -> None:
    for i in range(u.shape[0]):
        for j in range(u.shape[1]):
            u[i, j] += step_size * direction[i, j]
            residual[i, j] -= step_size * product[i, j]
