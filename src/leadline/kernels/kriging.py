"""Non-stationary kriging, and the analytic gradient of its loss.

A neural network predicts a trend and covariance parameters at every location. The residual,
depth − trend, has the covariance

    Σ over a short and a long scale of  amplitudeᵢ amplitudeⱼ M(sᵢⱼ)  +  loadingᵢ · loadingⱼ

plus a nugget, where s = (anisotropic distance / length)² + |latentᵢ − latentⱼ|². Locations with
different latent coordinates, such as a reef and the adjacent sand, are therefore less
correlated. The correlation lengths and the anisotropy are those of the query point. M is a
Matérn 3/2 correlation averaged over a gamma distribution of lengths: it is positive definite and
needs no exponential.

In the kernels, k is the neighbour count and C is the covariance matrix.
"""

import math

import numpy as np

from leadline.kernels.jit import compile_inline, compile_kernel
from leadline.kernels.simd import LANE_COUNT, SimdVector, view_as_vectors

# Columns of a parameter array. The network outputs the logarithms of the amplitudes, the nugget
# (a standard deviation) and the lengths. LATENT, LOADING and ANISOTROPY span two columns each.
TREND, SHORT_AMPLITUDE, LONG_AMPLITUDE, NUGGET, LATENT, LOADING, ANISOTROPY = 0, 1, 2, 3, 4, 6, 8
SHORT_LENGTH, LONG_LENGTH, PARAMETER_COUNT = 10, 11, 12
LONG_LATENT_WEIGHT = 0.1  # weight of the squared latent distance at the long scale
DEGREES_OF_FREEDOM = 12.0  # of the Student's t likelihood, which downweights outliers
JITTER = 1e-6  # relative diagonal increment that keeps Cholesky factorisation stable in float32

# LANE_COUNT systems are solved at once, one per SIMD lane. A `system` has one row per neighbour,
# then one for the query point. Each row has the parameters before ANISOTROPY, then these columns:
_X, _Y, _RESIDUAL, _COLUMN_COUNT = ANISOTROPY, ANISOTROPY + 1, ANISOTROPY + 2, ANISOTROPY + 3
# The last row has the anisotropy, as a quadratic form of determinant 1, and 1 / length² per scale.
_XX, _YY, _XY, _SHORT_SCALE, _LONG_SCALE = range(5)


def exponentiate_parameters(parameters: np.ndarray) -> np.ndarray:
    """Convert network outputs to the parameters that `krige` takes.

    Parameters
    ----------
    parameters
        Shape (point, `PARAMETER_COUNT`), with amplitudes, nugget and lengths as logarithms.

    Returns
    -------
    numpy.ndarray
        A float32 copy in which those columns are clipped and exponentiated.
    """
    columns = np.array(parameters.T, np.float32, order="C")
    for log_values, upper_bound in (
        (columns[SHORT_AMPLITUDE : NUGGET + 1], 3),
        (columns[SHORT_LENGTH:], 12),
    ):
        np.exp(log_values.clip(-12, upper_bound), out=log_values)
    return columns.T.copy()


@compile_kernel
def krige(
    xy: np.ndarray,
    depth: np.ndarray,
    parameters: np.ndarray,
    query_xy: np.ndarray,
    query_parameters: np.ndarray,
    neighbours: np.ndarray,
) -> np.ndarray:
    """Predict the depth at query points from their neighbouring soundings.

    Parameters
    ----------
    xy
        Sounding coordinates, shape (sounding, 2), in the unit of the correlation lengths.
    depth
        Sounding depths, in the unit of the trend and the amplitudes.
    parameters
        Output of `exponentiate_parameters` at the soundings.
    query_xy, query_parameters
        Coordinates and parameters of the query points.
    neighbours
        Indices into `xy`, shape (query, k), padded with −1.

    Returns
    -------
    numpy.ndarray
        Mean and standard deviation, shape (2, query), in the unit of `depth`.
    """
    k, out = neighbours.shape[1], np.empty((2, len(query_xy)))
    system = np.empty((k + 2, _COLUMN_COUNT, LANE_COUNT), np.float32)
    lower = np.empty((k + 2, k + 1, LANE_COUNT), np.float32)
    for batch_start in range(0, len(query_xy), LANE_COUNT):
        for lane in range(LANE_COUNT):
            n = min(batch_start + lane, len(query_xy) - 1)
            _assemble_system(
                system, lane, xy, depth, parameters, neighbours, n, query_xy, query_parameters, n
            )
        _factorise_covariance(view_as_vectors(system), view_as_vectors(lower))
        for lane in range(min(LANE_COUNT, len(query_xy) - batch_start)):
            out[0, batch_start + lane] = (
                query_parameters[batch_start + lane, TREND] - lower[k + 1, k, lane]
            )
            out[1, batch_start + lane] = 1 / lower[k, k, lane]
    return out


@compile_kernel
def compute_loss_gradient(
    xy: np.ndarray,
    depth: np.ndarray,
    parameters: np.ndarray,
    targets: np.ndarray,
    neighbours: np.ndarray,
) -> np.ndarray:
    """Compute the gradient of the loss of kriging soundings from their neighbours.

    The loss is the negative log-likelihood, with each term weighted by its predicted standard
    deviation (Seitzer et al. 2022) so that high-variance points are not underfitted.

    Parameters
    ----------
    xy
        Sounding coordinates, shape (sounding, 2), in the unit of the correlation lengths.
    depth
        Sounding depths, in the unit of the trend and the amplitudes.
    parameters
        Output of `exponentiate_parameters` at the soundings.
    targets
        Indices of the soundings to predict.
    neighbours
        Indices into `xy`, shape (target, k), padded with −1.

    Returns
    -------
    numpy.ndarray
        Gradient with respect to the parameters before exponentiation, shaped like `parameters`.
    """
    k, out, weight_sum = neighbours.shape[1], np.zeros(parameters.shape, np.float32), 0.0
    system = np.empty((k + 2, _COLUMN_COUNT, LANE_COUNT), np.float32)
    lower, gradients = np.empty((k + 2, k + 1, LANE_COUNT), np.float32), np.empty_like(system)
    for batch_start in range(0, len(targets), LANE_COUNT):
        for lane in range(LANE_COUNT):
            n = min(batch_start + lane, len(targets) - 1)
            _assemble_system(
                system, lane, xy, depth, parameters, neighbours, n, xy, parameters, targets[n]
            )
            system[k, _RESIDUAL, lane] = depth[targets[n]] - parameters[targets[n], TREND]
        _factorise_covariance(view_as_vectors(system), view_as_vectors(lower))
        _backpropagate_loss(
            view_as_vectors(system), view_as_vectors(lower), view_as_vectors(gradients)
        )
        for lane in range(min(LANE_COUNT, len(targets) - batch_start)):
            target, weight_sum = targets[batch_start + lane], weight_sum + 1 / lower[k, k, lane]
            for j in range(k + 1):
                i = neighbours[batch_start + lane, j] if j < k else target
                for column in range(ANISOTROPY if i >= 0 else 0):
                    out[i, column] += gradients[j, column, lane]
            for column in range(ANISOTROPY, PARAMETER_COUNT):
                out[target, column] += gradients[k + 1, column - ANISOTROPY, lane]
    out *= np.float32(1 / weight_sum)
    return out


@compile_inline
def _assemble_system(
    system: np.ndarray,
    lane: int,
    xy: np.ndarray,
    depth: np.ndarray,
    parameters: np.ndarray,
    neighbours: np.ndarray,
    query_index: int,
    query_xy: np.ndarray,
    query_parameters: np.ndarray,
    target: int,
) -> None:
    """Fill one lane of `system`, with the query point `target` as the origin."""
    k = neighbours.shape[1]
    for j in range(k):
        i = neighbours[query_index, j]
        if i < 0:  # a missing neighbour has only a nugget, so its kriging weight is 0
            for column in range(_COLUMN_COUNT):
                system[j, column, lane] = column == NUGGET
            continue
        for column in range(ANISOTROPY):
            system[j, column, lane] = parameters[i, column]
        system[j, _X, lane] = xy[i, 0] - query_xy[target, 0]
        system[j, _Y, lane] = xy[i, 1] - query_xy[target, 1]
        system[j, _RESIDUAL, lane] = depth[i] - parameters[i, TREND]
    for column in range(_COLUMN_COUNT):
        system[k, column, lane] = query_parameters[target, column] if column < ANISOTROPY else 0
    a, b = query_parameters[target, ANISOTROPY], query_parameters[target, ANISOTROPY + 1]
    c = math.sqrt(1 + a * a + b * b)
    system[k + 1, _XX, lane] = c + a
    system[k + 1, _YY, lane] = c - a
    system[k + 1, _XY, lane] = 2 * b
    system[k + 1, _SHORT_SCALE, lane] = query_parameters[target, SHORT_LENGTH] ** -2
    system[k + 1, _LONG_SCALE, lane] = query_parameters[target, LONG_LENGTH] ** -2


@compile_inline
def _evaluate_matern(s: SimdVector) -> tuple[SimdVector, SimdVector]:
    """Return the correlation M and its derivative dM/ds at squared scaled distance `s`."""
    d = math.sqrt(s)
    t = 1 / (1 + 0.25 * d)
    t4 = (t * t) * (t * t)
    return t4 * (1 + d * t), -0.625 * t4 * (t * t)


@compile_inline
def _compute_separation(system: np.ndarray, i: int, j: int) -> tuple[SimdVector, ...]:
    """Return the separation of rows `i` and `j`.

    The values are the differences in position (dx, dy) and in latent coordinates (dl0, dl1), the
    squared anisotropic distance q, and s at the short and the long scale.
    """
    dx, dy = system[i, _X] - system[j, _X], system[i, _Y] - system[j, _Y]
    dl0, dl1 = system[i, LATENT] - system[j, LATENT], system[i, LATENT + 1] - system[j, LATENT + 1]
    q = max((system[-1, _XX] * dx + system[-1, _XY] * dy) * dx + system[-1, _YY] * dy * dy, 0)
    latent_distance_squared = dl0 * dl0 + dl1 * dl1
    return (
        dx,
        dy,
        dl0,
        dl1,
        q,
        q * system[-1, _SHORT_SCALE] + latent_distance_squared,
        q * system[-1, _LONG_SCALE] + LONG_LATENT_WEIGHT * latent_distance_squared,
    )


@compile_kernel
def _factorise_covariance(system: np.ndarray, lower: np.ndarray) -> None:
    """Write the Cholesky factor of C to `lower`, with reciprocals on the diagonal.

    An extra row receives the whitened residuals. Its last element is not scaled: it is the query
    point's residual minus the kriged residual.
    """
    k = len(system) - 2
    for i in range(k + 1):
        for j in range(i + 1):
            s_short, s_long = _compute_separation(system, i, j)[5:]
            lower[i, j] = (
                system[i, SHORT_AMPLITUDE]
                * system[j, SHORT_AMPLITUDE]
                * _evaluate_matern(s_short)[0]
                + system[i, LONG_AMPLITUDE]
                * system[j, LONG_AMPLITUDE]
                * _evaluate_matern(s_long)[0]
                + system[i, LOADING] * system[j, LOADING]
                + system[i, LOADING + 1] * system[j, LOADING + 1]
            )
        lower[i, i] = lower[i, i] * (1 + JITTER) + system[i, NUGGET] * system[i, NUGGET]
        lower[k + 1, i] = system[i, _RESIDUAL]
    for j in range(k + 1):
        min_pivot = 0.5 * JITTER * lower[j, j]
        for i in range(j, k + 2):
            total = lower[i, j]
            for m in range(j):
                total -= lower[i, m] * lower[j, m]
            if i == j:
                lower[j, j] = 1 / math.sqrt(max(total, min_pivot))
            else:
                lower[i, j] = total * lower[j, j] if j < k else total


@compile_kernel
def _backpropagate_loss(system: np.ndarray, lower: np.ndarray, gradients: np.ndarray) -> None:
    """Write the loss gradient with respect to each row's parameters to `gradients`.

    With v = (−kriging weights, 1) and u = (C⁻¹ residuals, 0):
    d mean = v' dC u and d variance = v' dC v.
    z is the standardised error. v and u overwrite the last two rows of `lower`.
    """
    k = len(system) - 2
    v, u = lower[k], lower[k + 1]
    inverse_deviation = v[k]
    z = 0 - u[k] * inverse_deviation
    grad_mean = (DEGREES_OF_FREEDOM + 1) * z / (DEGREES_OF_FREEDOM + z * z)
    grad_variance = 0.5 * (1 - grad_mean * z) * inverse_deviation
    for i in range(k - 1, -1, -1):
        v[i], u[i] = v[i] * lower[i, i], u[i] * lower[i, i]
        for j in range(i):
            v[j] -= lower[i, j] * v[i]
            u[j] -= lower[i, j] * u[i]
    for i in range(k + 1):
        v[i] = 0 - v[i] if i < k else 1
        u[i] = grad_variance * v[i] + grad_mean * (u[i] if i < k else 0)  # d loss = v' dC u

    grad_xx = grad_yy = grad_xy = grad_short_scale = grad_long_scale = 0 * z
    for i in range(k + 1):
        diagonal_weight = 2 * v[i] * u[i]
        gradients[i, TREND], gradients[i, LATENT], gradients[i, LATENT + 1] = grad_mean * v[i], 0, 0
        for column in (SHORT_AMPLITUDE, LONG_AMPLITUDE, NUGGET):
            gradients[i, column] = diagonal_weight * system[i, column] * system[i, column]
        for column in (LOADING, LOADING + 1):
            gradients[i, column] = diagonal_weight * system[i, column]
        for j in range(i):
            dx, dy, dl0, dl1, q, s_short, s_long = _compute_separation(system, i, j)
            (m1, d1), (m2, d2) = _evaluate_matern(s_short), _evaluate_matern(s_long)
            pair_weight = v[i] * u[j] + v[j] * u[i]
            short_weight = pair_weight * system[i, SHORT_AMPLITUDE] * system[j, SHORT_AMPLITUDE]
            long_weight = pair_weight * system[i, LONG_AMPLITUDE] * system[j, LONG_AMPLITUDE]
            grad_latent = 2 * (short_weight * d1 + LONG_LATENT_WEIGHT * long_weight * d2)
            _accumulate_pair_gradient(
                gradients,
                system,
                i,
                j,
                pair_weight,
                short_weight * m1,
                long_weight * m2,
                grad_latent * dl0,
                grad_latent * dl1,
            )
            _accumulate_pair_gradient(
                gradients,
                system,
                j,
                i,
                pair_weight,
                short_weight * m1,
                long_weight * m2,
                0 - grad_latent * dl0,
                0 - grad_latent * dl1,
            )
            grad_q = (
                short_weight * d1 * system[-1, _SHORT_SCALE]
                + long_weight * d2 * system[-1, _LONG_SCALE]
            )
            grad_xx, grad_yy = grad_xx + grad_q * dx * dx, grad_yy + grad_q * dy * dy
            grad_xy += grad_q * dx * dy
            grad_short_scale = grad_short_scale + short_weight * d1 * q
            grad_long_scale = grad_long_scale + long_weight * d2 * q
    grad_trace = (grad_xx + grad_yy) / (system[-1, _XX] + system[-1, _YY])
    gradients[-1, 0] = grad_trace * (system[-1, _XX] - system[-1, _YY]) + grad_xx - grad_yy
    gradients[-1, 1] = grad_trace * system[-1, _XY] + 2 * grad_xy
    gradients[-1, 2] = -2 * grad_short_scale * system[-1, _SHORT_SCALE]
    gradients[-1, 3] = -2 * grad_long_scale * system[-1, _LONG_SCALE]
    v[k] = inverse_deviation


@compile_inline
def _accumulate_pair_gradient(
    gradients: np.ndarray,
    system: np.ndarray,
    i: int,
    j: int,
    pair_weight: SimdVector,
    grad_short_amplitude: SimdVector,
    grad_long_amplitude: SimdVector,
    grad_latent_0: SimdVector,
    grad_latent_1: SimdVector,
) -> None:
    """Add the contribution of the covariance of rows `i` and `j` to the gradient of row `i`."""
    gradients[i, SHORT_AMPLITUDE] += grad_short_amplitude
    gradients[i, LONG_AMPLITUDE] += grad_long_amplitude
    gradients[i, LATENT] += grad_latent_0
    gradients[i, LATENT + 1] += grad_latent_1
    gradients[i, LOADING] += pair_weight * system[j, LOADING]
    gradients[i, LOADING + 1] += pair_weight * system[j, LOADING + 1]
