"""Read and write `soundings.parquet`. Labels are strings in the file and categories in memory."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from leadline.soundings.table import LABEL_COLUMNS

FORMAT_VERSION = 1
ROW_GROUP_SIZE = 1_000_000


def write_soundings(table: pd.DataFrame, path: Path | str) -> None:
    """Write soundings and their `attrs`.

    Parameters
    ----------
    table
        Soundings, as from `read_depths`.
    path
        Parquet file to create.
    """
    template = table.iloc[:0].astype(dict.fromkeys(LABEL_COLUMNS, "string"))
    template.attrs = table.attrs | {"format_version": FORMAT_VERSION}
    schema = pa.Schema.from_pandas(template, preserve_index=False)
    options = {"compression": "snappy", "use_dictionary": list(LABEL_COLUMNS)}
    with pq.ParquetWriter(path, schema, **options) as writer:
        for start in range(0, len(table), ROW_GROUP_SIZE):
            rows = table.iloc[start : start + ROW_GROUP_SIZE]
            writer.write_table(pa.Table.from_pandas(rows, preserve_index=False).cast(schema))


def read_soundings(path: Path | str, columns: list[str] | None = None) -> pd.DataFrame:
    """Read soundings and their `attrs`.

    Parameters
    ----------
    path
        File from `write_soundings`.
    columns
        Names of the columns to read. Default: all.
    """
    stored = pq.read_table(path, columns=columns, read_dictionary=list(LABEL_COLUMNS))
    attrs = stored.schema.pandas_metadata["attributes"]
    table = stored.to_pandas(ignore_metadata=True, self_destruct=True, split_blocks=True)
    table.attrs = attrs
    return table
