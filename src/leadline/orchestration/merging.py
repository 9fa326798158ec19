"""The steps of a merged site."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from leadline.config.sites import MergedSite
from leadline.core.files import write_atomically
from leadline.core.grid import Grid
from leadline.formats.export.cog import DEPTH, QUALITY, write_array
from leadline.maps.layers import (
    SiteExtent,
    Source,
    build_merged_grid,
    read_layer,
    summarise_measured_cells,
)
from leadline.maps.merge import SOURCE, merge_layers
from leadline.orchestration.findings import Findings
from leadline.soundings.store import read_soundings
from leadline.soundings.table import concatenate_soundings, get_accepted_mask


def check_merged_site(
    site: MergedSite, sites: Mapping[str, Any], grids: Mapping[str, Grid]
) -> Findings:
    """Describe the grid of `site`, given all `sites` and the `grids` of their maps, by name."""
    findings = Findings()
    with findings.collect_errors("grid"):
        grid = build_merged_grid(
            site, [SiteExtent(sites[name].kind, grids[name]) for name in site.sites]
        )
        findings.descriptions.append(
            f"grid: {grid.width} × {grid.height} cells of {grid.cell_m[0]:.3g} m; {grid.extent}"
        )
    return findings


def pool_soundings(site: MergedSite, paths: Sequence[str]) -> pd.DataFrame:
    """Concatenate the soundings at `paths`, one per member of `site`, on its datum."""
    tables = list(map(read_soundings, paths))
    for name, table in zip(site.sites, tables, strict=True):
        table["depth"] = table.depth + site.offsets.get(name, 0.0)
    return concatenate_soundings([table for table in tables if len(table)] or tables[:1])


def pool_metrics(site: MergedSite, paths: Sequence[str]) -> pd.DataFrame:
    """Concatenate the mapped model's rows from `paths`: each member's `metrics.csv`."""
    tables = zip(site.sites, map(pd.read_csv, paths), strict=True)
    return pd.concat(
        table[table.model == table.model[0]].assign(site=name) for name, table in tables
    )


def write_merged_maps(
    site: MergedSite,
    sources: Sequence[Source],
    soundings: pd.DataFrame,
    paths: Mapping[str, Path | str],
    tags: Mapping[str, Any],
) -> None:
    """Merge the maps of `sources` and their pooled `soundings` on the grid of `site`.

    `paths` names the files `depth`, `quality` and `source`, which are written with `tags`.
    """
    grid = build_merged_grid(site, sources)
    optical, gravity = (
        [read_layer(source, grid) for source in sources if source.kind == kind]
        for kind in ("optical", "gravity")
    )
    measured = summarise_measured_cells(soundings[get_accepted_mask(soundings)], grid)
    merged = merge_layers(grid, optical, gravity, measured)
    rasters = {
        "depth": (DEPTH, np.array([merged.depth, merged.half_width])),
        "quality": (QUALITY, merged.quality[None]),
        "source": (SOURCE, merged.origin[None]),
    }
    for name, (product, values) in rasters.items():
        with write_atomically(paths[name]) as path:
            write_array(path, grid, product, values, tags)
