"""Publish a site's staged outputs together, replacing only files that Leadline wrote.

`manifest.json` records what was published, and from what. This module needs only the standard
library, as Snakemake's own process imports it.
"""

import fcntl
import json
import mmap
import os
import shutil
import signal
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from leadline.core.files import write_atomically
from leadline.errors import InputError
from leadline.formats.files import compute_sha256

MANIFEST_NAME = "manifest.json"
STAGING_DIRECTORY = "work/staged"
MAP_OUTPUTS = ("depth.tif", "quality.tif", "soundings.parquet", "metrics.csv", "report.html")
# Outputs that need no fit, and so can be published before any map is.
PRELIMINARY_OUTPUTS = ("soundings.parquet", "check.parquet", "rrs.tif", "water_quality.tif")
# Requesting either file of a pair publishes both.
OUTPUT_PAIRS = (("experiments.html", "experiments.csv"), ("depth.tif", "quality.tif"))
OPTIONAL_OUTPUTS = (
    *("check.parquet", "source.tif", "depth.nc", "depth.bag", "rrs.tif", "water_quality.tif"),
    *("experiments.html", "experiments.csv", "models/*/depth.tif", "models/*/quality.tif"),
)
# Bytes that Leadline's files of each type contain. They identify outputs of format version 1,
# which were published without a manifest, and the index.
SIGNATURES = {
    ".tif": (b'<Item name="software">Leadline ',),
    ".parquet": (b'"format_version": ',),
    ".csv": (b"model,split,band,n,mapped", b"study,model,setting,seed,n,mapped"),
    ".html": (b"<footer>Made by Leadline ",),
    ".nc": (b"Exported from depth.tif by Leadline ",),
    ".bag": (b"PREDICTED BY LEADLINE ",),
    ".json": (b'"software": "Leadline ',),
}
SIMULATED_NOTICE = "The data are simulated."


def read_manifest(directory: Path) -> dict[str, Any]:
    """Return the manifest of a site's `directory`; one with no outputs if it has none."""
    path = directory / MANIFEST_NAME
    return json.loads(path.read_bytes()) if has_signature(path) else {"outputs": {}}


def has_signature(path: Path) -> bool:
    """Return whether `path` is a file with the signature of a Leadline output of its type."""
    if not path.is_file() or not path.stat().st_size:
        return False
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return any(content.find(signature) >= 0 for signature in SIGNATURES[path.suffix])


def is_own_output(directory: Path, name: str, verify_content: bool = False) -> bool:
    """Return whether Leadline wrote the file `name` of a site's `directory`, as it now is.

    Its size is compared with the manifest's; with `verify_content`, its checksum too. The version
    that was last replaced also counts, as an interrupted run may have left it.
    """
    path = directory / name
    if (record := read_manifest(directory)["outputs"].get(name)) is None:
        return has_signature(path)
    versions = filter(None, (record, record["replaced"]))
    return any(_matches_record(path, version, verify_content) for version in versions)


def is_publication_current(directory: Path) -> bool:
    """Return whether each file in the manifest is published, and is the version now staged."""
    for name, record in read_manifest(directory)["outputs"].items():
        path, staged_path = directory / name, directory / STAGING_DIRECTORY / name
        has_ambiguous_size = (record["replaced"] or {}).get("bytes") == record["bytes"]
        is_restaged = _get_modification_time(staged_path) not in (None, record["staged_ns"])
        if path.exists() and (is_restaged or not _matches_record(path, record, has_ambiguous_size)):
            return False
    return True


def list_optional_outputs(directory: Path) -> list[str]:
    """Return the names of the published `OPTIONAL_OUTPUTS` in a site's `directory`."""
    paths = (path for pattern in OPTIONAL_OUTPUTS for path in sorted(directory.glob(pattern)))
    names = (path.relative_to(directory).as_posix() for path in paths)
    return [name for name in names if is_own_output(directory, name)]


def holds_real_results(directory: Path) -> bool:
    """Return whether a site's `directory` has outputs that were made from real data."""
    if "simulated" in (manifest := read_manifest(directory)):
        return not manifest["simulated"]
    report = directory / "report.html"
    if report.is_file():
        return SIMULATED_NOTICE.encode() not in report.read_bytes()
    return any(directory.glob("*.*"))


def require_replaceable(
    directory: Path, names: Iterable[str], verify_content: bool = False
) -> None:
    """Raise `InputError` if any of `names` exists in `directory` and `is_own_output` is false."""
    for name in names:
        if os.path.lexists(directory / name) and not is_own_output(directory, name, verify_content):
            raise InputError(
                f"{directory / name}: Leadline did not write this file, or it has been modified "
                "since, so it will not be replaced. Move it, or rename the site."
            )


def publish_outputs(
    directory: Path,
    names: Iterable[str],
    provenance: Mapping[str, Any],
    withdrawn: Iterable[str] = (),
) -> None:
    """Copy staged files into place, and update the manifest.

    All copies are made first. They are then renamed in one step that signals do not interrupt.
    A file whose content is unchanged is left as it is.

    Parameters
    ----------
    directory
        The site's directory, which holds `STAGING_DIRECTORY`.
    names
        The files, relative to either directory.
    provenance
        Entries for the manifest.
    withdrawn
        Published files that the site's config no longer defines. They are moved to `previous/`.
    """
    names = list(names)
    with (directory / STAGING_DIRECTORY / ".lock").open("w") as lock, ExitStack() as renames:
        fcntl.flock(lock, fcntl.LOCK_EX)
        require_replaceable(directory, [*names, MANIFEST_NAME], verify_content=True)
        manifest = read_manifest(directory)
        outputs = manifest["outputs"]
        for name in names:
            path, staged_path = directory / name, directory / STAGING_DIRECTORY / name
            record, replaced = _describe_file(staged_path), None
            if not path.exists() or (replaced := _describe_file(path)) != record:
                path.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(staged_path, renames.enter_context(write_atomically(path)))
            elif name in outputs:
                replaced = outputs[name]["replaced"]
            staged_ns = _get_modification_time(staged_path)
            outputs[name] = record | {"staged_ns": staged_ns, "replaced": replaced}
        outputs = {name: record for name, record in outputs.items() if name not in withdrawn}
        manifest |= dict(provenance) | {"outputs": outputs}
        # Entered last, so renamed first: no new file is ever in place without its record.
        manifest_path = renames.enter_context(write_atomically(directory / MANIFEST_NAME))
        manifest_path.write_text(json.dumps(manifest, indent=1), "utf-8")
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM})
        try:
            for name in withdrawn:
                (target := directory / "previous" / name).parent.mkdir(parents=True, exist_ok=True)
                (directory / name).replace(target)
            renames.close()
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def _describe_file(path: Path) -> dict[str, Any]:
    return {"bytes": path.stat().st_size, "sha256": compute_sha256(path)}


def _matches_record(path: Path, record: Mapping[str, Any], verify_content: bool) -> bool:
    has_size = path.is_file() and path.stat().st_size == record["bytes"]
    return has_size and (not verify_content or compute_sha256(path) == record["sha256"])


def _get_modification_time(path: Path) -> int | None:
    return path.stat().st_mtime_ns if path.exists() else None
