"""Write a file so that it is either complete or unchanged."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def write_atomically(path: Path | str) -> Iterator[Path]:
    """Yield a temporary path, which replaces `path` only if the block succeeds."""
    path = Path(path)
    partial_path = path.with_name(f".{path.stem}.part{path.suffix}")
    try:
        yield partial_path
        partial_path.replace(path)
    finally:
        partial_path.unlink(missing_ok=True)
