"""List the data files of a source, apart from its sidecars and documentation."""

import os
import re
from collections.abc import Container, Iterator
from dataclasses import dataclass
from pathlib import Path

from leadline.errors import InputError
from leadline.formats.files import (
    UnrelatedFileError,
    expand_path,
    extract_archive,
    is_archive,
    require_files,
    strip_compression_suffix,
)

SIDECAR_SUFFIXES = (
    *(".h77t", ".h77", ".prj", ".dbf", ".shx", ".cpg", ".sbn", ".sbx", ".qix"),
    *(".xml", ".md", ".pdf", ".tfw", ".ovr", ".lax"),
)
_DOCUMENTATION_STEMS = ("readme", "license", "licence")
_AUXILIARY_STEM = re.compile(
    r"(?<![a-z])(read_?me|notes?|index|manifest|metadata|inventory|contents|catalog(ue)?"
    r"|files|file_?list|summary|checksums?|(md5|sha\d+)sums?)(?![a-z])",
    re.IGNORECASE,
)
# Other quantities that a survey delivers in the same format as its depths.
OTHER_PRODUCT = re.compile(
    r"uncert|backscatter|hillshade|shaded.?relief|std.?dev|(?<![a-z])(tvu|tpu|stdev)(?![a-z])",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class DataFile:
    """One file, or one File Geodatabase, of a source.

    Attributes
    ----------
    path
        Location on disk, which is temporary for a member of an archive.
    name
        Path relative to the source's root, through any archive.
    display_path
        Path for error messages.
    has_siblings
        Whether the source has other files, so that this one may be unrelated.
    """

    path: Path
    name: str
    display_path: str
    has_siblings: bool

    def is_auxiliary(self, error: InputError) -> bool:
        """Test whether to skip this file: it has other content, or is named as a note or index.

        Parameters
        ----------
        error
            What reading the file raised.
        """
        is_unrelated = isinstance(error, UnrelatedFileError)
        return self.has_siblings and (is_unrelated or bool(_AUXILIARY_STEM.search(self.path.stem)))


def iter_data_files(
    path: str, skipped: list[str], suffixes: Container[str] | None = None
) -> Iterator[DataFile]:
    """Yield each data file once. An archive's member exists until the next file is requested.

    Parameters
    ----------
    path
        File, directory, glob or archive.
    skipped
        Receives the names of files in directories and archives whose suffix is unknown.
    suffixes
        Known lower-case suffixes, without that of any compression. Default: all.
    """

    def iter_below(
        paths: list[Path], root: Path, prefix: str, explicit: bool
    ) -> Iterator[DataFile]:
        paths = _deduplicate_datasets(paths)
        for file in paths:
            name = prefix + str(file).removeprefix(f"{root}/")
            suffix = strip_compression_suffix(file).suffix.lower()
            if is_archive(file):
                with extract_archive(file) as directory:
                    yield from iter_below(expand_path(str(directory)), directory, f"{name}/", False)
            elif not (explicit and len(paths) == 1) and _is_sidecar(file, suffix):
                continue
            elif explicit or suffixes is None or suffix in suffixes:
                has_siblings = len(paths) > 1 or len(files) > 1
                yield DataFile(file, name, str(source_root / name), has_siblings)
            else:
                skipped.append(name)

    files = _deduplicate_datasets(require_files(path))
    source_root = Path(os.path.commonpath({file.parent for file in files}))
    return iter_below(files, source_root, "", not Path(path).is_dir())


def require_depth_name(path: Path, source_path: str) -> None:
    """Raise `UnrelatedFileError` if the name of a file with unlabelled values is another product's.

    Parameters
    ----------
    path
        Data file.
    source_path
        Configured path. A file that it names directly is always accepted.
    """
    if path != Path(source_path) and OTHER_PRODUCT.search(path.name):
        raise UnrelatedFileError("its name states another product than depths. Set path to it.")


def _deduplicate_datasets(paths: list[Path]) -> list[Path]:
    """Replace a File Geodatabase's files by its directory, and drop links to listed files."""
    datasets: dict[str, Path] = {}
    for path in paths:
        dataset = path.parent if path.parent.suffix.lower() == ".gdb" else path
        datasets.setdefault(os.path.realpath(dataset), dataset)
    return list(datasets.values())


def _is_sidecar(path: Path, suffix: str) -> bool:
    is_chart_update = (
        suffix[1:].isdigit() and suffix != ".000" and path.with_suffix(".000").exists()
    )
    return (
        is_chart_update or suffix in SIDECAR_SUFFIXES or path.stem.lower() in _DOCUMENTATION_STEMS
    )
