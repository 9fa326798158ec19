import torch

from leadline.core.quality import Quality
from leadline.kernels.pyramid import ALIGNMENT_PIXELS, HALO_PIXELS
from leadline.priors import network
from leadline.priors.pretrain import compute_losses, iter_batches, pretrain
from leadline.simulate.scenes.generate import generate_scenes
from leadline.simulate.scenes.sampler import Sampler


def test_shipped_weights_are_small_and_beat_an_untrained_network():
    batch = next(iter_batches(8, 64, torch.Generator().manual_seed(123)))
    with torch.no_grad():
        trained, untrained = (
            compute_losses(n, batch)
            for n in (network.read_network(network.WEIGHTS_PATH), network.PriorNetwork())
        )
    assert network.WEIGHTS_PATH.stat().st_size < 5e6
    assert (trained < untrained - 0.5).all()
    assert trained[1] < trained[0]  # soundings help


def test_receptive_field_lies_within_the_halo_of_a_window():
    size = 2 * HALO_PIXELS + 3 * ALIGNMENT_PIXELS
    rrs = torch.full((1, network.BAND_COUNT, size, size), 0.01, requires_grad=True)
    context = network.SceneContext(
        torch.zeros(1, network.BAND_COUNT), torch.zeros(1, network.CONTEXT_WIDTH)
    )
    block = slice(HALO_PIXELS + ALIGNMENT_PIXELS, HALO_PIXELS + 2 * ALIGNMENT_PIXELS)
    network.read_network(network.WEIGHTS_PATH)(rrs, torch.zeros(1, 1, size, size), context)[0][
        ..., block, block
    ].sum().backward()
    reached = rrs.grad[0].abs().sum(0).nonzero()
    assert block.start - HALO_PIXELS <= reached.min() < block.start - 32
    assert reached.max() < block.stop + HALO_PIXELS


def test_pretraining_is_reproducible():
    first, second, other = (
        list(pretrain(2, 1, "cpu", seed))[-1].output.weight for seed in (0, 0, 1)
    )
    assert torch.equal(first, second)
    assert not torch.equal(first, other)


def test_simulated_scenes_span_deep_shallow_and_obscured_water():
    scenes = generate_scenes(Sampler(40, 32, torch.Generator().manual_seed(0)))
    is_water, deep_fractions = (
        scenes.quality == Quality.MAPPED,
        scenes.is_optically_deep.float().mean((1, 2, 3)),
    )
    assert scenes.rrs.isfinite().all()
    assert deep_fractions.min() < 0.02
    assert deep_fractions.max() > 0.98
    assert 0.005 < scenes.is_obscured[is_water].float().mean() < 0.2
    red = scenes.rrs[:, 2:3]
    assert (
        red[is_water & (scenes.depth_m < 1)].median()
        > 3 * red[is_water & (scenes.depth_m > 20)].median()
    )
