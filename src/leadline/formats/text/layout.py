"""Infer the delimiter, header and first data row of a text table from its first lines."""

import csv
import re
from collections import Counter
from functools import lru_cache
from itertools import zip_longest
from typing import NamedTuple

from leadline.core.units import UNIT_SPELLINGS
from leadline.errors import InputError
from leadline.formats.files import UnrelatedFileError

DELIMITERS = ("\t", ";", "|", ",", " ")
NUMBER = re.compile(r"[-+−]?(\d[\d.,' \u00a0\u202f]*|[.,]\d+)([eE][-+]?\d+)?")
DATE = re.compile(r"\d{1,4}([-/. ])(\d{1,2}|[A-Za-z]{3,9})\1\d{2,4}.*")
COMMENT = re.compile(r'[ \t]*"?(#|>|%|//)')
COMMENT_CHARACTERS = "#>%/ "
# A coordinate that is not a plain number: 66°30.5'W, 66.5 W, N17.25 or 66:30:15W.
_ANGLE = re.compile(
    r"(?i:[NSEW] ?)?[-−]?\d+([.,]\d+)? ?[°º˚][\d.,'′’\"″” ]*(?i:[NSEW])?"
    r"|(?i:[NSEW]) ?\d+[-.,: ][-\d.,: ]+|\d+[-.,: d][-\d.,:' ms]+(?i:[NSEW])"
)
_POINT = re.compile(r"POINT ?Z? ?\(.*\)")
_MISSING_OR_CLOCK = re.compile(r"NA|N/A|NaN|nan|NAN|null|NULL|\d\d?:\d\d.*")
_COLUMN_WORD = re.compile(
    r"(?<![a-z])(lon|long|longitude|lat|latitude|x|y|z|easting|northing|depth|elevation|date|time)"
    r"(?![a-z])"
)
_MASK_DIGITS = str.maketrans("023456789", "1" * 9)


class Layout(NamedTuple):
    """The structure of a text table.

    Attributes
    ----------
    delimiter
        One of `DELIMITERS`. A space stands for any run of whitespace.
    column_count
        Number of columns.
    start_index
        Index of the first line that may hold data.
    header
        The header line as written, if there is one.
    names
        Column headings, including the units from a row below the header.
    preamble
        The other lines above the data, such as titles and rows of units.
    """

    delimiter: str
    column_count: int
    start_index: int
    header: str | None
    names: list[str]
    preamble: list[str]


def split_line(line: str, delimiter: str) -> list[str]:
    """Split a line into stripped, unquoted cells, without trailing empty ones.

    Parameters
    ----------
    line
        One line of text.
    delimiter
        One of `DELIMITERS`.
    """
    line = " ".join(line.split()) if delimiter == " " else line.rstrip(f" {delimiter}")
    return [c.strip() for c in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]


def split_header(line: str, delimiter: str) -> list[str]:
    """Split a line into headings; return none if it holds a value or fewer than two cells.

    Parameters
    ----------
    line
        Candidate header, which may be a comment and may use another delimiter.
    delimiter
        Delimiter of the data rows.
    """
    line = line.lstrip(COMMENT_CHARACTERS)
    delimiter = _find_line_delimiter(line, delimiter)
    cells = split_line(re.sub(r"\s+(?=[(\[])", "", line) if delimiter == " " else line, delimiter)
    return (
        [] if len(cells) < 2 or not re.search(r"\w", line) or any(map(_is_value, cells)) else cells
    )


def has_column_words(line: str) -> bool:
    """Test whether a line holds at least two common column names.

    Parameters
    ----------
    line
        One line of text.
    """
    return len(_COLUMN_WORD.findall(line.lower())) >= 2


def parse_unit_row(line: str, delimiter: str) -> list[str]:
    """Return the lower-case cells of a row of units; none for any other line.

    Parameters
    ----------
    line
        One line of text, which may be a comment.
    delimiter
        Delimiter of the data rows.
    """
    line = line.lstrip(COMMENT_CHARACTERS)
    cells = split_line(line, _find_line_delimiter(line, delimiter))
    words = [cell.strip("()[] ").lower() for cell in cells]
    return words if any(word in (*UNIT_SPELLINGS, "-", "deg") for word in words) else []


def mask_digits(lines: list[str]) -> list[str]:
    """Replace each digit by 1, so that rows of one format share a cache entry.

    Parameters
    ----------
    lines
        Strings with no line break.
    """
    return "\n".join(lines).translate(_MASK_DIGITS).split("\n")


def infer_layout(lines: list[str]) -> Layout:
    """Infer the structure of a table.

    Parameters
    ----------
    lines
        Its first non-empty lines, including comments.
    """
    delimiter, column_count, first = _find_data_rows(lines)
    # The header is the closest eligible line above the data. Comments are tried last.
    for index in sorted(range(first), key=lambda i: (bool(COMMENT.match(lines[i])), -i)):
        line, is_comment = lines[index].lstrip(COMMENT_CHARACTERS), COMMENT.match(lines[index])
        cells, is_named = split_header(line, delimiter), has_column_words(line)
        if not cells or (not is_named and parse_unit_row(line, delimiter)):
            continue
        same_delimiter = _find_line_delimiter(line, delimiter) == delimiter
        is_delimited = same_delimiter and delimiter != " "
        if len(cells) == column_count or (len(cells) > column_count and is_delimited):
            if is_named or (same_delimiter and not is_comment):
                below = lines[index + 1 : first]
                names, line_count = _append_units(cells, below, delimiter)
                start_index, preamble = index + 1 + line_count, lines[:index] + below
                return Layout(delimiter, len(cells), start_index, lines[index], names, preamble)
        elif is_named or (is_delimited and not is_comment and len(cells) >= 3):
            if is_comment and len(cells) > 2 * column_count:  # a sentence about the columns
                continue
            raise InputError(
                f"'{line[:60]}' looks like a header of {len(cells)} names, but rows have "
                f"{column_count} values. Give each column one name. If commas are decimal marks, "
                "separate the columns with semicolons or tabs."
            )
    # With no header to mark the start, leading rows with missing values are data too.
    while first and _is_data_row(split_line(lines[first - 1], delimiter), column_count):
        first -= 1
    return Layout(delimiter, column_count, first, None, [], lines[:first])


def _find_line_delimiter(line: str, preferred: str) -> str:
    return next((d for d in (preferred, *DELIMITERS) if d != " " and d in line), " ")


def _is_value(cell: str) -> bool:
    return any(pattern.fullmatch(cell) for pattern in (NUMBER, DATE, _MISSING_OR_CLOCK))


def _is_data_row(cells: list[str], column_count: int) -> bool:
    return len(cells) == column_count and all(_is_value(cell) for cell in cells if cell)


def _append_units(names: list[str], below: list[str], delimiter: str) -> tuple[list[str], int]:
    """Append a row of units to `names`; also count the lines of `below` that are not data."""
    line_count = 0
    for line in below:
        if not COMMENT.match(line) and (
            re.search(r"\d", line) or any(map(_is_value, split_line(line, delimiter)))
        ):
            break
        line_count += 1
        units = parse_unit_row(line, delimiter)
        # Spaces cannot show which columns have no unit.
        if len(units) == len(names) or _find_line_delimiter(line, delimiter) != " ":
            names = [f"{n} ({u})" if u else n for n, u in zip_longest(names, units[: len(names)])]
    return names, line_count


def _count_values(cell: str) -> int:
    if _POINT.fullmatch(cell):
        return 2
    is_numeric = NUMBER.fullmatch(cell) or _ANGLE.fullmatch(cell)
    return bool(is_numeric and not re.search(r"[.,]\d*[ ,].*[.,]", cell))


@lru_cache(8192)
def _split_data_row(line: str) -> dict[str, tuple[list[str], tuple[int, ...]]]:
    """Map each delimiter that yields two values to the cells and the types of the first two."""
    candidates = {}
    for delimiter in () if COMMENT.match(line) else DELIMITERS:
        cells = split_line(line, delimiter) if delimiter in line or delimiter == " " else []
        value_count = sum(map(_count_values, cells)) + any(map(DATE.fullmatch, cells))
        if len(cells) > 1 and value_count >= 2:
            types = (1 if NUMBER.fullmatch(c) else 2 * bool(_ANGLE.fullmatch(c)) for c in cells[:2])
            candidates[delimiter] = cells, tuple(types)
    return candidates


def _find_data_rows(lines: list[str]) -> tuple[str, int, int]:
    """Return the delimiter, the column count and the index of the first data row."""
    splits = list(map(_split_data_row, mask_digits(lines)))
    candidates = {d: {i: s[d] for i, s in enumerate(splits) if d in s} for d in DELIMITERS}
    # "1,5 2,5 3,5" splits at its spaces, unlike "2024-01-02 10:00,1.5".
    if (spaced := candidates[" "]) and len(spaced) >= 0.8 * len(candidates[","]):
        last_cells = spaced[max(spaced)][0][-2:]
        if all(re.fullmatch(r"[-+−]?\d+(,\d+)?", cell) for cell in last_cells):
            del candidates[","]
    if not (max_count := max(map(len, candidates.values()))):
        raise UnrelatedFileError("it holds no rows of numbers. Check that it is the right file.")
    delimiter, rows = next((d, r) for d, r in candidates.items() if len(r) >= 0.8 * max_count)
    # A title can hold numbers too, but seldom in the same columns as the data.
    modal_types = Counter(types for _, types in rows.values()).most_common(1)[0][0]
    column_count = Counter(len(cells) for cells, _ in rows.values()).most_common(1)[0][0]
    return delimiter, column_count, next(i for i, row in rows.items() if row[1] == modal_types)
