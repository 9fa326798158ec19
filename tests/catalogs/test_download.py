import gzip
import hashlib
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import numpy as np
import pytest

from helpers import build_small_sites, run_snakemake
from leadline.catalogs.download import download_file
from leadline.config.inputs import File, GridFile
from leadline.config.paths import get_download_path, is_download_directory
from leadline.errors import InputError
from leadline.urls import redact_urls

BODY = b"CDF\1" + np.random.default_rng(0).bytes(1000)
LOGIN_PAGE = b"\n<!DOCTYPE html>\n<html><form>Log in</form></html>"


class Handler(BaseHTTPRequestHandler):
    """Serve `server.body`, after the status codes or truncations listed in `server.faults`."""

    def do_GET(self):
        server = self.server
        fault = server.faults.pop(0) if server.faults else None
        server.ranges.append(requested_range := self.headers["Range"])
        body, status = server.body, 200
        headers = {"ETag": f'"{hashlib.sha256(body).hexdigest()}"'} | server.headers
        if isinstance(fault, int):
            body, status = b"", fault
        elif (
            requested_range
            and server.supports_ranges
            and self.headers["If-Range"] == headers["ETag"]
        ):
            start = int(requested_range.removeprefix("bytes=").rstrip("-"))
            headers["Content-Range"] = f"bytes {start}-{len(body) - 1}/{len(body)}"
            body, status = body[start:], 206
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            if value is not None:
                self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body[:100] if fault == "truncate" else body)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.body, server.faults, server.ranges, server.headers = BODY, [], [], {}
        server.supports_ranges = True
        server.origin = f"http://127.0.0.1:{server.server_port}"
        server.url = f"{server.origin}/grav.nc"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.fixture
def target(tmp_path):
    return tmp_path / "grav.nc"


@pytest.mark.parametrize("supports_ranges", [True, False])
def test_download_file_resumes_truncated_transfer(server, target, supports_ranges):
    server.faults, server.supports_ranges = ["truncate", 503], supports_ranges
    download_file(server.url, target, hashlib.sha256(BODY).hexdigest(), pause_s=0)
    assert target.read_bytes() == BODY
    assert server.ranges == [None, "bytes=100-", "bytes=100-"]
    assert list(target.parent.iterdir()) == [target]


@pytest.mark.parametrize("final_body", [BODY, BODY[::-1]], ids=["unchanged", "changed"])
def test_download_file_resumes_across_runs(server, target, final_body):
    server.faults = ["truncate", 404]
    with pytest.raises(InputError, match="HTTP 404"):
        download_file(server.url, target, pause_s=0)
    assert not target.exists()
    server.body = final_body
    download_file(server.url, target, pause_s=0)
    assert (target.read_bytes(), server.ranges[-1]) == (final_body, "bytes=100-")


def test_download_file_honours_retry_after(server, target, monkeypatch):
    delays = []
    monkeypatch.setattr(time, "sleep", delays.append)
    server.faults, server.headers = [429], {"Retry-After": 7}
    download_file(server.url, target, pause_s=0)
    assert (delays, target.read_bytes()) == ([7], BODY)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"faults": ["truncate"] * 9, "supports_ranges": False}, "download failed"),
        ({"faults": [503] * 9}, "HTTP 503"),
        ({"faults": [404]}, "HTTP 404"),
        ({"body": b""}, "empty"),
        ({"body": LOGIN_PAGE}, "login"),
        ({"body": b'{"error": 1}', "headers": {"Content-Type": "application/json"}}, "login"),
        (
            {
                "body": gzip.compress(BODY)[:500],
                "headers": {"Content-Length": None},
                "supports_ranges": False,
            },
            "download failed",
        ),
    ],
)
def test_download_file_never_caches_failure(server, target, settings, message):
    vars(server).update(settings)
    url = server.url.replace("//", "//user:secret@") + "?token=secret"
    with pytest.raises(InputError, match=message) as raised:
        download_file(url, target, pause_s=0)
    assert not target.exists()
    assert str(raised.value).startswith(server.url)
    assert "secret" not in str(raised.value)


def test_download_file_keeps_target_until_replacement_is_verified(server, target):
    target.write_bytes(b"previous")
    with pytest.raises(InputError, match="SHA-256 mismatch"):
        download_file(server.url, target, "0" * 64)
    assert [path.read_bytes() for path in target.parent.iterdir()] == [b"previous"]


@pytest.mark.parametrize(
    ("cached", "request_count"),
    [(BODY, 0), (LOGIN_PAGE, 1), (b"", 1)],
    ids=["valid", "page", "empty"],
)
def test_download_file_replaces_only_invalid_target(server, target, cached, request_count):
    target.write_bytes(cached)
    download_file(server.url, target)
    assert (target.read_bytes(), len(server.ranges)) == (BODY, request_count)


@pytest.mark.parametrize("name", ["a.xyz.gz", "a.xyz"])
def test_download_file_decodes_gzip_unless_it_is_the_file_format(server, tmp_path, name):
    server.body, server.headers = gzip.compress(b"1 2 3\n"), {"Content-Encoding": "gzip"}
    download_file(f"{server.origin}/{name}", tmp_path / name)
    assert (tmp_path / name).read_bytes() == (server.body if name.endswith("gz") else b"1 2 3\n")


@pytest.mark.parametrize(
    ("url_path", "disposition", "expected"),
    [
        ("/get?id=1", 'attachment; filename="../my grid.grd"', "my_grid.grd"),
        ("/", "attachment; filename*=UTF-8''grav%2032.nc", "grav_32.nc"),
        ("/files/grav.grd/content", None, "grav.grd"),
        ("/get.php?file=grav.grd", None, "grav.grd"),
        ("/api/123?token=a.secret", None, "download.nc"),
    ],
)
def test_download_file_finds_missing_name(server, tmp_path, url_path, disposition, expected):
    server.headers, url = {"Content-Disposition": disposition}, server.origin + url_path
    directory = tmp_path / get_download_path(GridFile(path=url))
    for _ in range(2):
        download_file(url, directory)
    assert {path.name: path.read_bytes() for path in directory.iterdir()} == {expected: BODY}
    assert len(server.ranges) == 1


def test_get_download_path_keeps_cached_paths(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("grav.nc", "grav.img.23.1", "get_data.cgi"):
        url = f"https://example.org/{name}"
        digest = hashlib.sha256(f"{url} None".encode()).hexdigest()[:12]
        assert get_download_path(File(path=url)) == f"resources/downloads/{digest}/{name}"
    table = File(path="https://example.org/table?id=1")
    directory = get_download_path(table)
    assert is_download_directory(directory)
    cached_path = Path(directory).with_suffix("")
    cached_path.parent.mkdir(parents=True)
    cached_path.write_text("1 2 3\n")
    assert get_download_path(table) == str(cached_path)


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("https://me:secret@host:8080/a.nc?token=secret#secret", "https://host:8080/a.nc"),
        ("ftp://me:sec/ret@host/a.nc", "ftp://host/a.nc"),
        ("https://me:s@c/ret@host/a.nc", "https://host/a.nc"),
        ("https://me:sec#ret@host/a.nc?token=secret", "https://host/a.nc"),
        ("https://host/a@b.nc?mail=me@host&token=secret", "https://host/a@b.nc"),
        ("https://me:secr", "https://..."),
    ],
)
def test_redact_urls_removes_secrets(url, expected):
    assert redact_urls(f"got '{url}', then {url}.") == f"got '{expected}', then {expected}."


def test_workflow_downloads_shared_url_once(server, example, tmp_path):
    server.body = (example / "grav.nc").read_bytes()
    site = build_small_sites(example)["sea"] | {"gravity": {"anomaly": server.url}}
    targets = [f"results/{name}/work/checksums.json" for name in "ab"]
    for _ in range(2):
        run_snakemake(tmp_path, {"a": site, "b": site}, *targets)
    assert len(server.ranges) == 1
    checksums = (tmp_path / targets[0]).read_text()
    assert server.url in checksums
    assert hashlib.sha256(server.body).hexdigest() in checksums
