"""Test the soundings of an optical site against its image."""

import numpy as np
import pandas as pd
from rasterio.windows import Window

from leadline.core.grid import group_by_window, round_to_cell
from leadline.core.limits import MIN_SOUNDINGS
from leadline.core.parallel import map_in_threads
from leadline.core.quality import Quality
from leadline.errors import InputError
from leadline.optics.scene import Scene
from leadline.soundings.screening import (
    is_representative,
    require_enough,
    require_plausible,
    require_shallow,
    screen_basics,
)
from leadline.soundings.table import describe_files, get_accepted_mask, reject_rows

REASONS = {Quality.LAND: "on land", Quality.CLOUD: "under cloud", Quality.NO_DATA: "on image fill"}
MAX_SAMPLE_ROW_COUNT, SAMPLE_WINDOW_COUNT = 100_000, 3
SIGNIFICANCE_LEVEL = 0.01


def _sample_pixels(
    table: pd.DataFrame, rows: np.ndarray, scene: Scene, window_count: int | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Return the `Quality`, and blue and green Rrs, at `rows` in the fullest windows."""
    row, col = map(round_to_cell, scene.grid.locate(table.lon.iloc[rows], table.lat.iloc[rows]))
    quality = np.full(len(rows), Quality.NO_DATA, np.uint8)
    blue_green = np.full((2, len(rows)), np.nan, np.float32)
    bands = np.array([[list(scene.imagery.layers).index(name)] for name in ("blue", "green")])

    def sample_window(item: tuple[np.ndarray, Window]) -> None:
        group, window = item
        rrs, codes = scene.read(window)
        pixels = row[group] - window.row_off, col[group] - window.col_off
        quality[group], blue_green[:, group] = codes[pixels], rrs[bands, *pixels]

    groups = sorted(group_by_window(row, col), key=lambda item: -len(item[0]))
    list(map_in_threads(sample_window, groups[:window_count]))
    return quality, blue_green


def require_under_water(table: pd.DataFrame, scene: Scene, water_level: float) -> int:
    """Raise `InputError` if the image contradicts the sign of the depths.

    Parameters
    ----------
    table
        Soundings, after `screen_basics`.
    scene
        The site's image.
    water_level
        Tide at image time, in metres above the datum.

    Returns
    -------
    int
        Number of sampled soundings on water pixels.
    """
    step = len(table) // MAX_SAMPLE_ROW_COUNT + 1
    rows = np.flatnonzero(table.rejected.iloc[::step].isin(["", "above the water"])) * step
    quality, (blue, green) = _sample_pixels(table, rows, scene, SAMPLE_WINDOW_COUNT)
    columns = {"depth": table.depth.to_numpy()[rows], "file": table.file.array[rows]}
    water = pd.DataFrame(columns | {"blue": blue, "green": green})[quality == Quality.MAPPED]
    if is_representative(len(water), len(rows)):
        require_plausible(describe_files(table), water.depth.to_numpy(), water_level)
    drying_fractions = (water.depth < 0).groupby(water.file, observed=True).mean()
    for file in drying_fractions.index[drying_fractions > 0.75]:
        if _is_inverted(samples := water[water.file == file]):
            raise InputError(
                f"{file}: its depths lie above the datum, typically by "
                f"{-samples.depth.median():.1f} m, and decrease where the image shows deeper "
                "water. Reverse positive."
            )
    return len(water)


def _is_inverted(samples: pd.DataFrame) -> bool:
    """Test whether greater depths are brighter and greener, the opposite of attenuation.

    Under a large tide, reversed depths resemble a drying bank. The ratio of blue to green rises
    with depth over any bottom (Stumpf et al. 2003), and so tells them apart.
    """
    from scipy.stats import kendalltau

    samples = samples[(samples.blue > 0) & (samples.green > 0)]
    if len(samples) < 3:
        return False
    ratio_trend = kendalltau(samples.depth, samples.blue / samples.green, alternative="less")
    is_brighter = kendalltau(samples.depth, samples.green).statistic > 0
    return bool(is_brighter and ratio_trend.pvalue < SIGNIFICANCE_LEVEL)


def screen_by_image(table: pd.DataFrame, scene: Scene) -> None:
    """Reject, in place, soundings on land, cloud or fill; raise `InputError` if few remain.

    Parameters
    ----------
    table
        Soundings, after `screen_basics`.
    scene
        The site's image.
    """
    rows = np.flatnonzero(get_accepted_mask(table))
    quality, _ = _sample_pixels(table, rows, scene)
    for code, reason in REASONS.items():
        reject_rows(table, rows[quality == code], reason)
    water_count = np.sum(quality == Quality.MAPPED)
    if len(rows) >= MIN_SOUNDINGS and water_count < 0.02 * len(rows):
        fractions = ", ".join(f"{np.mean(quality == c):.0%} {r}" for c, r in REASONS.items())
        raise InputError(
            f"{scene.path}: it shows water at only {water_count} of {len(rows):,} depths "
            f"({fractions}). Use a clearer scene, or check image.bands and image.scale."
        )


def screen_against_scene(table: pd.DataFrame, scene: Scene, training: bool = True) -> None:
    """Apply every test of an optical site to `table`, in place.

    Parameters
    ----------
    table
        Result of `read_depths`. It may be empty.
    scene
        The site's image.
    training
        Whether a model learns from it, in which case it must have usable depths.
    """
    if table.empty:
        return
    water_level = table.attrs["water_level"]
    screen_basics(table, scene.frame, water_level)
    require_under_water(table, scene, water_level)
    require_shallow(table)
    screen_by_image(table, scene)
    if training:
        require_enough(table, min_count=1)
