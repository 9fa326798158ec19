"""The package's layers, and the conda environments that must be able to import them."""

import ast
import re
import sys
import tomllib

import pytest
import yaml

from helpers import ROOT, run_command

PACKAGE = ROOT / "src/leadline"
# A layer imports only itself and those before it.
LAYERS = [
    "urls",
    "errors",
    "core",
    "config",
    "kernels",
    "formats",
    "catalogs",
    "soundings",
    "optics",
    "gravity",
    "simulate",
    "priors",
    "uncertainty",
    "models",
    "survey",
    "maps",
    "evaluation",
    "report",
    "orchestration",
    "api",
    "cli",
    "__init__",
]
CONDA_NAMES = {"pytorch": "torch", "pytorch-cpu": "torch", "matplotlib-base": "matplotlib"}


def list_imported_layers(path):
    nodes = ast.walk(ast.parse(path.read_text()))
    modules = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    return {module.split(".")[1] for module in modules if module.startswith("leadline.")}


def parse_requirements(lines):
    return dict(re.match(r"([\w-]+)(?:\[\w+\])?(>=[\d.]+|)", line).groups() for line in lines)


def test_layers_import_one_way():
    for path in PACKAGE.rglob("*.py"):
        layer = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        assert list_imported_layers(path) <= set(LAYERS[: LAYERS.index(layer) + 1]), path


def test_top_level_import_loads_no_scientific_library():
    code = "import sys, leadline, leadline.cli; print('numpy' in sys.modules)"
    assert run_command([sys.executable, "-c", code]) == "False\n"


@pytest.mark.parametrize("path", sorted((ROOT / "envs").glob("*.yaml")), ids=lambda path: path.stem)
def test_conda_versions_match_pyproject(path):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    expected = parse_requirements(project["dependencies"]) | {"python": project["requires-python"]}
    entries = yaml.safe_load(path.read_text())["dependencies"]
    lines = [
        line for entry in entries for line in (entry["pip"] if isinstance(entry, dict) else [entry])
    ]
    for name, version in parse_requirements(lines).items():
        if not name.startswith(("sqlite", "libgdal", "pip")):
            assert version == expected[CONDA_NAMES.get(name, name)], name
