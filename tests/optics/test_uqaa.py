import numpy as np
import pytest
from scipy.optimize import least_squares

from helpers import read_tif
from leadline.core.sensors import CORE_BANDS, SENSORS
from leadline.optics.uqaa import uqaa
from oracles import build_uqaa_problem, compute_modelled_u

BANDS = [SENSORS["worldview2"][name] for name in CORE_BANDS]


@pytest.mark.parametrize(("chlorophyll", "cdom"), [(0.05, 0.01), (0.23, 0.07), (2.0, 0.5)])
def test_uqaa_recovers_known_chlorophyll_and_cdom(chlorophyll, cdom):
    u = compute_modelled_u(chlorophyll, cdom, BANDS)
    subsurface_rrs = 0.08945 * u + 0.1247 * u**2
    actual = uqaa((0.52 * subsurface_rrs / (1 - 1.7 * subsurface_rrs))[:, None], BANDS)
    assert [actual.chlorophyll[0], actual.cdom[0], actual.bounds[0]] == pytest.approx(
        [chlorophyll, cdom, 0], rel=1e-3
    )


def test_uqaa_misfit_does_not_exceed_scipy_on_real_pixels(ponce_image):
    bands = [SENSORS["sentinel2a"][name] for name in CORE_BANDS]
    pixels = read_tif(ponce_image.path)[1][[2, 1, 0, 3]].reshape(4, -1) * 1e-4 / np.pi
    pixels = pixels[:, pixels[3] < pixels[1]][:, ::117]
    scipy_misfits = [2 * least_squares(**build_uqaa_problem(rrs, bands)).cost for rrs in pixels.T]
    assert np.mean(uqaa(pixels, bands).misfit <= np.array(scipy_misfits) * (1 + 1e-4)) >= 0.999
