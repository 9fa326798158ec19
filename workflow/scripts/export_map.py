"""Write a depth map as netCDF or BAG."""

from leadline.orchestration.jobs import run_job
from leadline.core.files import write_atomically
from leadline.formats.export.bag import export_bag
from leadline.formats.export.netcdf import export_netcdf

with run_job(globals()) as job, write_atomically(job.output[0]) as path:
    {"nc": export_netcdf, "bag": export_bag}[job.wildcards.format](job.input[0], path)
