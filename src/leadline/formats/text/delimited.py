"""Parse delimited text and workbooks into batches of rows."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from leadline.errors import InputError
from leadline.formats.files import UnrelatedFileError
from leadline.formats.text.decoding import iter_text_blocks
from leadline.formats.text.headings import find_datum, parse_heading
from leadline.formats.text.layout import (
    COMMENT,
    DATE,
    NUMBER,
    Layout,
    has_column_words,
    infer_layout,
    mask_digits,
    parse_unit_row,
    split_header,
    split_line,
)
from leadline.formats.text.table import Table, match_regex

SAMPLE_LINE_COUNT = 1000
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
_SPREADSHEET_ERROR = re.compile(r"#(?:N/A|DIV/0!|VALUE!|REF!|NUM!|NULL!|NAME\?)")
_UNIT_SEPARATOR = "\x1f"  # replaces the delimiter in rows whose quoted cells may contain it


def iter_tables(path: Path, sheet: str | None = None) -> Iterator[Table]:
    """Stream a text table or a worksheet in batches of bounded size.

    Parameters
    ----------
    path
        Text file, optionally compressed, or Excel workbook.
    sheet
        Name of the worksheet. Default: the only one that holds rows of numbers.
    """
    return _parse_blocks(_read_blocks(path, sheet))


def read_table(path: Path, sheet: str | None = None) -> Table:
    """Read a whole text table or worksheet as one batch.

    Parameters
    ----------
    path, sheet
        As for `iter_tables`.
    """
    return parse_table("".join(_read_blocks(path, sheet)))


def parse_table(text: str) -> Table:
    """Parse delimited text as one batch.

    Parameters
    ----------
    text
        Lines that end in LF.
    """
    return next(_parse_blocks([text]))


def iter_lines(blocks: Iterable[str]) -> Iterator[tuple[pa.Array, np.ndarray]]:
    """Yield each block's lines and their numbers from 1, without those that hold no content.

    Parameters
    ----------
    blocks
        Consecutive blocks of whole lines.
    """
    first_number = 1
    for block in blocks:
        lines = pc.split_pattern(pa.array([block], pa.string()), "\n").values
        indices = np.flatnonzero(match_regex(lines, '[^ \t,;|"\x1a\u00a0]'))
        yield lines.take(indices), first_number + indices
        first_number += len(lines) - 1


def split_rows(
    rows: pa.Array, delimiter: str, column_count: int
) -> tuple[list[pa.Array], np.ndarray]:
    """Split unquoted rows; return the columns, null where a row is short, and the cell counts.

    Parameters
    ----------
    rows
        Arrow strings.
    delimiter
        Character between cells.
    column_count
        Number of leading columns to return.
    """
    cells = pc.split_pattern(rows, delimiter)
    offsets = cells.offsets.to_numpy()
    counts = np.diff(offsets)
    indices = (pa.array(offsets[:-1] + k, mask=counts <= k) for k in range(column_count))
    return list(map(cells.values.take, indices)), counts


def _read_blocks(path: Path, sheet: str | None) -> Iterable[str]:
    is_workbook = path.suffix.lower() in WORKBOOK_SUFFIXES
    return [_read_sheet(path, sheet)] if is_workbook else iter_text_blocks(path)


def _read_sheet(path: Path, sheet: str | None) -> str:
    """Return a worksheet as tab-separated text."""
    import pandas as pd

    sheets = pd.read_excel(path, None, header=None, dtype=str)
    if sheet is None:
        numeric = {
            n: rows.map(lambda c: bool(re.match(r"-?\d", str(c)))) for n, rows in sheets.items()
        }
        names = [name for name, mask in numeric.items() if (mask.sum(axis=1) > 1).any()]
        names = names or list(sheets)[:1]
    else:
        names = [name for name in sheets if name.strip().casefold() == sheet.strip().casefold()]
    if len(names) != 1:
        raise InputError(f"it has the sheets {', '.join(sheets)}. Set layer to one of them.")
    rows = sheets[names[0]].replace(r"\s*[\r\n]\s*", " ", regex=True)
    return rows.to_csv(sep="\t", header=False, index=False)


def _parse_blocks(blocks: Iterable[str]) -> Iterator[Table]:
    layout, mark_counts, inner_remarks = None, Counter[str](), dict[str, None]()
    for lines, line_numbers in iter_lines(_SPREADSHEET_ERROR.sub("NaN", b) for b in blocks):
        if layout is None:
            layout = infer_layout(lines[:SAMPLE_LINE_COUNT].to_pylist())
            lines, line_numbers = lines[layout.start_index :], line_numbers[layout.start_index :]
        comment_count = 0
        if not (is_row := _find_numeric_rows(lines, layout.delimiter)).all():
            others = lines.filter(~is_row)
            for line in others.unique().to_pylist():
                if _is_conflicting_header(line, layout):
                    raise InputError(
                        f"line {line_numbers[pc.index(lines, line).as_py()]}: '{line[:80]}' starts "
                        "a table with other columns or units. Save each table as its own file."
                    )
                cell_count = len(split_line(line, layout.delimiter))
                if COMMENT.match(line) or cell_count != layout.column_count:
                    inner_remarks[line] = None
            is_comment = match_regex(others, f"^{COMMENT.pattern}")
            is_header = pc.equal(others, layout.header or "").to_numpy(zero_copy_only=False)
            is_row[~is_row], comment_count = ~is_comment & ~is_header, int(is_comment.sum())
            lines, line_numbers = lines.filter(is_row), line_numbers[is_row]
        columns = _split_columns(lines, line_numbers, layout)
        mark_counts += _count_decimal_marks(columns, layout.delimiter)
        yield Table(
            columns,
            list(map(parse_heading, layout.names)),
            line_numbers,
            decimal_comma=mark_counts[","] > mark_counts["."],
            remarks="\n".join([*layout.preamble, *inner_remarks]),
            comment_count=comment_count,
        )
    if layout is None:
        raise UnrelatedFileError("the file is empty. Download or save it again.")


def _find_numeric_rows(lines: pa.Array, delimiter: str) -> np.ndarray:
    """Mark the lines that have a numeric cell and are not comments. Few others need Python."""
    number = r'[ "]*[-+−.]?\d[\d.,]*([eE][-+]?\d+)?([^A-Za-z\d.]|$)'
    return match_regex(lines, rf'^{number}|^[ \t]*"?[^ \t"#>%/].*[{delimiter}]{number}')


def _is_conflicting_header(line: str, layout: Layout) -> bool:
    """Test whether a line among the rows is a header, or row of units, unlike the file's first."""
    headings = list(map(parse_heading, split_header(line, layout.delimiter)))
    is_sentence = COMMENT.match(line) and len(headings) != layout.column_count
    if not headings or is_sentence or line in layout.preamble:
        return False
    if not layout.header:
        return has_column_words(line) and any(h.unit not in (None, "m") for h in headings)
    expected = list(map(parse_heading, split_header(layout.header, layout.delimiter)))
    if has_column_words(line) or (headings[0].name == expected[0].name != ""):
        first, second = (
            [(h.name, h.unit or "m", find_datum(h.text)) for h in header]
            for header in (expected, headings)
        )
        return first != second
    units = parse_unit_row(line, layout.delimiter)
    return len(units) == layout.column_count and any(
        parse_heading(f"({unit})").unit not in (None, heading.unit or "m")
        for unit, heading in zip(units, map(parse_heading, layout.names), strict=True)
        if not re.search("unit|uom", heading.name)  # a column of units may hold any
    )


def _split_columns(rows: pa.Array, line_numbers: np.ndarray, layout: Layout) -> list[pa.Array]:
    delimiter, column_count = layout.delimiter, layout.column_count
    if delimiter == " ":
        rows = pc.utf8_trim_whitespace(rows)
        rows = pc.replace_substring_regex(rows, "[ \t\u00a0]{2,}|[\t\u00a0]", " ")
    else:
        rows = pc.utf8_rtrim(rows, f" {delimiter}")
    if pc.any(pc.match_substring(rows, '"')).as_py():
        columns, counts = split_rows(_unquote_rows(rows, delimiter), _UNIT_SEPARATOR, column_count)
    else:
        columns, counts = split_rows(rows, delimiter, column_count)
    # Between spaces, a missing value would shift the later ones into the wrong columns.
    ragged = (counts > column_count) | ((counts < column_count) & (counts > 2) & (delimiter == " "))
    for index in np.flatnonzero(ragged):
        if re.search(r"\d", row := rows[index].as_py()):
            raise InputError(
                f"line {line_numbers[index]} has {counts[index]} values where others have "
                f"{column_count}: '{row[:80]}'. Write NaN for a missing one. If commas are decimal "
                "marks, separate with semicolons."
            )
    return columns


def _unquote_rows(rows: pa.Array, delimiter: str) -> pa.Array:
    """Remove quotes and delimit with `_UNIT_SEPARATOR`. Only embedded delimiters need Python."""
    simple = pc.replace_substring_regex(rows, f'(^|[{delimiter}])"([^"{delimiter}]*)"', r"\1\2")
    is_complex = match_regex(simple, '"')
    complex_rows = rows.filter(is_complex).to_pylist()
    if any(row.count('"') % 2 and re.search(f'(^|[{delimiter}]) *"', row) for row in complex_rows):
        raise InputError("a quoted value runs over several lines. Put each row on one line.")
    parsed = [_UNIT_SEPARATOR.join(split_line(row, delimiter)) for row in complex_rows]
    simple = pc.replace_substring(simple, delimiter, _UNIT_SEPARATOR)
    return pc.replace_with_mask(simple, pa.array(is_complex), pa.array(parsed, pa.string()))


def _count_decimal_marks(columns: list[pa.Array], delimiter: str) -> Counter[str]:
    """Count the decimal commas and points in about 500 rows."""
    if (step := len(columns[0]) // 500 + 1) > 1:
        columns = [column[::step] for column in columns]
    cells = pa.concat_arrays(columns).drop_null()
    if not pc.any(pc.match_substring(cells, ",")).as_py():
        return Counter({".": pc.sum(pc.match_substring(cells, ".")).as_py() or 0})
    if delimiter != ";":  # 4,123 could be thousands, so it is no evidence
        cells = cells.filter(~match_regex(cells, r"^ *[-+−]?[1-9]\d{0,2}(,\d{3})+ *$"))
    return Counter(map(_find_decimal_mark, mask_digits(cells.to_pylist())))


@lru_cache(4096)
def _find_decimal_mark(cell: str) -> str:
    is_number = NUMBER.fullmatch(cell := cell.strip()) and not DATE.fullmatch(cell)
    match = is_number and re.search(r"([.,])\d*([eE].*)?$", cell)
    return match[1] if match else ""
