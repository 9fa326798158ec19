from dataclasses import replace

import numpy as np
import pytest

from helpers import load_survey
from leadline.config.inputs import GravityFiles, GridFile, Region
from leadline.core.grid import Grid
from leadline.core.quality import Quality
from leadline.errors import InputError
from leadline.gravity.fields import read_fields
from leadline.gravity.land import find_dry_basins
from leadline.simulate.deliveries import write_sio_grid


@pytest.fixture
def read_modified_fields(tmp_path):
    grid = Grid.from_bounds((-137, -11, -133, -7), 0.1)

    def read_with(modify, region=(-136, -134)):
        write_sio_grid(
            tmp_path / "g.nc", modify(20 * np.sin(np.add(*np.indices(grid.shape)) / 3)), grid
        )
        write_sio_grid(tmp_path / "topo.nc", np.full(grid.shape, -4000.0), grid)
        box = Region(west=region[0], east=region[1], south=-10, north=-8)
        return read_fields(
            GravityFiles(anomaly=tmp_path / "g.nc"), box, GridFile(path=tmp_path / "topo.nc"), 6
        )

    return read_with


def test_read_fields_fills_and_masks_hole(read_modified_fields):
    fields = read_modified_fields(
        lambda values: np.where(np.pad(np.ones((4, 4)), 18), np.nan, values)
    )
    assert np.isfinite(fields.values["anomaly"]).all()
    assert np.sum(fields.quality == Quality.NO_DATA) == 16


def test_read_fields_rejects_wrong_unit_or_region(read_modified_fields):
    for factor in (1e-5, 1000):
        with pytest.raises(InputError, match=r"cannot be gravity\.anomaly in mGal"):
            read_modified_fields(lambda values, factor=factor: values * factor)
    with pytest.raises(InputError, match="no values in the region"):
        read_modified_fields(lambda values: values, region=(10, 12))


def test_read_fields_uses_coastline_without_reference(data):
    region = Region(west=-115, east=-105, south=20, north=30)
    fields = read_fields(GravityFiles(anomaly=data / "baja/grav.nc"), region)
    row, col = (v.astype(int) for v in fields.grid.locate([-107, -112.5], [28, 22]))
    assert fields.quality[row, col].tolist() == [Quality.LAND, Quality.MAPPED]


def test_find_dry_basins_selects_unsounded_inland_basin():
    grid = Grid.from_bounds((20, 25, 55, 45), 0.25)
    basins = {
        "Mediterranean": (25, 33),
        "Qattara": (27, 29.5),
        "Caspian": (51, 42),
        "Black": (34, 43),
    }
    row, col = (v.astype(int) for v in grid.locate(*np.transpose(list(basins.values()))))
    water = np.zeros(grid.shape, bool)
    for i, j in zip(row, col, strict=True):
        water[i - 2 : i + 2, j - 2 : j + 2] = True
    assert find_dry_basins(grid, water, row[::2], col[::2])[row, col].tolist() == [0, 1, 0, 0]


def test_build_survey_rejects_soundings_all_on_land(example, seamount_fields):
    land = np.full_like(seamount_fields.quality, Quality.LAND)
    with pytest.raises(InputError, match="inland seas"):
        load_survey(replace(seamount_fields, quality=land), example / "cruises")
