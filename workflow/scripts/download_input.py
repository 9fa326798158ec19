"""Fetch an input that the config gives as a URL."""

from pathlib import Path

from leadline.orchestration.jobs import run_job
from leadline.catalogs.download import download_file
from leadline.orchestration.plan import Plan

with run_job(globals()) as job:
    # Looked up here, as params are stored and shown, and a URL can hold a password.
    file = Plan(job.config).downloads[job.output[0]]
    download_file(file.path, Path(job.output[0]), file.sha256)
