"""Parse a column heading or band label into a name, a unit and a vertical datum."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache

from leadline.core.units import UNIT_SPELLINGS, find_unit

ELLIPSOID = "the ellipsoid"
# Patterns match lower-case words separated by single spaces. The first match applies.
DATUM_PATTERNS = {
    "MLLW": "mllw|mean lower low water",
    "MLWS": "mlws|mean low water springs?",
    "MLW": "mlw|mean low water",
    "MHHW": "mhhw|mean higher high water",
    "MHWS": "mhws|mean high water springs?",
    "MHW": "mhw|mean high water",
    "MSL": "l?msl|amsl|mean sea level",
    "LAT": "lat|lowest astronomical tide",
    "NAVD88": "navd|north american vertical datum(?: of)? 1988",
    "NGVD29": "ngvd|national geodetic vertical datum(?: of)? 1929",
    "PRVD02": "prvd",
    "IGLD85": "igld ?(?:19)?85",
    "EGM2008": "egm ?(?:20)?08",
    "EGM96": "egm ?96",
    "AHD": "ahd",
    "NAP": "nap",
    "ODN": "odn",
    ELLIPSOID: r"ellips?|ellipsoid\w*|ellipse|ell|hae|wgs ?84|grs ?80|nad ?83|etrs|itrf",
}
_UNITS = "|".join(UNIT_SPELLINGS)
_JOINED_UNIT = re.compile(
    rf"(depth|sounding|elev|elevation|height|level|^z|mllw|mlw|msl|mhw|navd)(?:in)?({_UNITS})"
    r"(?![a-z])"
)
_INITIALISM = re.compile(r"(?<![a-z])(?:[a-z](\. ?|[_ -])[a-z](?:\1[a-z])+|u\.s)(?![a-z])")
_BRACKETS = re.compile(r"[(\[].*?[)\]]")
_QUALIFIERS = {*UNIT_SPELLINGS, "deg", "degrees", "dd", "in", "utc", "gmt"}


@dataclass(frozen=True)
class Heading:
    """A parsed column heading.

    Attributes
    ----------
    text
        The heading as written.
    name
        Its lower-case letters and digits, without units and bracketed text.
    unit
        The key of `METRES_PER` that it states, if any.
    """

    text: str
    name: str
    unit: str | None


def _normalize_label(text: str) -> str:
    """Convert to lower-case ASCII, join initialisms (M.L.L.W.) and detach units (DepthFt)."""
    text = re.sub("[′’]", "'", text)
    text = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    text = re.sub(r"(?<=[a-z])(?=F|[A-Z]{3})", " ", text).lower()
    text = _INITIALISM.sub(lambda match: re.sub("[^a-z]", "", match[0]), text)
    return _JOINED_UNIT.sub(r"\1 \2", text)


@lru_cache(4096)
def parse_heading(text: str) -> Heading:
    """Split a heading into its name and unit.

    Parameters
    ----------
    text
        Column heading, field name or band label.

    Examples
    --------
    >>> parse_heading("Water Depth (M.L.L.W. ft)")
    Heading(text='Water Depth (M.L.L.W. ft)', name='waterdepth', unit='ft')
    """
    label = _normalize_label(text)
    words = re.findall(r"[a-z0-9]+", _BRACKETS.sub(" ", label))
    name = "".join(words[:1] + [word for word in words[1:] if word not in _QUALIFIERS])
    unprefixed = re.sub(r"^([a-z]?m)[^a-z]", "", label)  # FM_Depth is not in fathoms
    return Heading(
        text, name, find_unit(" ".join(_BRACKETS.findall(label))) or find_unit(unprefixed)
    )


@lru_cache(4096)
def find_datum(text: str) -> str | None:
    """Return the key of `DATUM_PATTERNS` that a label names, if any.

    Parameters
    ----------
    text
        Label of a vertical quantity, or name of a vertical CRS or datum.

    Examples
    --------
    >>> [find_datum(text) for text in ("Z_NAVD88_ft", "meanLowerLowWater", "Depth")]
    ['NAVD88', 'MLLW', None]
    """
    label = _normalize_label(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text))
    words = " ".join(re.findall(r"[a-z0-9]+", label))
    for datum, pattern in DATUM_PATTERNS.items():
        if re.search(rf"(?<![a-z])(?:{pattern})(?![a-z])", words):
            return datum
    return None
