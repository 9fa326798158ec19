import numpy as np
import torch

from leadline.kernels import kriging


def test_krige_and_loss_gradient_match_autograd():
    rng = np.random.default_rng(0)
    xy, depth = rng.uniform(0, 5, (9, 2)), rng.normal(size=9)
    raw_parameters = torch.tensor(
        rng.normal(0, 0.4, (9, kriging.PARAMETER_COUNT)), requires_grad=True
    )
    trend, short_amplitude, long_amplitude, nugget = raw_parameters[:, :4].T
    latent, loading, (a, b, short_length, long_length) = (
        raw_parameters[:, 4:6],
        raw_parameters[:, 6:8],
        raw_parameters[-1, 8:],
    )
    dx, dy = torch.tensor(xy[:, None] - xy).unbind(-1)
    c = torch.sqrt(1 + a * a + b * b)
    distance_squared = (c + a) * dx**2 + (c - a) * dy**2 + 2 * b * dx * dy
    covariance = loading @ loading.T + torch.diag(torch.exp(2 * nugget))
    for amplitude, length, latent_weight in (
        (short_amplitude, short_length, 1),
        (long_amplitude, long_length, kriging.LONG_LATENT_WEIGHT),
    ):
        d = torch.sqrt(
            distance_squared / torch.exp(2 * length)
            + latent_weight * ((latent[:, None] - latent) ** 2).sum(-1)
            + 1e-14
        )
        covariance = covariance + torch.exp(amplitude[:, None] + amplitude) * (
            (1 + d / 4) ** -4 + d * (1 + d / 4) ** -5
        )
    weights = torch.linalg.solve(covariance[:-1, :-1], covariance[:-1, -1])
    mean = trend[-1] + weights @ (torch.tensor(depth) - trend)[:-1]
    standard_deviation = torch.sqrt(covariance[-1, -1] - weights @ covariance[:-1, -1])
    (
        -torch.distributions.StudentT(
            kriging.DEGREES_OF_FREEDOM, mean, standard_deviation
        ).log_prob(torch.tensor(depth[-1]))
    ).backward()

    parameters = kriging.exponentiate_parameters(raw_parameters.detach().numpy().astype("f4"))
    neighbours = np.array([[*range(8), -1]], np.int32)
    actual = kriging.krige(xy, depth, parameters, xy[-1:], parameters[-1:], neighbours)[:, 0]
    np.testing.assert_allclose(
        actual, [mean.item(), standard_deviation.item()], atol=2e-5
    )  # float32
    gradient = kriging.compute_loss_gradient(
        xy, depth, parameters, np.array([8], np.int32), neighbours
    )
    np.testing.assert_allclose(gradient, raw_parameters.grad, atol=5e-5)


def test_krige_recovers_plane_from_nearly_singular_systems():
    rng = np.random.default_rng(0)
    xy = np.repeat(rng.uniform(5000, 5010, (12, 2)), 2, axis=0)  # duplicate every sounding
    query_xy = rng.uniform(5003, 5007, (50, 2))
    # Negligible nugget and a long correlation length.
    raw_parameters = np.array([0, -12, 0, -12, 0, 0, 3, 3, 0, 0, 0, 5], "f4")
    parameters = kriging.exponentiate_parameters(np.tile(raw_parameters, (50, 1)))
    neighbours = np.tile(np.arange(24, dtype=np.int32), (50, 1))
    mean, standard_deviation = kriging.krige(
        xy, 0.01 * (xy[:, 0] - 5000), parameters, query_xy, parameters, neighbours
    )
    np.testing.assert_allclose(mean, 0.01 * (query_xy[:, 0] - 5000), atol=2e-3)
    assert ((standard_deviation > 0) & (standard_deviation < 0.02)).all()
