"""Columns in which a table marks its own rows as invalid."""

import numpy as np
import pyarrow.compute as pc

from leadline.config.inputs.depths import TextFile
from leadline.errors import InputError
from leadline.formats.text.table import Table, match_regex

_TRUE = r"1(\.0*)?|true|t|yes|y|x"
_FALSE = r"0(\.0*)?|false|f|no|n"
_INVALID_WORDS = "bad|fail(ed)?|reject(ed)?|suspect|doubtful|spike|invalid|deleted"
# Suspect, bad and missing in the IOC and QARTOD scales.
_INVALID_CODES = r"[349](\.0*)?"
_QUALITY_NAMES = r"(qc|qartod|qualitycontrol)(flags?)?"
_GENERIC_NAMES = r"(quality)?flags?|status|quality"
# The pattern of a column's name, and that of the cells that invalidate a row.
_RULES = {
    r"(is)?(active|valid|accepted)|use(inanalysis)?flag": _FALSE,
    r"(is)?(rejected|deleted|outlier|suspect|flagged)": f"{_TRUE}|{_INVALID_WORDS}",
    _QUALITY_NAMES: f"{_INVALID_CODES}|{_INVALID_WORDS}",
    _GENERIC_NAMES: _INVALID_WORDS,
}


def match_cells(table: Table, column: int, pattern: str) -> np.ndarray:
    """Return a mask of the cells that match in full, ignoring case.

    Parameters
    ----------
    table
        Batch of rows.
    column
        Column index.
    pattern
        Regular expression in RE2 syntax.
    """
    return match_regex(table.read_strings(column), f"(?i)^({pattern})$")


def find_flagged_rows(table: Table, source: TextFile, quantity: str) -> np.ndarray:
    """Return a mask of the rows that the table's flag columns invalidate.

    Parameters
    ----------
    table
        Batch of rows.
    source
        Its config. `valid_flags` replaces the default rules.
    quantity
        `Heading.name` of the measured column, which may prefix a flag's name, as in `depth_qc`.
    """
    names = f"({quantity})?({_QUALITY_NAMES}|{_GENERIC_NAMES})"
    selected = table.find_column("flag", source.columns.flag, ())
    if source.valid_flags:
        columns = table.match_columns(names) if selected is None else [selected]
        if len(columns) != 1:
            raise InputError(f"valid_flags needs columns.flag: {table.describe_columns()}.")
        cells = pc.utf8_lower(table.read_strings(columns[0])).to_numpy(zero_copy_only=False)
        return ~np.isin(cells, [flag.lower() for flag in source.valid_flags])
    if selected is not None:
        raise InputError("columns.flag needs valid_flags, the values that mark a valid row.")
    flagged = np.zeros(len(table), bool)
    for name_pattern, cell_pattern in _RULES.items():
        for column in table.match_columns(f"({quantity})?({name_pattern})"):
            flagged |= match_cells(table, column, cell_pattern)
    return flagged
