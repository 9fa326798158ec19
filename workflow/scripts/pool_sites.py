"""Gather the soundings and scores of a merged site's members."""

from leadline.orchestration.jobs import run_job
from leadline.core.files import write_atomically
from leadline.orchestration.merging import pool_metrics, pool_soundings
from leadline.orchestration.plan import Plan
from leadline.soundings.store import write_soundings

with (
    run_job(globals()) as job,
    write_atomically(job.output.soundings) as soundings_path,
    write_atomically(job.output.metrics) as metrics_path,
):
    site = Plan(job.config).sites[job.wildcards.site]
    soundings = pool_soundings(site, job.input.soundings)
    soundings.attrs |= job.params.tags
    write_soundings(soundings, soundings_path)
    pool_metrics(site, job.input.metrics).to_csv(metrics_path, index=False)
