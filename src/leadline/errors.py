"""The exceptions that users are meant to see."""

from collections.abc import Iterator
from contextlib import contextmanager

from leadline.urls import redact_urls


class InputError(Exception):
    """A fault in a file or a setting. The message gives the cause and the fix."""

    def __str__(self) -> str:
        """Return the message, with no password or token of any URL."""
        return redact_urls(super().__str__())

    def format_message(self, prefix: str = "") -> str:
        """Return each line as `Error: <prefix><line>`."""
        return "\n".join(f"Error: {prefix}{line}" for line in str(self).splitlines())


class TooFewSoundingsError(InputError):
    """A model has fewer training depths than it needs."""


@contextmanager
def translate_read_errors(path: object, expected: str) -> Iterator[None]:
    """Raise any error in the block as an `InputError` that names `path` and the `expected` kind."""
    try:
        yield
    except InputError as error:
        if str(error).startswith(str(path)):
            raise
        raise InputError(f"{path}: {error}") from None
    except MemoryError:
        raise
    except Exception as error:
        cause = str(error.__cause__ or error).strip().split("\n")[0][:300]
        raise InputError(
            f"{path}: cannot be read as {expected} ({cause or type(error).__name__}). "
            "Check that it is the right file; if it is truncated, download it again."
        ) from None
