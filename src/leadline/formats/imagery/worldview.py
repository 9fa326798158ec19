"""WorldView-2 and -3 deliveries: digital numbers to top-of-atmosphere reflectance."""

import math
import re
from datetime import datetime
from xml.etree import ElementTree as ET

from leadline.config.formats import RASTERS
from leadline.config.inputs import Geometry, Image
from leadline.core.sensors import SENSORS
from leadline.errors import InputError
from leadline.formats.files import Member
from leadline.formats.imagery.stack import Imagery, Layer, select_single_scene

SATELLITES = {"WV02": "worldview2", "WV03": "worldview3"}
GROUPS = {
    "BAND_C": "coastal",
    "BAND_B": "blue",
    "BAND_G": "green",
    "BAND_Y": "yellow",
    "BAND_R": "red",
    "BAND_RE": "red_edge",
    "BAND_N": "nir",
}
# Maxar's vicarious calibration: gains, then offsets in W/m²/sr/µm, in the order of GROUPS.
CALIBRATION = {
    ("worldview2", "2016v0"): (
        (1.151, 0.988, 0.936, 0.949, 0.952, 0.974, 0.961),
        (-7.478, -5.736, -3.546, -3.564, -2.512, -4.120, -3.300),
    ),
    ("worldview2", "2018v0"): (
        (1.203, 1.002, 0.953, 0.946, 0.955, 0.980, 0.966),
        (-11.839, -9.835, -7.218, -5.675, -5.046, -6.114, -5.096),
    ),
    ("worldview3", "2016v0"): (
        (0.905, 0.940, 0.938, 0.962, 0.964, 1.000, 0.961),
        (-8.604, -5.809, -4.996, -3.649, -3.021, -4.521, -5.522),
    ),
    ("worldview3", "2018v0"): (
        (0.938, 0.946, 0.958, 0.979, 0.969, 1.027, 0.977),
        (-13.099, -9.409, -7.771, -5.489, -4.579, -5.552, -6.508),
    ),
}
type Groups = dict[str, dict[str, str]]


def read_worldview(metadata: list[Member], files: list[Member], image: Image) -> Imagery | None:
    """Read the multispectral product of a delivery; return None if it has none.

    Parameters
    ----------
    metadata
        Candidate IMD and XML files.
    files
        All files of the delivery.
    image
        Settings; only `gains` is used.
    """
    parsed = {member: _parse_imd(member) for member in metadata}
    multispectral = [member for member, groups in parsed.items() if "BAND_B" in groups]
    if not multispectral:
        return None
    member = select_single_scene(multispectral)
    groups = parsed[member]
    acquisition = groups.get("IMAGE_1") or groups["IMAGE"]
    _require_calibratable(groups[""], acquisition["satid"])
    sensor = SATELLITES[acquisition["satid"]]
    time = datetime.fromisoformat(
        acquisition.get("firstlinetime") or acquisition["earliestacqtime"]
    )
    geometry = Geometry(
        sun_zenith=90 - float(acquisition["meansunel"]),
        sun_azimuth=float(acquisition["meansunaz"]),
        view_zenith=90 - float(acquisition["meansatel"]),
        view_azimuth=float(acquisition["meansataz"]),
    )
    illumination = (
        math.cos(math.radians(geometry.sun_zenith)) / compute_sun_distance_au(time) ** 2 / math.pi
    )
    gains, offsets = CALIBRATION.get((sensor, image.gains), ((1,) * 7, (0,) * 7))
    tiles, layers = _list_tiles(member, files), {}
    for index, group in enumerate((g for g in groups if g.startswith("BAND_")), 1):
        if name := GROUPS.get(group):
            position, factors = list(GROUPS).index(group), groups[group]
            radiance = (
                gains[position]
                * float(factors["abscalfactor"])
                / float(factors["effectivebandwidth"])
            )
            unit_radiance = SENSORS[sensor][name].irradiance * illumination
            layers[name] = Layer(
                tiles, index, radiance / unit_radiance, offsets[position] / unit_radiance
            )
    description = f"{sensor} digital numbers, Maxar gains {image.gains}"
    return Imagery(description, sensor, "toa", layers, time, geometry)


def compute_sun_distance_au(time: datetime) -> float:
    """Return the distance from the Earth to the Sun in astronomical units.

    Parameters
    ----------
    time
        Acquisition time.
    """
    return 1 - 0.01672 * math.cos(math.radians(0.9856 * (time.timetuple().tm_yday - 4)))


def _parse_imd(member: Member) -> Groups:
    """Read an IMD, or its XML equivalent, as lower-case keys by group; "" is the top level."""
    groups: Groups = {"": {}}
    if member.path.suffix.lower() == ".xml":
        text = member.read_text()
        for node in ET.fromstring(text).findall("IMD/*") if "<IMD>" in text else ():
            if len(node):
                groups[node.tag] = {leaf.tag.lower(): leaf.text or "" for leaf in node}
            else:
                groups[""][node.tag.lower()] = node.text or ""
        return groups
    group = groups[""]
    for key, value in re.findall(r'^\s*(\w+)\s*=\s*"?([^";\r\n]*)', member.read_text(), re.M):
        if key.endswith("_GROUP"):
            group = groups.setdefault(value.strip() if key == "BEGIN_GROUP" else "", {})
        else:
            group[key.lower()] = value.strip()
    return groups


def _require_calibratable(product: dict[str, str], satellite: str) -> None:
    remedy = "Order a map-projected product (level 2A or above) without it."
    if satellite not in SATELLITES:
        raise InputError(f"it is from {satellite}; only WorldView-2 and -3 can be calibrated.")
    if product.get("productlevel", "").upper().endswith("1B"):
        raise InputError("level 1B is not map-projected. Order level 2A or above.")
    if (
        "ACOMP"
        in (product.get("radiometriclevel", "") + product.get("radiometricenhancement", "")).upper()
    ):
        raise InputError(f"ACOMP has replaced its digital numbers. {remedy}")
    if product.get("radiometricenhancement", "Off").lower() != "off":
        raise InputError(f"dynamic range adjustment (DRA) invalidates its calibration. {remedy}")
    if product.get("pansharpenalgorithm", "None").lower() != "none":
        raise InputError(f"pan-sharpening invalidates its calibration. {remedy}")


def _list_tiles(metadata: Member, files: list[Member]) -> tuple[str, ...]:
    siblings = {m.path.name.lower(): m for m in files if m.path.parent == metadata.path.parent}
    stem = metadata.path.stem.lower()
    if tile_index := siblings.get(f"{stem}.til"):
        names = re.findall(r'filename\s*=\s*"([^"]+)"', tile_index.read_text())
    else:
        names = [
            n
            for n in siblings
            if n.endswith(RASTERS) and re.sub(r"_r\d+c\d+", "", n).startswith(f"{stem}.")
        ]
    if missing := [name for name in names or [f"{stem}.tif"] if name.lower() not in siblings]:
        raise InputError(f"its image {missing[0]} is missing. Download the delivery again.")
    return tuple(siblings[name.lower()].gdal_path for name in names)
