"""Landsat 8 and 9 Collection 2, levels 1 and 2."""

import json
import math
import re
from datetime import datetime
from xml.etree import ElementTree as ET

from leadline.config.inputs import Geometry, Image
from leadline.core.sensors import BAND_NUMBERS
from leadline.errors import InputError
from leadline.formats.files import Member
from leadline.formats.imagery.cloud_masks import select_cloud_codes
from leadline.formats.imagery.stack import Imagery, Layer, select_single_scene

SATELLITES = {"LANDSAT_8": "landsat8", "LANDSAT_9": "landsat9"}


def read_landsat(metadata: list[Member], files: list[Member], image: Image) -> Imagery:
    """Read a Landsat scene.

    Parameters
    ----------
    metadata
        The scene's MTL, in one or more syntaxes.
    files
        All files of the delivery.
    image
        Unused: the metadata gives every setting.
    """
    member = select_single_scene(metadata)
    groups = _parse_mtl(member)
    if "PRODUCT_CONTENTS" not in groups:
        raise InputError("it is not Landsat Collection 2. Download that version of the scene.")
    contents, attributes = groups["PRODUCT_CONTENTS"], groups["IMAGE_ATTRIBUTES"]
    if (spacecraft := attributes["SPACECRAFT_ID"]) not in SATELLITES:
        raise InputError(f"it is from {spacecraft}; only Landsat 8 and 9 are supported.")
    geometry = Geometry(
        sun_zenith=90 - float(attributes["SUN_ELEVATION"]),
        sun_azimuth=float(attributes["SUN_AZIMUTH"]) % 360,
    )
    is_surface = contents["PROCESSING_LEVEL"].startswith("L2")
    # A level-2 file has the same keys in both groups.
    scaling = groups[
        "LEVEL2_SURFACE_REFLECTANCE_PARAMETERS" if is_surface else "LEVEL1_RADIOMETRIC_RESCALING"
    ]
    cos_zenith = 1.0 if is_surface else math.cos(math.radians(geometry.sun_zenith))
    siblings = {
        file.path.name.lower(): file.gdal_path
        for file in files
        if file.path.parent == member.path.parent
    }
    layers = {}
    for name, number in BAND_NUMBERS[SATELLITES[spacecraft]].items():
        if path := siblings.get(contents[f"FILE_NAME_BAND_{number}"].lower()):
            gain, offset = (scaling[f"REFLECTANCE_{key}_BAND_{number}"] for key in ("MULT", "ADD"))
            layers[name] = Layer((path,), 1, float(gain) / cos_zenith, float(offset) / cos_zenith)
    quality_path = siblings.get(contents["FILE_NAME_QUALITY_L1_PIXEL"].lower())
    cloud = Layer((quality_path,)) if quality_path else None
    return Imagery(
        f"{spacecraft.replace('_', ' ').title()} {contents['PROCESSING_LEVEL']}",
        SATELLITES[spacecraft],
        "surface" if is_surface else "toa",
        layers,
        datetime.fromisoformat(f"{attributes['DATE_ACQUIRED']}T{attributes['SCENE_CENTER_TIME']}"),
        geometry,
        cloud,
        select_cloud_codes("qa_pixel", cloud) if cloud else (),
    )


def _parse_mtl(member: Member) -> dict[str, dict[str, str]]:
    """Return the keys of each group of an MTL in text, XML or JSON."""
    text, suffix = member.read_text(), member.path.suffix.lower()
    if suffix == ".json":
        return json.loads(text).get("LANDSAT_METADATA_FILE", {})
    if suffix == ".xml":
        root = ET.fromstring(text)
        return {node.tag: {leaf.tag: leaf.text or "" for leaf in node} for node in root}
    groups: dict[str, dict[str, str]] = {}
    group: dict[str, str] = {}
    for key, value in re.findall(r'^\s*(\w+)\s*=\s*"?([^"\s]*)', text, re.M):
        if key == "GROUP":
            group = groups.setdefault(value, {})
        elif key != "END_GROUP":
            group[key] = value
    return groups
