"""The keys that name any input file, and those of grids."""

import os
import re
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import Discriminator, Field, Tag, field_validator

from leadline.config.base import Name, Section


def _get_union_tag(value: Any) -> str:
    if isinstance(value, dict):
        return "<file>" if "path" in map(str.lower, map(str, value)) else "<value>"
    if isinstance(value, str):
        return (
            "<value>" if re.fullmatch(r"[-+− ]*[.,]?\d[\d.,]*(e[-+]?\d+)? *", value) else "<file>"
        )
    return "<file>" if isinstance(value, File | os.PathLike) else "<value>"


VALUE, FILE, EITHER = Tag("<value>"), Tag("<file>"), Discriminator(_get_union_tag)


def _require_http_url(url: str, scheme: str) -> None:
    """Error messages omit the URL, which may contain a password."""
    if scheme.lower() not in ("http", "https"):
        raise ValueError(f"{scheme}:// cannot be fetched; give an https address, or download it")
    try:
        _ = urlsplit(url).port  # a password truncated at / or # parses as a port
    except ValueError:
        raise ValueError(
            "the URL is malformed; in a password, write / as %2F and # as %23"
        ) from None


class File(Section):
    """A file. A bare path or URL is short for `{path: ...}`."""

    path: str = Field(min_length=1)
    """A path from the working directory, or an http(s) URL."""
    sha256: Name | None = Field(None, pattern="^[0-9a-f]{64}$")
    """The checksum that the file must have."""

    @field_validator("path", mode="before")
    @classmethod
    def _normalise_path(cls, path: Any) -> Any:
        if isinstance(path, str) and (scheme := re.match(r"(\w+)://", path)):
            _require_http_url(path, scheme[1])
        return os.path.expanduser(path) if isinstance(path, str | os.PathLike) else path  # noqa: PTH111


class GridFile(File):
    """A grid: netCDF, GeoTIFF, Esri ASCII, GTX, SIO `.img` or an SIO text extract. It may be
    compressed or in an archive."""

    variable: str | None = None
    """The netCDF variable, if the file holds several grids."""
    band: Annotated[int, Field(ge=1)] | str | None = None
    """The number, from 1, or the description of a raster's band, if it has several."""
    scale: float | None = None
    """Multiplies the stored values. An `.img` of the gradient needs it (0.1 or 0.02)."""
    nodata: float | None = None
    """A stored value that means missing."""


class GravityFiles(Section):
    """Gravity grids, global or cut. Models use the fields that are given."""

    anomaly: GridFile
    """Free-air anomaly, in mGal."""
    gradient: GridFile | None = None
    """Vertical gravity gradient, in Eötvös."""
    east: GridFile | None = None
    """East deflection of the vertical, in µrad."""
    north: GridFile | None = None
    """North deflection of the vertical, in µrad."""
