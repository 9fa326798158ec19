"""Dispatch netCDF and HDF5 files, whose suffix does not identify the product, by content."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa

from leadline.config.inputs import DepthSource
from leadline.formats.depths.atl24 import read_atl24
from leadline.formats.depths.columns import LONLAT_NAMES, find_depth_column
from leadline.formats.depths.metadata import parse_unit_label
from leadline.formats.depths.mgd77 import NETCDF_VARIABLES, read_mgd77_plus
from leadline.formats.depths.points import Points
from leadline.formats.depths.raster import read_raster
from leadline.formats.depths.table import convert_table
from leadline.formats.text.table import Table


def read_hdf5(path: Path, source: DepthSource) -> Iterator[Points]:
    """Read an S-102 surface or an ATL24 granule.

    Parameters
    ----------
    path
        HDF5 file.
    source
        Config of the source.
    """
    import h5py

    with h5py.File(path) as file:
        is_s102 = "BathymetryCoverage" in file
    return (read_raster if is_s102 else read_atl24)(path, source)


def read_netcdf(path: Path, source: DepthSource) -> Iterator[Points]:
    """Read an MGD77+ cruise, a list of points or a grid.

    Parameters
    ----------
    path
        netCDF file.
    source
        Config of the source. `variable` selects the depths.
    """
    import netCDF4

    with netCDF4.Dataset(path) as dataset:
        variables = dataset.variables
        if variables.keys() >= NETCDF_VARIABLES:
            return read_mgd77_plus(path, source)
        axes = [
            v.dimensions
            for names in LONLAT_NAMES
            for k, v in variables.items()
            if k.lower() in names
        ]
        if len(axes) != 2 or axes[0] != axes[1] or len(axes[0]) != 1:
            return read_raster(path, source)
        columns = {
            name: pa.array(np.ma.filled(variable[:].astype(float), np.nan))
            for name, variable in variables.items()
            if variable.dimensions == axes[0] and np.issubdtype(variable.dtype, np.number)
        }
        table = Table.from_arrow(pa.record_batch(columns))
        selection = source.columns.model_copy(
            update={"depth": source.variable or source.columns.depth}
        )
        source = source.model_copy(update={"columns": selection})
        attributes = variables[table.get_label(find_depth_column(table, source))].__dict__
    defaults = {
        "units": source.units or parse_unit_label(attributes.get("units"), "units"),
        "positive": source.positive or attributes.get("positive", "").lower() or None,
    }
    return iter([convert_table(table, source.model_copy(update=defaults))])
