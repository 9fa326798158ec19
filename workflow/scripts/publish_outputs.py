"""Move staged outputs into a site's directory, together."""

import json
from pathlib import Path

from leadline.orchestration.jobs import read_json, run_job
from leadline import __version__
from leadline.config.paths import abbreviate_home
from leadline.orchestration.plan import Plan
from leadline.orchestration.publishing import (
    STAGING_DIRECTORY,
    list_optional_outputs,
    publish_outputs,
)

with run_job(globals()) as job:
    plan, name = Plan(job.config), job.wildcards.site
    directory = Path("results", name)
    settings = json.dumps(plan.get_settings(name), ensure_ascii=False)
    provenance = {
        "software": f"Leadline {__version__}",
        "simulated": plan.is_simulated(name),
        "settings": json.loads(abbreviate_home(settings)),
        "inputs": read_json(job.input.checksums),
    }
    publish_outputs(
        directory,
        [
            Path(path).relative_to(directory / STAGING_DIRECTORY).as_posix()
            for path in job.input.staged
        ],
        provenance,
        [output for output in list_optional_outputs(directory) if not plan.can_make(name, output)],
    )
