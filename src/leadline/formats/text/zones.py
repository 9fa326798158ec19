"""Convert local clock times to UTC, and refuse a fixed offset across daylight saving."""

import re
from contextlib import suppress

import numpy as np
import pandas as pd

from leadline.config.inputs.depths import TextFile
from leadline.errors import InputError

_HOUR = np.timedelta64(1, "h")
_UTC_OFFSET = re.compile(
    r"(?:UTC|GMT)(?:\s*([-+])\s*(\d\d?):?(\d\d)?+(?::00)?+)?+(?![-+.,: ]?\d)", re.IGNORECASE
)
# Standard and daylight time in one label: NOAA's LST/LDT, or EST EDT, GMT/BST or CET/CEST.
_SEASONAL_LABEL = re.compile(r"(?=.*\b[A-Z]{1,2}ST\b)(?=.*\b(?:[A-Z]{1,2}DT|GMT|[CEW]ET)\b)")


def convert_to_utc(times: np.ndarray, label: str, source: TextFile) -> np.ndarray:
    """Convert local times to UTC. One that is nonexistent, or remains ambiguous, becomes NaT.

    Parameters
    ----------
    times
        Local times as `datetime64[ms]`, in file order.
    label
        The table's description of its clock, such as `Time (UTC+8)`.
    source
        Supplies `time_zone` or `utc_offset`, which override `label`.
    """
    if source.time_zone:
        local = pd.DatetimeIndex(times).tz_localize(source.time_zone, "NaT", "NaT")
        if local.hasnans and times[0] < times[-1]:
            with suppress(ValueError):  # the order of the rows may not resolve a repeated hour
                local = pd.DatetimeIndex(times).tz_localize(source.time_zone, "infer", "NaT")
        return local.tz_convert(None).to_numpy("datetime64[ms]")
    stated_hours = parse_utc_offset(label)
    if _has_seasonal_label(times, label) or (stated_hours is None and _has_clock_change(times)):
        raise InputError(
            f"its clock ('{label or 'no heading'}') follows daylight saving, which no utc_offset "
            "describes. Set time_zone instead, such as America/New_York or UTC."
        )
    hours = stated_hours if source.utc_offset is None else source.utc_offset
    if hours is None:
        raise InputError(
            "its times name no clear zone. Set utc_offset, to 0 if they are in UTC, or time_zone."
        )
    return times - np.timedelta64(round(hours * 3_600_000), "ms")


def parse_utc_offset(label: str) -> float | None:
    """Return the hours ahead of UTC that a label states unambiguously.

    Parameters
    ----------
    label
        Heading of a column of times.

    Examples
    --------
    >>> [parse_utc_offset(z) for z in ("GMT", "UTC – 4", "UTC+0530", "UTC+5.30", "UTC 10")]
    [0.0, -4.0, 5.5, None, None]
    """
    match = _UTC_OFFSET.search(re.sub("[−–—]", "-", label))
    if not match or ("local" in label.lower() and not match[1]):
        return None
    return (int(match[2] or 0) + int(match[3] or 0) / 60) * (-1 if match[1] == "-" else 1)


def _has_seasonal_label(times: np.ndarray, label: str) -> bool:
    """Test for a label of daylight saving. NOAA's is irrelevant to a table of winter months."""
    if "LDT" not in label.upper():
        return bool(_SEASONAL_LABEL.search(label))
    zoned = pd.DatetimeIndex(times).tz_localize("America/New_York", "NaT", "NaT")
    return bool((zoned.tz_convert(None) - pd.DatetimeIndex(times) != 5 * _HOUR).any())


def _has_clock_change(times: np.ndarray) -> bool:
    """Test whether a regular series skips or repeats one hour, when clocks usually change."""
    if len(steps := np.diff(times)) < 3 or (interval := np.median(steps)) > _HOUR:
        return False
    is_isolated = (steps[:-2] == interval) & (steps[2:] == interval)
    if not (is_change := is_isolated & (np.abs(steps[1:-1] - interval) == _HOUR)).any():
        return False
    before = pd.DatetimeIndex(times[1:-2][is_change])
    is_sunday_night = (before.day_of_week == 6) & (before.hour < 4)
    return bool((is_sunday_night & before.month.isin((3, 4, 9, 10, 11))).any())
