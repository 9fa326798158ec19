"""Config sections of method parameters. Defaults are the papers' values, where they state one."""

from typing import Annotated, Literal

from pydantic import Field

from leadline.config.base import CASE_INSENSITIVE, ONE_OR_MANY, Section
from leadline.config.inputs import File


class Screening(Section):
    """Outlier rejection for a gravity site's ship soundings."""

    max_difference: float = Field(500, gt=0)
    """Maximum difference of an accepted sounding from the first reference, in metres."""
    tracks: bool = True
    """Reject spikes, impossible speeds and tracks with crossover errors, and accept soundings that
    differ from the reference if several tracks agree. `protocol: paper` disables it."""


class Correction(Section):
    """Conversion of the image to remote-sensing reflectance."""

    atmosphere: Annotated[Literal["6s", "dark_pixel"], CASE_INSENSITIVE] = "6s"
    """Atmospheric correction of top-of-atmosphere imagery: a table of the 6S radiative transfer
    code, for a sun zenith to 75° and a view zenith to 55°; or a single-scattering estimate."""
    aerosol_depth: float | None = Field(None, ge=0, le=2)
    """Aerosol optical depth at 550 nm, for 6S. Default: estimated from dark water."""
    aerosol: Annotated[Literal["maritime", "continental", "urban", "desert"], CASE_INSENSITIVE] = (
        "maritime"
    )
    """The aerosol model of 6S."""
    deglint: bool = True
    """Remove sun glint by Hedley's method."""
    deep_water: File | None = None
    """Polygons of optically deep water for the glint regression. Default: the scene's darkest
    water."""


class ModelSettings(Section):
    """Settings of the published models. The optical hybrids read only `max_depth`."""

    tension: float = Field(0.25, gt=0, le=1)
    """Tension of the spline that grids soundings, as in GMT `surface -T`."""
    density_contrast: Literal["tune"] | Annotated[float, Field(gt=0, le=50)] = 1.67
    """Density of rock minus that of seawater, in g/cm³, for `ggm` and `fcdnn`; `tune` selects it
    on training data."""
    epochs: int = Field(30, ge=1)
    """Number of training epochs of `fcdnn`."""
    batch_size: int = Field(256, ge=1)
    """Mini-batch size of `fcdnn`. The paper gives none."""
    learning_rate: float = Field(0.001, gt=0)
    """Initial learning rate of `fcdnn`."""
    late_learning_rate: float = Field(0.000125, gt=0)
    """Learning rate of `fcdnn` after `late_after_epoch`."""
    late_after_epoch: int = Field(14, ge=0)
    """Number of epochs that `fcdnn` trains at `learning_rate`."""
    max_depth: float | None = Field(None, gt=0)
    """Optical, in metres. The hybrids mask cells whose interval reaches below it. Other models
    treat deeper soundings as optically deep. Default: 40 for the hybrids; none under `protocol:
    paper`; otherwise estimated from the training depths, and at most 40."""
    hidden_units: int = Field(30, ge=1)
    """Width of the hidden layer of `bp` and `elm`."""
    bp_epochs: int = Field(1000, ge=1)
    """Maximum number of training epochs of `bp`."""
    trees: int = Field(300, ge=1)
    """Number of trees in `rf` and `adaboost`."""
    adaboost_depth: int | None = Field(None, ge=1)
    """Maximum tree depth of `adaboost`. Default: 6 with UQAA and 4 without."""
    svr_penalty: float = Field(1.0, gt=0)
    """The regularisation parameter C of `svr`."""
    svr_epsilon: float = Field(0.1, ge=0)
    """The ε of the ε-insensitive loss of `svr`, in metres."""


Split = Annotated[Literal["blocks", "points", "tracks"], CASE_INSENSITIVE]


class Validation(Section):
    """How soundings are withheld for scoring."""

    splits: Annotated[list[Split], ONE_OR_MANY, Field(min_length=1)] = ["blocks", "points"]
    """Spatial `blocks`, the papers' `points`, or whole `tracks`. The summary quotes the first,
    beside the map's expected error."""
    folds: int | None = Field(None, ge=1, le=5)
    """Number of the five cross-validation folds of blocks or tracks that are scored. Default: five,
    three from 2,000 soundings on, and one from 5,000 sounded blocks on."""
    block_size: float | None = Field(None, gt=0)
    """Side length of a block, in metres. Default: such that withheld soundings lie as far from
    training data as the map's cells."""
    points_per_band: int | None = Field(None, ge=1)
    """Score the `points` split on this many soundings per depth band. The optical paper: 200."""


class Experiments(Section):
    """The runs reported in `experiments.html`."""

    seeds: int = Field(5, ge=2)
    """Number of random seeds with which every run is repeated."""
    training_points: list[int] = [100, 300, 1000, 4000, 10000]
    """Optical: the training set sizes of the learning curves."""
    trees: list[int] = [100, 10000]
    """Optical: the tree counts to compare."""
    density_contrasts: list[float] = [0.5, 0.8, 1.2, 1.67, 2.5, 5.0]
    """Gravity: the density contrasts to sweep, in g/cm³."""
