"""Inspect an HTTP response: the name of its file, and whether it holds data."""

import gzip
import re
import zipfile
import zlib
from collections.abc import Mapping
from email.message import EmailMessage
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlsplit

from leadline.config.paths import has_format_suffix, sanitise_file_name

SIGNATURES = {
    b"CDF": ".nc",
    b"\x89HDF": ".nc",
    b"II*\0": ".tif",
    b"MM\0*": ".tif",
    b"II+\0": ".tif",
    b"LASF": ".las",
    b"PAR1": ".parquet",
    b"SQLite": ".gpkg",
    b"PK\3\4": ".zip",
    b"\x1f\x8b": ".gz",
    b"{": ".geojson",
}
GZIP_SUFFIXES = (".gz", ".tgz")
BINARY_SUFFIXES = {*SIGNATURES.values(), ".tiff", ".laz", ".h5", ".grd", ".tar", ".tgz"} - {
    ".geojson"
}
HTML_TAG = re.compile(rb"<(!doctype html|html|head|body|form|script)[\s>]", re.I)


def choose_file_name(urls: list[str], headers: Mapping[str, str], path: Path) -> str:
    """Return a safe file name, with a suffix, for a download whose URL ends in none.

    Parameters
    ----------
    urls
        Final and original URL. A path segment or query value may be the name.
    headers
        Response headers. `Content-Disposition` takes precedence.
    path
        The downloaded bytes, whose signature gives the suffix if nothing else does.
    """
    message = EmailMessage()
    message["Content-Disposition"] = headers.get("Content-Disposition", "attachment")
    candidates = [message.get_filename("")]
    for url in map(urlsplit, urls):
        candidates += reversed(unquote(url.path).split("/")[-2:])
        candidates += [value for key, value in parse_qsl(url.query) if _is_file_parameter(key)]
    names = (sanitise_file_name(re.split(r"[/\\]", candidate)[-1]) for candidate in candidates)
    head = _read_head(path)
    suffix = next((s for signature, s in SIGNATURES.items() if head.startswith(signature)), ".txt")
    return next(filter(has_format_suffix, names), f"download{suffix}")


def find_content_error(path: Path, name: str, content_type: str = "") -> str | None:
    """Return why a response body cannot be the requested file, if it cannot.

    Parameters
    ----------
    path
        The downloaded bytes.
    name
        File name, whose suffix gives the expected format.
    content_type
        The `Content-Type` header. Servers mislabel data, so it never suffices alone.
    """
    head = _read_head(path).removeprefix(b"\xef\xbb\xbf").lstrip()
    if not head:
        return "the response is empty"
    is_page = head.startswith(b"<") and (
        HTML_TAG.search(head) or ("html" in content_type and not head.startswith(b"<?xml"))
    )
    is_binary_format = Path(name).suffix.lower() in BINARY_SUFFIXES
    is_message = re.search("html|json|xml", content_type) and head.isascii() and b"\0" not in head
    if is_page or (is_binary_format and is_message):
        return "the server sent a web page, such as a login form, instead of the file"
    return None


def is_truncated_archive(path: Path) -> bool:
    """Test whether a zip or gzip file lacks its trailer.

    Parameters
    ----------
    path
        File in any format; other formats give False.
    """
    head = _read_head(path)
    if not head.startswith(b"\x1f\x8b"):
        return head.startswith(b"PK\3\4") and not zipfile.is_zipfile(path)
    try:
        with gzip.open(path) as file:
            while file.read(2**20):
                pass
    except EOFError, gzip.BadGzipFile, zlib.error:
        return True
    return False


def _is_file_parameter(key: str) -> bool:
    """Other query values may be tokens, which must not appear in a path."""
    return key.lower() in ("file", "files", "filename", "name", "path")


def _read_head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(4096)
