"""The table of soundings. A row is never dropped: it is given a rejection reason."""

import numpy as np
import pandas as pd

LABEL_COLUMNS = ("track", "rejected", "file", "instrument")
OUTSIDE = "outside the area"


def concatenate_soundings(tables: list[pd.DataFrame]) -> pd.DataFrame:
    """Concatenate tables, keeping their labels categorical.

    Parameters
    ----------
    tables
        At least one table of soundings. A single one is returned without a copy.
    """
    if len(tables) == 1:
        return tables[0]
    table = pd.concat(
        [part.drop(columns=list(LABEL_COLUMNS)) for part in tables], ignore_index=True
    )
    for name in LABEL_COLUMNS:
        columns = [part[name].cat.rename_categories(str) for part in tables if len(part)]
        table[name] = pd.api.types.union_categoricals(columns)
    return table[tables[0].columns]


def get_accepted_mask(table: pd.DataFrame) -> np.ndarray:
    """Return a mask of the rows that have no rejection reason.

    Parameters
    ----------
    table
        Soundings.
    """
    return (table.rejected == "").to_numpy()


def reject_rows(table: pd.DataFrame, rows: np.ndarray, reason: str) -> None:
    """Assign a rejection reason, in place, to selected rows that have none.

    Parameters
    ----------
    table
        Soundings.
    rows
        Boolean mask, or positional indices.
    reason
        Value for the `rejected` column.
    """
    is_selected = np.zeros(len(table), bool)
    is_selected[rows] = True
    reasons = table.rejected.array.copy()
    if reason not in reasons.categories:
        reasons = reasons.add_categories([reason])
    reasons[is_selected & get_accepted_mask(table)] = reason
    table["rejected"] = reasons


def describe_files(table: pd.DataFrame) -> str:
    """Name the first source file and count the others, for an error message.

    Parameters
    ----------
    table
        Soundings.
    """
    names = table.file.cat.categories
    return names[0] + (f" and {len(names) - 1} more" if len(names) > 1 else "")
