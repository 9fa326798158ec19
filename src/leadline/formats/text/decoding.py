"""Stream a text file, compressed or not, in blocks of whole lines."""

import io
from collections.abc import Iterator
from pathlib import Path

import charset_normalizer

from leadline.errors import InputError
from leadline.formats.files import open_decompressed

BLOCK_SIZE = 2**21
# In order of preference: a table holds too few letters to rank encodings by language.
ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]


def _read_non_ascii_block(path: Path) -> bytes:
    """Return the first block whose content depends on the encoding, padded to whole code units."""
    with open_decompressed(path) as stream:
        while block := stream.read(BLOCK_SIZE) + stream.readline(BLOCK_SIZE):
            if not block.isascii():
                return block + b"\0" * (-len(block) % 4)
    return b""


def iter_text_blocks(path: Path) -> Iterator[str]:
    """Yield decoded blocks of about `BLOCK_SIZE` characters, with lines that end in LF.

    Parameters
    ----------
    path
        Text file in one of `ENCODINGS`, optionally compressed.
    """
    matches = charset_normalizer.from_bytes(
        _read_non_ascii_block(path), cp_isolation=ENCODINGS, threshold=float("inf")
    )
    encoding = min((match.encoding for match in matches), key=ENCODINGS.index)
    with io.TextIOWrapper(open_decompressed(path), encoding, "backslashreplace") as file:
        while block := file.read(BLOCK_SIZE) + file.readline():
            if "\0" in block[:4096].rstrip("\0"):
                raise InputError(
                    "it is binary, or UTF-16 with no byte-order mark. If it is a table, save it as "
                    "'CSV UTF-8'; if it is another type of survey file, set format."
                )
            yield block.replace("\ufeff", "")
