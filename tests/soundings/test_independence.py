import numpy as np
import pytest

from helpers import read_source
from leadline.errors import InputError
from leadline.soundings.independence import require_independent_check


def test_check_survey_that_repeats_training_depths_is_refused(tmp_path):
    def read_survey(name, depth):
        np.savetxt(tmp_path / name, np.c_[np.arange(200) / 100, np.ones(200), depth])
        return read_source(tmp_path / name, positive="down")

    first, second = np.random.default_rng(0).uniform(10, 10.5, (2, 200))
    training = read_survey("a.xyz", first)
    require_independent_check(training, read_survey("resurveyed.xyz", second))
    with pytest.raises(InputError, match=r"copy.xyz: 200 of its depths also train .* from a.xyz"):
        require_independent_check(training, read_survey("copy.xyz", first.round(1)))
    with pytest.raises(InputError, match="20 of its depths"):
        require_independent_check(training[:20], training)
