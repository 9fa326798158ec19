"""The pipeline of an optical site."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import pandas as pd
from pyproj import CRS

from leadline.config.sites import OpticalSite
from leadline.core.grid import Grid
from leadline.optics.prepare import open_scene, prepare_scene
from leadline.optics.scene import Scene
from leadline.orchestration.findings import Findings
from leadline.orchestration.pipeline import Pipeline
from leadline.soundings.screening import require_enough
from leadline.soundings.site import screen
from leadline.soundings.tides import WaterLevels

if TYPE_CHECKING:
    from leadline.optics.source import OpticalSource


class OpticalPipeline(Pipeline[OpticalSite, Scene]):
    """Only a scene's corrections are stored. Each job opens the image from the config."""

    band_edges_m = (0, 5, 10)
    study_design = "leadline.evaluation.experiments:OPTICAL_DESIGN"
    data_description = "imagery"
    preview_size = 1100
    experiment_sections = "leadline.report.experiments:build_optical_sections"
    paper_section = "leadline.report.optical_paper:build_optical_section"

    def check_source(self, findings: Findings) -> Scene | None:
        scene = None
        with findings.collect_errors("image"):
            scene = self.prepare_source()
            grid, imagery = scene.frame, scene.imagery
            acquisition = f"; taken {imagery.time:%Y-%m-%d %H:%M} UTC" if imagery.time else ""
            findings.descriptions += [
                f"image: {imagery.description}; {grid.width} × {grid.height} pixels of "
                f"{grid.cell_m[0]:.3g} m in {CRS(grid.crs).name}; {grid.extent}; "
                f"bands {', '.join(imagery.layers)}{acquisition}",
                f"atmosphere: {scene.atmosphere.description}",
                f"glint: {scene.glint.description}",
            ]
        if scene is None:
            return None
        with findings.collect_errors("tide"):
            tide = WaterLevels(self.site.tide, scene.imagery.time)
            blank_count = 0 if tide.table is None else tide.table.attrs["blank"]
            gaps = f"; rows with no level or time: {blank_count:,}" * bool(blank_count)
            findings.descriptions.append(f"tide: {tide.at_image:+.2f} m at image time{gaps}")
            return scene
        return None

    def prepare_source(self) -> Scene:
        site = self.site
        return prepare_scene(site.image, site.correction, site.area, site.protocol == "paper")

    def open_grid_and_tide(self) -> tuple[Grid, WaterLevels]:
        scene = open_scene(self.site.image, self.site.area)
        return scene.frame, WaterLevels(self.site.tide, scene.imagery.time)

    def screen_soundings(self, table: pd.DataFrame, source: Scene, role: str) -> None:
        screen(table, source, training=role == "depths")
        if role == "depths" and not self.site.model.startswith("hybrid"):
            require_enough(table)

    def pack_source(self, source: Scene) -> Any:
        return {"grid": source.grid, "glint": source.glint, "atmosphere": source.atmosphere}

    def unpack_source(self, state: Any) -> Scene:
        return replace(open_scene(self.site.image, self.site.area), **state)

    def pack_predictors(self, predictors: OpticalSource) -> Any:
        scene, cache = self.pack_source(predictors.scene), predictors.caches[0, 0]
        return {"scene": scene, "prior": predictors.prior, "cache": cache}

    def unpack_predictors(self, state: Any, device: str) -> OpticalSource:
        from leadline.optics.source import OpticalSource

        prior = replace(state["prior"], device=device)
        return OpticalSource(self.unpack_source(state["scene"]), prior, {(0, 0): state["cache"]})
