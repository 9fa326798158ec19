"""The registry of models. To add one, write its estimator and add an entry here.

Classes are named as strings, so that a config can be validated without importing them.
"""

from typing import NamedTuple


class ModelEntry(NamedTuple):
    """The parts of a model, and what its jobs need.

    Attributes
    ----------
    estimator, domain
        Subclasses of `Estimator` and `Domain`, as `module:class`.
    settings
        The keys of `model_settings` that it reads.
    uses_gpu
        Whether `device: cuda` moves it to a GPU.
    is_single_threaded
        Whether its jobs are mostly start-up, and so get one thread.
    """

    estimator: str
    domain: str
    settings: tuple[str, ...]
    uses_gpu: bool = False
    is_single_threaded: bool = False


def _register_gravity(estimator: str, *settings: str, **flags: bool) -> ModelEntry:
    domain = "leadline.models.domains.ocean:OceanDomain"
    return ModelEntry(f"leadline.models.{estimator}", domain, settings, **flags)


def _register_empirical(estimator: str, *settings: str, **flags: bool) -> ModelEntry:
    domain = "leadline.models.domains.applicability:ApplicabilityDomain"
    return ModelEntry(f"leadline.models.{estimator}", domain, (*settings, "max_depth"), **flags)


def _register_physical(estimator: str) -> ModelEntry:
    domain = "leadline.models.domains.physical:PhysicalDomain"
    return ModelEntry(f"leadline.models.{estimator}", domain, ("max_depth",), uses_gpu=True)


_PAPER_OPTICAL = {
    "bp": _register_empirical("optical.backprop:Backpropagation", "hidden_units", "bp_epochs"),
    "elm": _register_empirical("optical.elm:ExtremeLearningMachine", "hidden_units"),
    "rf": _register_empirical("optical.trees:RandomForest", "trees"),
    "adaboost": _register_empirical("optical.trees:AdaBoost", "trees", "adaboost_depth"),
    "svr": _register_empirical("optical.svr:SupportVectorRegression", "svr_penalty", "svr_epsilon"),
}
_GGM = ("tension", "density_contrast")
_TRAINING = ("epochs", "batch_size", "learning_rate", "late_learning_rate", "late_after_epoch")

PAPER_OPTICAL_MODELS = tuple(_PAPER_OPTICAL)
MODELS: dict[str, dict[str, ModelEntry]] = {
    "gravity": {
        "hybrid": _register_gravity("hybrid.gravity:GravityHybrid", uses_gpu=True),
        "fcdnn": _register_gravity("gravity.fcdnn:Fcdnn", *_GGM, *_TRAINING, uses_gpu=True),
        "ggm": _register_gravity("gravity.ggm:GravityGeologic", *_GGM, is_single_threaded=True),
        "admittance": _register_gravity("gravity.admittance:Admittance", "tension"),
        "spline": _register_gravity("baselines.spline:Spline", "tension", is_single_threaded=True),
    },
    "optical": {
        "hybrid": _register_physical("hybrid.optical:OpticalHybrid"),
        "hybrid_image": _register_physical("hybrid.optical:ImageHybrid"),
        "stumpf": _register_empirical("baselines.empirical:Stumpf", is_single_threaded=True),
        "lyzenga": _register_empirical("baselines.empirical:Lyzenga", is_single_threaded=True),
    }
    | {name + suffix: entry for name, entry in _PAPER_OPTICAL.items() for suffix in ("", "_uqaa")},
}
