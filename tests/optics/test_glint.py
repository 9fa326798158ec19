import numpy as np
import pytest

from leadline.core.quality import Quality
from leadline.optics.glint import select_darkest_patches
from leadline.optics.sampling import sample_scene
from optics.sand_ramp import DEPTH, GRID, RRS, prepare_surface_scene


def test_strong_glint_is_removed_and_not_masked(tmp_path):
    glint = (
        0.08
        * np.random.default_rng(0).random(GRID.shape)
        * np.array([0.9, 0.95, 1, 1])[:, None, None]
    )
    rrs, quality = prepare_surface_scene(tmp_path, np.pi * RRS + glint).read(GRID.whole)
    assert (quality == Quality.MAPPED).all()
    np.testing.assert_allclose(rrs[:, DEPTH > 4], RRS[:, DEPTH > 4], atol=5e-4)


def test_glint_correction_keeps_bottom_nir(tmp_path):
    glint = 0.02 * np.random.default_rng(0).random(GRID.shape) * (DEPTH > 3)
    scene = prepare_surface_scene(tmp_path, np.pi * RRS + glint)
    assert scene.glint.slopes[1] == pytest.approx(1, abs=0.02)
    assert RRS[3, 0, 0] > 0.002  # bottom light that Hedley's method alone would subtract
    np.testing.assert_allclose(
        scene.read(GRID.whole)[0][:, DEPTH < 1], RRS[:, DEPTH < 1], atol=2e-4
    )


@pytest.mark.parametrize("true_slopes", [(0.9, 0.95, 1, 1), (0.3, 0.4, 0.5, 1)])
def test_published_correction_is_hedleys_equation(tmp_path, true_slopes):
    glint = 0.01 * np.random.default_rng(0).random(GRID.shape) * np.reshape(true_slopes, (4, 1, 1))
    reflectance = np.pi * RRS + glint
    scene = prepare_surface_scene(tmp_path, reflectance, published=True)
    sample = np.concatenate(select_darkest_patches(sample_scene(scene)[0]), axis=1)
    slopes = np.polyfit(sample[3], sample.T, 1)[0]
    expected = reflectance - slopes[:, None, None] * (reflectance[3] - sample[3].min())
    np.testing.assert_allclose(np.pi * scene.read(GRID.whole)[0], expected, atol=1e-6)
