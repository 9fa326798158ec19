"""Select the band, variable or file that holds a grid's values, by name."""

import re
from collections.abc import Sequence

ANCILLARY_WORDS = re.compile(
    r"\b(uncert\w*|unc|tvu|thu|err|errors?|accuracy|sigma|std\w*|sd|deviation|variance|half width"
    r"|min|max|minimum|maximum|shoal\w*|deepest|range|count|n|num\w*|density|hits|hypothes\w*"
    r"|weights?|tid|sid|source|contributor|quality|flags?|mask|alpha|distance|dist"
    r"|backscatter|intensity|hillshade|slope|readme|licen[cs]e)\b"
)
VALUE_WORDS = re.compile(
    r"\b(z|depth|elev\w*|height|bathy\w*|topo\w*|mean|median|grav\w*|anomaly|faa|gradient|vgg"
    r"|curv|east|north|offset|separation|undulation)\b"
)


def drop_ancillary_names(names: Sequence[str]) -> list[str]:
    """Drop names of uncertainties, counts, extremes and other ancillary data.

    Parameters
    ----------
    names
        Names of bands, variables or files. A single name is always kept.

    >>> drop_ancillary_names(["gebco_2024.nc", "gebco_2024_tid.nc"])
    ['gebco_2024.nc']
    """
    return [n for n in names if len(names) == 1 or not ANCILLARY_WORDS.search(_split_words(n))]


def select_value_name(names: Sequence[str]) -> str | None:
    """Return the one name that denotes the values, or None if that is ambiguous.

    Parameters
    ----------
    names
        Names of bands or variables.

    >>> select_value_name(["Density", "Depth", "Uncertainty"])
    'Depth'
    """
    candidates = drop_ancillary_names(names)
    if len(candidates) > 1:
        candidates = [name for name in candidates if VALUE_WORDS.search(_split_words(name))]
    return candidates[0] if len(candidates) == 1 else None


def _split_words(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", name).lower()
