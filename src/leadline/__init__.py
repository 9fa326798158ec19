"""Seafloor maps from satellite gravity and imagery, with calibrated intervals."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from leadline.api import map_site, open_map

__version__ = "0.2.0"
__all__ = ["map_site", "open_map"]


def __getattr__(name: str) -> Any:
    """Import the API on first use, so that the Snakefile and its jobs do not pay for it."""
    if name not in __all__:
        raise AttributeError(f"module 'leadline' has no attribute '{name}'")
    return getattr(import_module("leadline.api"), name)
