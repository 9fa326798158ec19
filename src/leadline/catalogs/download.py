"""Download a URL so that the target is either complete and verified, or unchanged."""

import gzip
import shutil
import time
import zlib
from collections.abc import Mapping
from http import HTTPStatus
from pathlib import Path

import requests
import urllib3
from requests.adapters import HTTPAdapter
from tqdm import tqdm

from leadline.catalogs.content import (
    GZIP_SUFFIXES,
    choose_file_name,
    find_content_error,
    is_truncated_archive,
)
from leadline.config.paths import is_download_directory
from leadline.errors import InputError
from leadline.formats.files import compute_sha256
from leadline.urls import redact_url

MAX_ATTEMPTS = 4
TIMEOUT_S = 60
RETRY_STATUSES = (408, 429, 500, 502, 503, 504)
REMEDY = "Check the URL and the network, or download the file yourself and give its path."


def download_file(url: str, target: Path, sha256: str | None = None, pause_s: float = 2.0) -> None:
    """Download a file, unless a valid copy exists. An interrupted transfer is resumed.

    Parameters
    ----------
    url
        HTTP or HTTPS URL. Error messages omit its credentials and query.
    target
        Output path. If `is_download_directory(target)`, the file is saved inside it, under the
        name that the server gives.
    sha256
        Expected checksum, in hexadecimal.
    pause_s
        Base delay between attempts, in seconds. A `Retry-After` header overrides it.
    """
    is_directory = is_download_directory(str(target))
    existing = list(target.glob("[!.]*")) if is_directory else [target] * target.is_file()
    if len(existing) == 1 and not _find_error(existing[0], existing[0].name, sha256):
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    transfer = _Transfer(url, target)
    try:
        response = transfer.run(pause_s)
        name = target.name
        if is_directory:
            name = choose_file_name([response.url, url], response.headers, transfer.partial)
        if _decode_content(transfer.partial, name, response.headers) and is_directory:
            name = choose_file_name([response.url, url], response.headers, transfer.partial)
        content_type = response.headers.get("Content-Type", "")
        if error := _find_error(transfer.partial, name, sha256, content_type):
            transfer.discard()
            raise InputError(error)
    except InputError as error:
        raise InputError(f"{redact_url(url)}: {error}") from None
    output_path = target / name if is_directory else target
    output_path.parent.mkdir(exist_ok=True)
    transfer.partial.replace(output_path)
    transfer.discard()
    for stale_path in set(existing) - {output_path}:
        stale_path.unlink()


class _Transfer:
    """A resumable transfer into a hidden file beside the target.

    The response's validator (ETag or Last-Modified) is stored too, so that a later run resumes
    only if the remote file is unchanged.
    """

    def __init__(self, url: str, target: Path) -> None:
        self.url, self.name = url, target.name
        self.partial = target.with_name(f".{target.name}.part")
        self.validator_path = target.with_name(f".{target.name}.validator")
        self.total_bytes: int | None = None

    def discard(self) -> None:
        self.partial.unlink(missing_ok=True)
        self.validator_path.unlink(missing_ok=True)

    def run(self, pause_s: float) -> requests.Response:
        """Complete the partial file. An attempt that extends it does not count as a failure."""
        # urllib3 retries on status only: it would log the URL's query after a connection error.
        retry = urllib3.Retry(
            total=MAX_ATTEMPTS - 1,
            connect=0,
            read=0,
            other=0,
            status_forcelist=RETRY_STATUSES,
            backoff_factor=pause_s,
            raise_on_status=False,
        )
        failure_count = largest_size = 0
        with requests.Session() as session:
            for prefix in ("http://", "https://"):
                session.mount(prefix, HTTPAdapter(max_retries=retry))
            while True:
                try:
                    return self._request_remainder(session)
                except requests.HTTPError as error:
                    cause = f"HTTP {getattr(error.response, 'status_code', None)}"
                    break
                except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
                    cause, size = type(error).__name__, self._get_size()
                    failure_count = 1 if size > largest_size else failure_count + 1
                    largest_size = max(size, largest_size)
                    if failure_count == MAX_ATTEMPTS:
                        break
                    time.sleep(pause_s * failure_count)
        if not self.validator_path.exists():
            self.discard()
        raise InputError(f"the download failed ({cause}). {REMEDY}")

    def _get_size(self) -> int:
        return self.partial.stat().st_size if self.partial.exists() else 0

    def _request_remainder(self, session: requests.Session) -> requests.Response:
        validator = self.validator_path.read_text() if self.validator_path.exists() else None
        offset = self._get_size() if validator or self.total_bytes else 0
        headers = {"Accept-Encoding": "identity"}
        if offset:
            headers |= {"Range": f"bytes={offset}-"} | (
                {"If-Range": validator} if validator else {}
            )
        with session.get(self.url, headers=headers, stream=True, timeout=TIMEOUT_S) as response:
            if offset and not self._can_use(response, offset, validator):
                self.discard()
                return self._request_remainder(session)
            response.raise_for_status()
            if response.status_code != HTTPStatus.PARTIAL_CONTENT:
                offset = 0
                self._start_file(response.headers)
            elif (total := response.headers.get("Content-Range", "").rpartition("/")[2]).isdigit():
                self.total_bytes = int(total)
            progress = tqdm(
                desc=self.name,
                total=self.total_bytes,
                initial=offset,
                unit="B",
                unit_scale=True,
                mininterval=2,
            )
            with progress, self.partial.open("ab" if offset else "wb") as file:
                for chunk in response.raw.stream(2**16, decode_content=False):
                    progress.update(file.write(chunk))
        # Without a length, a closed connection is indistinguishable from the end of the file.
        size = self._get_size()
        if size < self.total_bytes if self.total_bytes else is_truncated_archive(self.partial):
            raise urllib3.exceptions.IncompleteRead(size, (self.total_bytes or size) - size)
        return response

    def _can_use(self, response: requests.Response, offset: int, validator: str | None) -> bool:
        """Test that the response to a range request is not a range of something else."""
        if response.status_code != HTTPStatus.PARTIAL_CONTENT:
            return response.status_code != HTTPStatus.RANGE_NOT_SATISFIABLE
        content_range = response.headers.get("Content-Range", "")
        return (
            content_range.startswith(f"bytes {offset}-")
            and (not self.total_bytes or content_range.endswith(f"/{self.total_bytes}"))
            and _get_validator(response.headers) in (validator, None)
        )

    def _start_file(self, headers: Mapping[str, str]) -> None:
        self.discard()
        length = headers.get("Content-Length", "")
        self.total_bytes = int(length) if length.isdigit() else None
        if validator := _get_validator(headers):
            self.validator_path.write_text(validator)


def _get_validator(headers: Mapping[str, str]) -> str | None:
    """Return a value for `If-Range`, which does not accept a weak ETag."""
    etag = headers.get("ETag")
    return etag if etag and not etag.startswith("W/") else headers.get("Last-Modified")


def _decode_content(path: Path, name: str, headers: Mapping[str, str]) -> bool:
    """Undo a gzip content encoding, unless it only labels a gzip file. Return whether it did."""
    if "gzip" not in headers.get("Content-Encoding", "").lower():
        return False
    decoded_path = path.with_suffix(".decoded")
    try:
        with gzip.open(path) as reader:
            is_file_format = name.lower().endswith(GZIP_SUFFIXES) and name != "download.gz"
            if is_file_format and not reader.peek(2).startswith(b"\x1f\x8b"):
                return False
            with decoded_path.open("wb") as writer:
                shutil.copyfileobj(reader, writer)
        decoded_path.replace(path)
    except EOFError, gzip.BadGzipFile, zlib.error:
        path.unlink()
        raise InputError(f"the gzip encoding of the response is corrupt. {REMEDY}") from None
    finally:
        decoded_path.unlink(missing_ok=True)
    return True


def _find_error(path: Path, name: str, sha256: str | None, content_type: str = "") -> str | None:
    actual = compute_sha256(path) if sha256 else None
    if sha256 and actual == sha256:
        return None
    if error := find_content_error(path, name, content_type):
        return f"{error}. {REMEDY}"
    if sha256:
        return f"SHA-256 mismatch: expected {sha256}, got {actual}. Update sha256 or the URL."
    return None
