"""Open every input of a site, describe it, and list all that a run would refuse."""

from typing import Any, NamedTuple

import pandas as pd

from leadline.config.paths import iter_input_files
from leadline.config.sites import FittedSite
from leadline.core.grid import Grid
from leadline.core.memory import release_freed_memory
from leadline.errors import InputError
from leadline.formats.files import compute_sha256, require_files
from leadline.orchestration.findings import Findings
from leadline.orchestration.pipeline import Pipeline, build_pipeline
from leadline.soundings.consistency import require_site_datum
from leadline.soundings.independence import require_independent_check
from leadline.soundings.read import read_depths
from leadline.soundings.table import get_accepted_mask
from leadline.survey import require_check_on_map

ROLES = ("depths", "check")


class SiteInputs(NamedTuple):
    """A site's gravity fields or scene, and its screened soundings by role.

    They are complete only if `findings` has no problems.
    """

    findings: Findings
    source: Any
    tables: dict[str, pd.DataFrame]


def load_site_inputs(site: FittedSite, max_rows: int | None = None) -> SiteInputs:
    """Read and screen every input. `leadline check` and the workflow's first job both call this.

    Parameters
    ----------
    site
        A gravity or optical site.
    max_rows
        Screen only a regular sample of about this many rows of a longer table.
    """
    findings, pipeline, tables = Findings(), build_pipeline(site), {}
    _check_files(site, findings)
    source = pipeline.check_source(findings)
    for role in ROLES:
        with findings.collect_errors(role):
            if source is None:
                _open_soundings(site, role)
                continue
            table = pipeline.read_soundings(role)
            is_sampled = bool(max_rows and len(table) > max_rows)
            if max_rows and is_sampled:
                table = table.iloc[:: len(table) // max_rows + 1].copy()
                release_freed_memory()
            if sources := getattr(site, role):
                pipeline.screen_soundings(table, source, role)
                paths = ", ".join(depth_source.path for depth_source in sources)
                findings.descriptions.append(
                    f"{role}: {paths}: {_describe_soundings(table, is_sampled)}"
                )
            tables[role] = table
    if len(tables) == len(ROLES):
        _check_together(pipeline, source, tables, findings)
    return SiteInputs(findings, source, tables)


def _check_files(site: FittedSite, findings: Findings) -> None:
    for key, file in iter_input_files(site):
        with findings.collect_errors(key):
            paths = require_files(file.path)
            if file.sha256 and len(paths) > 1:
                raise InputError(f"{file.path}: sha256 needs one file, and it has {len(paths)}.")
            if file.sha256 and (actual := compute_sha256(paths[0])) != file.sha256:
                raise InputError(
                    f"{file.path}: SHA-256 mismatch: expected {file.sha256}, got {actual}. "
                    "Update sha256 or replace the file."
                )


def _open_soundings(site: FittedSite, role: str) -> None:
    """With no usable grid or image to compare them with, depths can only be opened."""
    globe = Grid.from_bounds((-180, -90, 180, 90), 1)
    for source in getattr(site, role):
        read_depths([source.model_copy(update={"measured_from": "datum"})], globe, sample_only=True)


def _check_together(
    pipeline: Pipeline[Any, Any], source: Any, tables: dict[str, pd.DataFrame], findings: Findings
) -> None:
    site, depths, check = pipeline.site, tables["depths"], tables["check"]
    with findings.collect_errors("depths"):
        require_site_datum(tables.values(), site.datum)
        pipeline.check_soundings(depths, source)
        track_count = depths.track[get_accepted_mask(depths)].nunique()
        if "tracks" in site.validation.splits and track_count == 1:
            raise InputError(
                "they are all on one track. Name the tracks with columns.track, or remove tracks "
                "from validation.splits."
            )
    if site.check:
        with findings.collect_errors("check"):
            require_check_on_map(check, source.grid, source.frame)
            require_independent_check(depths, check)


def _describe_soundings(table: pd.DataFrame, is_sampled: bool) -> str:
    is_accepted = get_accepted_mask(table)
    depth, reasons = table.depth[is_accepted], table.rejected[~is_accepted].value_counts()
    text = f"{len(depth):,} of {len(table):,}{' sampled' * is_sampled} depths are usable"
    text += f", {depth.min():.1f} to {depth.max():.1f} m deep" if len(depth) else ""
    text += "".join(f"; {count:,} {reason}" for reason, count in reasons.items() if count)
    if comment_count := table.attrs["comments"]:
        text += f"; {comment_count:,} lines that start with #, >, % or // were taken as comments"
    if skipped := table.attrs["skipped"]:
        text += (
            f"; {len(skipped)} files are not depths, and were not read ({', '.join(skipped[:5])})"
        )
    if empty := table.attrs["empty"]:
        text += f"; files with no depths: {len(empty)} ({', '.join(empty[:5])})"
        text += "; is classes right?" * empty[0].lower().endswith((".las", ".laz"))
    return text
