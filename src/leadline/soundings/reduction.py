"""Convert a batch of points to longitude, latitude and depth below the site's datum."""

import numpy as np

from leadline.config.inputs import DepthSource, GridFile
from leadline.core.grid import LONLAT, get_transformer, wrap_longitude
from leadline.core.units import METRES_PER
from leadline.errors import InputError
from leadline.formats.depths.metadata import parse_unit_label
from leadline.formats.depths.points import Points
from leadline.soundings.tides import WaterLevels


def reduce_points(
    points: Points, source: DepthSource, tide: WaterLevels
) -> tuple[np.ndarray, np.ndarray, np.ndarray, dict[str, np.ndarray]]:
    """Reproject a batch, and apply its source's offset and tide.

    Parameters
    ----------
    points
        Batch from a reader.
    source
        Supplies `offset` and `measured_from`.
    tide
        The site's water levels.

    Returns
    -------
    lon, lat
        Degrees. Valid longitudes are from −180 to 180.
    depth
        Metres below the site's datum.
    flags
        Maps each rejection reason, in order of precedence, to a mask of points.
    """
    lon, lat, depth = points.x, points.y, points.depth
    if points.crs != LONLAT:
        lon, lat = get_transformer(points.crs, LONLAT).transform(lon, lat)
    has_position = (np.abs(lat) <= 90) & (np.abs(lon) <= 360)
    flags = {"impossible position": ~has_position, **points.flags, "no depth": np.isnan(depth)}
    if isinstance(source.offset, GridFile):
        depth = depth + _sample_offsets(source.offset, *np.where(has_position, [lon, lat], np.nan))
        flags["outside the offset grid"] = np.isnan(depth)
    elif source.offset:
        depth = depth + source.offset
    if source.measured_from == "image_surface":
        depth = depth - tide.at_image
    elif source.measured_from == "surface":
        if points.time is None:
            raise InputError("measured_from: surface needs each depth's time, and it has none.")
        depth = depth - tide.interpolate(points.time)
        flags["outside the tide table"] = np.isnan(depth)
    lon = np.where(has_position, wrap_longitude(np.where(has_position, lon, 0)), lon)
    return lon, lat, depth, flags


def _sample_offsets(grid: GridFile, lon: np.ndarray, lat: np.ndarray) -> np.ndarray:
    """Interpolate a separation grid, in metres."""
    from leadline.formats.grids.lattice import open_lattice, sample_grid

    with open_lattice(grid) as lattice:
        label = "" if grid.scale else lattice.units
        unit = parse_unit_label(label, "its scale, in metres per unit")
    return sample_grid(grid, lon, lat) * METRES_PER[unit or "m"]
