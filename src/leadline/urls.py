"""Recognise URLs, and remove their secrets before they are shown."""

import re

URL_PATTERN = re.compile(r"""\b([a-z][a-z0-9+.-]*://)([^\s"]*[^\s"'.,:;)\]}>])""", re.I)


def is_url(path: str) -> bool:
    """Test whether an input is downloaded.

    Parameters
    ----------
    path
        Local path or URL.
    """
    return path.lower().startswith(("http://", "https://"))


def redact_url(path: str) -> str:
    """Remove the credentials, query and fragment from a URL.

    Parameters
    ----------
    path
        URL, or a local path, which is returned unchanged.
    """
    if not is_url(path):
        return path
    scheme, _, remainder = path.partition("://")
    return f"{scheme.lower()}://{_strip_secrets(remainder)}"


def redact_urls(text: str) -> str:
    """Remove the credentials, query and fragment from every URL in a text.

    Parameters
    ----------
    text
        Any message. Its URLs may have any scheme, and may be malformed or truncated.

    >>> redact_urls("bad value 'https://me:secret@example.org/a.nc?token=1'.")
    "bad value 'https://example.org/a.nc'."
    """
    return URL_PATTERN.sub(lambda match: match[1] + _strip_secrets(match[2]), text)


def _strip_secrets(remainder: str) -> str:
    """Redact the part of a URL after `://`. An unescaped password may contain / ? # or @."""
    authority = re.split(r"[/?#]", remainder)[0]
    if not re.fullmatch(r"(.*@)?(\[.*\]|[^:]*)(:\d+)?", authority):  # it ends inside a password
        remainder = remainder.partition("@")[2] or "..."
    remainder = re.split(r"[?#]", remainder)[0]
    if re.search("[:@]", authority):
        remainder = remainder.rpartition("@")[2]
    return remainder.partition(";")[0]
