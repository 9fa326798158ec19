import shutil
from datetime import UTC, datetime

import numpy as np
import pytest

from helpers import GLOBE, read_source, write_tif
from leadline.config.inputs import DepthSource, GridFile, TideTable
from leadline.core.grid import Grid
from leadline.errors import InputError
from leadline.soundings.consistency import require_distinct_reference, require_site_datum
from leadline.soundings.read import read_depths
from leadline.soundings.tides import WaterLevels

UTM = Grid(500_000, 100, 10, 10, 10, 10, "EPSG:32619")


RAMP = np.tile(np.linspace(1, 15, 10), (10, 1))


def write_table(path, heading):
    path.write_text(f"lon,lat,{heading}\n1,2,3\n")
    return path


@pytest.mark.parametrize("other", [0.3 + 0.02 * RAMP, 20 + 0 * RAMP, RAMP / 0.3048])
def test_overlapping_rasters_of_other_quantity_are_refused(tmp_path, other):
    write_tif(tmp_path / "a.tif", RAMP, UTM)
    write_tif(tmp_path / "b.tif", other, UTM)
    with pytest.raises(InputError, match=r"a.tif and .*b.tif cover the same cells"):
        read_source(tmp_path, UTM, positive="down")


def test_overlapping_surveys_are_accepted(tmp_path):
    write_tif(tmp_path / "a.tif", RAMP, UTM)
    write_tif(tmp_path / "b.tif", RAMP + 0.4, UTM)
    assert len(read_source(tmp_path, UTM, positive="down")) == 200


def test_tiles_on_two_datums_are_refused(tmp_path):
    for name, crs in (("a.tif", "EPSG:26919+5703"), ("b.tif", "EPSG:26919+5714")):
        write_tif(tmp_path / name, -RAMP, UTM, crs=crs)
    with pytest.raises(InputError, match=r"a.tif is on NAVD88 but .*b.tif is on MSL"):
        read_source(tmp_path, UTM, offset=0.5)


def test_sources_on_two_datums_require_offset(tmp_path):
    first = DepthSource(path=write_table(tmp_path / "a.csv", "depth (MLLW)"), positive="down")
    second = DepthSource(path=write_table(tmp_path / "b.csv", "depth (MSL)"), positive="down")
    with pytest.raises(InputError, match=r"is on MSL. Give .* offset"):
        read_depths([first, second], GLOBE)
    converted = second.model_copy(update={"offset": -0.5})
    assert read_depths([first, converted], GLOBE).depth.tolist() == [3, 2.5]


def test_stated_datum_must_match_config_and_tide(tmp_path):
    table = read_source(path := write_table(tmp_path / "a.csv", "z_navd88"), positive="down")
    for name in ("NAVD 88", "local chart datum", "unspecified"):
        require_site_datum([table], name)
    with pytest.raises(InputError, match="the site is on MLLW"):
        require_site_datum([table], "mllw")
    with pytest.raises(InputError, match="datum key, is on MLLW"):
        read_source(path, positive="down", datum="MLLW")
    (tmp_path / "tide.csv").write_text("time,level (m MLLW)\n2024-01-01T10:00Z,1\n")
    tide = WaterLevels(TideTable(path=tmp_path / "tide.csv"), datetime(2024, 1, 1, 10, tzinfo=UTC))
    with pytest.raises(InputError, match="the tide table is on MLLW"):
        read_source(path, GLOBE, tide, positive="down")


def test_reference_grid_is_refused_as_depths(tmp_path):
    references = {"gebco": GridFile(path=write_tif(tmp_path / "a.tif", -RAMP, UTM))}
    require_distinct_reference(
        [DepthSource(path=write_tif(tmp_path / "b.tif", RAMP, UTM))], references
    )
    for path in (tmp_path, shutil.copy(tmp_path / "a.tif", tmp_path / "copy.tif")):
        with pytest.raises(InputError, match=r"also references.gebco"):
            require_distinct_reference([DepthSource(path=path)], references)
