# Leadline: seafloor maps from satellite gravity and imagery. See README.md.

import sys
from pathlib import Path

from snakemake.utils import min_version

min_version("9.27")

ROOT = Path(str(workflow.current_basedir))
# Snakemake hands sys.path on to scripts, so the package needs no install in any environment.
sys.path.insert(0, str(ROOT / "src" if (ROOT / "src").is_dir() else ROOT.parents[1]))


include: "workflow/rules/common.smk"


rule all:
    input:
        list_default_targets,


include: "workflow/rules/inputs.smk"
include: "workflow/rules/fit.smk"
include: "workflow/rules/map.smk"
include: "workflow/rules/evaluate.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/publish.smk"
include: "workflow/rules/gpu.smk"
include: "workflow/rules/handlers.smk"


report: "workflow/captions/workflow.rst"


onstart:
    require_local_gpu()
    remove_stale_backups()


onsuccess:
    print_summary()


onerror:
    print_summary()
    report_failure()
