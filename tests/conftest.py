import os
from pathlib import Path

import pytest
from hypothesis import settings

from leadline.config.inputs import GravityFiles, Image, Region
from leadline.config.methods import Correction
from leadline.core.parallel import set_thread_count
from leadline.simulate.example import write_example

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")
set_thread_count(2)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if report.skipped and os.environ.get("LEADLINE_NO_SKIPS"):
        report.outcome = "failed"
    return report


@pytest.fixture(scope="session")
def data():
    """The directory of real data, which docs/data.md describes."""
    if not (directory := os.environ.get("LEADLINE_DATA")) or not Path(directory).is_dir():
        pytest.skip("set LEADLINE_DATA to the directory of real data")
    return Path(directory).resolve()


@pytest.fixture(scope="session")
def example(tmp_path_factory):
    directory = tmp_path_factory.mktemp("example")
    write_example(directory)
    return directory


@pytest.fixture(scope="session")
def reef_scene(example):
    from leadline.optics.prepare import prepare_scene

    return prepare_scene(Image(path=example / "worldview"), Correction(atmosphere="dark_pixel"))


@pytest.fixture(scope="session")
def reef(example, reef_scene):
    from helpers import load_survey

    return load_survey(reef_scene, example / "lidar.laz", level=0.85)


@pytest.fixture(scope="session")
def seamount_fields(example):
    from leadline.config.inputs import GridFile
    from leadline.gravity.fields import read_fields

    names = {"anomaly": "grav", "gradient": "curv", "east": "east", "north": "north"}
    files = GravityFiles(**{key: example / f"{name}.nc" for key, name in names.items()})
    region = Region(west=-135.6, east=-134.4, south=-9.6, north=-8.4)
    return read_fields(files, region, GridFile(path=example / "topo.nc"))


@pytest.fixture(scope="session")
def seamount(example, seamount_fields):
    from helpers import load_survey

    return load_survey(seamount_fields, example / "cruises")


@pytest.fixture(scope="session")
def ponce_image(data):
    return Image(
        path=data / "ponce/ponceRGBNSS_S2_190108_aoi1.tif",
        sensor="sentinel2a",
        level="surface",
        scale=1e-4,
        bands={"blue": 3, "green": 2, "red": 1, "nir": 4},
    )


@pytest.fixture(scope="session")
def ponce(data, ponce_image):
    from helpers import load_survey
    from leadline.optics.prepare import prepare_scene

    depths = data / "ponce/ponce_depth_aoi1_10m_crct.tif"
    return load_survey(prepare_scene(ponce_image), depths, positive="up")


@pytest.fixture(scope="session")
def reef_hybrid(reef):
    from helpers import fit_model

    return fit_model(reef)


@pytest.fixture(scope="session")
def seamount_hybrid(seamount):
    from helpers import fit_model

    return fit_model(seamount)
