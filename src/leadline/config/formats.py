"""The tables of file formats. To add one, write its module and add a line here.

Readers are named as strings, so that the config can be checked without importing GDAL.
"""

from typing import NamedTuple


class Format(NamedTuple):
    reader: str
    suffixes: tuple[str, ...]


# reader(path, source) yields `leadline.formats.depths.points.Points`. Other suffixes are tables.
DEPTH_FORMATS = {
    "table": Format(
        "leadline.formats.depths.table:read_text_table",
        (".csv", ".tsv", ".txt", ".xyz", ".dat", ".xlsx", ".xlsm"),
    ),
    "parquet": Format(
        "leadline.formats.depths.table:read_parquet", (".parquet", ".geoparquet", ".pq")
    ),
    "cm": Format("leadline.formats.depths.table:read_cm", (".cm",)),
    "mgd77t": Format("leadline.formats.depths.mgd77:read_mgd77t", (".m77t",)),
    "mgd77": Format("leadline.formats.depths.mgd77:read_mgd77", (".mgd77", ".a77")),
    "mgd77+": Format("leadline.formats.depths.mgd77:read_mgd77_plus", ()),
    "las": Format("leadline.formats.depths.las:read_las", (".las", ".laz")),
    "raster": Format(
        "leadline.formats.depths.raster:read_raster", (".tif", ".tiff", ".bag", ".asc", ".grd")
    ),
    "vector": Format(
        "leadline.formats.depths.vector:read_vector",
        (".shp", ".gpkg", ".geojson", ".json", ".gdb", ".fgb"),
    ),
    "s57": Format("leadline.formats.depths.vector:read_chart", (".000",)),
    "gpx": Format("leadline.formats.depths.gpx:read_gpx", (".gpx",)),
    "atl24": Format("leadline.formats.depths.atl24:read_atl24", ()),
    "netcdf": Format("leadline.formats.depths.containers:read_netcdf", (".nc", ".nc4")),
    "hdf5": Format("leadline.formats.depths.containers:read_hdf5", (".h5", ".hdf5")),
}

# reader(path, source) is a context manager for a `leadline.formats.grids.lattice.Lattice`.
GRID_FORMATS = {
    "raster": Format(
        "leadline.formats.grids.raster:open_grid", (".tif", ".tiff", ".asc", ".vrt", ".gtx")
    ),
    "netcdf": Format("leadline.formats.grids.netcdf:open_grid", (".nc", ".nc4", ".grd")),
    "img": Format("leadline.formats.grids.img:open_grid", (".img",)),
    "text": Format("leadline.formats.grids.text:open_grid", (".txt", ".xyz", ".csv", ".cgi")),
}

# reader(metadata files, all files, image) returns a `leadline.formats.imagery.stack.Imagery`. A
# delivery is identified by the ending of a metadata file's name.
IMAGE_FORMATS = {
    "sentinel2": Format(
        "leadline.formats.imagery.sentinel2:read_sentinel2", ("mtd_msil1c.xml", "mtd_msil2a.xml")
    ),
    "landsat": Format(
        "leadline.formats.imagery.landsat:read_landsat", ("_mtl.txt", "_mtl.xml", "_mtl.json")
    ),
    "worldview": Format("leadline.formats.imagery.worldview:read_worldview", (".imd", ".xml")),
}

RASTERS = (".tif", ".tiff", ".jp2", ".vrt", ".ntf")
ARCHIVES = (".zip", ".tar", ".tgz", ".tar.gz")
