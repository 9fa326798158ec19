"""Predict one strip of a map."""

from leadline.orchestration.jobs import run_job
from leadline.core.files import write_atomically
from leadline.formats.state import read_state
from leadline.maps.tiles import get_tile_grid, write_tile
from leadline.orchestration.pipeline import build_pipeline
from leadline.orchestration.plan import Plan

with (
    run_job(globals()) as job,
    write_atomically(job.output.depth) as depth_path,
    write_atomically(job.output.quality) as quality_path,
):
    pipeline = build_pipeline(Plan(job.config).sites[job.wildcards.site])
    model = read_state(job.input.model)
    survey = pipeline.read_survey(job.input.survey, model.device)
    grid = get_tile_grid(
        survey.predictors.output_grid, int(job.wildcards.tile), int(job.wildcards.tiles)
    )
    write_tile(model, survey, grid, depth_path, quality_path)
