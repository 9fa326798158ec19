"""Export a depth map as a Bathymetric Attributed Grid: elevation, positive up, and uncertainty."""

from datetime import UTC, datetime
from html import escape
from pathlib import Path
from tempfile import TemporaryDirectory
from xml.dom import minidom

import h5py
import numpy as np
import rasterio
import rasterio.shutil

from leadline.core.grid import Grid, wrap_longitude
from leadline.formats.export.cog import DEPTH, NOT_FOR_NAVIGATION, WINDOW, open_scratch_raster

NODATA = 1e6
UNCERTAINTY_TYPE = "productUncert"
CITATION = (
    "<gmd:CI_Citation><gmd:title><gco:CharacterString>{title}</gco:CharacterString></gmd:title>"
    "<gmd:date><gmd:CI_Date><gmd:date><gco:Date>{date}</gco:Date></gmd:date><gmd:dateType>"
    '<gmd:CI_DateTypeCode codeListValue="creation" codeList="http://www.isotc211.org/2005/'
    'resources/Codelist/gmxCodelists.xml#CI_DateTypeCode">creation</gmd:CI_DateTypeCode>'
    "</gmd:dateType></gmd:CI_Date></gmd:date></gmd:CI_Citation>"
)


def export_bag(source: Path | str, target: Path | str) -> None:
    """Convert a depth map to BAG.

    Parameters
    ----------
    source
        A site's `depth.tif`: depth and interval half-width in metres, with its tags.
    target
        Output path.
    """
    with (
        TemporaryDirectory(prefix=".", dir=Path(target).parent) as directory,
        rasterio.open(source) as raster,
    ):
        grid, tags = Grid.from_dataset(raster), raster.tags()
        scratch_path = Path(directory, "elevation.tif")
        with open_scratch_raster(scratch_path, grid, DEPTH) as elevation:
            elevation.nodata = NODATA
            for window in grid.iter_windows(WINDOW):
                values = raster.read(window=window) * np.array([[[-1]], [[1]]], np.float32)
                elevation.write(np.nan_to_num(values, nan=NODATA), window=window)
        # rasterio upper-cases creation options, and ISO code lists are case-sensitive, so the
        # metadata is completed afterwards.
        rasterio.shutil.copy(scratch_path, target, "BAG", ZLEVEL=1)
    with h5py.File(target, "r+") as file:
        dataset = file["BAG_root/metadata"]
        xml = _complete_metadata(dataset[:].tobytes().rstrip(b"\0").decode(), grid, tags)
        characters = np.frombuffer(xml.encode() + b"\0", dataset.dtype)
        dataset.resize(characters.shape)
        # The file's own type is used, as a conversion would null-terminate each character.
        dataset.id.write(h5py.h5s.ALL, h5py.h5s.ALL, characters, dataset.id.get_type())


def _complete_metadata(xml: str, grid: Grid, tags: dict[str, str]) -> str:
    """Fill in the ISO 19139 document that GDAL writes with default values."""
    document = minidom.parseString(xml)

    def set_text(parent_tag: str, text: str) -> minidom.Element:
        """Set the text of the first leaf under the last element named `parent_tag`."""
        descendants = document.getElementsByTagName(parent_tag)[-1].getElementsByTagName("*")
        leaf = next(node for node in descendants if not node.getElementsByTagName("*"))
        leaf.childNodes[:] = [document.createTextNode(text)]
        return leaf

    datum = tags["datum"].replace('"', "'")
    simulated = f" Simulated: {tags['simulated'].rstrip('.')}." if "simulated" in tags else ""
    set_text(
        "gmd:abstract",
        f"{NOT_FOR_NAVIGATION}{simulated} Predicted by {tags['software']}, model {tags['model']}. "
        "Uncertainty is the half-width of the 95% interval.",
    )
    set_text("gmd:RS_Identifier", f'VERT_CS["{datum}", VERT_DATUM["{datum}", 2000]]')
    set_text("gmd:LI_ProcessStep", tags["software"])
    set_text("gmd:otherConstraints", NOT_FOR_NAVIGATION)
    code = set_text("bag:verticalUncertaintyType", UNCERTAINTY_TYPE)
    code.setAttribute("codeListValue", UNCERTAINTY_TYPE)
    # ISO 19115 limits longitudes to ±180°, with west > east across the antimeridian.
    west, _, east, _ = grid.lonlat_bounds
    west, east = (-180, 180) if east - west >= 360 else (west, east)
    set_text("gmd:westBoundLongitude", f"{wrap_longitude(west):.8f}")
    set_text("gmd:eastBoundLongitude", f"{-wrap_longitude(-east):.8f}")
    title = escape(f"Depth of {tags['site']}")
    citation = CITATION.format(title=title, date=datetime.now(UTC).date())
    return document.toxml().replace("<gmd:citation/>", f"<gmd:citation>{citation}</gmd:citation>")
