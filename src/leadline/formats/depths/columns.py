"""Select the columns that hold a table's positions and depths."""

from leadline.config.inputs import DepthSource
from leadline.errors import InputError
from leadline.formats.files import UnrelatedFileError
from leadline.formats.text.flags import match_cells
from leadline.formats.text.table import Table

LONLAT_NAMES = ("lon", "longitude", "long", "lng", "lonph"), ("lat", "latitude", "latph")
PLANE_NAMES = ("x", "easting", "east", "xcoord"), ("y", "northing", "north", "ycoord")
GEOMETRY_NAMES = ("geometry", "wkt", "geom")
DEPTH_NAMES = (
    *("depth", "corrdepth", "waterdepth", "sounding", "orthoh", "z", "elevation", "elev"),
    *("bathymetry", "bathy", "height", "topo", "contour", "isobath", "valdco"),
    *("ellipsoidheight", "ellipsoidalheight", "heightellipsoid", "hellipsoid", "hae"),
)
_QUANTITY = "((water)?depths?|soundings?|z|elev(ation)?|height)"
_REDUCTION = (
    "((tide|tidal|tidally|draft|draught)?(corr?|corrected|red|reduced|adj|adjusted)"
    r"|final|proc|processed|clean|cleaned|edited|chart|charted|below|to|(chart)?datum|cd"
    r"|mllw|mlws?|mhh?w|msl|lat|navd\d*|ngvd\d*|ahd|nap|odn)+"
)
# Names of depths that are corrected, or reduced to a datum: Corr Depth, Depth_MLLW.
REDUCED_DEPTH_NAME = (
    f"{_REDUCTION}{_QUANTITY}({_REDUCTION})?|{_QUANTITY}{_REDUCTION}|corrected|reduced"
)


def find_position_columns(
    table: Table, source: DepthSource, in_degrees: bool
) -> tuple[int, int, int | None]:
    """Return the indices of x and y, equal for WKT, and that of depth if the order implies it.

    Parameters
    ----------
    table
        Batch of rows.
    source
        Supplies `columns`.
    in_degrees
        Whether longitude and latitude take precedence over easting and northing.
    """
    selection = source.columns
    first, second = (LONLAT_NAMES, PLANE_NAMES) if in_degrees else (PLANE_NAMES, LONLAT_NAMES)
    x = table.find_column("x", selection.x, first[0] + second[0])
    y = table.find_column("y", selection.y, first[1] + second[1])
    if x is not None and y is not None:
        return x, y, None
    if x is None and y is None:
        if not table.headings and table.column_count == 3 and selection.depth is None:
            is_latitude_first = match_cells(table, 0, r"[NS].*\d.*|.*\d.*[NS]").any()
            return (1, 0, 2) if is_latitude_first else (0, 1, 2)
        if (geometry := table.find_column("x", None, GEOMETRY_NAMES)) is not None:
            return geometry, geometry, None
    has_depth = selection.depth or table.match_columns("|".join((*DEPTH_NAMES, REDUCED_DEPTH_NAME)))
    missing = [
        key for key, index in (("x", x), ("y", y), ("depth", has_depth or None)) if index is None
    ]
    is_unrelated = len(missing) == 3 and table.headings
    raise (UnrelatedFileError if is_unrelated else InputError)(_describe_missing(table, missing))


def find_depth_column(table: Table, source: DepthSource) -> int:
    """Return the index of the depths. A raw column beside a corrected one needs `columns.depth`.

    Parameters
    ----------
    table
        Batch of rows.
    source
        Supplies `columns.depth`. With `measured_from: surface`, the raw column is the default.
    """
    column = table.find_column("depth", source.columns.depth, DEPTH_NAMES)
    if column is not None and (source.columns.depth or source.measured_from == "surface"):
        return column
    candidates = {column, *table.match_columns(REDUCED_DEPTH_NAME)} - {None}
    indices = sorted(index for index in candidates if index is not None)
    if len(indices) > 1:
        raise InputError(
            f"{' and '.join(repr(table.get_label(index)) for index in indices)} could each be the "
            "depth. Set columns.depth to the one on the site's datum."
        )
    if not indices:
        raise InputError(_describe_missing(table, ["depth"]))
    return indices[0]


def _describe_missing(table: Table, keys: list[str]) -> str:
    example = ", ".join(f"{key}: NAME_OR_NUMBER" for key in keys)
    return (
        f"no column is known as {' or '.join(keys)}: {table.describe_columns()}. "
        f"Set columns: {{{example}}}."
    )
