"""Write the raw files of the simulated example."""

from pathlib import Path

from leadline.orchestration.jobs import run_job
from leadline.simulate.example import write_example

with run_job(globals()) as job:
    write_example(Path(job.output[0]))
