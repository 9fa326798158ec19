"""List the sidecar files that are opened along with a configured file."""

import re
from html import unescape
from pathlib import Path

from leadline.config.formats import IMAGE_FORMATS, RASTERS
from leadline.config.inputs import File, Image
from leadline.formats.files import expand_path

DELIVERY_SUFFIXES = (*RASTERS, ".til", *(s for f in IMAGE_FORMATS.values() for s in f.suffixes))
# What follows a file's stem in each sidecar's name; {} stands for the file's own suffix.
SIDECAR_ENDINGS = {".shp": (".dbf", ".shx", ".prj", ".cpg"), ".gpkg": ("{}-wal",)} | dict.fromkeys(
    (".tif", ".tiff", ".asc", ".jp2"), (".tfw", ".wld", ".prj", "{}.aux.xml", "{}.msk")
)
_OVERRIDE_TAG = re.compile(rb"<(SRS|GeoTransform|NoDataValue|Scale|Offset|UnitType|Description)\b")


def list_opened_files(source: File) -> list[Path]:
    """List every file that reading a source may open.

    Parameters
    ----------
    source
        Config of any input, with a local path.
    """
    files = expand_path(source.path)
    if isinstance(source, Image) and source.level in (None, "dn") and len(files) == 1:
        files += _list_delivery_files(files[0])
    sidecars = [sidecar for file in files for sidecar in _list_sidecars(file)]
    return list(dict.fromkeys(files + sidecars))


def _list_sidecars(file: Path) -> list[Path]:
    """List the other parts of a dataset, such as a shapefile's fields or a chart's updates."""
    if (suffix := file.suffix.lower()) == ".vrt":
        names = re.findall(r"<SourceFilename[^>]*>([^<]+)", file.read_text("utf-8", "replace"))
        paths = [file.parent / unescape(name) for name in names]
    elif suffix == ".000":
        paths = sorted(p for p in file.parent.glob("*.[0-9][0-9][0-9]") if p.stem == file.stem)
    else:
        endings = [ending.format(file.suffix) for ending in SIDECAR_ENDINGS.get(suffix, ())]
        paths = [file.with_name(file.stem + e) for e in (*endings, *map(str.upper, endings))]
    return list(filter(_affects_values, paths))


def _affects_values(path: Path) -> bool:
    """Exclude the empty journals and statistics that a GIS writes when it displays a file."""
    if not (path.is_file() and path.stat().st_size):
        return False
    return path.suffix.lower() != ".xml" or bool(_OVERRIDE_TAG.search(path.read_bytes()))


def is_same_delivery(first: Path, second: Path) -> bool:
    """Test whether two files belong to one Landsat or WorldView delivery, by a common prefix.

    Parameters
    ----------
    first, second
        File names. A WorldView tile appends _R1C1 after 18 characters.
    """
    prefix_length = 40 if re.match(r"L[COT]\d\d_", first.name, re.I) else 18
    return first.stem[:prefix_length].lower() == second.stem[:prefix_length].lower()


def _list_delivery_files(file: Path) -> list[Path]:
    if file.name.lower() in IMAGE_FORMATS["sentinel2"].suffixes:
        return expand_path(str(file.parent / "GRANULE"))
    if not file.name.lower().endswith(DELIVERY_SUFFIXES):
        return []
    siblings = (p for p in file.parent.iterdir() if p.name.lower().endswith(DELIVERY_SUFFIXES))
    return sorted(path for path in siblings if is_same_delivery(path, file))
