"""Merge the maps and accepted soundings of several sites."""

from leadline.orchestration.jobs import run_job
from leadline.maps.layers import Source
from leadline.orchestration.merging import write_merged_maps
from leadline.orchestration.plan import Plan
from leadline.soundings.store import read_soundings

with run_job(globals()) as job:
    sites, files = Plan(job.config).sites, job.input
    site = sites[job.wildcards.site]
    sources = [
        Source(sites[name].kind, depth, quality, site.offsets.get(name, 0.0))
        for name, depth, quality in zip(site.sites, files.depth, files.quality, strict=True)
    ]
    soundings = read_soundings(files.soundings, ["lon", "lat", "depth", "instrument", "rejected"])
    write_merged_maps(site, sources, soundings, dict(job.output.items()), job.params.tags)
