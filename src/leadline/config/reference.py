"""Write config/README.md from the config models: `make docs`."""

import ast
import inspect
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import yaml
from pydantic.fields import FieldInfo

from leadline.config import inputs, methods, sites
from leadline.config.base import Section

SECTIONS: dict[str, type[Section]] = {
    "Top level": sites.Config,
    "Gravity and optical sites": sites.FittedSite,
    "`kind: gravity`": sites.GravitySite,
    "`kind: optical`": sites.OpticalSite,
    "`kind: merged`": sites.MergedSite,
    "Any file": inputs.File,
    "`region`, and `area` as a box": inputs.Region,
    "`gravity`": inputs.GravityFiles,
    "Any grid": inputs.GridFile,
    "`image`": inputs.Image,
    "`image.geometry`": inputs.Geometry,
    "`depths`, `check` and `tide` as a table": inputs.TextFile,
    "`depths` and `check`": inputs.DepthSource,
    "`tide` as a table": inputs.TideTable,
    "`columns`": inputs.Columns,
    "`correction`": methods.Correction,
    "`screening`": methods.Screening,
    "`model_settings`": methods.ModelSettings,
    "`validation`": methods.Validation,
    "`experiments`": methods.Experiments,
}
INTRODUCTION = """# Config keys

`leadline init` writes a config to fill in; `config.yaml` is the built-in example, and
[`examples/`](examples) has real sites. A config given to `leadline run` or `--configfile`
replaces the example. Keys and choices may be in any letter case. `make docs` writes this page
from `src/leadline/config/`.
"""


def iter_documented_keys(section: type[Section]) -> Iterator[tuple[str, str]]:
    """Yield (key, docstring) for each documented field of a config section.

    Parameters
    ----------
    section
        Config model. Inherited fields are skipped.
    """
    declaration: Any = ast.parse(inspect.getsource(section)).body[0]
    for statement, next_statement in pairwise(declaration.body):
        if isinstance(statement, ast.AnnAssign) and isinstance(next_statement, ast.Expr):
            yield (
                ast.unparse(statement.target),
                " ".join(ast.literal_eval(next_statement.value).split()),
            )


def _format_default(field: FieldInfo, description: str) -> str:
    if field.is_required():
        return "required"
    if (
        "Default:" in description
        or field.default in (None, [], {})
        or isinstance(field.default, Section)
    ):
        return ""
    return f"`{yaml.safe_dump([field.default], default_flow_style=True).strip()[1:-1]}`"


def render_reference() -> str:
    """Return the Markdown text of config/README.md."""
    lines = [INTRODUCTION]
    for title, section in SECTIONS.items():
        lines += [
            f"## {title}\n",
            f"{section.__doc__}\n",
            "| Key | Default | Meaning |",
            "|---|---|---|",
        ]
        for key, description in iter_documented_keys(section):
            default = _format_default(section.model_fields[key], description)
            lines.append(f"| `{key}` | {default} | {description} |")
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    print(render_reference(), end="")
