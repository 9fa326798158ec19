"""Build GDAL virtual rasters that stack files of any tiling and resolution on one grid."""

from collections.abc import Sequence
from xml.etree import ElementTree as ET

from rasterio.dtypes import dtype_rev, typename_fwd

from leadline.core.grid import Grid

type Source = tuple[str, int | str, Grid]  # path, band index and grid of one file


def build_vrt(
    grid: Grid, bands: Sequence[Sequence[Source]], dtype: str, nodata: float | None = None
) -> str:
    """Return the XML of a VRT, which rasterio accepts in place of a path.

    Parameters
    ----------
    grid
        Grid of the VRT.
    bands
        Sources of each band. Later sources overwrite earlier ones.
    dtype
        NumPy data type of every band.
    nodata
        Value that is transparent in the sources and fills the gaps between them.
    """
    root = ET.Element("VRTDataset", rasterXSize=str(grid.width), rasterYSize=str(grid.height))
    ET.SubElement(root, "GeoTransform").text = ",".join(map(str, grid.transform.to_gdal()))
    data_type = typename_fwd[dtype_rev[dtype]]
    for band_number, sources in enumerate(bands, 1):
        band = ET.SubElement(root, "VRTRasterBand", dataType=data_type, band=str(band_number))
        if nodata is not None:
            ET.SubElement(band, "NoDataValue").text = str(nodata)
        for path, index, tile in sources:
            source = ET.SubElement(band, "SimpleSource" if nodata is None else "ComplexSource")
            ET.SubElement(source, "SourceFilename").text = path
            ET.SubElement(source, "SourceBand").text = str(index)
            if nodata is not None:
                ET.SubElement(source, "NODATA").text = str(nodata)
            width, height = tile.width * tile.dx / grid.dx, tile.height * tile.dy / grid.dy
            rectangles = {
                "SrcRect": (0, 0, tile.width, tile.height),
                "DstRect": (*grid.window_of(tile).flatten()[:2], round(width), round(height)),
            }
            for tag, values in rectangles.items():
                names = ("xOff", "yOff", "xSize", "ySize")
                ET.SubElement(source, tag, dict(zip(names, map(str, values), strict=True)))
    return ET.tostring(root, "unicode")
