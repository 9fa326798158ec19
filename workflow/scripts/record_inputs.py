"""Record the size and checksum of every input file."""

from leadline.orchestration.jobs import run_job, write_json
from leadline.config.paths import abbreviate_home
from leadline.core.parallel import map_in_threads
from leadline.formats.files import compute_sha256, expand_path
from leadline.orchestration.plan import Plan

with run_job(globals()) as job:
    plan = Plan(job.config)
    origins = plan.get_download_origins(job.wildcards.site)
    names = {
        file: origins.get(path, str(file))
        for path in plan.list_opened_files(job.wildcards.site)
        for file in expand_path(path)
    }
    records = [
        {"file": abbreviate_home(names[file]), "bytes": file.stat().st_size, "sha256": checksum}
        for file, checksum in zip(names, map_in_threads(compute_sha256, names), strict=True)
    ]
    write_json(records, job.output[0])
