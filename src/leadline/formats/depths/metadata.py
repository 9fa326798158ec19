"""Resolve a file's CRS, unit, sign and vertical datum. The config overrides the file."""

import re
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from pyproj import CRS
from pyproj.exceptions import CRSError

from leadline.config.inputs import DepthSource
from leadline.core.grid import get_metres_per_unit, is_geographic
from leadline.core.units import METRES_PER, find_unit
from leadline.errors import InputError
from leadline.formats.depths.points import mask_fill_values
from leadline.formats.text.headings import ELLIPSOID, find_datum

_DIRECTION = re.compile(r"(?:positive|\+ve|\+)[ _:=]*(up|down)", re.IGNORECASE)


@dataclass(frozen=True)
class Metadata:
    """What a file, or the specification of its format, states about its values.

    Attributes
    ----------
    crs
        The file's CRS, which may include a vertical axis.
    vertical_crs
        A vertical CRS that is stored apart from `crs`.
    unit
        Key of `METRES_PER`.
    positive
        `down` or `up`.
    label
        Heading, band description or other text that may name the vertical datum.
    is_coordinate
        Whether the values lie on the CRS's vertical axis, unlike a feature's attribute.
    is_point_cloud
        Whether LAS conventions apply by default: positive up, in the horizontal unit.
    """

    crs: str | None = None
    vertical_crs: str | None = None
    unit: str | None = None
    positive: str | None = None
    label: str = ""
    is_coordinate: bool = True
    is_point_cloud: bool = False


class VerticalAxis(NamedTuple):
    """The vertical part of a CRS."""

    metres_per_unit: float
    positive: str
    datum: str | None


@dataclass(frozen=True)
class Reference:
    """The resolved spatial reference of a file's values.

    Attributes
    ----------
    crs
        CRS of the positions.
    metres_per_unit
        Length of one stored unit.
    positive
        `down`, `up`, or None if neither the config nor the file states it.
    datum
        Vertical datum that the file states.
    has_stated_unit
        False if the unit is only the default.
    nodata
        Configured stored values that mean missing.
    """

    crs: str
    metres_per_unit: float
    positive: str | None
    datum: str | None
    has_stated_unit: bool
    nodata: list[float]

    def convert_to_depth(self, values: np.ndarray) -> np.ndarray:
        """Convert stored values to metres, positive down; NaN for fill values.

        Parameters
        ----------
        values
            Floating-point values in the stored unit and sign.
        """
        if self.positive is None:
            finite = values[np.isfinite(values)]
            hint = f" Its median value is {np.median(finite):g}." if finite.size else ""
            raise InputError(f"set positive: down if it holds depths, or up if elevations.{hint}")
        scale = self.metres_per_unit if self.positive == "down" else -self.metres_per_unit
        return mask_fill_values(values, self.nodata).astype(float) * scale


def resolve_reference(source: DepthSource, metadata: Metadata) -> Reference:
    """Combine the config with a file's metadata. Ellipsoidal heights need an `offset`.

    Parameters
    ----------
    source
        Config of the source.
    metadata
        What the file states.
    """
    crs = resolve_crs(source, metadata.crs)
    systems = filter(None, (crs, metadata.vertical_crs, metadata.crs))
    axis = next(filter(None, map(_get_vertical_axis, systems)), None)
    if unit := source.units or metadata.unit:
        metres_per_unit = METRES_PER[unit]
    elif axis:
        metres_per_unit = axis.metres_per_unit
    else:
        metres_per_unit = 1.0 if is_geographic(crs) else get_metres_per_unit(crs)
        if metres_per_unit != 1 and not metadata.is_point_cloud:
            raise InputError(
                f"its positions are in the {CRS(crs).axis_info[0].unit_name}, and it states no "
                "unit for its depths. Set units to ft or m."
            )
    positive, datum = source.positive or metadata.positive, find_datum(metadata.label)
    if direction := _DIRECTION.search(metadata.label):
        positive = positive or direction[1].lower()
    if axis and metadata.is_coordinate:
        positive, datum = positive or axis.positive, datum or axis.datum
    elif axis and axis.datum != ELLIPSOID:
        datum = datum or axis.datum
    if source.water_surface is not None or source.measured_from != "datum":
        datum = None  # the depths are below the water surface
    if datum == ELLIPSOID and source.offset is None:
        raise InputError(
            f"its {f"label '{metadata.label}'" if find_datum(metadata.label) else 'CRS'} states "
            "heights above the ellipsoid. Set offset to the ellipsoidal height of the site's "
            "datum, as a number or a grid, or to 0 if the values are already on that datum."
        )
    positive = positive or ("up" if metadata.is_point_cloud else None)
    return Reference(crs, metres_per_unit, positive, datum, bool(unit or axis), source.nodata)


def resolve_crs(source: DepthSource, file_crs: str | None) -> str:
    """Return the configured CRS, else the file's.

    Parameters
    ----------
    source
        Config of the source.
    file_crs
        CRS that the file states, if any.
    """
    if not (crs := source.crs or file_crs):
        raise InputError("it has no CRS that can be read. Set crs, such as EPSG:32619.")
    crs = f"EPSG:{crs}" if crs.isdigit() else crs
    try:
        is_geographic(crs)
    except CRSError:
        raise InputError(f"crs '{crs[:60]}' is not known. Write it as EPSG:32619.") from None
    return crs


def parse_unit_label(label: str | None, key: str) -> str | None:
    """Return the key of `METRES_PER` that a grid's unit label states; None if it is blank.

    Parameters
    ----------
    label
        The `units` attribute of a band or variable.
    key
        Config key that the error names if the label is not a length.
    """
    if (label := (label or "").strip()).lower() in ("", "1", "none", "unknown", "undefined"):
        return None
    if not (unit := find_unit(label)):
        raise InputError(f"it gives its unit as '{label}', which is no known length. Set {key}.")
    return unit


@cache
def _get_vertical_axis(definition: str) -> VerticalAxis | None:
    crs = CRS(definition)
    if len(crs.axis_info) != 3 and not crs.is_vertical:
        return None
    axis, vertical = crs.axis_info[-1], (crs.sub_crs_list or [crs])[-1]
    datum: str | None = ELLIPSOID
    if vertical.is_vertical:
        datum_name = vertical.datum.name if vertical.datum else ""
        datum = find_datum(f"{vertical.name} {datum_name}")
        if datum is None and vertical.to_epsg():
            datum = datum_name or None
    return VerticalAxis(
        axis.unit_conversion_factor, "down" if axis.direction == "down" else "up", datum
    )
