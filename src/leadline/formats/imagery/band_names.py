"""Identify a band from its description or file name: `blue`, `B02`, `SR_B2` or `rhos_492`."""

import re
from typing import NamedTuple

from leadline.core.sensors import BAND_NUMBERS, SENSORS

# Prefixes of ACOLITE, USGS and Earth Engine, in order of preference.
QUANTITY_LEVELS = {
    "rhos": "surface",
    "sr": "surface",
    "rhow": "surface",
    "rrs": "rrs",
    "rhot": "toa",
    "toa": "toa",
    "lt": "radiance",
    "radiance": "radiance",
}
CLASSIFICATION_BANDS = ("scl", "qa_pixel", "qa60")
# STAC's common names, and those of Maxar and Planet.
ALIASES = {
    "coastal_blue": "coastal",
    "coastal_aerosol": "coastal",
    "rededge": "red_edge",
    "rededge1": "red_edge",
    "nir1": "nir",
    "near_infrared": "nir",
}
# Sentinel-2's band 8A is 32 nm from band 8 and may replace it; band 7 is 50 nm away and may not.
MAX_WAVELENGTH_ERROR_NM = 35
NARROW_NIR_ERROR_NM = 32


class BandMatch(NamedTuple):
    """The band that a label denotes, and how it ranks among labels of the same band.

    Attributes
    ----------
    name
        Spectral band, or one of `CLASSIFICATION_BANDS`.
    wavelength_error_nm
        Distance from the centre of the sensor's band.
    has_prefix
        Whether other words precede the band, as in `turbidity_B4`.
    resolution_m
        Pixel size stated in the label, as in `B02_20m`; 0 if there is none.
    """

    name: str
    wavelength_error_nm: float
    has_prefix: bool
    resolution_m: int


def parse_quantity(label: str) -> str | None:
    """Return the key of `QUANTITY_LEVELS` that a label states, if any.

    Parameters
    ----------
    label
        Band description or file name.

    >>> parse_quantity("S2A_L2W_Rrs_492")
    'rrs'
    """
    pattern = rf"(?:^|_)({'|'.join(QUANTITY_LEVELS)})(?=_?(?:b|band)?\d|_[a-z]+$|$)"
    return next(reversed(re.findall(pattern, _normalise_label(label))), None)


def match_band(label: str, sensor: str, is_file_name: bool = False) -> BandMatch | None:
    """Return the band that a label denotes, if any.

    Parameters
    ----------
    label
        Band description, or file name without its suffix.
    sensor
        Key of `SENSORS`.
    is_file_name
        In a description, `b2` and `Band 2` are software defaults that give only the position in
        the file. In a file name they are the sensor's band number.

    >>> match_band("B8A", "sentinel2a").name
    'nir'
    """
    text = _normalise_label(label)
    resolution = re.search(r"_(\d+)m$", text)
    text = text[: resolution.start()] if resolution else text
    resolution_m = int(resolution[1]) if resolution else 0
    numbers = BAND_NUMBERS[sensor]
    narrow_error_nm = NARROW_NIR_ERROR_NM if sensor.startswith("sentinel2") else 0

    words = [*ALIASES, *SENSORS[sensor], *CLASSIFICATION_BANDS, "nir08"]
    is_band_number = is_file_name or re.search(r"B\d|b0\d|b8a", label)
    number_matches = [*re.finditer(r"(?:^|_)(?:b|band_?)0?(\d+a?)(?=_|$)", text)]
    name, error_nm = None, 0.0
    if match := re.search(rf"(?:^|_)({'|'.join(words)})$", text):
        name = ALIASES.get(match[1], match[1])
        if name == "nir08":
            name, error_nm = "nir", narrow_error_nm
    elif is_band_number and number_matches:
        match = number_matches[-1]
        name = {str(number): band for band, number in numbers.items()}.get(match[1])
        if match[1] == "8a" and narrow_error_nm:
            name, error_nm = "nir", narrow_error_nm
    elif match := re.search(r"(?<![\d.])(\d{3}(?:\.\d+)?|0\.\d+)_?(nm|nanometers|um)?$", text):
        wavelength_nm = float(match[1]) * (1000 if float(match[1]) < 1 else 1)
        name, error_nm = _match_wavelength(wavelength_nm, sensor)
    if match is None or name not in (*SENSORS[sensor], *CLASSIFICATION_BANDS):
        return None
    return BandMatch(str(name), error_nm, match.start() > 0, resolution_m)


def _normalise_label(label: str) -> str:
    """Lower-case a label, join its words with underscores, and drop any tile suffix."""
    text = re.sub(r"[^a-z0-9.]+|\.(?!\d)", "_", label.lower().replace("µ", "u")).strip("_")
    return re.sub(r"_(\d{10}_\d{10}|r\d+c\d+)$", "", text)


def _match_wavelength(wavelength_nm: float, sensor: str) -> tuple[str | None, float]:
    for name in BAND_NUMBERS[sensor]:
        band = SENSORS[sensor][name]
        error_nm = abs(wavelength_nm - band.centre_nm)
        if band.low_nm <= wavelength_nm <= band.high_nm and error_nm <= MAX_WAVELENGTH_ERROR_NM:
            return name, error_nm
    return None, 0.0
