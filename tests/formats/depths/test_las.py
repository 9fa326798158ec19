import numpy as np
import pytest

from helpers import read_source
from leadline.core.grid import Grid
from leadline.simulate.deliveries import write_las

UTM = Grid(500_000, 100, 10, 10, 10, 10, "EPSG:32619")


@pytest.fixture
def cloud(tmp_path):
    """Seabed 5 m under a water surface that is 2 m up, in two cells."""
    x, z = np.tile([500_005.0, 500_015.0], 50), np.repeat([-3.0, 2.0], [40, 60])
    write_las(
        tmp_path / "a.laz", np.array([x, np.full(100, 95.0), z]), np.where(z < 0, 40, 1), UTM.crs
    )
    return tmp_path / "a.laz"


def test_seabed_is_selected_by_class_or_elevation(cloud, monkeypatch):
    monkeypatch.setattr("leadline.formats.depths.las.CHUNK_POINT_COUNT", 7)
    table = read_source(cloud, UTM)
    np.testing.assert_allclose(table.depth, [3, 3])
    assert table.attrs["points"] == {"read": 40, "in_grid": 40}
    for surface in (2.0, "measure"):
        np.testing.assert_allclose(read_source(cloud, UTM, water_surface=surface).depth, [5, 5])


def test_survey_feet_are_converted(data):
    table = read_source(data / "formats/lidar/file_with_both_wkt_and_geotiff_vlrs.las", classes=2)
    assert -1356 * 0.3048 < table.depth[0] < -1352 * 0.3048


def test_tile_without_seabed_is_listed_as_empty(cloud):
    write_las(cloud.with_name("b.las"), np.array([[5e5], [95], [-3]]), np.array([29]), UTM.crs)
    assert read_source(cloud.parent, UTM).attrs["empty"] == ["b.las"]


@pytest.mark.parametrize("surface_class", [41, 42, 27, 9])
@pytest.mark.parametrize("water_surface", [2.0, "measure"])
def test_wave_troughs_are_not_seabed(tmp_path, surface_class, water_surface):
    z = np.repeat([-3.0, 1.0, 3.0], [60, 20, 20])
    xyz = np.array([np.full(100, 500_005.0), np.full(100, 95.0), z])
    write_las(path := tmp_path / "a.las", xyz, np.where(z < 0, 1, surface_class), UTM.crs)
    np.testing.assert_allclose(read_source(path, UTM, water_surface=water_surface).depth, [5])
