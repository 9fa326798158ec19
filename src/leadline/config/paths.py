"""The input files of a config, and the cache paths of URLs."""

import hashlib
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import unquote, urlsplit

from pydantic import BaseModel

from leadline.config.inputs import File, GridFile, Image

DOWNLOADS = "resources/downloads"
DOWNLOAD_DIRECTORY_SUFFIX = ".d"
SCRIPT_SUFFIXES = ("php", "asp", "aspx", "ashx", "jsp", "do", "pl", "py", "html", "htm")


def iter_input_files(section: Any, key: str = "") -> Iterator[tuple[str, File]]:
    """Yield every file in a config section, with its dotted key.

    Parameters
    ----------
    section
        Config model, or a list or mapping of them.
    key
        Dotted key of `section` itself.
    """
    if isinstance(section, File):
        yield key, section
    if isinstance(section, list):
        for item in section:
            yield from iter_input_files(item, key)
    elif isinstance(section, BaseModel | dict):
        for name, item in dict(section).items():
            yield from iter_input_files(item, f"{key}.{name}".lstrip("."))


def sanitise_file_name(name: str) -> str:
    """Return a name that is safe in a shell and as a Snakemake wildcard, and is not hidden.

    Parameters
    ----------
    name
        File name from a URL or an HTTP header.
    """
    return re.sub(r"[^\w.-]", "_", name).strip(".")


def has_format_suffix(name: str) -> bool:
    """Test whether a name has a suffix that can identify a file format.

    Parameters
    ----------
    name
        Last segment of a URL. A version may follow the suffix, as in `grav.img.23.1`.
    """
    match = re.search(r"\.([a-z][a-z0-9]{0,7})(\.\d+)*$", name.lower())
    return match is not None and match[1] not in SCRIPT_SUFFIXES


def get_download_path(file: File) -> str:
    """Return the cache path of a URL, without network access.

    If the URL has no file name, the path is a directory; see `is_download_directory`.

    Parameters
    ----------
    file
        Input whose path is a URL. Another URL or checksum gives another path.
    """
    digest = hashlib.sha256(f"{file.path} {file.sha256}".encode()).hexdigest()[:12]
    name = sanitise_file_name(PurePosixPath(unquote(urlsplit(file.path).path)).name)
    path = f"{DOWNLOADS}/{digest}/{name or 'download'}"
    # A table needs no suffix to be read, so a cached one stays valid.
    is_cached = not isinstance(file, GridFile | Image) and Path(path).is_file()
    return path if has_format_suffix(name) or is_cached else path + DOWNLOAD_DIRECTORY_SUFFIX


def is_download_directory(path: str) -> bool:
    """Test whether a cache path is a directory that holds one file, named by the server.

    Parameters
    ----------
    path
        Result of `get_download_path`.
    """
    return path.endswith(DOWNLOAD_DIRECTORY_SUFFIX)


def abbreviate_home(text: str) -> str:
    """Write the user's home directory as `~` in every path of `text`, which may be shared."""
    return re.sub(rf"(?<![\w./]){re.escape(str(Path.home()))}(?=/)", "~", text)
