"""A multispectral image of any origin, as a stack of bands that scale to reflectance."""

import math
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, NamedTuple

import numpy as np
from pyproj import CRS
from rasterio.windows import Window

from leadline.config.inputs import Geometry
from leadline.core.grid import Grid
from leadline.core.limits import MAX_IMAGE_PIXELS
from leadline.core.sensors import BAND_ORDER, CORE_BANDS, NARROW_NIR, SENSORS, Band
from leadline.errors import InputError
from leadline.formats.files import Member
from leadline.formats.grids.raster import open_raster
from leadline.formats.vrt import build_vrt

# The largest value of a 16-bit product marks saturation or fill, whether or not it is tagged.
UINT16_MAX, INT16_MAX = 65535, 32767


@dataclass(frozen=True)
class Layer:
    """One band, in one file or several tiles. Reflectance is stored value × gain + offset."""

    paths: tuple[str, ...]
    index: int | str = 1  # 1-based band number, or "mask,1" for the dataset mask
    gain: float = 1.0
    offset: float = 0.0


class _Tile(NamedTuple):
    grid: Grid  # dx or dy is negative if the file is mirrored
    dtype: str
    nodata: float | None


@dataclass
class Imagery:
    """The bands and metadata of one acquisition. `grid` is that of the blue band, north up.

    Attributes
    ----------
    description
        Product name, for reports.
    sensor
        Key of `SENSORS`.
    level
        `toa` or `surface` reflectance.
    layers
        Spectral bands by name.
    time, geometry
        Acquisition time in UTC, and sun and view angles.
    cloud, cloud_codes
        Classification band, and those of its values that are masked as cloud.
    mask
        Band that is 0 where there is no data.
    offset_known
        Whether metadata or the config states the radiometric offset.
    calibrated
        Whether the provider's metadata, rather than the config, gives the radiometric scale.
    narrow_nir
        Whether `nir` is Sentinel-2's band 8A instead of band 8.
    fill_values
        Stored values that mean no data in any band. The files' nodata tags are added.
    """

    description: str
    sensor: str
    level: str
    layers: dict[str, Layer]
    time: datetime | None = None
    geometry: Geometry | None = None
    cloud: Layer | None = None
    cloud_codes: tuple[int, ...] = ()
    mask: Layer | None = None
    offset_known: bool = True
    calibrated: bool = True
    narrow_nir: bool = False
    fill_values: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        if missing := [name for name in CORE_BANDS if name not in self.layers]:
            raise InputError(
                f"it lacks the files or bands for {', '.join(missing)}. Give the whole "
                "multispectral delivery."
            )
        self.layers = {name: self.layers[name] for name in BAND_ORDER if name in self.layers}
        stack = [*self.layers.values(), *filter(None, [self.cloud, self.mask])]
        paths = dict.fromkeys(path for layer in stack for path in layer.paths)
        tiles = {path: _read_tile(path) for path in paths}
        _require_same_georeference(tiles)
        blue_tiles = [tiles[path] for path in self.layers["blue"].paths]
        file_grid = _compute_union([tile.grid for tile in blue_tiles])
        if file_grid.height * file_grid.width > MAX_IMAGE_PIXELS:
            raise InputError(f"it has more than {MAX_IMAGE_PIXELS:,} pixels. Split it into sites.")
        self.grid, self.nodata = file_grid.to_north_up(), blue_tiles[0].nodata
        self._steps = int(np.sign(file_grid.dy)), int(np.sign(file_grid.dx))

        dtype = np.result_type(*(tile.dtype for tile in tiles.values()))
        tags = [tiles[path].nodata for layer in self.layers.values() for path in layer.paths]
        largest = INT16_MAX if blue_tiles[0].dtype == "int16" else UINT16_MAX
        fills = {value for value in (*self.fill_values, *tags, largest) if value}
        self.fill_values = tuple(sorted(value for value in fills if not math.isnan(value)))

        transparent = None
        if len(blue_tiles) > 1:
            untagged = math.nan if dtype.kind == "f" else 0
            transparent = untagged if self.nodata is None else self.nodata
        sources = [[(p, layer.index, tiles[p].grid) for p in layer.paths] for layer in stack]
        self.vrt = build_vrt(file_grid, sources, dtype.name, transparent)

    @property
    def bands(self) -> list[Band]:
        """The spectral constants of each layer."""
        constants = SENSORS[self.sensor] | ({"nir": NARROW_NIR} if self.narrow_nir else {})
        return [constants[name] for name in self.layers]

    def read_window(self, dataset: Any, window: Window) -> np.ndarray:
        """Return stored values (band, row, column), north up, with 0 where there is no data.

        Parameters
        ----------
        dataset
            The open rasterio dataset of `vrt`.
        window
            Window inside `grid`.
        """
        row_step, col_step = self._steps
        col, row, width, height = window.flatten()
        row = row if row_step > 0 else self.grid.height - row - height
        col = col if col_step > 0 else self.grid.width - col - width
        values = dataset.read(window=Window(col, row, width, height))[:, ::row_step, ::col_step]
        nodata_mask = values[-1] == 0 if self.mask else np.zeros(values.shape[1:], bool)
        with np.errstate(over="ignore"):
            for fill in self.fill_values:
                nodata_mask |= (values[: len(self.layers)] == fill).any(axis=0)
        if nodata_mask.any():
            values[:, nodata_mask] = 0
        return values


def select_single_scene(metadata: list[Member]) -> Member:
    """Return the metadata file of a delivery, which must hold one scene.

    Parameters
    ----------
    metadata
        Metadata files. Those that differ only in suffix describe the same scene.
    """
    if len(scenes := {member.path.with_suffix("") for member in metadata}) > 1:
        raise InputError(
            f"it holds {len(scenes)} scenes, such as {metadata[0]}. Give the path of one scene."
        )
    return metadata[0]


def _read_tile(path: str) -> _Tile:
    with open_raster(path) as raster:
        has_crs = raster.crs and (raster.crs.is_projected or raster.crs.is_geographic)
        if not has_crs or raster.transform.b or raster.transform.d:
            raise InputError(
                "it must be unrotated, and have a CRS that locates it on the Earth. Reproject it "
                "with gdalwarp."
            )
        return _Tile(Grid.from_dataset(raster), raster.dtypes[0], raster.nodata)


def _require_same_georeference(tiles: dict[str, _Tile]) -> None:
    (first_path, (first, *_)), *others = tiles.items()
    for path, (grid, *_) in others:
        same_crs = grid.crs == first.crs or CRS(grid.crs).equals(first.crs, True)
        if not same_crs or grid.dx * first.dx < 0 or grid.dy * first.dy < 0:
            raise InputError(
                f"{path} and {first_path} differ in CRS or axis direction. Reproject them to one "
                "grid with gdalwarp."
            )


def _compute_union(grids: list[Grid]) -> Grid:
    """Return the grid that covers all `grids`, with the cells and orientation of the first."""
    first = grids[0]
    cols = [(x - first.west) / first.dx for grid in grids for x in grid.bounds[::2]]
    rows = [(first.north - y) / first.dy for grid in grids for y in grid.bounds[1::2]]
    origin = first.crop(Window(round(min(cols)), round(min(rows)), 1, 1))
    return replace(origin, height=round(np.ptp(rows)), width=round(np.ptp(cols)))
