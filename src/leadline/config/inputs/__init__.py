"""The keys that describe input files."""

from leadline.config.inputs.depths import (
    Columns,
    DepthSource,
    DepthSources,
    TextFile,
    Tide,
    TideTable,
)
from leadline.config.inputs.files import File, GravityFiles, GridFile
from leadline.config.inputs.imagery import Geometry, Image
from leadline.config.inputs.region import Area, Region

__all__ = [
    "Area",
    "Columns",
    "DepthSource",
    "DepthSources",
    "File",
    "Geometry",
    "GravityFiles",
    "GridFile",
    "Image",
    "Region",
    "TextFile",
    "Tide",
    "TideTable",
]
