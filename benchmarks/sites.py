"""The real sites of the accuracy benchmark, as configs. docs/data.md credits their data."""

from functools import cache
from pathlib import Path
from typing import Any

from leadline.orchestration.checks import load_site_inputs
from leadline.orchestration.plan import Plan
from leadline.survey import Survey, build_survey

FIELD_FILES = {"anomaly": "grav", "gradient": "curv", "east": "east", "north": "north"}
PONCE_IMAGE = "ponce/ponceRGBNSS_S2_190108_aoi1.tif"
PONCE_DEPTH = "ponce/ponce_depth_aoi1_10m_crct.tif"


def build_site_configs(data: Path) -> dict[str, dict[str, Any]]:
    """Return each site's config, for the real data in the directory `data`."""

    def build_gravity_site(name: str, *bounds: float) -> dict[str, Any]:
        return {
            "kind": "gravity",
            "region": dict(zip(("west", "east", "south", "north"), bounds, strict=True)),
            "gravity": {key: data / name / f"{stem}.nc" for key, stem in FIELD_FILES.items()},
            "depths": {"path": data / name / "soundings.xyz", "positive": "up"},
        }

    def build_optical_site(
        image: str, bands: tuple[int, ...], depths: dict[str, Any], **keys: Any
    ) -> dict[str, Any]:
        keys = {"sensor": "sentinel2a", "level": "surface", "path": data / image} | keys
        keys["bands"] = dict(zip(("blue", "green", "red", "nir"), bands, strict=True))
        return {"kind": "optical", "image": keys, "depths": depths}

    return {
        "guinea": build_gravity_site("guinea", -15, 5, -4, 2)
        | {"references": {"sio": data / "guinea/sio_topo.nc"}},
        "baja": build_gravity_site("baja", -115, -105, 20, 30),
        "ponce": build_optical_site(
            PONCE_IMAGE, (3, 2, 1, 4), {"path": data / PONCE_DEPTH, "positive": "up"}, scale=1e-4
        ),
        "lizard": build_optical_site(
            "lizard/s2a_l1c_20160721.tif",
            (2, 3, 4, 6),
            {"path": data / "lizard/depths.csv", "positive": "down", "crs": "EPSG:32755"},
            level="toa",
            scale=1e-4,
            geometry={"sun_zenith": 44, "sun_azimuth": 38},
        ),
        "mahahual": build_optical_site(
            "mahahual/example_sr.tif",
            (2, 3, 4, 5),
            {"path": data / "mahahual/points.csv", "positive": "down", "crs": "EPSG:32616"},
            sensor="landsat8",
        ),
    }


@cache
def load_survey(data: Path, name: str) -> Survey:
    """Read and screen the site `name` from the directory `data`, as the workflow does."""
    findings, source, tables = load_site_inputs(
        Plan({"sites": build_site_configs(data)}).sites[name]
    )
    if findings.problems:
        raise ValueError("\n".join(findings.problems))
    return build_survey(source, tables["depths"])
