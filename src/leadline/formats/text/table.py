"""A batch of rows as Arrow columns, with the lookup of columns, units and numbers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from leadline.core.units import find_unit, is_unit
from leadline.errors import InputError
from leadline.formats.text.headings import Heading, parse_heading

_EMPTY = pa.scalar("")
PLAIN_NUMBER = r"^[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?$"
# A unit other than the metre, outside an amount (10 feet), a name (Ft. Pierce) or a date (mm).
_NON_METRE_UNIT = re.compile(
    r"(?<!\d )\b(?!Ft\.? [A-Z])(?i:ft|feet|fathoms?|(?:kilo|centi|milli)met(?:er|re)s)\b"
    r"|(?:(?<=\bin )|(?<=[(\[]))(?:km|cm|mm|fm)\b(?![-/:])"
)


def match_regex(strings: pa.Array, pattern: str) -> np.ndarray:
    """Return a mask of the strings that contain a match.

    Parameters
    ----------
    strings
        Arrow strings with no nulls.
    pattern
        Regular expression in RE2 syntax.
    """
    return pc.match_substring_regex(strings, pattern).to_numpy(zero_copy_only=False)


@dataclass(frozen=True)
class Table:
    """Consecutive rows of a table. Columns are indexed from 0.

    Attributes
    ----------
    columns
        Arrow arrays of equal length: strings for text, else the stored types.
    headings
        One per column, or empty if there is no header.
    line_numbers
        Line or record number of each row in its file, from 1.
    decimal_comma
        Whether the decimal mark is a comma.
    remarks
        The titles and comments above and among the rows.
    comment_count
        Number of comment lines among the rows.
    """

    columns: list[pa.Array]
    headings: list[Heading]
    line_numbers: np.ndarray
    decimal_comma: bool = False
    remarks: str = ""
    comment_count: int = 0

    @classmethod
    def from_arrow(cls, batch: pa.RecordBatch, first_row_number: int = 1) -> Self:
        """Wrap typed columns.

        Parameters
        ----------
        batch
            Named columns.
        first_row_number
            Record number of the first row, for error messages.
        """
        headings = list(map(parse_heading, batch.schema.names))
        return cls(batch.columns, headings, first_row_number + np.arange(len(batch)))

    def __len__(self) -> int:
        return len(self.line_numbers)

    @property
    def column_count(self) -> int:
        """The number of columns."""
        return len(self.columns)

    def find_column(
        self, key: str, selection: int | str | None, default_names: Sequence[str]
    ) -> int | None:
        """Return the index of the selected column, else of the first default name present.

        Parameters
        ----------
        key
            Key under `columns` in the config, for error messages.
        selection
            That key's value: a heading, a number from 1, or None.
        default_names
            Values of `Heading.name`, in order of preference.
        """
        if isinstance(selection, int):
            if not 1 <= selection <= self.column_count:
                raise InputError(f"columns.{key} is {selection}, but {self.describe_columns()}.")
            return selection - 1
        for name in default_names if selection is None else (parse_heading(selection).name,):
            matches = [i for i, heading in enumerate(self.headings) if heading.name == name]
            matches = [i for i in matches if self.headings[i].text == selection] or matches
            if len(matches) > 1:
                raise InputError(
                    f"{len(matches)} columns could be {key}: {self.describe_columns()}. "
                    f"Set columns.{key} to the name or number of the right one."
                )
            if matches:
                return matches[0]
        if selection is not None:
            raise InputError(f"columns.{key} is '{selection}', but {self.describe_columns()}.")
        return None

    def match_columns(self, pattern: str) -> list[int]:
        """Return the indices of the columns whose `Heading.name` matches in full.

        Parameters
        ----------
        pattern
            Regular expression.
        """
        return [i for i, heading in enumerate(self.headings) if re.fullmatch(pattern, heading.name)]

    def get_label(self, column: int) -> str:
        """Return a column's heading as written; an empty string if there is no header.

        Parameters
        ----------
        column
            Column index.
        """
        return self.headings[column].text if self.headings else ""

    def describe_columns(self) -> str:
        """List the headings, as a clause of an error message."""
        if not self.headings:
            return f"it has {self.column_count} columns and no header"
        return f"its columns are {', '.join(repr(h.text) for h in self.headings)}"

    def find_unit(self, column: int) -> str | None:
        """Return the unit that a column's heading states, else that of a column of units.

        Parameters
        ----------
        column
            Index of a column of lengths.
        """
        if not self.headings:
            return None
        if (heading := self.headings[column]).unit:
            return heading.unit
        candidates = self.match_columns(rf"({heading.name})?(units?|uom)")
        for index in sorted(candidates, key=lambda index: index != column + 1):
            cells = filter(None, self.read_strings(index).unique().to_pylist())
            units = {find_unit(c) if is_unit(c) else None for c in cells}  # not "Ft Pierce"
            is_linked = index == column + 1 or self.headings[index].name.startswith(heading.name)
            if is_linked and len(units) == 1:
                return units.pop()
            if units - {None, "m"}:
                raise InputError(
                    f"its column '{self.get_label(index)}' holds several units, or may be that "
                    f"of another quantity. Set units to that of '{heading.text}'."
                )
        return None

    def require_metres(self) -> None:
        """Raise `InputError` if a title or comment names a unit other than the metre."""
        if match := _NON_METRE_UNIT.search(self.remarks):
            raise InputError(
                f"a title or comment line mentions '{match[0]}', and its header states no unit. "
                "Set units to that of its depths, or split the file if they vary."
            )

    def read_strings(self, column: int) -> pa.Array:
        """Return a column as stripped strings, empty where null.

        Parameters
        ----------
        column
            Column index.
        """
        strings = self.columns[column]
        if pa.types.is_nested(strings.type):
            return pa.repeat("", len(strings))
        if strings.type != pa.string():
            strings = strings.cast(pa.string())
        return pc.utf8_trim_whitespace(strings.fill_null(_EMPTY) if strings.null_count else strings)

    def read_numbers(self, column: int) -> np.ndarray:
        """Return a column as floats. A cell with no digit is NaN; other text is an error.

        Parameters
        ----------
        column
            Column index.
        """
        if not (self.decimal_comma and self.columns[column].type == pa.string()):
            try:
                values = self.columns[column].cast(pa.float64(), safe=False)
                return values.to_numpy(zero_copy_only=False, writable=True)
            except pa.ArrowInvalid:
                pass
        cells = self.read_strings(column)
        strings = self._remove_thousands_separators(pc.replace_substring(cells, "−", "-"))
        if self.decimal_comma:
            strings = pc.replace_substring(pc.replace_substring(strings, ".", "?"), ",", ".")
        is_number = match_regex(strings, PLAIN_NUMBER)
        self.require_valid(
            cells,
            is_number | ~match_regex(cells, r"\pN"),
            "is not a number, or could be read in two ways. Write plain numbers with "
            f"'{',' if self.decimal_comma else '.'}' as the decimal mark, or start the line with #",
        )
        values = pc.if_else(is_number, strings, None).cast(pa.float64())
        return values.to_numpy(zero_copy_only=False, writable=True)

    def require_valid(self, cells: pa.Array, valid_mask: np.ndarray, problem: str) -> None:
        """Raise `InputError` with the line number and content of the first invalid cell.

        Parameters
        ----------
        cells
            One string per row.
        valid_mask
            True for each valid row.
        problem
            Predicate that follows the quoted cell in the message.
        """
        if not valid_mask.all():
            row = int(valid_mask.argmin())
            raise InputError(f"line {self.line_numbers[row]}: '{cells[row]}' {problem}.")

    def _remove_thousands_separators(self, strings: pa.Array) -> pa.Array:
        """Read 1,234 as thousands only if the column shows that its decimal mark differs."""
        mark, separator = (",", ".") if self.decimal_comma else (".", ",")
        spaces = "' \u00a0\u202f"
        pattern = rf"^[-+]?[1-9]\d{{0,2}}([{separator}{spaces}]\d{{3}})+([{mark}]\d*)?$"
        if not (grouped := match_regex(strings, pattern)).any():
            return strings
        evidence = match_regex(strings, f"[{mark}]") | grouped & match_regex(strings, f"[{spaces}]")
        if not evidence.any():
            return strings
        ungrouped = pc.replace_substring_regex(strings, f"[{separator}{spaces}]", "")
        return pc.if_else(grouped, ungrouped, strings)
