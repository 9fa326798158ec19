"""Base class and validators shared by all config sections."""

import difflib
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, model_validator


def _wrap_in_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _normalise_case(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


ONE_OR_MANY = BeforeValidator(_wrap_in_list)
CASE_INSENSITIVE = BeforeValidator(_normalise_case)
Name = Annotated[str, CASE_INSENSITIVE]


def suggest_choice(value: str, choices: list[str]) -> str:
    """Return an error hint that names the closest valid choice, or lists all if none is close.

    Parameters
    ----------
    value
        Invalid value from the user.
    choices
        Valid values, in lower case.
    """
    matches = difflib.get_close_matches(value.lower(), choices, n=1)
    return f"did you mean '{matches[0]}'?" if matches else f"choose from {', '.join(choices)}"


class Section(BaseModel):
    """A mapping in the config. A field's docstring is its help in config/README.md."""

    model_config = ConfigDict(
        extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False, defer_build=True
    )

    @model_validator(mode="before")
    @classmethod
    def _validate_keys(cls, value: Any) -> Any:
        if not isinstance(value, dict):
            return {"path": value} if "path" in cls.model_fields else value
        field_names = list(cls.model_fields)
        if unknown_keys := [str(key) for key in value if _normalise_case(key) not in field_names]:
            raise ValueError(
                "; ".join(
                    f"unknown key '{key}': {suggest_choice(key, field_names)}"
                    for key in unknown_keys
                )
            )
        normalised = {_normalise_case(key): item for key, item in value.items()}
        for key, item in normalised.items():
            if isinstance(item, bool) and cls.model_fields[key].annotation is not bool:
                raise ValueError(f"{key} takes a value, not a boolean: got {item}")
        return normalised
