"""The steps that differ between gravity and optical sites. Nothing else tests a site's kind."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, ClassVar

import pandas as pd

from leadline.config.sites import FittedSite
from leadline.core.grid import Grid
from leadline.formats.state import read_state, write_state
from leadline.orchestration.findings import Findings
from leadline.soundings.read import read_depths
from leadline.soundings.tides import WaterLevels

if TYPE_CHECKING:
    from leadline.core.raster import RasterSource
    from leadline.gravity.fields import Fields
    from leadline.optics.scene import Scene
    from leadline.survey import Survey


@dataclass(frozen=True)
class Pipeline[SiteType: FittedSite, SourceType: Fields | Scene](ABC):
    """From the config of `site` to its `Survey`.

    Attributes
    ----------
    band_edges_m
        The depths at which the bands of `metrics.csv` start.
    data_description
        What the map is made from, for its report.
    preview_size
        The most cells a side at which the report reads the map.
    study_design, experiment_sections, paper_section
        As `module:name`, so that only the jobs that need them import them: the `StudyDesign` of
        the paper's experiments, and the functions that draw those and the paper's figures.
    """

    site: SiteType
    band_edges_m: ClassVar[tuple[int, ...]]
    study_design: ClassVar[str]
    data_description: ClassVar[str]
    preview_size: ClassVar[int]
    experiment_sections: ClassVar[str]
    paper_section: ClassVar[str]

    @abstractmethod
    def check_source(self, findings: Findings) -> SourceType | None:
        """Record in `findings` what the grids or the image hold. Return them if usable."""

    @abstractmethod
    def prepare_source(self) -> SourceType:
        """Cut the gravity fields, or estimate the scene's corrections."""

    @abstractmethod
    def open_grid_and_tide(self) -> tuple[Grid, WaterLevels]:
        """Return the grid that rasters and clouds of depths are reduced to, and the tide."""

    @abstractmethod
    def screen_soundings(self, table: pd.DataFrame, source: SourceType, role: str) -> None:
        """Give `table`, the site's `depths` or `check` as `role` says, its rejection reasons."""

    def check_soundings(self, table: pd.DataFrame, source: SourceType) -> None:
        """Raise `InputError` if the screened `table` would be refused after screening."""
        return

    def pack_source(self, source: SourceType) -> Any:
        """Return what must be stored of `source` for `unpack_source` to rebuild it."""
        return source

    def unpack_source(self, state: Any) -> SourceType:
        """Invert `pack_source`."""
        return state

    def pack_predictors(self, predictors: Any) -> Any:
        """Return what must be stored of `predictors` for `unpack_predictors` to rebuild them."""
        return predictors

    def unpack_predictors(self, state: Any, device: str) -> RasterSource:
        """Invert `pack_predictors`, for use on the torch `device`."""
        return state

    def read_soundings(self, role: str) -> pd.DataFrame:
        """Read the site's `depths` or `check`, as `role` says, onto its datum."""
        return read_depths(getattr(self.site, role), *self.open_grid_and_tide())

    def write_survey(self, survey: Survey, path: Path) -> None:
        """Store `survey` in the HDF5 file `path`."""
        write_state(vars(survey) | {"predictors": self.pack_predictors(survey.predictors)}, path)

    def read_survey(self, path: Path | str, device: str = "cpu") -> Survey:
        """Return what `write_survey` stored in `path`, for use on the torch `device`."""
        from leadline.survey import Survey

        state = read_state(path)
        return Survey(**state | {"predictors": self.unpack_predictors(state["predictors"], device)})


def build_pipeline(site: FittedSite) -> Pipeline[Any, Any]:
    """Return the pipeline of a gravity or optical `site`."""
    return resolve_name(site.pipeline)(site)
