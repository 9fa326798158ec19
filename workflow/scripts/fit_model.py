"""Fit a model to all accepted soundings."""

from leadline.orchestration.jobs import run_job, write_json
from leadline.core.files import write_atomically
from leadline.formats.state import write_state
from leadline.models.depth_model import DepthModel
from leadline.orchestration.pipeline import build_pipeline
from leadline.orchestration.plan import Plan

with run_job(globals()) as job, write_atomically(job.output.model) as path:
    pipeline = build_pipeline(Plan(job.config).sites[job.wildcards.site])
    model = DepthModel(**job.params.options)
    survey = pipeline.read_survey(job.input.survey, model.device)
    fitted = model.fit(survey.predictors, survey.samples)
    write_state(fitted, path)
    write_json(fitted.diagnostics, job.output.diagnostics)
