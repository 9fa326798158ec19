"""Write rasters window by window, and publish them as cloud-optimised GeoTIFFs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import rasterio
import rasterio.shutil
from rasterio.enums import Resampling
from rasterio.windows import Window

from leadline import __version__
from leadline.core.grid import Grid
from leadline.core.parallel import get_thread_count, map_in_threads
from leadline.core.quality import Quality
from leadline.formats.vrt import build_vrt

WINDOW = 1024
NOT_FOR_NAVIGATION = "Not for navigation."
FORMAT_VERSION = 1


@dataclass(frozen=True)
class Product:
    """A type of output raster.

    Attributes
    ----------
    bands
        Unit of each band, by name.
    codes
        For a raster of classes, the label of each code.
    """

    bands: Mapping[str, str]
    codes: Mapping[int, str] | None = None

    @property
    def dtype(self) -> str:
        return "uint8" if self.codes else "float32"

    @property
    def nodata(self) -> float:
        return 255 if self.codes else np.nan


DEPTH = Product({"depth": "m", "half-width of the 95% interval": "m"})
QUALITY = Product({"quality": ""}, {int(code): code.label for code in Quality})


def open_scratch_raster(path: Path | str, grid: Grid, product: Product) -> Any:
    """Create a tiled GeoTIFF for windowed writes, which the COG driver does not support.

    Parameters
    ----------
    path
        Output path.
    grid
        Grid of the raster.
    product
        Bands, units and class codes.
    """
    bands = {"count": len(product.bands), "dtype": product.dtype, "interleave": "band"}
    sparse = {"nodata": product.nodata, "sparse_ok": True}  # empty blocks are not stored
    return rasterio.open(path, "w", "GTiff", tiled=True, **bands, **sparse, **grid.profile)


def assemble_cog(
    parts: Sequence[Path | str], target: Path | str, product: Product, tags: Mapping[str, Any]
) -> None:
    """Concatenate scratch rasters into a COG with band names, units and tags.

    Parameters
    ----------
    parts
        Scratch rasters of equal width, from north to south.
    target
        Output path.
    product
        Bands, units and class codes.
    tags
        Metadata to store in the file.
    """
    grids = []
    for part in parts:
        with rasterio.open(part) as raster:
            grids.append(Grid.from_dataset(raster))
    last = grids[0].window_of(grids[-1])
    grid = grids[0].crop(Window(0, 0, last.width, last.row_off + last.height))
    paths = [str(Path(part).absolute()) for part in parts]
    bands = [
        [(p, b + 1, g) for p, g in zip(paths, grids, strict=True)]
        for b in range(len(product.bands))
    ]
    with TemporaryDirectory() as directory:
        (vrt := Path(directory, "mosaic.vrt")).write_text(
            build_vrt(grid, bands, product.dtype), "utf-8"
        )
        with rasterio.open(vrt, "r+") as mosaic:
            mosaic.crs, mosaic.nodata = grid.crs, product.nodata
            mosaic.descriptions, mosaic.units = list(product.bands), list(product.bands.values())
            codes = "; ".join(f"{code} {name}" for code, name in (product.codes or {}).items())
            provenance = {"software": f"Leadline {__version__}", "format_version": FORMAT_VERSION}
            mosaic.update_tags(**provenance, **tags, warning=NOT_FOR_NAVIGATION, codes=codes)
        options = {
            "compress": "ZSTD",
            "level": 1,
            "blocksize": 256,
            "bigtiff": "IF_SAFER",
            "num_threads": get_thread_count(),
        }
        options["predictor"] = "NO" if product.codes else "FLOATING_POINT"
        rasterio.shutil.copy(vrt, target, "COG", resampling="NEAREST", **options)


def write_cog(
    target: Path | str,
    grid: Grid,
    product: Product,
    compute_window: Callable[[Window], np.ndarray],
    tags: Mapping[str, Any],
) -> None:
    """Write a COG whose windows are computed in parallel threads.

    Parameters
    ----------
    target
        Output path.
    grid
        Grid of the raster.
    product
        Bands, units and class codes.
    compute_window
        Returns the values (band, row, column) of a window of `grid`.
    tags
        Metadata to store in the file.
    """
    windows = list(grid.iter_windows(WINDOW))
    with TemporaryDirectory(prefix=".", dir=Path(target).parent) as directory:
        with open_scratch_raster(
            scratch := Path(directory, "scratch.tif"), grid, product
        ) as raster:
            for window, values in zip(
                windows, map_in_threads(compute_window, windows, "windows"), strict=True
            ):
                raster.write(values.astype(product.dtype), window=window)
        assemble_cog([scratch], target, product, tags)


def write_array(
    target: Path | str, grid: Grid, product: Product, values: np.ndarray, tags: Mapping[str, Any]
) -> None:
    """Write an array as a COG.

    Parameters
    ----------
    target
        Output path.
    grid
        Grid of the raster.
    product
        Bands, units and class codes.
    values
        Array of (band, row, column).
    tags
        Metadata to store in the file.
    """
    write_cog(target, grid, product, lambda window: values[:, *window.toslices()], tags)


def read_preview(path: Path | str, max_size: int = 1100) -> tuple[Grid, np.ndarray]:
    """Return the grid and values of a raster, decimated by nearest neighbour.

    Parameters
    ----------
    path
        Raster file.
    max_size
        Largest height or width of the result, in cells.
    """
    with rasterio.open(path) as raster:
        grid = Grid.from_dataset(raster)
        decimation = max(max(grid.shape) / max_size, 1)
        grid = grid.resize(*(max(round(n / decimation), 1) for n in grid.shape))
        return grid, raster.read(
            out_shape=(raster.count, *grid.shape), resampling=Resampling.nearest
        )
