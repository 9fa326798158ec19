"""Write a site's page of experiments."""

from pkgutil import resolve_name

import pandas as pd

from leadline.orchestration.jobs import run_job
from leadline.core.files import write_atomically
from leadline.evaluation.experiments import build_score_table
from leadline.formats.export.cog import read_preview
from leadline.orchestration.pipeline import build_pipeline
from leadline.orchestration.plan import Plan
from leadline.report.experiments import ExperimentResults
from leadline.report.page import write_page

with (
    run_job(globals()) as job,
    write_atomically(job.output.page) as page_path,
    write_atomically(job.output.table) as table_path,
):
    pipeline = build_pipeline(Plan(job.config).sites[job.wildcards.site])
    outcomes = pd.concat(map(pd.read_parquet, job.input.runs), ignore_index=True)
    maps = dict(
        zip(pipeline.site.experiment_models, map(read_preview, job.input.maps), strict=True)
    )
    results = ExperimentResults(
        build_score_table(outcomes), outcomes, pipeline.read_survey(job.input.survey), maps
    )
    results.runs.to_csv(table_path, index=False, float_format="%.6g")
    subtitle = f"The paper's experiments. {job.params.notice}"
    write_page(
        page_path, job.wildcards.site, subtitle, resolve_name(pipeline.experiment_sections)(results)
    )
