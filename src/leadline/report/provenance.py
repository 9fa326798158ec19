"""The report's record of input files, settings and software version."""

from typing import Any

import yaml

from leadline import __version__
from leadline.report.page import Listing, Section, Table


def _drop_unset_keys(settings: Any) -> Any:
    """Remove the keys of `settings` whose value is None or an empty dict, recursively."""
    if isinstance(settings, dict):
        items = ((key, _drop_unset_keys(value)) for key, value in settings.items())
        return {key: value for key, value in items if value not in (None, {})}
    return list(map(_drop_unset_keys, settings)) if isinstance(settings, list) else settings


def build_provenance_section(settings: dict[str, Any], files: list[dict[str, Any]]) -> Section:
    """Return the section that lists a site's `settings` and its input `files`, each a record with
    the keys `file`, `sha256` and `bytes`."""
    parts: list[Any] = [f"Made by Leadline {__version__}."]
    if files:
        rows = [[file["file"], file["sha256"], f"{file['bytes']:,}"] for file in files]
        parts.append(Table("Every input file.", ["File", "SHA-256", "Bytes"], rows, 2, "inputs"))
    text = yaml.safe_dump(
        _drop_unset_keys(settings),
        sort_keys=False,
        allow_unicode=True,
        default_flow_style=None,
        width=85,
    )
    return Section("Provenance", [*parts, Listing("Settings, with defaults", text)])
