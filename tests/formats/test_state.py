import h5py
import numpy as np
import pytest

from leadline.core.grid import Grid
from leadline.errors import InputError
from leadline.formats.state import read_state, write_state


def test_nested_state_round_trips(tmp_path):
    state = {
        "grid": Grid(0, 1, 0.5, 0.5, 2, 3),
        "items": (np.arange(3), None, {"a": np.float32(1.5)}),
        "text": "é",
    }
    write_state(state, tmp_path / "state.h5")
    np.testing.assert_equal(read_state(tmp_path / "state.h5"), state)


@pytest.mark.parametrize("type_name", ["pathlib:Path", "leadline.cli:main"])
def test_type_that_is_not_our_dataclass_is_refused(tmp_path, type_name):
    with h5py.File(tmp_path / "state.h5", "w") as file:
        file.attrs[".type"] = type_name
    with pytest.raises(InputError, match="unknown type"):
        read_state(tmp_path / "state.h5")
