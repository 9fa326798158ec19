# The validated config, and the functions that rules share.

import os
import re
from functools import cache

from snakemake.io import IOFile

from leadline.config.load import read_config
from leadline.config.models import MODELS
from leadline.config.sites import FittedSite, MergedSite
from leadline.errors import InputError
from leadline.orchestration import publishing
from leadline.orchestration.plan import (
    EXAMPLE_DIRECTORY,
    Plan,
    compute_package_digest,
    list_requested_outputs,
)

INDEX = "results/index.html"
SITE = "results/{site}"
WORK = f"{SITE}/work"
STAGED = f"{SITE}/{publishing.STAGING_DIRECTORY}"
MODEL = f"{WORK}/models/{{model}}"
LOGS = f"{SITE}/logs"
TIMINGS = f"{SITE}/benchmarks"


def load_plan():
    try:
        for path in workflow.overwrite_configfiles:
            read_config(path)
        if not workflow.overwrite_configfiles and "sites" not in config:
            config.update(read_config(ROOT / "config" / "config.yaml") | config)
        return Plan(config)
    except InputError as error:
        sys.exit(error.format_message())


PLAN = load_plan()
SITES = PLAN.sites

workflow.register_resource("gpu_turns", 1)
# Jobs inherit these. glibc would otherwise unmap each window's arrays, and fault them in again.
os.environ.setdefault("MALLOC_MMAP_THRESHOLD_", str(32 * 2**20))
os.environ.setdefault("MALLOC_TRIM_THRESHOLD_", str(256 * 2**20))


def list_targets():
    """Return the targets on the command line, which are known once the DAG is being built."""
    return [os.path.relpath(target) for target in workflow.dag_settings.targets]


@cache
def validate_launch():
    """Runs as the DAG is built, which is when --keep-going is known. With that option, a missing
    file fails only its own site, in that site's first job."""
    if workflow.is_main_process:
        keep_going = workflow.execution_settings and workflow.execution_settings.keep_going
        missing = [] if keep_going else PLAN.list_missing_files()
        if problems := PLAN.list_conflicts(list_targets()) + missing:
            sys.exit(InputError("\n".join(problems)).format_message())


def match_any(names):
    """Return a wildcard constraint that matches only `names`."""
    return "|".join(map(re.escape, names)) or "(?!)"


FITTED_SITES = match_any(PLAN.list_sites(FittedSite))
MERGED_SITES = match_any(PLAN.list_sites(MergedSite))
ALL_SITES = match_any(SITES)


wildcard_constraints:
    site=FITTED_SITES,
    model=r"\w+",
    tile=r"\d+",
    tiles=r"\d+",


def list_default_targets(wildcards):
    validate_launch()
    return [*expand("results/{site}/{name}", site=SITES, name=["depth.tif", "report.html"]), INDEX]


def list_input_files(wildcards):
    validate_launch()
    return PLAN.list_rule_inputs(wildcards.site)


def list_source_files(wildcards):
    validate_launch()
    return PLAN.list_rule_inputs(wildcards.site, *SITES[wildcards.site].source_keys)


def list_streamed_files(wildcards):
    """Return the files that every job of a site reads windows from: its image, if it has one."""
    keys = SITES[wildcards.site].streamed_keys
    return PLAN.list_rule_inputs(wildcards.site, *keys) if keys else []


def get_input_state(wildcards):
    """Return all that a site's screened inputs depend on."""
    keys = (*SITES[wildcards.site].source_keys, "depths", "check", "tide", "datum", "screening")
    return (
        PLAN.get_settings(wildcards.site, *keys),
        PLAN.compute_input_digest(wildcards.site),
        compute_package_digest(),
    )


def get_source_state(wildcards):
    """Return all that a site's gravity fields or corrected scene depend on."""
    keys = SITES[wildcards.site].source_keys
    return (
        PLAN.get_settings(wildcards.site, *keys),
        PLAN.compute_input_digest(wildcards.site, *keys),
        compute_package_digest(),
    )


def select_settings(*keys):
    return lambda wildcards: PLAN.get_settings(wildcards.site, *keys)


def get_model_options(wildcards):
    return PLAN.get_model_options(wildcards.site, wildcards.model)


def list_predictions(wildcards):
    models = SITES[wildcards.site].scored_models
    return [f"results/{wildcards.site}/work/models/{model}/predictions.parquet" for model in models]


def select_member_files(pattern):
    """Return a function that names one file of each member of a merged site."""
    return lambda wildcards: [pattern.format(site=name) for name in SITES[wildcards.site].sites]


def select_tiles(product):
    """Return a function that names the strips of a model's map; by default, the site's model."""

    def list_tiles(wildcards):
        site = SITES[wildcards.site]
        directory = MODEL.format(site=wildcards.site, model=wildcards.get("model") or site.model)
        return [f"{directory}/{product}_{index}_of_{site.tiles}.tif" for index in range(site.tiles)]

    return list_tiles


def list_experiment_runs(wildcards):
    site = SITES[wildcards.site]
    names = [
        f"{study}_{repeat}" for study in site.studies for repeat in range(site.experiments.seeds)
    ]
    return [f"results/{wildcards.site}/work/experiments/{name}.parquet" for name in names]


def list_experiment_maps(wildcards):
    models = SITES[wildcards.site].experiment_models
    return [f"{STAGED.format(site=wildcards.site)}/models/{model}/depth.tif" for model in models]


def limit_model_threads(max_count):
    """Return a function that gives a thread to each fold, unless the model is too quick for it."""
    return lambda wildcards: (
        1 if PLAN.get_model_entry(wildcards.site, wildcards.model).is_single_threaded else max_count
    )


def get_environment(name):
    return str(ROOT / "envs" / f"{name}.yaml")


def scale_memory(base_mb):
    """Return a function that grows with a gravity site's cells and soundings, and with each retry."""
    return lambda wildcards, attempt: attempt * PLAN.estimate_memory_mb(
        wildcards.get("site"), base_mb
    )


def scale_runtime(base_minutes):
    return lambda wildcards, attempt: attempt * base_minutes


def get_simulated_notice(wildcards):
    return publishing.SIMULATED_NOTICE if PLAN.is_simulated(wildcards.site) else ""


def get_simulated_tag(wildcards):
    return {"simulated": notice} if (notice := get_simulated_notice(wildcards)) else {}


def get_map_tags(wildcards):
    site = SITES[wildcards.site]
    model = wildcards.get("model") or getattr(site, "model", "merged")
    return {
        "site": wildcards.site,
        "model": model,
        "datum": site.datum,
        "positive": "down",
    } | get_simulated_tag(wildcards)


def is_preliminary_run(name):
    """Return whether only outputs that need no fit are requested, and no map would be outdated."""
    names = {Path(target).name for target in list_targets()}
    has_map = Path("results", name, "depth.tif").exists()
    return bool(names) and names <= set(publishing.PRELIMINARY_OUTPUTS) and not has_map


def list_staged_outputs(wildcards):
    validate_launch()
    name = wildcards.site
    requested = list_requested_outputs(name, list_targets())
    list_outputs = (
        PLAN.list_preliminary_set if is_preliminary_run(name) else PLAN.list_published_set
    )
    if workflow.is_main_process:
        force_outdated_jobs(name)
    return [f"{STAGED.format(site=name)}/{output}" for output in list_outputs(name, requested)]


def force_outdated_jobs(name):
    """Rerun what Snakemake would take as up to date: outputs that it has no record of, as after a
    site is renamed or copied, and a set of outputs that is incomplete or was partly published."""
    for producer in (rules.prepare_inputs, rules.record_inputs):
        file = IOFile(producer.output[0].format(site=name), rule=producer.rule)
        if not workflow.persistence.metadata(file):
            workflow.dag.forcefiles.add(file)
    directory = Path("results", name)
    is_complete = all((directory / output).exists() for output in PLAN.list_default_outputs(name))
    if not (is_complete and publishing.is_publication_current(directory)):
        workflow.dag.forcefiles.add(f"results/{name}/depth.tif")


def list_published_prerequisites(wildcards):
    """Return the maps that must be current before the files of this job are published."""
    members = getattr(SITES[wildcards.site], "sites", [])
    has_own_map = "output" in wildcards.keys() and not is_preliminary_run(wildcards.site)
    return [f"results/{name}/depth.tif" for name in members + [wildcards.site] * has_own_map]
