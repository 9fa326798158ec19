import numpy as np
import pytest

from helpers import run_gmt
from leadline.config.inputs import GridFile
from leadline.core.grid import Grid
from leadline.errors import InputError
from leadline.formats.grids.lattice import read_grid, sample_grid


def test_read_grid_matches_gmt_img2grd(tmp_path):
    stored = np.memmap(tmp_path / "grav.img", ">i2", "w+", shape=(17280, 21600))
    row, col = np.mgrid[5400:5900, 21300:21600]
    stored[row, col] = 500 * np.sin(row / 20) + 300 * np.cos(col / 15)
    stored.flush()
    run_gmt("img2grd grav.img -R357/359/44/46 -T0 -S0.1 -D -I1 -Gout.nc", tmp_path)
    grid = Grid.from_bounds((-2.8, 44.2, -1.2, 45.8), 1 / 60)
    actual, expected = (
        read_grid(GridFile(path=tmp_path / name), grid) for name in ("grav.img", "out.nc")
    )
    np.testing.assert_allclose(actual, expected, atol=0.15)
    assert np.ptp(actual) > 100
    with pytest.raises(InputError, match="does not state its scale"):
        read_grid(GridFile(path=(tmp_path / "grav.img").rename(tmp_path / "curv.img")), grid)


@pytest.mark.parametrize(("name", "expected"), [("grav.img.23.1", 12.3), ("topo_25.1.img", 123)])
def test_sample_grid_infers_scale_from_sio_name(tmp_path, name, expected):
    stored = np.memmap(tmp_path / name, ">i2", "w+", shape=(6336, 10800))
    stored[3160:3176, :60] = 123
    stored.flush()
    assert sample_grid(GridFile(path=tmp_path / name), np.ones(1), np.zeros(1)) == pytest.approx(
        [expected]
    )
