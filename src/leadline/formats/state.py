"""Store frozen dataclasses of arrays, such as fitted models, as HDF5.

A dataclass, dictionary or sequence is a group, an array is a dataset, and any other value is a
JSON attribute. A group's `type` attribute names its class. Reading runs no code from the file.
"""

import json
from dataclasses import fields, is_dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import h5py
import numpy as np

from leadline.errors import InputError

TYPE_ATTRIBUTE = ".type"


def write_state(state: Any, path: Path | str) -> None:
    """Write `state`, a dataclass or a dictionary, to the HDF5 file `path`."""
    with h5py.File(path, "w", track_order=True) as file:
        _write_group(file, state)


def read_state(path: Path | str) -> Any:
    """Return what `write_state` wrote to `path`. Lists come back as tuples."""
    with h5py.File(path) as file:
        return _read_group(file)


def _write_group(group: h5py.Group, state: Any) -> None:
    if isinstance(state, dict):
        type_name, members = "dict", state
    elif isinstance(state, list | tuple):
        type_name, members = "tuple", {str(index): item for index, item in enumerate(state)}
    else:
        type_name = f"{type(state).__module__}:{type(state).__name__}"
        members = {field.name: getattr(state, field.name) for field in fields(state)}
    group.attrs[TYPE_ATTRIBUTE] = type_name
    for name, value in members.items():
        if isinstance(value, np.ndarray):
            group[name] = value
        elif is_dataclass(value) or isinstance(value, dict | list | tuple):
            _write_group(group.create_group(name, track_order=True), value)
        else:
            group.attrs[name] = json.dumps(value, default=np.generic.item)


def _read_group(group: h5py.Group) -> Any:
    attributes = dict(group.attrs)
    type_name = attributes.pop(TYPE_ATTRIBUTE)
    members = {name: json.loads(text) for name, text in attributes.items()}
    for name, item in group.items():
        members[name] = _read_group(item) if isinstance(item, h5py.Group) else item[...]
    if type_name == "dict":
        return members
    if type_name == "tuple":
        return tuple(members[str(index)] for index in range(len(members)))
    state_type = resolve_name(type_name) if type_name.startswith("leadline.") else None
    if not (isinstance(state_type, type) and is_dataclass(state_type)):
        raise InputError(f"{group.file.filename}: unknown type {type_name}. Delete the file.")
    return state_type(**members)
