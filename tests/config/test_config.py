import re
import subprocess
import sys

import pytest

from helpers import ROOT
from leadline.config.base import Section
from leadline.config.load import load_sites, read_config
from leadline.config.reference import SECTIONS, iter_documented_keys, render_reference
from leadline.errors import InputError
from leadline.orchestration.plan import Plan

GRAVITY_SITE = {
    "kind": "gravity",
    "region": {"west": 170, "east": -170, "south": 0, "north": 5},
    "gravity": {"anomaly": "g.nc"},
    "depths": "d.m77t",
}
OPTICAL_SITE = {"kind": "optical", "image": "scene.zip", "depths": "d.laz"}


@pytest.mark.parametrize(
    ("site", "message"),
    [
        (GRAVITY_SITE | {"modle": "ggm"}, "unknown key 'modle': did you mean 'model'"),
        (GRAVITY_SITE | {"model": "rf"}, "model: no model 'rf'"),
        (GRAVITY_SITE | {"kind": "sonar"}, "kind: choose from gravity, optical, merged"),
        (GRAVITY_SITE | {"gravity": {}}, "gravity.anomaly: is missing"),
        (
            GRAVITY_SITE | {"depths": {"path": "d", "positive": "left"}},
            "depths.positive: must be 'down' or 'up'",
        ),
        (
            GRAVITY_SITE | {"region": {"west": 5, "east": -15, "south": -40, "north": 40}},
            "the limit is",
        ),
        (
            GRAVITY_SITE | {"datum": "MSL", "depths": {"path": "d", "datum": "MLLW"}},
            "give it an offset",
        ),
        (OPTICAL_SITE | {"tide": True}, "tide takes a value"),
        (OPTICAL_SITE | {"depths": "ftp://host/a.csv"}, "ftp:// cannot be fetched"),
        (OPTICAL_SITE | {"depths": "https://me:pass/word@host/a.csv"}, "the URL is malformed"),
        (OPTICAL_SITE | {"tide": "0,4"}, "tide: must be a valid number"),
        (
            OPTICAL_SITE | {"image": {"path": "a.tif", "bands": {"blue": 1}}},
            "image: bands lacks green",
        ),
        (OPTICAL_SITE | {"depths": {"path": "d", "measured_from": "surface"}}, "needs a table"),
        ({"kind": "merged", "sites": ["nowhere"]}, "'nowhere' is not a gravity or optical site"),
    ],
)
def test_load_sites_error_names_site_and_key(site, message):
    with pytest.raises(InputError, match=f"^site 'a': .*{re.escape(message)}"):
        load_sites({"sites": {"a": site}})


@pytest.mark.parametrize("name", ["../up", "a/b", "$(date)", "<b>", "-rf", "index.html"])
def test_load_sites_rejects_invalid_directory_names(name):
    with pytest.raises(InputError, match="cannot name a directory"):
        load_sites({"sites": {name: GRAVITY_SITE}})


def test_load_sites_is_case_insensitive():
    settings = {
        "Kind": "Optical",
        "IMAGE": {"Path": "s.tif", "Sensor": "Sentinel-2A"},
        "Model": "RF",
    }
    settings["Depths"] = "d.laz"
    site = load_sites({"Sites": {"a": settings}})["a"]
    assert (site.image.sensor, site.image.path, site.model) == ("sentinel2a", "s.tif", "rf")


def test_paper_protocol_sets_only_defaults():
    paper = {"protocol": "paper"}
    sites = load_sites(
        {
            "sites": {
                "a": GRAVITY_SITE | paper,
                "b": OPTICAL_SITE | paper | {"model": "bp"},
                "c": GRAVITY_SITE,
            }
        }
    )
    assert (sites["a"].model, sites["a"].screening.tracks) == ("fcdnn", False)
    assert (sites["b"].model, sites["b"].training_points) == ("bp", 4000)
    assert sites["b"].validation.splits[0] == "points"
    assert (sites["c"].screening.tracks, sites["c"].validation.splits[0]) == (True, "blocks")


def test_merging_different_datums_requires_offset():
    sites = {"a": GRAVITY_SITE | {"datum": "MSL"}, "b": OPTICAL_SITE | {"datum": "MLLW"}}
    merged = {"kind": "merged", "sites": ["a", "b"]}
    with pytest.raises(InputError, match="'b' is on MLLW but the merged map is on MSL"):
        load_sites({"sites": sites | {"m": merged}})
    assert (
        load_sites({"sites": sites | {"m": merged | {"offsets": {"b": 0.3}}}})["m"].datum == "MSL"
    )


def test_read_config_accepts_bom_and_crlf(tmp_path):
    (path := tmp_path / "c.yaml").write_bytes(b"\xef\xbb\xbfsites:\r\n  a: {kind: optical}\r\n")
    assert read_config(path) == {"sites": {"a": {"kind": "optical"}}}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sites:\n  a: 1\n  a: 2\n", "line 3: 'a' is given twice"),
        ("sites:\n\ta: 1", "line 2"),
        ("", "sites:"),
        ("sites: {a: {region: {west: -015}}}", "base 8"),
    ],
)
def test_read_config_reports_yaml_errors(tmp_path, text, message):
    (path := tmp_path / "c.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        read_config(path)


@pytest.mark.parametrize("path", sorted((ROOT / "config").rglob("*.yaml")), ids=lambda p: p.name)
def test_shipped_configs_load(path):
    assert Plan(read_config(path)).sites


def test_plan_redacts_url_credentials():
    plan = Plan(
        {"sites": {"a": OPTICAL_SITE | {"image": "https://me:secret@example.org/s.zip?key=secret"}}}
    )
    assert "secret" not in str(
        [plan.get_settings("a"), plan.get_download_origins("a"), plan.list_opened_files("a")]
    )
    assert list(plan.get_download_origins("a").values()) == ["https://example.org/s.zip"]


def test_get_model_options_omits_settings_of_other_models():
    plan = Plan({"sites": {"a": GRAVITY_SITE}})
    assert set(plan.get_model_options("a", "spline")["settings"]) == {"tension"}


def test_config_reference_is_current_and_complete():
    assert (ROOT / "config/README.md").read_text() == render_reference(), "run make docs"

    def list_subclasses(section):
        return {c for child in section.__subclasses__() for c in (child, *list_subclasses(child))}

    assert list_subclasses(Section) == set(SECTIONS.values())
    for section in SECTIONS.values():
        documented = {
            k for c in section.__mro__ if c in SECTIONS.values() for k, _ in iter_documented_keys(c)
        }
        assert documented == set(section.model_fields)


def test_plan_imports_no_scientific_library():
    code = (
        "import sys, leadline.orchestration.plan; "
        "print({'numpy', 'rasterio', 'torch'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize(
    "text",
    ["sites: {2019_01: {}}", "sites: {1.10: {}}", "a: {exclude: [no]}", "a: 5:30", "{a: 1, A: 2}"],
)
def test_read_config_rejects_implicit_conversions_and_duplicate_keys(tmp_path, text):
    (tmp_path / "a.yaml").write_text(text)
    with pytest.raises(InputError, match=r"line 1: (YAML would|'A' is given twice)"):
        read_config(tmp_path / "a.yaml")


def test_read_config_accepts_chained_anchors_and_integer_keys(tmp_path):
    (tmp_path / "a.yaml").write_text("a: &a {x: 1}\nb: &b {<<: *a, x: 2}\n2024: {<<: *b, x: 3}")
    assert read_config(tmp_path / "a.yaml")[2024] == {"x": 3}
