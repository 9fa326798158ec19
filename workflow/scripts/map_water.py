"""Write a scene's reflectance or water quality."""

from leadline.orchestration.jobs import run_job
from leadline.core.files import write_atomically
from leadline.maps.water import write_rrs, write_water_quality
from leadline.orchestration.pipeline import build_pipeline
from leadline.orchestration.plan import Plan

with run_job(globals()) as job, write_atomically(job.output[0]) as path:
    pipeline = build_pipeline(Plan(job.config).sites[job.wildcards.site])
    write = {"rrs": write_rrs, "water_quality": write_water_quality}[job.wildcards.product]
    write(pipeline.prepare_source(), path, job.params.tags)
