"""The keys that describe measured depths and tide tables."""

from typing import Annotated, Literal, Self
from zoneinfo import available_timezones

from pydantic import Field, field_validator, model_validator

from leadline.config.base import CASE_INSENSITIVE, ONE_OR_MANY, Name, Section, suggest_choice
from leadline.config.formats import DEPTH_FORMATS
from leadline.config.inputs.files import EITHER, FILE, VALUE, File, GridFile
from leadline.core.units import METRES_PER, UNIT_SPELLINGS


class Columns(Section):
    """Columns by name, or by number from 1. Usual names need no entry."""

    x: int | str | None = None
    """Longitude or easting."""
    y: int | str | None = None
    """Latitude or northing."""
    depth: int | str | None = None
    """Depth or elevation."""
    track: int | str | None = None
    """Cruise or survey line."""
    time: int | str | None = None
    """Date and time."""
    level: int | str | None = None
    """Water level, in a tide table."""
    flag: int | str | None = None
    """Quality flag, whose `valid_flags` mark the rows to use."""


class TextFile(File):
    """A file that may be a table of text."""

    units: str | None = None
    """Such as `m`, `km`, `cm`, `mm`, `ft`, `us_ft` or `fathom`. Default: what the file or its CRS
    states, else metres. A tide table, or depths at positions in feet, have no such default."""
    datum: str | None = None
    """Its vertical datum. One that is not the site's needs `offset`."""
    nodata: Annotated[list[float], ONE_OR_MANY] = []
    """Stored values that mean missing, beside the usual ones such as −9999."""
    date_order: Annotated[Literal["dmy", "mdy"], CASE_INSENSITIVE] | None = None
    """How to read 01/02/2024, where no row settles it."""
    utc_offset: float | None = Field(None, ge=-12, le=14)
    """Hours by which its clock is ahead of UTC. Needed to match a tide to times with no zone."""
    time_zone: str | None = None
    """IANA zone of its clock, such as `America/New_York`. Replaces `utc_offset` where the clock
    follows daylight saving."""
    columns: Columns = Columns()
    """Which column holds what."""
    valid_flags: Annotated[list[str], ONE_OR_MANY] = []
    """Values of the flag column that mark a valid row. Default: the standard flags are applied."""
    layer: str | None = None
    """The sheet of a workbook, or the layer of a vector file."""

    @field_validator("units")
    @classmethod
    def _validate_unit(cls, units: str | None) -> str | None:
        if units and units.lower() not in UNIT_SPELLINGS:
            raise ValueError(f"unknown unit '{units}': choose from {', '.join(METRES_PER)}")
        return units and UNIT_SPELLINGS[units.lower()]

    @field_validator("time_zone")
    @classmethod
    def _validate_time_zone(cls, name: str | None) -> str | None:
        if name is None:
            return None
        zones = {zone.lower(): zone for zone in available_timezones()}
        if (zone := zones.get(name.strip().lower().replace(" ", "_"))) is None:
            raise ValueError(f"unknown time zone '{name}': give an IANA name, as America/New_York")
        return zone

    @model_validator(mode="after")
    def _require_one_zone(self) -> Self:
        if self.time_zone and self.utc_offset is not None:
            raise ValueError("time_zone and utc_offset are both set: remove one")
        return self


class DepthSource(TextFile):
    """Measured depths: a file, glob, directory or archive."""

    format: Name | None = None
    """`table`, `parquet`, `cm`, `mgd77t`, `mgd77`, `mgd77+`, `las`, `raster`, `vector`, `s57`,
    `gpx`, `atl24`, `netcdf` or `hdf5`. Default: by suffix."""
    positive: Annotated[Literal["down", "up"], CASE_INSENSITIVE] | None = None
    """`down` for depths, `up` for elevations. Needed unless the format or the CRS states it."""
    crs: str | None = None
    """Such as `EPSG:32619`. Default: the file's own, else longitude and latitude."""
    band: int | str | None = None
    """The raster band that holds depths, by description or by number from 1. Default: the only
    band, or the one labelled as depth or elevation."""
    variable: str | None = None
    """The netCDF variable that holds depths. Default: as for `band`."""
    offset: Annotated[Annotated[float, VALUE] | Annotated[GridFile, FILE], EITHER] | None = None
    """Metres added to each depth (positive down) to put it on the site's datum: a number or a
    grid. For heights above the ellipsoid, it is the ellipsoidal height of the datum."""
    measured_from: Annotated[Literal["datum", "image_surface", "surface"], CASE_INSENSITIVE] = (
        "datum"
    )
    """`datum`; the sea surface at image time; or the surface at each sounding's own time, which
    a tide table then reduces."""
    exclude: Annotated[list[str], ONE_OR_MANY] = []
    """Cruises or tracks to reject, by name."""
    sound_speed: float | None = Field(None, ge=1400, le=1600)
    """In m/s. With it, MGD77 rows that hold only a travel time are used."""
    classes: Annotated[list[int], ONE_OR_MANY] = [40]
    """The LAS classes that are seabed."""
    water_surface: Literal["measure"] | float | None = None
    """Take LAS points below this elevation, in metres, instead of by class; `measure` finds it in
    the cloud. Depths are then below that surface."""
    min_confidence: float = Field(0.6, ge=0, le=1)
    """ATL24 photons of lower confidence are rejected."""
    instrument: Annotated[Literal["singlebeam", "multibeam", "lidar"], CASE_INSENSITIVE] | None = (
        None
    )
    """For a merged map's `source.tif`. Default: `lidar` for LAS and ATL24, `multibeam` for
    rasters, else `singlebeam`."""

    @field_validator("format")
    @classmethod
    def _validate_format(cls, name: str | None) -> str | None:
        if name and name not in DEPTH_FORMATS:
            raise ValueError(
                f"unknown format '{name}': {suggest_choice(name, list(DEPTH_FORMATS))}"
            )
        return name


class TideTable(TextFile):
    """Water levels against time, from a gauge or a prediction."""

    offset: float | None = None
    """Metres added to each level to put it on the site's datum."""


DepthSources = Annotated[list[DepthSource], ONE_OR_MANY]
Tide = Annotated[
    Annotated[float, Field(ge=-20, le=20), VALUE] | Annotated[TideTable, FILE],
    EITHER,
]
