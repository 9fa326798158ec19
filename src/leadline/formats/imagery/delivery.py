"""Identify the format of an image, and dispatch to its reader."""

from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name

from leadline.config.formats import IMAGE_FORMATS, RASTERS
from leadline.config.inputs import Image
from leadline.errors import InputError, translate_read_errors
from leadline.formats.files import Member, list_members, require_files
from leadline.formats.imagery.geotiff import read_geotiffs
from leadline.formats.imagery.stack import Imagery, Layer
from leadline.formats.sidecars import is_same_delivery

__all__ = ["Imagery", "Layer", "open_imagery"]


def open_imagery(image: Image) -> Imagery:
    """Open a provider's delivery, or plain rasters of reflectance.

    Parameters
    ----------
    image
        Path and settings. The path is a file, directory, glob or archive.
    """
    files = require_files(image.path)
    with translate_read_errors(image.path, "an image"):
        imagery = _read_imagery(files, image)
        if image.nodata is None:
            return imagery
        return replace(imagery, fill_values=(*imagery.fill_values, image.nodata))


def _read_imagery(files: list[Path], image: Image) -> Imagery:
    members = list_members(files)
    rasters = [member for member in members if member.path.suffix.lower() in RASTERS]
    is_reflectance = image.level not in (None, "dn")
    is_single_raster = len(files) == 1 and files[0].suffix.lower() in RASTERS
    if is_single_raster and is_reflectance:
        return read_geotiffs(rasters, image)
    selected = None
    if is_single_raster or (Path(image.path).is_file() and members[0].archive is None):
        selected = files[0]  # one file selects the delivery in its directory
        members = list_members(require_files(str(selected.parent)))
    if imagery := _read_delivery(members, selected, image):
        return imagery
    if not rasters:
        raise InputError("it holds no multispectral WorldView, Sentinel-2 or Landsat delivery.")
    if not is_reflectance:
        raise InputError(
            "it has no multispectral WorldView, Sentinel-2 or Landsat metadata. For a GeoTIFF of "
            "reflectance, set sensor, bands and level (toa, surface or rrs)."
        )
    return read_geotiffs(rasters, image)


def _read_delivery(members: list[Member], selected: Path | None, image: Image) -> Imagery | None:
    for image_format in IMAGE_FORMATS.values():
        metadata = [
            member
            for member in members
            if member.path.name.lower().endswith(image_format.suffixes)
            and (selected is None or is_same_delivery(member.path, selected))
        ]
        if metadata and (imagery := resolve_name(image_format.reader)(metadata, members, image)):
            return imagery
    return None
