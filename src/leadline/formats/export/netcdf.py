"""Export a depth map as CF netCDF, which GMT reads as pixel-registered."""

import re
from pathlib import Path

import netCDF4
import numpy as np
import rasterio
from pyproj import CRS
from rasterio.windows import Window

from leadline.core.grid import Grid, is_geographic
from leadline.formats.export.cog import NOT_FOR_NAVIGATION, WINDOW

# CF has no name for a tidal datum, so any other datum takes the generic one.
STANDARD_NAMES = {
    r"\bmsl\b|mean sea level": "sea_floor_depth_below_mean_sea_level",
    r"geoid|\begm": "sea_floor_depth_below_geoid",
    r"ellipsoid": "sea_floor_depth_below_reference_ellipsoid",
    r"": "sea_floor_depth_below_geopotential_datum",
}


def export_netcdf(source: Path | str, target: Path | str) -> None:
    """Convert a depth map to netCDF.

    Parameters
    ----------
    source
        A site's `depth.tif`: depth and interval half-width in metres, with its tags.
    target
        Output path.
    """
    with rasterio.open(source) as raster, netCDF4.Dataset(target, "w") as dataset:
        grid, tags = Grid.from_dataset(raster), raster.tags()
        dataset.setncatts(
            {
                "Conventions": "CF-1.8",
                "title": f"Depth of {tags['site']}",
                "source": f"{tags['software']}, model {tags['model']}",
                "history": f"Exported from depth.tif by {tags['software']}",
                "comment": NOT_FOR_NAVIGATION,
                "vertical_datum": tags["datum"],
                "format_version": np.int32(tags["format_version"]),
                "node_offset": np.int32(1),
            }
        )
        if "simulated" in tags:
            dataset.simulated = tags["simulated"]
        names = ("lat", "lon") if is_geographic(grid.crs) else ("y", "x")
        axes = {axis["axis"]: axis for axis in CRS(grid.crs).cs_to_cf()}
        for name, axis, centres in zip(names, "YX", (grid.y[::-1], grid.x), strict=True):
            dataset.createDimension(name, len(centres))
            dataset.createVariable(name, "f8", name).setncatts(axes[axis])
            dataset[name][:] = centres
        dataset.createVariable("crs", "i4").setncatts(CRS(grid.crs).to_cf())
        variable_attributes = {
            "depth": {
                "standard_name": next(
                    name
                    for key, name in STANDARD_NAMES.items()
                    if re.search(key, tags["datum"], re.I)
                ),
                "long_name": f"depth below the datum ({tags['datum']})",
                "ancillary_variables": "half_width",
            },
            "half_width": {"long_name": "half-width of the 95% interval of depth"},
        }
        chunks = tuple(min(256, n) for n in grid.shape)
        for band, (name, attributes) in enumerate(variable_attributes.items(), 1):
            variable = dataset.createVariable(
                name, "f4", names, zlib=True, complevel=1, fill_value=np.nan, chunksizes=chunks
            )
            variable.setncatts(attributes | {"units": "m", "grid_mapping": "crs"})
            low = high = np.nan
            for window in grid.iter_windows(WINDOW):  # counted from the south, as netCDF rows are
                top = grid.height - window.row_off - window.height
                values = raster.read(
                    band, window=Window(window.col_off, top, window.width, window.height)
                )
                variable[window.toslices()] = values[::-1]
                low, high = (
                    f.reduce(values, None, initial=v) for f, v in ((np.fmin, low), (np.fmax, high))
                )
            variable.actual_range = np.array([low, high], np.float32)
