"""The keys that limit a site to an area."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from leadline.config.base import Section
from leadline.config.inputs.files import EITHER, FILE, VALUE, File


class Region(Section):
    """A box in degrees. `west` greater than `east` crosses 180°."""

    west: float = Field(ge=-180, le=360)
    """Western edge."""
    east: float = Field(ge=-180, le=360)
    """Eastern edge."""
    south: float = Field(ge=-85, le=85)
    """Southern edge."""
    north: float = Field(ge=-85, le=85)
    """Northern edge."""

    @model_validator(mode="after")
    def _require_positive_area(self) -> Self:
        if self.south >= self.north or self.west == self.east:
            raise ValueError("south must be less than north, and west must differ from east")
        return self

    @property
    def bounds(self) -> tuple[float, float, float, float]:
        """West (−180 to 180), south, east (greater than west) and north."""
        west = self.west - 360 * (self.west >= 180)
        return west, self.south, west + ((self.east - self.west) % 360 or 360), self.north


Area = Annotated[Annotated[Region, VALUE] | Annotated[File, FILE], EITHER]
