"""Accumulate batches of soundings in columns that grow in place."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from leadline.soundings.table import LABEL_COLUMNS

COLUMN_TYPES = {
    "lon": "float64",
    "lat": "float64",
    "depth": "float64",
    "track": "int32",
    "rejected": "int8",
    "time": "datetime64[ms]",
    "file": "int32",
    "instrument": "int8",
}


class SoundingBuffer:
    """The columns of a sounding table, with labels stored as integer codes.

    Concatenating a list of batches would hold every row twice; a `bytearray` is reallocated.
    """

    def __init__(self) -> None:
        self._columns = {name: bytearray() for name in COLUMN_TYPES}
        self._codes: dict[str, dict[str, int]] = {name: {} for name in LABEL_COLUMNS}
        self._codes["rejected"][""] = 0
        self._row_count = 0

    def __len__(self) -> int:
        return self._row_count

    def encode_labels(self, column: str, labels: Sequence[str]) -> np.ndarray:
        """Return the code of each label, assigning the next free codes to new ones.

        Parameters
        ----------
        column
            One of `LABEL_COLUMNS`.
        labels
            Values of that column.
        """
        codes = self._codes[column]
        return np.array([codes.setdefault(x, len(codes)) for x in labels], COLUMN_TYPES[column])

    def get_labels(self, column: str) -> list[str]:
        """Return a column's labels, in the order of their codes.

        Parameters
        ----------
        column
            One of `LABEL_COLUMNS`.
        """
        return list(self._codes[column])

    def append_rows(self, row_count: int, **columns: np.ndarray) -> None:
        """Append a batch.

        Parameters
        ----------
        row_count
            Number of rows.
        **columns
            For each of `COLUMN_TYPES`, values or codes that broadcast to `row_count`.
        """
        for name, dtype in COLUMN_TYPES.items():
            values = np.empty(row_count, dtype)
            values[:] = columns[name]
            self._columns[name] += values.tobytes()
        self._row_count += row_count

    def get_view(self, column: str, start: int = 0) -> np.ndarray:
        """Return a writable view of a column, which must be released before the next append.

        Parameters
        ----------
        column
            One of `COLUMN_TYPES`.
        start
            Index of the first row.
        """
        return np.frombuffer(self._columns[column], COLUMN_TYPES[column])[start:]

    def sort_new_labels(self, column: str, start: int, label_count: int) -> None:
        """Renumber new labels alphabetically, so that no code depends on the batch size.

        Parameters
        ----------
        column
            One of `LABEL_COLUMNS`.
        start
            Index of the first row that may hold a new label.
        label_count
            Number of labels that keep their codes.
        """
        codes = self._codes[column]
        labels = [codes.popitem()[0] for _ in range(len(codes) - label_count)][::-1]
        codes.update({label: label_count + rank for rank, label in enumerate(sorted(labels))})
        if labels != sorted(labels):
            mapping = np.r_[:label_count, [codes[label] for label in labels]].astype(np.int32)
            view = self.get_view(column, start)
            view[:] = mapping[view]

    def build_table(self) -> pd.DataFrame:
        """Move the columns into a table, leaving the buffer unusable."""
        columns = {}
        for name, dtype in COLUMN_TYPES.items():
            values = np.frombuffer(self._columns.pop(name), dtype)
            is_label = name in LABEL_COLUMNS
            columns[name] = (
                pd.Categorical.from_codes(values, self.get_labels(name)) if is_label else values
            )
        return pd.DataFrame(columns, copy=False)
