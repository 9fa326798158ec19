"""Read, check and screen every input of a site, and stop with all that is wrong."""

from leadline.orchestration.jobs import run_job, write_json
from leadline.core.files import write_atomically
from leadline.errors import InputError
from leadline.formats.state import write_state
from leadline.orchestration.checks import load_site_inputs
from leadline.orchestration.pipeline import build_pipeline
from leadline.orchestration.plan import Plan
from leadline.soundings.store import write_soundings

with run_job(globals()) as job:
    pipeline = build_pipeline(Plan(job.config).sites[job.wildcards.site])
    findings, source, tables = load_site_inputs(pipeline.site)
    if findings.problems:
        raise InputError("\n".join(findings.problems))
    for role, table in tables.items():
        with write_atomically(job.output[role]) as path:
            table.attrs |= job.params.tags
            write_soundings(table, path)
    with write_atomically(job.output.source) as path:
        write_state(pipeline.pack_source(source), path)
    write_json(findings.descriptions, job.output.descriptions)
