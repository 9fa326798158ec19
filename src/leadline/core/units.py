"""Units of length and their spellings."""

import re

METRES_PER = {
    "m": 1.0,
    "km": 1000.0,
    "dm": 0.1,
    "cm": 0.01,
    "mm": 0.001,
    "inch": 0.0254,
    "ft": 0.3048,
    "us_ft": 1200 / 3937,
    "yd": 0.9144,
    "fathom": 1.8288,
}
UNIT_SPELLINGS = {
    spelling: unit
    for unit, spellings in {
        "m": "m meter meters metre metres masl mbsl",
        "km": "km kilometer kilometers kilometre kilometres",
        "dm": "dm decimeter decimeters decimetre decimetres",
        "cm": "cm centimeter centimeters centimetre centimetres",
        "mm": "mm millimeter millimeters millimetre millimetres",
        "inch": "inch inches",
        "ft": "ft foot feet ift pies pieds",
        "us_ft": "us_ft ftus usft sft usfeet usfoot",
        "yd": "yd yds yard yards",
        "fathom": "fathom fathoms fath fth fm fms",
    }.items()
    for spelling in spellings.split()
}


def find_unit(text: str) -> str | None:
    """Return the key of `METRES_PER` for the first unit in a text, if any.

    Parameters
    ----------
    text
        Heading or label.

    Examples
    --------
    >>> [find_unit(text) for text in ("metres above MSL", "US survey foot", "Foot_US", "mGal")]
    ['m', 'us_ft', 'us_ft', None]
    """
    words = re.findall(r"[a-z]+", text.lower().replace("(')", " ft").replace("(in)", " inch"))
    spellings = [word for word in words if word in UNIT_SPELLINGS]
    if len(spellings) > 1 and spellings[0] == "m" and re.search(r"\bm\. ?[a-z]", text.lower()):
        del spellings[0]  # an initial, as in "M.LLW ft"
    unit = UNIT_SPELLINGS[spellings[0]] if spellings else None
    return "us_ft" if unit == "ft" and "us" in words else unit


def is_unit(text: str) -> bool:
    """Test whether a text is a unit of length and nothing else.

    Parameters
    ----------
    text
        Content of one cell.
    """
    words = set(re.findall(r"[a-z0-9]+", text.lower())) - {"us", "survey", "international"}
    return len(words) == 1 and words <= UNIT_SPELLINGS.keys()
