"""The top of the config, and its three kinds of site."""

import re
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, field_validator, model_validator

from leadline.config.base import CASE_INSENSITIVE, ONE_OR_MANY, Name, Section, suggest_choice
from leadline.config.inputs import Area, DepthSources, GravityFiles, GridFile, Image, Region, Tide
from leadline.config.methods import Correction, Experiments, ModelSettings, Screening, Validation
from leadline.config.models import MODELS, PAPER_OPTICAL_MODELS
from leadline.core.limits import MAX_GRAVITY_CELLS, MIN_SOUNDINGS

UNSPECIFIED = "unspecified"
Device = Annotated[Literal["cpu", "cuda"], CASE_INSENSITIVE]


def is_same_datum(one: str | None, other: str | None) -> bool:
    """Say whether two datums can be taken as one: they match, or one is not named."""
    names = {" ".join((name or UNSPECIFIED).split()).casefold() for name in (one, other)}
    return len(names - {UNSPECIFIED}) < 2


class FittedSite(Section):
    """What gravity and optical sites share."""

    # The pipeline class; the keys that define the site's variables; the keys of the files that
    # are opened with them in every later job; and the papers' experiments, with their maps.
    pipeline: ClassVar[str]
    source_keys: ClassVar[tuple[str, ...]]
    streamed_keys: ClassVar[tuple[str, ...]] = ()
    studies: ClassVar[tuple[str, ...]]
    experiment_models: ClassVar[tuple[str, ...]] = ()

    kind: Name
    """`gravity`, `optical` or `merged`."""
    depths: DepthSources = []
    """Measured depths to learn from: one source or a list. Optional for an optical site whose
    `model` is `hybrid` or `hybrid_image`."""
    check: DepthSources = []
    """An independent survey, used for scoring only."""
    datum: str = UNSPECIFIED
    """The name of the site's vertical datum. Default: the one that its depths name."""
    model: Name = "hybrid"
    """The model that is mapped."""
    compare: Annotated[list[Name], ONE_OR_MANY] = []
    """Models scored beside it. Default: all for gravity; `stumpf`, `rf` and `rf_uqaa` for
    an optical site with depths."""
    protocol: Annotated[Literal["leadline", "paper"], CASE_INSENSITIVE] = "leadline"
    """`paper` makes the paper's model, split, screen and training count the defaults. At an optical
    site it also removes glint exactly as published, does not register the image to the soundings,
    and keeps soundings past the extinction depth in training."""
    training_points: int | None = Field(None, ge=MIN_SOUNDINGS)
    """Train each model on a random sample of this size. Default: all, or 4,000 for the optical
    paper's models."""
    model_settings: ModelSettings = ModelSettings()
    """Settings of the published models."""
    validation: Validation = Validation()
    """How soundings are withheld for scoring."""
    experiments: Experiments = Experiments()
    """The runs behind `experiments.html`."""
    seed: int = Field(0, ge=0, lt=2**31)
    """The same seed gives the same map. Default: the top-level `seed`."""
    device: Device = "cpu"
    """Where the networks of `hybrid`, `hybrid_image` and `fcdnn` run. Default: the top-level
    `device`."""
    tiles: int = Field(1, ge=1, le=10_000)
    """How many jobs predict the map. Default: the top-level `tiles`."""

    @property
    def resident_cell_count(self) -> float:
        """The number of cells that a job holds whole."""
        return 0

    @property
    def scored_models(self) -> list[str]:
        """The mapped model, then those that it is compared with."""
        return list(dict.fromkeys([self.model, *self.compare]))

    def _set_defaults(self, section: Section, **values: Any) -> None:
        for key in values.keys() - section.model_fields_set:
            setattr(section, key, values[key])

    @model_validator(mode="after")
    def _validate_models_and_datums(self) -> Self:
        known = list(MODELS[self.kind])
        for key, names in (("model", [self.model]), ("compare", self.compare)):
            if unknown := [name for name in names if name not in known]:
                raise ValueError(
                    f"{key}: no model '{unknown[0]}': {suggest_choice(unknown[0], known)}"
                )
        if self.protocol == "paper":
            self._set_defaults(self.validation, splits=["points", "blocks"])
        sources = {"depths": self.depths, "check": self.check}
        named = [s.datum for s in self.depths if s.datum and s.offset is None]
        self._set_defaults(self, datum=named[0] if named else UNSPECIFIED)
        for key, source in [(name, source) for name in sources for source in sources[name]]:
            if source.offset is None and not is_same_datum(source.datum, self.datum):
                raise ValueError(
                    f"{key}: {source.path} is on {source.datum} but the site is on {self.datum}: "
                    "give it an offset, as a number or a separation grid"
                )
        return self


class GravitySite(FittedSite):
    """Deep water, from satellite gravity and ship soundings."""

    pipeline = "leadline.orchestration.gravity:GravityPipeline"
    source_keys = ("region", "cell_arcmin", "gravity", "references")
    studies = ("fields", "density_contrast")

    region: Region
    """The area to map. It is widened to whole cells."""
    gravity: GravityFiles
    """The gravity grids."""
    references: dict[str, GridFile] = {}
    """Elevation grids to compare with, by name. The first screens soundings and marks land."""
    screening: Screening = Screening()
    """Which soundings are rejected."""
    cell_arcmin: float = Field(1.0, ge=0.1, le=10)
    """The size of the map's cells."""

    @property
    def resident_cell_count(self) -> float:
        west, south, east, north = self.region.bounds
        return (east - west) * (north - south) * (60 / self.cell_arcmin) ** 2

    @model_validator(mode="after")
    def _apply_defaults(self) -> Self:
        if not self.depths:
            raise ValueError("depths is missing: a gravity site needs ship soundings")
        if any(source.measured_from != "datum" for source in self.depths + self.check):
            raise ValueError("measured_from: only optical sites have a tide")
        if (cell_count := self.resident_cell_count) > MAX_GRAVITY_CELLS:
            raise ValueError(
                f"region holds {cell_count:,.0f} cells and the limit is {MAX_GRAVITY_CELLS:,}: "
                "check that west and east are not swapped, or split it into several sites"
            )
        self._set_defaults(self, compare=list(MODELS["gravity"]))
        if self.protocol == "paper":
            self._set_defaults(self, model="fcdnn")
            self._set_defaults(self.screening, tracks=False)
        return self


class OpticalSite(FittedSite):
    """Shallow water, from multispectral imagery and any measured depths."""

    pipeline = "leadline.orchestration.optical:OpticalPipeline"
    source_keys = ("image", "area", "correction", "protocol")
    streamed_keys = ("image", "area")
    studies = (*PAPER_OPTICAL_MODELS, "second_sample", "trees")
    experiment_models = ("rf", "rf_uqaa")

    image: Image
    """The scene."""
    area: Area | None = None
    """Limits the run to a box in degrees, or to the polygons of a vector file."""
    correction: Correction = Correction()
    """Glint and atmosphere. Its keys may also stand directly under the site."""
    tide: Tide = 0.0
    """The water level above the datum at image time, in metres, or a table of levels. It is
    subtracted from the water depth that the image shows."""

    @model_validator(mode="wrap")
    @classmethod
    def _gather_correction(cls, value: Any, validate: Any) -> Any:
        if isinstance(value, dict) and isinstance(nested := value.get("correction", {}), dict):
            loose = {key: value[key] for key in Correction.model_fields if key in value}
            value = {k: v for k, v in value.items() if k not in loose}
            value["correction"] = nested | loose
        return validate(value)

    @model_validator(mode="after")
    def _apply_defaults(self) -> Self:
        self._set_defaults(self, compare=["stumpf", "rf", "rf_uqaa"] if self.depths else [])
        if self.protocol == "paper":
            self._set_defaults(self, model="rf_uqaa", training_points=4000)
            self._set_defaults(self.validation, points_per_band=200)
        if not self.depths and not self.model.startswith("hybrid"):
            raise ValueError(f"depths is missing: model {self.model} needs them; hybrid does not")
        tide = self.tide
        if isinstance(tide, float):
            if any(source.measured_from == "surface" for source in self.depths + self.check):
                raise ValueError("measured_from: surface needs a table of water levels as tide")
        elif tide.offset is None and not is_same_datum(tide.datum, self.datum):
            raise ValueError(
                f"tide is on {tide.datum} but the site is on {self.datum}: give it an offset"
            )
        return self


class MergedSite(Section):
    """One map from several gravity and optical sites."""

    kind: Name
    """`merged`."""
    sites: list[str] = Field(min_length=1)
    """The names of the sites to merge."""
    resolution: float | None = Field(None, gt=0)
    """The cell size in metres. Default: the finest site's, coarsened to four million cells."""
    crs: str | None = None
    """Default: the first optical site's, or longitude and latitude."""
    region: Region | None = None
    """Default: the optical sites, with 10 km around them if there is a gravity site; or else
    all the gravity sites."""
    datum: str = UNSPECIFIED
    """Default: the one that its sites name."""
    offsets: dict[str, float] = {}
    """By site: metres added to its depths to put them on this datum."""


Site = GravitySite | OpticalSite | MergedSite
KINDS: dict[str, type[Site]] = {
    "gravity": GravitySite,
    "optical": OpticalSite,
    "merged": MergedSite,
}


class Config(Section):
    """The top level."""

    sites: dict[str, dict[str, Any]] = Field(min_length=1)
    """The sites, by name. Each writes to `results/<name>/`."""
    seed: int = Field(0, ge=0)
    """For every site."""
    device: Device = "cpu"
    """`cuda` trains and applies networks on a GPU, for every site."""
    tiles: int = Field(1, ge=1)
    """How many jobs predict each map."""

    @field_validator("sites")
    @classmethod
    def _validate_site_names(cls, sites: dict[str, Any]) -> dict[str, Any]:
        for name in sites:
            if not re.fullmatch(r"\w([\w. -]*\w)?", name) or name == "index.html":
                raise ValueError(
                    f"'{name}' cannot name a directory: "
                    "use letters, digits, spaces, '.', '_' and '-'"
                )
        if len({name.casefold() for name in sites}) < len(sites):
            raise ValueError("two names differ only in letter case: rename one")
        return sites
