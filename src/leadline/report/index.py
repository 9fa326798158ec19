"""The page that lists the sites. It needs no more libraries than Snakemake does, as a failed run
writes it from Snakemake's own process."""

from collections.abc import Mapping
from pathlib import Path

from leadline.core.files import write_atomically
from leadline.report.headline import format_headline
from leadline.report.page import Link, Section, Table, write_page


def write_index(path: Path, kinds: Mapping[str, str], causes: Mapping[str, str]) -> None:
    """Write the index.

    Parameters
    ----------
    path
        The page. The sites' directories are beside it.
    kinds
        The kind of each site, by name.
    causes
        Why a site's last run failed, by name.
    """

    def build_row(name: str) -> list[str | Link]:
        directory = path.parent / name
        if not all((directory / output).exists() for output in ("report.html", "metrics.csv")):
            return [name, kinds[name], f"Not finished. {causes.get(name, '')}"]
        failure = (
            f". These results are from before a run that failed: {causes[name]}"
            if name in causes
            else ""
        )
        return [
            Link(name, f"{name}/report.html"),
            kinds[name],
            format_headline(directory / "metrics.csv") + failure,
        ]

    rows = list(map(build_row, kinds))
    table = Table("Each link opens a report.", ["Site", "Kind", "Headline"], rows, 3, "sites")
    with write_atomically(path) as partial_path:
        write_page(partial_path, "Leadline results", "", [Section("Sites", [table])])
