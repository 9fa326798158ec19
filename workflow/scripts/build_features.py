"""Locate the accepted soundings on the site's grid, and compute what its models share."""

from leadline.orchestration.jobs import run_job
from leadline.core.files import write_atomically
from leadline.formats.state import read_state
from leadline.orchestration.pipeline import build_pipeline
from leadline.orchestration.plan import Plan
from leadline.soundings.store import read_soundings
from leadline.survey import build_survey

with run_job(globals()) as job, write_atomically(job.output[0]) as path:
    pipeline = build_pipeline(Plan(job.config).sites[job.wildcards.site])
    source = pipeline.unpack_source(read_state(job.input.source))
    columns = ["lon", "lat", "depth", "track", "rejected", "file"]
    check = read_soundings(job.input.check, columns) if pipeline.site.check else None
    pipeline.write_survey(
        build_survey(source, read_soundings(job.input.depths, columns), check), path
    )
