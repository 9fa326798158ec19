"""Estimate the map's error, and score every model on every split."""

import pandas as pd

from leadline.orchestration.jobs import run_job
from leadline.core.files import write_atomically
from leadline.evaluation.metrics import build_metrics_table, estimate_map_error
from leadline.formats.export.cog import read_preview
from leadline.orchestration.pipeline import build_pipeline
from leadline.orchestration.plan import Plan

with run_job(globals()) as job, write_atomically(job.output[0]) as path:
    pipeline = build_pipeline(Plan(job.config).sites[job.wildcards.site])
    site = pipeline.site
    (_, half_width), (quality,) = (
        read_preview(job.input[name])[1] for name in ("depth", "quality")
    )
    table = build_metrics_table(
        pd.concat(map(pd.read_parquet, job.input.predictions), ignore_index=True),
        {"model": site.model, **estimate_map_error(half_width, quality)},
        pipeline.band_edges_m,
        site.validation.points_per_band,
        site.seed,
    )
    table.to_csv(path, index=False, float_format="%.6g")
