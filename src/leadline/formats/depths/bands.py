"""Select the band or variable of a raster that holds depths."""

import re
from collections.abc import Sequence

from rasterio.enums import ColorInterp
from rasterio.io import DatasetReader

from leadline.errors import InputError
from leadline.formats.depths.columns import DEPTH_NAMES, REDUCED_DEPTH_NAME
from leadline.formats.depths.discovery import OTHER_PRODUCT
from leadline.formats.files import UnrelatedFileError
from leadline.formats.text.headings import parse_heading

_OTHER_QUANTITY = re.compile(
    rf"{OTHER_PRODUCT.pattern}|density|deviation|intensity|amplitude|contributor|hypothes|rugosity"
    r"|(?<![a-z])(std|sd|sigma|variance|count|error|slope|aspect|mask|quality|tid|sid)(?![a-z])",
    re.I,
)
# In order of preference: a depth, then the central statistic of a cell's depths.
_DEPTH_PATTERNS = (
    "|".join((*DEPTH_NAMES, REDUCED_DEPTH_NAME)),
    "(depth|elevation|z)?(mean|average|avg)(depth|elevation|z)?",
    "(depth|elevation|z)?median(depth|elevation|z)?",
    "(?!.*(min|max|shoal|deep|range|diff)).*(depth|elev|bathy).*",
)


def select_label(labels: Sequence[str], selection: int | str | None, key: str) -> int:
    """Return the index, from 0, of the band or variable that holds depths.

    Parameters
    ----------
    labels
        Description of each band, empty if it has none, or name of each variable.
    selection
        Configured label, or number from 1.
    key
        Config key of `selection`, for error messages.
    """
    listing = ", ".join(f"{n} ({label or 'unnamed'})" for n, label in enumerate(labels, 1))
    if selection is not None:
        for index, label in enumerate(labels):
            if str(selection).casefold() in (str(index + 1), label.casefold()):
                return index
        raise InputError(f"{key} is '{selection}', but its {key}s are {listing}.")
    candidates = [i for i, label in enumerate(labels) if not _OTHER_QUANTITY.search(label)]
    if not candidates:
        raise UnrelatedFileError(f"no {key} is labelled as depth: {listing}. Set {key} if one is.")
    for pattern in _DEPTH_PATTERNS:
        if matches := [
            i for i in candidates if re.fullmatch(pattern, parse_heading(labels[i]).name)
        ]:
            candidates = matches
            break
    if len(candidates) > 1:
        raise InputError(f"its {key}s are {listing}. Set {key} to the one that holds depths.")
    return candidates[0]


def select_band(raster: DatasetReader, selection: int | str | None) -> int:
    """Return the number, from 1, of the band that holds depths.

    Parameters
    ----------
    raster
        Open dataset.
    selection
        Configured `band`, which disables every test of the content.
    """
    labels = [
        "mask" if colour == ColorInterp.alpha else description or ""
        for description, colour in zip(raster.descriptions, raster.colorinterp, strict=True)
    ]
    if selection is None:
        is_rgb = raster.count >= 3 and raster.dtypes[0] == "uint8"
        if is_rgb or ColorInterp.palette in raster.colorinterp:
            raise UnrelatedFileError(
                "it is a colour image: its bands hold RGB or palette values, not depths. "
                "Export the depths as a floating-point grid, or set band if one holds them."
            )
    return select_label(labels, selection, "band") + 1
