"""Run one study with one seed."""

from pkgutil import resolve_name

import numpy as np

from leadline.orchestration.jobs import run_job
from leadline.core.files import write_atomically
from leadline.evaluation.experiments import run_study
from leadline.models.estimator import FitOptions
from leadline.orchestration.pipeline import build_pipeline
from leadline.orchestration.plan import Plan

with run_job(globals()) as job, write_atomically(job.output[0]) as path:
    pipeline = build_pipeline(Plan(job.config).sites[job.wildcards.site])
    site = pipeline.site
    seed = site.seed + int(job.wildcards.repeat)
    outcomes = run_study(
        job.wildcards.study,
        resolve_name(pipeline.study_design),
        pipeline.read_survey(job.input.survey),
        site.experiments,
        FitOptions("", site.model_settings, np.random.default_rng(seed), site.device),
        seed,
        site.validation.block_size,
    )
    outcomes.to_parquet(path)
