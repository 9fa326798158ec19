"""The keys that describe an image."""

from datetime import UTC, datetime
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from leadline.config.base import CASE_INSENSITIVE, Name, Section, suggest_choice
from leadline.config.inputs.files import File
from leadline.core.sensors import CORE_BANDS, SENSORS


class Geometry(Section):
    """Sun and sensor angles, in degrees."""

    sun_zenith: float = Field(ge=0, lt=90)
    """From the vertical. At most 75 for `atmosphere: 6s`."""
    sun_azimuth: float = 0
    """Clockwise from north."""
    view_zenith: float = Field(0, ge=0, lt=90)
    """From the vertical. At most 55 for `atmosphere: 6s`."""
    view_azimuth: float = 0
    """From the scene to the sensor, clockwise from north."""


class Image(File):
    """A WorldView, Sentinel-2 or Landsat delivery, which needs only `path`, or GeoTIFFs: one
    file, or a directory or glob of tiles or of one file per band."""

    sensor: Name | None = None
    """`worldview2`, `worldview3`, `sentinel2a` to `sentinel2c`, `landsat8`, `landsat9` or
    `superdove`. A GeoTIFF needs it."""
    level: Annotated[Literal["dn", "toa", "surface", "rrs"], CASE_INSENSITIVE] | None = None
    """`dn` (deliveries only), `toa` or `surface` reflectance, or `rrs` in 1/sr. A GeoTIFF needs
    it."""
    bands: dict[Name, Annotated[int, Field(ge=1)]] | None = None
    """Band numbers, from 1, of `blue`, `green`, `red`, `nir`, and of `coastal`, `yellow` and
    `red_edge` if present. Default: found from band or file names, such as `blue`, `B02` or
    `rhos_492`."""
    scale: float | None = Field(None, gt=0)
    """A GeoTIFF's reflectance is (stored value + `offset`) × `scale`. Default: its own, else 1."""
    offset: float | None = None
    """In stored units, such as Sentinel-2's −1000. Where `scale` is 0.01 or less, a value between
    −1 and 1 is in reflectance, such as Landsat's −0.2. Default: the GeoTIFF's own, else 0."""
    nodata: float | None = None
    """A stored value that means missing, besides the file's nodata tag, 0 and 65535."""
    time: datetime | None = None
    """When a GeoTIFF was taken, in UTC unless a zone is given. A tide table needs it."""
    geometry: Geometry | None = None
    """A GeoTIFF at `level: toa` needs it."""
    gains: Literal["2016v0", "2018v0", "none"] = "2016v0"
    """Which of Maxar's sets of gains and offsets calibrates WorldView."""

    @field_validator("time", mode="before")
    @classmethod
    def _require_time_of_day(cls, time: Any) -> Any:
        if time is not None and ":" not in str(time):
            raise ValueError(f"{time} has no time of day: write 2024-01-31T14:05:00Z")
        return time

    @field_validator("time")
    @classmethod
    def _convert_to_utc(cls, time: datetime | None) -> datetime | None:
        return time and (time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC))

    @field_validator("sensor")
    @classmethod
    def _normalise_sensor(cls, name: str | None) -> str | None:
        name = name and "".join(filter(str.isalnum, name))
        if name and name not in SENSORS:
            raise ValueError(f"unknown sensor '{name}': {suggest_choice(name, list(SENSORS))}")
        return name

    @model_validator(mode="after")
    def _validate_bands(self) -> Self:
        if self.bands is None:
            return self
        if missing := [name for name in CORE_BANDS if name not in self.bands]:
            raise ValueError(f"bands lacks {', '.join(missing)}")
        if len(set(self.bands.values())) < len(self.bands):
            raise ValueError("bands gives one number to two bands")
        known = list(SENSORS[self.sensor]) if self.sensor else list(self.bands)
        if extra := [name for name in self.bands if name not in known]:
            raise ValueError(f"bands: '{extra[0]}' is not used: choose from {', '.join(known)}")
        return self
