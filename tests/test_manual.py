"""The manual's links, configs and commands, held against the product."""

import re
from textwrap import dedent

import pytest
import yaml

from helpers import ROOT
from leadline.config.load import load_sites

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_resolve(page):
    for target, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if heading:
            titles = re.findall(r"^#+ (.*)", path.read_text(), re.M)
            assert heading in [re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles]


@pytest.mark.parametrize("name", ["gravity", "optical"])
def test_tutorial_config_accepts_each_documented_addition(name):
    text = (ROOT / f"docs/{name}.md").read_text()
    config = yaml.safe_load(dedent(re.search(r"```yaml\n(.*?) *```", text, re.S)[1]))
    (site,) = config["sites"].values()
    steps = re.findall(r"^\|.*\| `(\w+: .*?)`", text, re.M)
    assert len(steps) >= 4
    for step in steps:
        changed = load_sites({"sites": {"a": site | yaml.safe_load(step)}})
        assert changed != load_sites({"sites": {"a": site}}), step
