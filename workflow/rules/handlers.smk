# What a run checks as it starts, and says as it ends.

import shutil
import time
from contextlib import suppress

from snakemake.exceptions import WorkflowError

from leadline.core.device import require_gpu_driver
from leadline.report.headline import format_headline

START_TIME = time.time()


def require_local_gpu():
    if (names := PLAN.list_gpu_sites()) and workflow.local_exec:
        try:
            require_gpu_driver()
        except InputError as error:
            raise WorkflowError(error.format_message(f"site '{names[0]}': ")) from None


def remove_stale_backups():
    """After a killed run, Snakemake would fail to back up a download's directory a second time."""
    shutil.rmtree(".snakemake/backups/resources/downloads", ignore_errors=True)


def print_summary():
    """List what this run published, with each site's headline if that is new too."""
    for name in SITES:
        directory = Path("results", name)
        names = [*publishing.read_manifest(directory)["outputs"], publishing.MANIFEST_NAME]
        paths = [directory / output for output in sorted(names)]
        published = [path for path in paths if path.exists() and path.stat().st_mtime >= START_TIME]
        if directory / publishing.MANIFEST_NAME in published:
            metrics = directory / "metrics.csv"
            print(
                f"{name}: {format_headline(metrics)}" if metrics in published else f"{name}:",
                *published,
                sep="\n  ",
                file=sys.stderr,
            )


def list_logged_errors(directory):
    """Return the causes that this run's failed jobs left in the logs under `directory`."""
    logs = [
        log for log in Path(directory, "logs").rglob("*.log") if log.stat().st_mtime >= START_TIME
    ]
    lines = (line for log in logs for line in log.read_text("utf-8").splitlines())
    return list(dict.fromkeys(line for line in lines if line.startswith("Error")))


def report_failure():
    """Repeat the causes last, where they are seen; on a cluster they are otherwise only in logs."""
    from leadline.report.index import write_index

    errors = {name: list_logged_errors(f"results/{name}") for name in SITES}
    causes = {
        name: lines[0].removeprefix(f"Error: site '{name}': ")
        for name, lines in errors.items()
        if lines
    }
    with suppress(OSError):  # the index's own rule waits for every site
        write_index(Path(INDEX), {name: site.kind for name, site in SITES.items()}, causes)
        os.utime(INDEX, (1, 1))  # so that the next run writes it again
    print("", *sum(errors.values(), list_logged_errors("resources")), sep="\n", file=sys.stderr)
