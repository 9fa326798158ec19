"""Predict withheld soundings with fits that never saw them."""

from leadline.orchestration.jobs import run_job
from leadline.core.files import write_atomically
from leadline.evaluation.validate import validate
from leadline.models.depth_model import DepthModel
from leadline.orchestration.pipeline import build_pipeline
from leadline.orchestration.plan import Plan

with run_job(globals()) as job, write_atomically(job.output[0]) as path:
    pipeline = build_pipeline(Plan(job.config).sites[job.wildcards.site])
    model = DepthModel(**job.params.options)
    survey = pipeline.read_survey(job.input.survey, model.device)
    validate(survey, lambda: model, pipeline.site.validation, model.seed).to_parquet(path)
