"""What every workflow script shares: its threads, its log, and a one-line cause of failure."""

import gc
import json
import os
import shutil
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from leadline.core.files import write_atomically
from leadline.core.parallel import set_thread_count
from leadline.errors import InputError

GDAL_CACHE_MB = 256

# Scripts import this module first. Garbage collection would slow their imports by a sixth.
gc.set_threshold(200_000)


@contextmanager
def run_job(script_globals: dict[str, Any]) -> Iterator[Any]:
    """Run the body of a script, and yield the `snakemake` object from its `script_globals`."""
    job = script_globals["snakemake"]
    set_thread_count(job.threads)
    os.environ["GDAL_CACHEMAX"] = str(GDAL_CACHE_MB)
    os.environ["COG_TMP_COMPRESSION"] = "NONE"
    site_name = job.wildcards.get("site")
    prefix, log_path = f"site '{site_name}': " if site_name else "", Path(job.log[0])
    try:
        yield job
    except Exception as error:
        message = _describe_failure(error, prefix, job.rule, log_path.parent)
        with suppress(OSError):
            log_path.write_text(message + "\n", "utf-8")
        sys.exit(message)
    with suppress(OSError):
        log_path.write_text(f"{prefix}{job.rule} finished\n", "utf-8")
    gc.freeze()  # the interpreter then exits without traversing the objects of its libraries


def _describe_failure(error: Exception, prefix: str, rule: str, directory: Path) -> str:
    if isinstance(error, InputError):
        return error.format_message(prefix)
    if isinstance(error, MemoryError):
        return (
            f"Error: {prefix}{rule} ran out of memory. Run again with fewer cores or, on a "
            "cluster, a larger mem_mb."
        )
    if isinstance(error, OSError) or shutil.disk_usage(directory).free < 2**20:
        return (
            f"Error: {prefix}{rule} could not read or write a file ({error.__cause__ or error}). "
            "If the disk is full, free some space and run again."
        )
    return f"{traceback.format_exc()}Error: {prefix}{rule} failed because of a bug in Leadline."


def write_json(value: Any, path: Path | str) -> None:
    """Write `value` to `path` atomically."""
    with write_atomically(path) as partial_path:
        partial_path.write_text(json.dumps(value, indent=1), "utf-8")


def read_json(path: Path | str) -> Any:
    """Return the value in the JSON file `path`."""
    return json.loads(Path(path).read_bytes())
