"""Parse a config file, and validate it into sites."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NoReturn

import yaml
from pydantic import ValidationError

from leadline.config.base import suggest_choice
from leadline.config.sites import KINDS, UNSPECIFIED, Config, MergedSite, Site, is_same_datum
from leadline.errors import InputError

IDENTIFIER_KEYS = ("exclude", "sites", "layer", "datum", "path")  # their values must stay verbatim


class _StrictLoader(yaml.SafeLoader):
    """Rejects what YAML silently misreads: octal and sexagesimal numbers, identifiers that it would
    convert to other values, and duplicate keys."""

    def construct_scalar(self, node: Any) -> Any:
        """Return the text of `node`, unless it is an octal or sexagesimal number."""
        if not node.style and re.fullmatch(r"[-+]?0\d+", node.value):
            _reject_node(
                node, f"YAML would read {node.value} in base 8; drop the zero, or quote a name"
            )
        if node.tag.endswith((":int", ":float")) and ":" in node.value:
            _reject_node(node, f"YAML would read {node.value} in base 60; write it as a decimal")
        return super().construct_scalar(node)

    def compose_mapping_node(self, anchor: Any) -> Any:
        """Return the mapping node for `anchor`, after validating its keys and identifiers."""
        node, seen_keys = super().compose_mapping_node(anchor), set()
        for key, value in node.value:
            if (name := str(key.value).lower()) in seen_keys:
                _reject_node(key, f"'{key.value}' is given twice")
            seen_keys.add(name)
            value_nodes = value.value if isinstance(value, yaml.SequenceNode) else [value]
            for item in [key, *value_nodes * (name in IDENTIFIER_KEYS)]:
                is_converted = item.tag.endswith((":int", ":float", ":bool", ":timestamp"))
                if is_converted and repr(self.construct_object(item)) != item.value:
                    _reject_node(
                        item, f"YAML would not keep the name {item.value}; put it in quotes"
                    )
        return node


def _reject_node(node: Any, message: str) -> NoReturn:
    raise InputError(f"line {node.start_mark.line + 1}: {message}.")


def read_config(path: Path | str) -> dict[str, Any]:
    """Parse the YAML or JSON config at `path`; raise `InputError` if it is malformed."""
    try:
        config = yaml.load(Path(path).read_text("utf-8-sig"), _StrictLoader)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(
            f"{path}: line {line}: {error.problem}. Indent with spaces, and quote text that "
            "starts with * or contains a colon."
        ) from None
    except (OSError, ValueError, TypeError, yaml.YAMLError) as error:
        raise InputError(f"{path}: cannot be read as a UTF-8 config ({error}).") from None
    if not isinstance(config, dict):
        raise InputError(
            f"{path}: expected a mapping with 'sites:'. `leadline init` writes a config."
        )
    return config


def load_sites(config: Mapping[str, Any]) -> dict[str, Site]:
    """Validate `config` and return its sites by name, or raise `InputError` with every error."""
    try:
        top_level = Config.model_validate(dict(config))
    except ValidationError as error:
        raise InputError("\n".join(_format_validation_errors("config", error))) from None
    sites: dict[str, Site] = {}
    messages: list[str] = []
    for name, raw_settings in top_level.sites.items():
        settings = {key.lower(): value for key, value in raw_settings.items()}
        kind = str(settings.get("kind", "")).strip().lower()
        if kind not in KINDS:
            messages.append(f"site '{name}': kind: {suggest_choice(kind, list(KINDS))}")
            continue
        inherited = {} if kind == "merged" else top_level.model_dump(exclude={"sites"})
        try:
            sites[name] = KINDS[kind].model_validate(inherited | settings)
        except ValidationError as error:
            messages += _format_validation_errors(f"site '{name}'", error)
    for name, site in sites.items():
        if isinstance(site, MergedSite) and not messages:
            messages += [
                f"site '{name}': {message}" for message in _resolve_merged_site(site, sites)
            ]
    if messages:
        raise InputError("\n".join(messages))
    return sites


def _format_validation_errors(prefix: str, error: ValidationError) -> list[str]:
    """Return one message per invalid key in `error`, each starting with `prefix`."""
    messages: dict[str, str] = {}
    for detail in error.errors():
        # Omit pydantic's labels for union members, and the index 0 of a single source.
        parts = [str(part) for part in detail["loc"] if part != 0]
        key = ".".join(p for p in parts if p not in ("int", "str", "float") and not {*"<["} & {*p})
        key = key.removesuffix(".constrained-float")
        message = detail["msg"].removeprefix("Value error, ")
        if detail["type"] == "missing":
            message = "is missing"
        elif detail["type"] in ("model_type", "dict_type"):
            message = f"must be a mapping, not {detail['input']!r}"
        elif detail["type"] != "value_error":
            message = f"{message.replace('Input should', 'must')}, not {detail['input']!r}"
        messages[key] = ": ".join(filter(None, (prefix, key, message)))
    return list(messages.values())


def _resolve_merged_site(merged: MergedSite, sites: dict[str, Site]) -> list[str]:
    """Deduplicate the members of `merged` and set its default datum from `sites`, in place. Return
    a message for each invalid member, offset or datum."""
    fitted_names = [n for n, site in sites.items() if not isinstance(site, MergedSite)]
    if unknown := [name for name in merged.sites if name not in fitted_names]:
        return [
            f"sites: '{unknown[0]}' is not a gravity or optical site: "
            f"{suggest_choice(unknown[0], fitted_names)}"
        ]
    if unknown := [name for name in merged.offsets if name not in merged.sites]:
        return [f"offsets: '{unknown[0]}' is not one of its sites"]
    merged.sites = list(dict.fromkeys(merged.sites))
    datums = {name: sites[name].datum for name in merged.sites if name not in merged.offsets}
    if merged.datum == UNSPECIFIED:
        merged.datum = next((d for d in datums.values() if d != UNSPECIFIED), UNSPECIFIED)
    return [
        f"'{name}' is on {datum} but the merged map is on {merged.datum}: "
        f"add offsets: {{{name}: METRES}}"
        for name, datum in datums.items()
        if not is_same_datum(datum, merged.datum)
    ]
