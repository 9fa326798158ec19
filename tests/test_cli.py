import json
import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from helpers import build_small_sites, read_tif, run_command, write_tif
from leadline.cli import build_snakemake_command, main
from leadline.core.sensors import CORE_BANDS


@pytest.mark.parametrize(
    ("arguments", "has_default_cores"),
    [
        ("my.yaml", True),
        ("--keep-going my.yaml -- results/a/depth.nc", True),
        ("--report-after-run my.yaml", True),
        ("--profile local my.yaml", True),
        ("--profile cluster my.yaml", False),
        ("my.yaml --profile=cluster", False),
        ("-c2 my.yaml", False),
    ],
)
def test_run_finds_the_config_and_sets_cores(tmp_path, monkeypatch, arguments, has_default_cores):
    monkeypatch.chdir(tmp_path)
    Path("my.yaml").write_text("sites: {}")
    for name, text in {"local": "keep-going: true", "cluster": "jobs: 9"}.items():
        Path(name).mkdir()
        Path(name, "config.yaml").write_text(text)
    command = build_snakemake_command(arguments.split())
    assert command[3:5] == ["--configfile", str(tmp_path / "my.yaml")]
    assert "my.yaml" not in command
    assert ("all" in command) == has_default_cores


def test_check_runs_in_an_ascii_locale(tmp_path, example):
    sites = {"sea": build_small_sites(example)["sea"]}
    (config := tmp_path / "a.json").write_text(json.dumps({"sites": sites}, default=str))
    environment = os.environ | {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    output = run_command(
        [Path(sys.executable).with_name("leadline"), "check", config], env=environment
    )
    assert output.isascii()
    assert "No problems found" in output


def test_check_refuses_a_merged_grid_that_is_too_large(tmp_path, example, capsys):
    sites = build_small_sites(example)
    sites["both"] = {"kind": "merged", "sites": ["sea", "reef"], "resolution": 0.1}
    (config := tmp_path / "a.json").write_text(json.dumps({"sites": sites}, default=str))
    assert main(["check", str(config)]) == 1
    assert "site 'both'" in (error := capsys.readouterr().err)
    assert "resolution" in error


def test_init_then_check_lists_every_problem(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert (main(["init"]), main(["init"])) == (0, 1)
    assert main(["check", "leadline.yaml"]) == 1
    problems = capsys.readouterr().err
    assert all(
        name in problems for name in ("grav_32.1.nc", "cruises/", "SAFE.zip", "soundings.csv")
    )


def test_check_finds_what_would_stop_a_later_job(tmp_path, example, capsys):
    sea, reef = build_small_sites(example).values()
    grid, image = read_tif(next(example.rglob("*.TIF")))
    cloud = {"path": write_tif(tmp_path / "c.tif", np.full(image.shape, 0.6, "f4"), grid)}
    cloud |= {
        "sensor": "landsat8",
        "level": "surface",
        "offset": 0,
        "bands": dict(zip(CORE_BANDS, range(1, 5), strict=True)),
    }
    points = pd.DataFrame(
        {"lon": np.linspace(-135.01, -134.99, 40), "lat": -9, "depth": range(1, 41)}
    )
    points.to_csv(tmp_path / "a.csv", index=False)
    cruise = {"path": tmp_path / "a.csv", "positive": "down"}
    beside = {"west": -134.9, "east": -134.5, "south": -9.5, "north": -8.5}
    broken = {
        "only around it": sea | {"references": {}} | {"depths": cruise, "region": beside},
        "on one track": sea
        | {"references": {}}
        | {"depths": cruise, "validation": {"splits": "tracks"}},
        "no independent check": sea | {"check": example / "cruises/SIM01.m77t"},
        "under cloud": reef | {"depths": cruise, "image": cloud},
    }
    (config := tmp_path / "a.json").write_text(json.dumps({"sites": broken}, default=str))
    assert main(["check", str(config)]) == 1
    for cause, line in zip(broken, capsys.readouterr().err.splitlines(), strict=True):
        assert line.count(cause) == 2  # as the site's name, and in its message
