"""Resolve a path to files: directories, globs, archives and compressed files."""

import bz2
import glob
import gzip
import hashlib
import lzma
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from compression import zstd
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

from leadline.config.formats import ARCHIVES
from leadline.core.limits import MAX_ARCHIVE_BYTES
from leadline.errors import InputError, translate_read_errors

OUTPUT_DIRECTORIES = ("results", "resources/logs")
HIDDEN_PREFIXES = (".", "__MACOSX", "~$")
DECOMPRESSORS: dict[str, Callable] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": zstd.open,
}


class UnrelatedFileError(InputError):
    """A file holds another type of content than expected. A directory's reader skips it."""


def expand_path(path: str) -> list[Path]:
    """List the files that a path selects, sorted, without a directory's hidden files.

    Parameters
    ----------
    path
        File, directory or glob. Symbolic links to directories are followed.
    """
    matches = [path] if Path(path).exists() else glob.glob(path, recursive=True)  # noqa: PTH207
    files: set[Path] = set()
    for match in map(Path, matches):
        files.update(_walk_directory(match) if match.is_dir() else [match])
    return sorted(_exclude_outputs(path, files))


def _walk_directory(root: Path) -> Iterator[Path]:
    """Yield the visible files below `root`, visiting each real directory once."""
    visited = set(root.resolve().parents)  # a link to an ancestor is a cycle
    for directory, subdirectories, names in root.walk(follow_symlinks=True):
        if (real_path := directory.resolve()) in visited:
            subdirectories.clear()
            continue
        visited.add(real_path)
        visible = (name for name in subdirectories if not name.startswith(HIDDEN_PREFIXES))
        subdirectories[:] = sorted(visible, key=lambda n: ((directory / n).is_symlink(), n))
        files = (directory / name for name in names if not name.startswith(HIDDEN_PREFIXES))
        yield from filter(Path.is_file, files)


def _exclude_outputs(path: str, files: set[Path]) -> list[Path]:
    """Drop the workflow's outputs, unless `path` points into their directory.

    As inputs, for example of `image: .`, they would make Snakemake drop the jobs that read them.
    """
    directories = (Path(name).absolute() for name in OUTPUT_DIRECTORIES)
    prefixes = tuple(f"{d}/" for d in directories if not Path(path).absolute().is_relative_to(d))
    return [file for file in files if not str(file.absolute()).startswith(prefixes)]


def describe_missing_path(path: str) -> str:
    """Build the error message for a path that selects no file.

    Parameters
    ----------
    path
        File, directory or glob, as configured.
    """
    hint = f" Paths start at the working directory, {Path.cwd()}."
    return f"{path}: no such file.{'' if Path(path).is_absolute() else hint}"


def require_files(path: str) -> list[Path]:
    """Return `expand_path(path)`; raise `InputError` for no file or a single empty one.

    Parameters
    ----------
    path
        File, directory or glob.
    """
    if not (files := expand_path(path)):
        raise InputError(describe_missing_path(path))
    if len(files) == 1 and files[0].stat().st_size == 0:
        raise InputError(f"{files[0]}: the file is empty. Download or save it again.")
    return files


def compute_sha256(path: Path) -> str:
    """Compute a hexadecimal SHA-256 digest.

    Parameters
    ----------
    path
        File to hash.
    """
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def strip_compression_suffix(path: Path) -> Path:
    """Return the name that a file has when decompressed: `a.xyz` for `a.xyz.gz`.

    Parameters
    ----------
    path
        File, compressed or not.
    """
    return path.with_suffix("") if path.suffix.lower() in DECOMPRESSORS else path


def open_decompressed(path: Path) -> IO[bytes]:
    """Open a file as a stream of decompressed bytes.

    Parameters
    ----------
    path
        File, whose suffix selects the decompressor, if any.
    """
    return DECOMPRESSORS.get(path.suffix.lower(), open)(path, "rb")


@contextmanager
def decompress_to_disk(path: Path) -> Iterator[Path]:
    """Provide a temporary decompressed copy, for libraries that cannot read a stream.

    Parameters
    ----------
    path
        File. One that is not compressed is passed through.
    """
    if (name := strip_compression_suffix(path).name) == path.name:
        yield path
        return
    with TemporaryDirectory(prefix="leadline-") as directory:
        with open_decompressed(path) as stream, Path(directory, name).open("wb") as copy:
            while block := stream.read(2**20):
                copy.write(block)
                _require_within_size_limit(copy.tell())
        yield Path(directory, name)


def is_archive(path: Path) -> bool:
    """Test for the suffix of a zip or tar archive.

    Parameters
    ----------
    path
        File name.
    """
    return path.name.lower().endswith(ARCHIVES)


def _require_within_size_limit(byte_count: int) -> None:
    if byte_count > MAX_ARCHIVE_BYTES:
        raise InputError(
            f"it unpacks to more than {MAX_ARCHIVE_BYTES >> 30} GiB. Extract it and set path to "
            "the directory."
        )


def _list_member_names(archive: Path) -> list[str]:
    with translate_read_errors(archive, "an archive"):
        if archive.suffix.lower() == ".zip":
            with zipfile.ZipFile(archive) as zip_file:
                sizes = {i.filename: i.file_size for i in zip_file.infolist() if not i.is_dir()}
        else:
            with tarfile.open(archive) as tar_file:
                sizes = {i.name: i.size for i in tar_file if i.isfile()}
        _require_within_size_limit(sum(sizes.values()))
    return list(sizes)


@contextmanager
def extract_archive(archive: Path) -> Iterator[Path]:
    """Extract an archive into a temporary directory, which no member's path can escape.

    Parameters
    ----------
    archive
        Zip or tar file of at most `MAX_ARCHIVE_BYTES` when extracted.
    """
    _list_member_names(archive)
    with TemporaryDirectory(prefix="leadline-") as directory:
        with translate_read_errors(archive, "an archive"):
            if archive.suffix.lower() == ".zip":
                with zipfile.ZipFile(archive) as zip_file:
                    zip_file.extractall(directory)
            else:
                with tarfile.open(archive) as tar_file:
                    tar_file.extractall(directory, filter="data")
        yield Path(directory)


@dataclass(frozen=True)
class Member:
    """A file on disk or inside an archive, read without extraction.

    Attributes
    ----------
    path
        Path on disk, or relative to the root of `archive`.
    archive
        Zip or tar file that contains `path`, if any.
    """

    path: Path
    archive: Path | None = None

    def __str__(self) -> str:
        return str(self.archive / self.path if self.archive else self.path)

    @property
    def gdal_path(self) -> str:
        """The path in GDAL's virtual file system."""
        if self.archive is None:
            return str(self.path)
        handler = "vsizip" if self.archive.suffix.lower() == ".zip" else "vsitar"
        return f"/{handler}/{self.archive.absolute()}/{self.path}"

    def read_text(self) -> str:
        """Read the content as UTF-8."""
        if self.archive is None:
            return self.path.read_text("utf-8-sig")
        if self.archive.suffix.lower() == ".zip":
            return zipfile.Path(self.archive, str(self.path)).read_text("utf-8-sig")
        with tarfile.open(self.archive) as tar_file:
            file = tar_file.extractfile(next(i for i in tar_file if Path(i.name) == self.path))
            assert file is not None
            return file.read().decode("utf-8-sig")


def list_members(files: list[Path]) -> list[Member]:
    """Wrap files as members, or list the visible members of a single archive.

    Parameters
    ----------
    files
        Files on disk.
    """
    if len(files) == 1 and is_archive(files[0]):
        return [
            Member(path, files[0])
            for path in sorted(map(Path, _list_member_names(files[0])))
            if not any(part.startswith(HIDDEN_PREFIXES) for part in path.parts)
        ]
    return [Member(file) for file in files]
