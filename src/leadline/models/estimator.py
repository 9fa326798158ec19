"""The interface of a depth estimator. `DepthModel` adds its interval and masks."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from leadline.config.methods import ModelSettings
from leadline.core.limits import MIN_SOUNDINGS
from leadline.core.points import TrainingPoints
from leadline.core.raster import FeatureBatch


class Prediction(NamedTuple):
    """Depth below the water surface and, if the estimator has them, its uncertainties, in metres.

    `standard_deviation` is rescaled by calibration. `ensemble_standard_deviation` is that among
    the members of an ensemble.
    """

    depth: np.ndarray
    standard_deviation: np.ndarray | None = None
    ensemble_standard_deviation: np.ndarray | None = None


@dataclass(frozen=True)
class FitOptions:
    """What a fit takes beside its data: the model's name, settings, randomness and torch device."""

    name: str
    settings: ModelSettings
    rng: np.random.Generator
    device: str = "cpu"


@dataclass(frozen=True)
class Estimator(ABC):
    """The fitted state of an estimator, as arrays.

    All that derives from measured depths is computed in `fit`, so withheld depths cannot leak.

    Attributes
    ----------
    variables
        The variables of the source that `predict` reads.
    calibration_fold_count
        How many fits with soundings withheld calibrate the interval.
    default_training_points
        The size of the training sample, unless the site sets one. None is all soundings.
    min_training_points
        Fewer than this are refused.
    interval_factor
        The half-width over the standard deviation, if it is known before calibration.
    """

    variables: ClassVar[tuple[str, ...]] = ()
    calibration_fold_count: ClassVar[int] = 1
    default_training_points: ClassVar[int | None] = None
    min_training_points: ClassVar[int] = MIN_SOUNDINGS // 2
    interval_factor: ClassVar[float | None] = None

    @classmethod
    @abstractmethod
    def fit(cls, source: Any, points: TrainingPoints, options: FitOptions) -> Self:
        """Learn from `points`, which are located on the grid of the raster `source`."""

    @classmethod
    def fit_final(
        cls, fold_fits: Sequence[Self], source: Any, points: TrainingPoints, options: FitOptions
    ) -> Self:
        """Like `fit`, for the fit that is mapped. It may reuse the calibration's `fold_fits`."""
        return cls.fit(source, points, options)

    @abstractmethod
    def predict(self, features: FeatureBatch, device: str = "cpu") -> Prediction:
        """Predict the water cells of `features`, running any network on the torch `device`."""

    def get_diagnostics(self) -> dict[str, Any]:
        """Return facts about the fit for the report, as JSON values."""
        return {}
