"""The inputs of a site's report."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from rasterio.windows import Window, intersection

from leadline.core.grid import Grid, pad_window
from leadline.evaluation.metrics import ALL
from leadline.formats.grids.lattice import read_grid
from leadline.survey import Survey

SPLIT_NAMES = {
    "map": "the mapped cells",
    "blocks": "withheld blocks",
    "points": "the papers' point-wise split",
    "tracks": "withheld tracks",
    "check": "the independent check survey",
}


@dataclass(frozen=True)
class Results:
    """A site's config, data, scores and map previews. Depths and half-widths are in metres."""

    site: Any
    survey: Survey
    soundings: pd.DataFrame
    held_out: dict[str, pd.DataFrame]  # by model
    metrics: pd.DataFrame
    diagnostics: dict[str, Any]  # of the mapped model's fit
    grid: Grid  # of the previews below
    depth: np.ndarray
    half_width: np.ndarray
    quality: np.ndarray

    @property
    def headline_split(self) -> str:
        """The first configured validation split, which the summary reports."""
        return self.site.validation.splits[0]

    @property
    def paper_split(self) -> str:
        """The split for the papers' figures: `points` if configured, else the headline split."""
        return "points" if "points" in self.site.validation.splits else self.headline_split

    @property
    def paper_split_name(self) -> str:
        """The display name of `paper_split`."""
        return SPLIT_NAMES[self.paper_split]

    def get_scores(self, split: str, model: str | None = None) -> pd.Series:
        """Return the scores over all depths of `model` (default: the mapped one) on `split`. If it
        was not scored, `n` is 0 and the rest are NaN."""
        table = self.metrics.set_index(["model", "split", "band"])
        row = table.reindex([(model or self.site.model, split, ALL)]).iloc[0]
        return row.fillna({"n": 0})

    def get_errors(self, split: str, model: str | None = None) -> pd.DataFrame:
        """Return the validation points of `split` that `model` (default: the mapped one) predicted,
        with `error`: predicted minus measured depth, in metres."""
        table = self.held_out[model or self.site.model]
        table = table[table.split == split]
        return table.assign(error=table.predicted - table.measured).dropna(subset="error")

    @cached_property
    def references(self) -> dict[str, np.ndarray]:
        """The depths in metres of each overlapping reference, on `grid`; NaN where unmapped."""
        files = getattr(self.site, "references", {})
        depths = {name: 0 * self.depth - read_grid(file, self.grid) for name, file in files.items()}
        return {name: depth for name, depth in depths.items() if np.isfinite(depth).any()}

    @property
    def block_size_m(self) -> float:
        """The side length of the spatial validation blocks."""
        return self.held_out[self.site.model].attrs["block_size_m"]

    def get_fold_diagnostics(self, model: str) -> dict[str, Any]:
        """Return the diagnostics of the fit of `model` on `paper_split`; empty if not scored."""
        by_split = self.held_out[model].attrs["diagnostics"] if model in self.held_out else {}
        return by_split.get(self.paper_split, {})

    @cached_property
    def sounded_grid(self) -> Grid:
        """The result of `compute_sounded_grid` for the survey."""
        return compute_sounded_grid(self.survey)


def compute_sounded_grid(survey: Survey) -> Grid:
    """Return the output grid of `survey`, cropped to the padded bounding box of its soundings, or
    uncropped if it has none."""
    source, points = survey.predictors, survey.samples
    if not len(points):
        return source.output_grid
    index_ranges = [
        (int(values.min()), int(values.max()) + 1) for values in (points.row, points.col)
    ]
    window = pad_window(Window.from_slices(*index_ranges, boundless=True), 20)
    return source.grid.crop(
        intersection(window, source.grid.window_of(source.output_grid), source.grid.whole)
    )
