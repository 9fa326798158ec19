"""The pipeline of a gravity site."""

import numpy as np
import pandas as pd

from leadline.config.inputs import GridFile
from leadline.config.sites import GravitySite
from leadline.core.grid import Grid
from leadline.core.limits import DEEPEST_OCEAN_M
from leadline.errors import InputError
from leadline.formats.grids.lattice import read_grid
from leadline.gravity.fields import (
    FIELD_RANGES,
    Fields,
    build_region_grids,
    read_field,
    read_fields,
)
from leadline.orchestration.findings import Findings
from leadline.orchestration.pipeline import Pipeline
from leadline.soundings.consistency import require_distinct_reference
from leadline.soundings.site import screen
from leadline.soundings.tides import WaterLevels


class GravityPipeline(Pipeline[GravitySite, Fields]):
    """The first of the site's references screens soundings and marks land."""

    band_edges_m = (0, 1000, 3000, 4500)
    study_design = "leadline.evaluation.experiments:GRAVITY_DESIGN"
    data_description = "satellite gravity"
    preview_size = 30_000  # spectra and differences need every cell
    experiment_sections = "leadline.report.experiments:build_gravity_sections"
    paper_section = "leadline.report.gravity_paper:build_gravity_section"

    @property
    def _reference(self) -> GridFile | None:
        return next(iter(self.site.references.values()), None)

    def check_source(self, findings: Findings) -> Fields | None:
        site, problem_count = self.site, len(findings.problems)
        grid = build_region_grids(site.region, site.cell_arcmin)[1]
        findings.descriptions.append(f"region: {grid.extent}; {grid.width} × {grid.height} cells")
        for name, file in site.gravity:
            with findings.collect_errors(key := f"gravity.{name}"):
                if file:
                    values = read_field(name, file, grid, grid)
                    findings.descriptions.append(_describe_grid(key, values, FIELD_RANGES[name][0]))
        for name, reference in site.references.items():
            with findings.collect_errors(key := f"references.{name}"):
                findings.descriptions.append(
                    _describe_grid(key, _read_elevation(reference, grid), "m")
                )
        with findings.collect_errors("depths"):
            require_distinct_reference(site.depths + site.check, site.references)
        with findings.collect_errors("gravity"):
            if len(findings.problems) == problem_count:
                return self.prepare_source()
        return None

    def prepare_source(self) -> Fields:
        return read_fields(
            self.site.gravity, self.site.region, self._reference, self.site.cell_arcmin
        )

    def open_grid_and_tide(self) -> tuple[Grid, WaterLevels]:
        return build_region_grids(self.site.region, self.site.cell_arcmin)[0], WaterLevels()

    def screen_soundings(self, table: pd.DataFrame, source: Fields, role: str) -> None:
        screen(table, source, self.site.screening, self._reference, training=role == "depths")

    def check_soundings(self, table: pd.DataFrame, source: Fields) -> None:
        from leadline.survey import mask_dry_basins

        mask_dry_basins(source, table)


def _describe_grid(key: str, values: np.ndarray, unit: str) -> str:
    low, high, fraction = np.nanmin(values), np.nanmax(values), np.isfinite(values).mean()
    return f"{key}: {low:.0f} to {high:.0f} {unit}, over {fraction:.0%} of the region"


def _read_elevation(reference: GridFile, grid: Grid) -> np.ndarray:
    values = read_grid(reference, grid)
    if np.isnan(values).all():
        raise InputError(f"{reference.path}: it has no values in the region, {grid.extent}.")
    if not -DEEPEST_OCEAN_M < (minimum := np.nanmin(values)) < 0:
        raise InputError(
            f"{reference.path}: its minimum is {minimum:.0f}, which is not the elevation of a "
            "seabed in metres. For depths, set scale: -1; for feet, scale: 0.3048."
        )
    return values
