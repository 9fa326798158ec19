"""Screen a site's soundings against its gravity fields or its scene."""

from typing import Protocol

import pandas as pd

from leadline.config.inputs import GridFile
from leadline.config.methods import Screening


class Screener(Protocol):
    """Gravity fields or a scene: each applies the tests of its kind of site, in order."""

    def screen_soundings(
        self, table: pd.DataFrame, settings: Screening, reference: GridFile | None, training: bool
    ) -> None: ...


def screen(
    table: pd.DataFrame,
    source: Screener,
    settings: Screening | None = None,
    reference: GridFile | None = None,
    training: bool = True,
) -> pd.DataFrame:
    """Fill in `table.rejected`, and return the table.

    Parameters
    ----------
    table
        What `read_depths` returns.
    source
        What `read_fields` or `prepare_scene` returns.
    settings, reference
        A gravity site's tests, and the elevation grid that they compare with.
    training
        False for a check survey, which is not judged by other tracks or by the reference.
    """
    source.screen_soundings(table, settings or Screening(), reference, training)
    return table
