"""Write simulated measurements in the data providers' file formats."""

import math
from datetime import datetime
from pathlib import Path

import laspy
import numpy as np
import pandas as pd
import rasterio
import xarray as xr
from pyproj import CRS

from leadline.config.inputs import Geometry
from leadline.core.grid import Grid
from leadline.core.sensors import CORE_BANDS, SENSORS
from leadline.formats.depths.mgd77 import TABBED_COLUMNS
from leadline.formats.imagery.worldview import CALIBRATION, GROUPS, compute_sun_distance_au

RADIANCE_PER_DN = 0.2


def write_sio_grid(path: Path, values: np.ndarray, grid: Grid) -> None:
    """Write a pixel-registered netCDF grid in the layout of Scripps (SIO) grids.

    Parameters
    ----------
    path
        Output file.
    values
        Cell values, northernmost row first.
    grid
        Longitude-latitude grid of `values`.
    """
    coords = {"lat": grid.y[::-1], "lon": grid.x}
    z = xr.DataArray(values[::-1].astype(np.float32), coords, name="z")
    z.to_dataset().assign_attrs(title="Simulated by Leadline", node_offset=1).to_netcdf(path)


def write_mgd77t(path: Path, time: pd.DatetimeIndex, **columns: np.ndarray) -> None:
    """Write a cruise as an MGD77T table.

    Parameters
    ----------
    path
        Output file. Its stem is the survey ID.
    time
        UTC time of each record.
    **columns
        Values by MGD77T field name, in that format's units.
    """
    time_columns = {"TIMEZONE": 0, "DATE": time.strftime("%Y%m%d"), "TIME": time.strftime("%H%M")}
    table = pd.DataFrame({"SURVEY_ID": path.stem, **time_columns, **columns})
    table.reindex(columns=TABBED_COLUMNS).to_csv(path, sep="\t", index=False, float_format="%.8g")


def write_las(path: Path, xyz: np.ndarray, classes: np.ndarray, crs: str) -> None:
    """Write a LAS 1.4 point cloud with a coordinate resolution of 0.01.

    Parameters
    ----------
    path
        Output file.
    xyz
        Coordinates and elevations in the units of `crs`, shape (3, point).
    classes
        ASPRS classification code of each point.
    crs
        Coordinate reference system.
    """
    header = laspy.LasHeader(point_format=6, version="1.4")
    header.scales, header.offsets = np.full(3, 0.01), xyz.min(axis=1).round()
    header.add_crs(CRS(crs))
    point_cloud = laspy.LasData(header)
    point_cloud.x, point_cloud.y, point_cloud.z = xyz
    point_cloud.classification = classes
    point_cloud.write(path)


def write_worldview(
    path: Path, toa: np.ndarray, grid: Grid, time: datetime, angles: Geometry
) -> None:
    """Write a WorldView-2 GeoTIFF of digital numbers and its .IMD metadata file.

    Parameters
    ----------
    path
        Output GeoTIFF.
    toa
        Top-of-atmosphere reflectance in blue, green, red and NIR, shape (4, row, column). NaN is
        written as the fill value 0.
    grid
        Grid of the image.
    time
        UTC acquisition time.
    angles
        Sun and view angles in degrees.
    """
    illumination = math.cos(math.radians(angles.sun_zenith)) / compute_sun_distance_au(time) ** 2 / math.pi
    metadata_lines = ['productLevel = "LV2A";', 'radiometricEnhancement = "Off";']
    path.parent.mkdir(parents=True, exist_ok=True)
    digital_numbers = np.empty(toa.shape, np.uint16)
    for name, reflectance, out in zip(CORE_BANDS, toa, digital_numbers, strict=True):
        band_index = list(GROUPS.values()).index(name)
        gain, offset = (values[band_index] for values in CALIBRATION["worldview2", "2016v0"])
        radiance = reflectance * SENSORS["worldview2"][name].irradiance * illumination
        out[:] = np.nan_to_num(
            np.clip(np.rint((radiance - offset) / gain / RADIANCE_PER_DN), 1, 2047)
        )
        factors = [f"absCalFactor = {RADIANCE_PER_DN * 0.05:e};", "effectiveBandwidth = 5.0e-02;"]
        metadata_lines += [
            f"BEGIN_GROUP = {list(GROUPS)[band_index]}",
            *factors,
            f"END_GROUP = {list(GROUPS)[band_index]}",
        ]
    with rasterio.open(
        path, "w", count=4, dtype="uint16", tiled=True, photometric="MINISBLACK", **grid.profile
    ) as raster:
        raster.write(digital_numbers)
    acquisition = {
        "satId": '"WV02"',
        "firstLineTime": f"{time:%Y-%m-%dT%H:%M:%S.%f}Z",
        "meanSunAz": angles.sun_azimuth,
        "meanSunEl": 90 - angles.sun_zenith,
        "meanSatAz": angles.view_azimuth,
        "meanSatEl": 90 - angles.view_zenith,
    }
    metadata_lines += [
        "BEGIN_GROUP = IMAGE_1",
        *(f"{key} = {value};" for key, value in acquisition.items()),
        "END_GROUP = IMAGE_1",
    ]
    path.with_suffix(".IMD").write_text("\n".join([*metadata_lines, "END;\n"]))
