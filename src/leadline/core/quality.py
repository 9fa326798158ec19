"""The codes of `quality.tif`: why a cell has or lacks a depth."""

from enum import IntEnum


class Quality(IntEnum):
    """The quality code of one cell."""

    MAPPED = 0
    LAND = 1
    CLOUD = 2  # also surf and other bright, white surfaces
    NO_DATA = 3  # nodata in the image or the gravity grids, or outside `area`
    TOO_DEEP = 4  # optically deep water, or possibly deeper than all training depths
    UNFAMILIAR = 5  # outside the model's area of applicability

    @property
    def label(self) -> str:
        """The name in lower case, with spaces."""
        return self.name.lower().replace("_", " ")
