"""Join a map's strips into cloud-optimised GeoTIFFs."""

from leadline.orchestration.jobs import run_job
from leadline.core.files import write_atomically
from leadline.formats.export.cog import DEPTH, QUALITY, assemble_cog

with run_job(globals()) as job:
    for name, product in (("depth", DEPTH), ("quality", QUALITY)):
        with write_atomically(job.output[name]) as path:
            assemble_cog(job.input[name], path, product, job.params.tags)
