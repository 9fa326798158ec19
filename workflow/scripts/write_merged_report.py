"""Write the report of a merged site."""

import pandas as pd

from leadline.orchestration.jobs import run_job
from leadline.core.files import write_atomically
from leadline.formats.export.cog import read_preview
from leadline.maps.merge import Merged
from leadline.report.merged import build_merged_sections
from leadline.report.page import write_page
from leadline.report.provenance import build_provenance_section

with run_job(globals()) as job, write_atomically(job.output[0]) as path:
    settings = job.params.settings
    grid, (depth, half_width) = read_preview(job.input.depth)
    origin, quality = (read_preview(job.input[name])[1][0] for name in ("source", "quality"))
    merged, metrics = Merged(depth, half_width, origin, quality), pd.read_csv(job.input.metrics)
    sections = build_merged_sections(settings["datum"], grid, merged, metrics)
    subtitle = f"One map from {', '.join(settings['sites'])}. {job.params.notice}"
    write_page(
        path, job.wildcards.site, subtitle, [*sections, build_provenance_section(settings, [])]
    )
