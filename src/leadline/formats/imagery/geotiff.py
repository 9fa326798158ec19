"""Plain rasters of reflectance: one file, one file per band, tiles, or both."""

import math
import re
from collections import defaultdict
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
from rasterio.enums import ColorInterp, MaskFlags

from leadline.config.inputs import Image
from leadline.core.sensors import CORE_BANDS, SENSORS
from leadline.errors import InputError, translate_read_errors
from leadline.formats.files import Member
from leadline.formats.grids.raster import open_raster
from leadline.formats.imagery.band_names import (
    CLASSIFICATION_BANDS,
    NARROW_NIR_ERROR_NM,
    QUANTITY_LEVELS,
    BandMatch,
    match_band,
    parse_quantity,
)
from leadline.formats.imagery.cloud_masks import select_cloud_codes
from leadline.formats.imagery.stack import Imagery, Layer

RADIANCE_UNIT = re.compile(r"radiance|w\W*c?m\W*[2²]|watt", re.I)


@dataclass(frozen=True)
class _StoredBand:
    """The metadata of one band of one file."""

    file: Member
    index: int
    band_count: int
    label: str
    match: BandMatch | None
    quantity: str | None  # key of QUANTITY_LEVELS
    scale: float
    offset: float
    bounds: tuple[float, float, float, float]
    is_alpha: bool
    has_mask: bool


def read_geotiffs(files: list[Member], image: Image) -> Imagery:
    """Stack and mosaic rasters as one image.

    Parameters
    ----------
    files
        Rasters of one acquisition. Files that hold none of the sensor's bands are ignored.
    image
        Settings. `sensor` and `level` are required; `bands` overrides the bands' names.
    """
    if (sensor := image.sensor) is None:
        raise InputError(f"set image.sensor to one of {', '.join(SENSORS)}.")
    if image.level == "toa" and image.geometry is None:
        raise InputError("level: toa needs the sun's position. Set image.geometry.sun_zenith.")
    stored = [band for file in files for band in _read_band_metadata(file, sensor)]
    named = _select_by_name(stored, image.level)
    spectral = _select_by_index(stored, image.bands) if image.bands else named
    spectral = {name: tiles for name, tiles in spectral.items() if name in SENSORS[sensor]}
    _require_complete(spectral, stored)
    layers = {name: _build_layer(name, tiles, image) for name, tiles in spectral.items()}

    cloud, cloud_codes = None, tuple[int, ...]()
    if cloud_name := next((name for name in CLASSIFICATION_BANDS if name in named), None):
        cloud = Layer(_list_paths(named[cloud_name]), named[cloud_name][0].index)
        cloud_codes = select_cloud_codes(cloud_name, cloud)
    nir_match = spectral["nir"][0].match
    return Imagery(
        f"{sensor} GeoTIFF, level {image.level}",
        sensor,
        "toa" if image.level == "toa" else "surface",
        layers,
        image.time,
        image.geometry,
        cloud,
        cloud_codes,
        _find_mask(spectral, stored),
        offset_known=image.offset is not None or any(band.offset for band in stored),
        calibrated=False,
        narrow_nir=bool(
            sensor.startswith("sentinel2")
            and not image.bands
            and nir_match
            and nir_match.wavelength_error_nm > NARROW_NIR_ERROR_NM / 2
        ),
    )


def _read_band_metadata(file: Member, sensor: str) -> list[_StoredBand]:
    with translate_read_errors(file, "an image"), open_raster(file.gdal_path) as raster:
        xs, ys = sorted(raster.bounds[::2]), sorted(raster.bounds[1::2])
        bands = []
        for index in raster.indexes:
            tags = _get_tags(raster, index)
            description = raster.descriptions[index - 1] or ""
            wavelength = tags.get("central_wavelength_um") or tags.get("wavelength", "")
            labels = [(description, False), (wavelength, False)]
            labels += [(file.path.stem, True)] * (raster.count == 1)
            matches = (match_band(label, sensor, is_file_name) for label, is_file_name in labels)
            quantity = next(filter(None, (parse_quantity(label) for label, _ in labels)), None)
            unit = raster.units[index - 1] or tags.get("units") or tags.get("unit", "")
            bands.append(
                _StoredBand(
                    file,
                    index,
                    raster.count,
                    description or file.path.name,
                    next(filter(None, matches), None),
                    "radiance" if RADIANCE_UNIT.search(unit) else quantity,
                    raster.scales[index - 1],
                    raster.offsets[index - 1],
                    (xs[0], ys[0], xs[1], ys[1]),
                    raster.colorinterp[index - 1] == ColorInterp.alpha,
                    raster.mask_flag_enums[0] == [MaskFlags.per_dataset],
                )
            )
        return bands


def _get_tags(raster: Any, index: int) -> dict[str, str]:
    tags = raster.tags() | raster.tags(index) | raster.tags(index, ns="IMAGERY")
    return {key.lower(): value for key, value in tags.items()}


def _select_by_name(stored: list[_StoredBand], level: str | None) -> dict[str, list[_StoredBand]]:
    """Return the best candidates for each band name; several are tiles."""
    preferred = [*(key for key, value in QUANTITY_LEVELS.items() if value == level), None]
    candidates: dict[str, dict[tuple, list[_StoredBand]]] = defaultdict(lambda: defaultdict(list))
    for band in stored:
        if band.match:
            rank = preferred.index(band.quantity) if band.quantity in preferred else len(preferred)
            is_derived = band.match.has_prefix and not band.quantity and band.band_count > 1
            key = is_derived, rank, band.match.wavelength_error_nm, band.match.resolution_m
            candidates[band.match.name][key].append(band)
    return {name: by_rank[min(by_rank)] for name, by_rank in candidates.items()}


def _select_by_index(
    stored: list[_StoredBand], indices: dict[str, int]
) -> dict[str, list[_StoredBand]]:
    smallest = min(stored, key=lambda band: band.band_count)
    if smallest.band_count < max(indices.values()):
        raise InputError(
            f"it has {smallest.band_count} bands in {smallest.file.path.name}, but image.bands "
            f"refers to band {max(indices.values())}. Correct image.bands, or remove it if each "
            "band is a separate file."
        )
    return {name: [band for band in stored if band.index == i] for name, i in indices.items()}


def _require_complete(spectral: dict[str, list[_StoredBand]], stored: list[_StoredBand]) -> None:
    if missing := [name for name in CORE_BANDS if name not in spectral]:
        raise InputError(
            f"it has {len(stored)} bands, and none is named as {', '.join(missing)}. Set "
            "image.bands to the numbers of blue, green, red and nir. For one file per band, give "
            "their directory, with names that end like _blue, _B02 or _492."
        )
    tile_counts = {name: len(tiles) for name, tiles in spectral.items()}
    blue_files = {band.file for band in spectral["blue"]}
    band_count = spectral["blue"][0].band_count
    for band in stored:
        if band.band_count == band_count > 1 and band.file not in blue_files:
            raise InputError(
                f"{band.file.path.name} lacks the band names of the other files. Set image.bands, "
                "or exclude it from image.path."
            )
    for name, tiles in spectral.items():
        for first, second in combinations(tiles, 2):
            if _is_same_footprint(first.bounds, second.bounds):
                raise InputError(
                    f"both {first.file.path.name} (band {first.index}) and "
                    f"{second.file.path.name} (band {second.index}) hold {name} for the same area. "
                    "Limit image.path to one scene, or set image.bands."
                )
    if len(set(tile_counts.values())) > 1:
        raise InputError(f"its bands have different numbers of tiles: {tile_counts}.")


def _is_same_footprint(first: tuple[float, ...], second: tuple[float, ...]) -> bool:
    """Test whether each box holds the other's centre. Tiles overlap only at their edges."""
    boxes = np.reshape([first, second], (2, 2, 2))
    centres = boxes.mean(axis=1)[::-1]
    return bool(((boxes[:, 0] < centres) & (centres < boxes[:, 1])).all())


def _build_layer(name: str, tiles: list[_StoredBand], image: Image) -> Layer:
    band = tiles[0]
    for tile in tiles:
        if (tile.index, tile.scale, tile.offset) != (band.index, band.scale, band.offset):
            raise InputError(
                f"{band.file.path.name} and {tile.file.path.name} differ in the band number, "
                f"scale or offset of {name}. Export all tiles with the same settings."
            )
    _require_stated_level(band, image)
    scale = image.scale or band.scale
    gain = scale * (math.pi if image.level == "rrs" else 1)
    offset = band.offset / band.scale if image.offset is None else image.offset
    if image.offset and abs(image.offset) < 1 and scale <= 0.01:
        offset /= scale  # less than one count, so it is in reflectance, as STAC and USGS state it
    return Layer(_list_paths(tiles), band.index, gain, offset * gain)


def _require_stated_level(band: _StoredBand, image: Image) -> None:
    level = QUANTITY_LEVELS.get(band.quantity or "", image.level)
    if level == "radiance":
        raise InputError(
            f"the name or unit of '{band.label}' states radiance, but image.level is "
            f"{image.level}. Convert it to reflectance, or give the provider's delivery."
        )
    is_converted = level == "rrs" and math.isclose(image.scale or 1, math.pi, rel_tol=0.01)
    if level != image.level and not is_converted:
        raise InputError(
            f"the name '{band.label}' states level {level}, but image.level is {image.level}. "
            f"Set image.level: {level}."
        )


def _find_mask(spectral: dict[str, list[_StoredBand]], stored: list[_StoredBand]) -> Layer | None:
    blue_tiles = spectral["blue"]
    if any(tile.has_mask for tile in blue_tiles):
        return Layer(_list_paths(blue_tiles), "mask,1")
    # Many programs tag any fourth band as alpha, so a spectral band is never used as the mask.
    used_indices = {tiles[0].index for tiles in spectral.values()}
    for band in stored:
        if band.file == blue_tiles[0].file and band.is_alpha and band.index not in used_indices:
            return Layer(_list_paths(blue_tiles), band.index)
    return None


def _list_paths(tiles: list[_StoredBand]) -> tuple[str, ...]:
    return tuple(tile.file.gdal_path for tile in tiles)
