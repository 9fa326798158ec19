"""Grids in netCDF: SIO, GEBCO, ETOPO, and GMT's current and legacy layouts."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import xarray as xr

from leadline.config.inputs import GridFile
from leadline.errors import InputError
from leadline.formats.grids.lattice import Lattice, invert_mercator
from leadline.formats.grids.selection import select_value_name

LEGACY_VARIABLES = {"x_range", "y_range", "dimension", "z"}


@contextmanager
def open_grid(path: Path, source: GridFile) -> Iterator[Lattice]:
    """Open one variable of a netCDF file without loading it.

    Parameters
    ----------
    path
        netCDF file.
    source
        Settings; `variable` selects the grid.
    """
    with xr.open_dataset(path, engine="netcdf4", decode_times=False, cache=False) as dataset:
        if set(dataset.variables) >= LEGACY_VARIABLES:
            _require_complete(path, dataset["z"])
            yield _read_legacy_layout(dataset)
            return
        grid = _select_variable(dataset, source.variable)
        if str(grid.dims[0]).lower().startswith(("lon", "x")):
            grid = grid.T
        if not set(grid.dims) <= set(grid.coords):
            raise InputError("its grid has no longitude and latitude axes.")
        _require_complete(path, grid)
        y, x = (grid[dimension] for dimension in grid.dims)
        lat = _convert_to_latitude(y.values.astype(float), y.attrs.get("long_name", ""), dataset)
        units = grid.attrs.get("units", "")
        yield Lattice(
            x.values.astype(float), lat, lambda rows, cols: np.asarray(grid[rows, cols]), units
        )


def _select_variable(dataset: xr.Dataset, requested: str | None) -> xr.DataArray:
    names = [str(name) for name, array in dataset.data_vars.items() if array.squeeze().ndim == 2]
    if not names:
        raise InputError("it holds no two-dimensional grid.")
    if (name := requested or select_value_name(names)) not in names:
        raise InputError(f"it holds the grids {', '.join(names)}. Set variable to one of them.")
    return dataset[name].squeeze()


def _read_legacy_layout(dataset: xr.Dataset) -> Lattice:
    """GMT 3 stores `z` as one vector, north row first, and each axis as a range."""
    width, height = map(int, dataset["dimension"].values)
    z = dataset["z"]
    is_pixel_registered = int(z.attrs.get("node_offset", dataset.attrs.get("node_offset", 0)))

    def build_axis(name: str, count: int) -> np.ndarray:
        low, high = dataset[name].values.astype(float)
        step = (high - low) / max(count - 1 + is_pixel_registered, 1)
        return low + step * (np.arange(count) + is_pixel_registered / 2)

    def read_values(rows: slice, cols: slice) -> np.ndarray:
        starts = range(rows.start * width, rows.stop * width, width)
        return np.array([z.variable[start + cols.start : start + cols.stop] for start in starts])

    y_label = dataset["y_range"].attrs.get("units", "")
    lat = _convert_to_latitude(build_axis("y_range", height)[::-1], y_label, dataset)
    units = dataset["z_range"].attrs.get("units", "") if "z_range" in dataset else ""
    is_placeholder = units in ("z", "user_z_unit")
    return Lattice(build_axis("x_range", width), lat, read_values, "" if is_placeholder else units)


def _convert_to_latitude(y: np.ndarray, axis_label: str, dataset: xr.Dataset) -> np.ndarray:
    if "mercator" not in axis_label.lower():
        return y
    command = dataset.attrs.get("description") or dataset.attrs.get("source", "")
    if "img2mercgrd" in command and not re.search(r"\s-C\b", command):
        raise InputError(
            "its Mercator axes start at its own corner. Cut it again with `gmt img2grd` and no -M."
        )
    return invert_mercator(y)


def _require_complete(path: Path, grid: xr.DataArray) -> None:
    """netCDF-3 reads past the end of a truncated file as zeros, with no error."""
    with path.open("rb") as file:
        is_classic = file.read(3) == b"CDF"
    if is_classic and grid.encoding["dtype"].itemsize * grid.size > path.stat().st_size:
        raise InputError("it is shorter than its header says. Download it again.")
