"""List the sites."""

from pathlib import Path

from leadline.orchestration.jobs import run_job
from leadline.report.index import write_index

with run_job(globals()) as job:
    write_index(Path(job.output[0]), job.params.kinds, {})
