import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from leadline.config.inputs import Region
from leadline.core.grid import LONLAT, Grid, get_transformer, wrap_longitude


@given(st.floats(-180, 360), st.floats(0.5, 100), st.floats(0, 1), st.floats(0, 1))
def test_locate_inverts_get_coordinates(west, width, x_fraction, y_fraction):
    grid = Grid.from_bounds(
        Region(west=west, east=wrap_longitude(west + width), south=-3, north=4).bounds, 0.25
    )
    row, col = y_fraction * (grid.height - 1), x_fraction * (grid.width - 1)
    lon, lat = grid.get_coordinates(row, col)
    assert -180 <= lon <= 180
    for lon_shift in (0, 360):
        np.testing.assert_allclose(grid.locate(lon + lon_shift, lat), (row, col), atol=1e-8)


def test_cell_size_is_ground_distance():
    y = get_transformer(LONLAT, "EPSG:3857").transform(0, 60)[1]
    assert Grid(0, y, 10, 10, 1, 1, "EPSG:3857").cell_m == pytest.approx((5, 5), rel=0.005)
    assert Grid(3e5, 6e6, 10, 10, 1, 1, "EPSG:32631").cell_m == (10, 10)
