"""From files to a map in one call, for notebooks."""

from pathlib import Path
from typing import Any

import numpy as np
import rasterio
import xarray as xr
from pyproj import CRS

from leadline.catalogs.download import download_file
from leadline.config.sites import FittedSite
from leadline.core.grid import Grid, is_geographic
from leadline.core.quality import Quality
from leadline.errors import InputError
from leadline.maps.tiles import iter_map_windows
from leadline.models.depth_model import DepthModel
from leadline.orchestration.checks import load_site_inputs
from leadline.orchestration.plan import Plan
from leadline.survey import build_survey


def map_site(**keys: Any) -> xr.Dataset:
    """Map one site, as the workflow does, and return the map without writing any output.

    Parameters
    ----------
    **keys
        The keys of a gravity or optical site, as in a config: `kind`, `image`, `depths` and so on.

    Returns
    -------
    xarray.Dataset
        `depth` and `half_width` in metres on the site's datum, and `quality`, at the map's
        coordinates. It is held in memory, at 9 bytes a cell.
    """
    plan = Plan({"sites": {"site": keys}})
    if not isinstance(site := plan.sites["site"], FittedSite):
        raise InputError("kind must be gravity or optical. A merged site needs the workflow.")
    for path, file in plan.downloads.items():
        download_file(file.path, Path(path), file.sha256)
    findings, source, tables = load_site_inputs(site)
    if findings.problems:
        raise InputError("\n".join(findings.problems))
    survey = build_survey(source, tables["depths"], device=site.device)
    model = DepthModel(**plan.get_model_options("site", site.model))
    fitted, grid = model.fit(survey.predictors, survey.samples), survey.predictors.output_grid
    bands, quality = np.empty((2, *grid.shape), np.float32), np.empty((1, *grid.shape), np.uint8)
    for window, *values in iter_map_windows(fitted, survey, grid):
        bands[:, *window.toslices()], quality[:, *window.toslices()] = values
    return _build_dataset(grid, bands, quality[0], {"model": site.model, "datum": site.datum})


def open_map(directory: Path | str) -> xr.Dataset:
    """Return the map in `directory`, such as `results/reef`, in the form of `map_site`."""
    with (
        rasterio.open(Path(directory, "depth.tif")) as depth,
        rasterio.open(Path(directory, "quality.tif")) as quality,
    ):
        return _build_dataset(Grid.from_dataset(depth), depth.read(), quality.read(1), depth.tags())


def _build_dataset(
    grid: Grid, bands: np.ndarray, quality: np.ndarray, attributes: dict[str, Any]
) -> xr.Dataset:
    dimensions = ("lat", "lon") if is_geographic(grid.crs) else ("y", "x")
    flags = {
        "flag_values": np.array(list(Quality), np.uint8),
        "flag_meanings": " ".join(code.name.lower() for code in Quality),
    }
    variables: dict[str, tuple[np.ndarray, dict[str, Any]]] = {
        "depth": (bands[0], {"units": "m", "positive": "down"}),
        "half_width": (bands[1], {"units": "m", "long_name": "half-width of the 95% interval"}),
        "quality": (quality, flags),
    }
    return xr.Dataset(
        {
            name: (dimensions, values, attrs | {"grid_mapping": "crs"})
            for name, (values, attrs) in variables.items()
        },
        dict(zip(dimensions, (grid.y, grid.x), strict=True))
        | {"crs": ((), 0, CRS(grid.crs).to_cf())},
        attributes,
    )
