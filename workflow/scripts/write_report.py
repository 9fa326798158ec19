"""Write the report of a gravity or optical site."""

from pkgutil import resolve_name

import pandas as pd

from leadline.orchestration.jobs import read_json, run_job
from leadline.core.files import write_atomically
from leadline.formats.export.cog import read_preview
from leadline.orchestration.pipeline import build_pipeline
from leadline.orchestration.plan import Plan
from leadline.report.page import write_page
from leadline.report.provenance import build_provenance_section
from leadline.report.results import Results
from leadline.report.site import build_site_sections
from leadline.soundings.store import read_soundings

with run_job(globals()) as job, write_atomically(job.output[0]) as path:
    pipeline = build_pipeline(Plan(job.config).sites[job.wildcards.site])
    site = pipeline.site
    grid, (depth, half_width) = read_preview(job.input.depth, pipeline.preview_size)
    results = Results(
        site,
        pipeline.read_survey(job.input.survey),
        read_soundings(job.input.soundings, ["lon", "lat", "rejected"]),
        dict(zip(site.scored_models, map(pd.read_parquet, job.input.predictions), strict=True)),
        pd.read_csv(job.input.metrics),
        read_json(job.input.diagnostics),
        grid,
        depth,
        half_width,
        read_preview(job.input.quality, pipeline.preview_size)[1][0],
    )
    sections = build_site_sections(
        results, read_json(job.input.descriptions), resolve_name(pipeline.paper_section)
    )
    sections.append(build_provenance_section(job.params.settings, read_json(job.input.checksums)))
    subtitle = (
        f"Depth from {pipeline.data_description}, by the model {site.model}. {job.params.notice}"
    )
    write_page(path, job.wildcards.site, subtitle, sections)
