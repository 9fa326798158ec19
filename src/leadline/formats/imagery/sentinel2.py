"""Sentinel-2 SAFE products, levels 1C and 2A."""

from datetime import datetime
from xml.etree import ElementTree as ET

from leadline.config.inputs import Geometry, Image
from leadline.core.sensors import BAND_NUMBERS
from leadline.errors import InputError
from leadline.formats.files import Member
from leadline.formats.imagery.cloud_masks import select_cloud_codes
from leadline.formats.imagery.stack import Imagery, Layer, select_single_scene

NARROW_NIR_BAND_ID = 8  # band 8A; the ids of bands 1 to 8 are 0 to 7
CIRRUS_BAND_INDEX = 2  # in level 1C's MSK_CLASSI


def read_sentinel2(metadata: list[Member], files: list[Member], image: Image) -> Imagery:
    """Read a SAFE product, with each band at the finest resolution present.

    Parameters
    ----------
    metadata
        The product's `MTD_MSIL1C.xml` or `MTD_MSIL2A.xml`.
    files
        All files of the delivery.
    image
        Unused: the metadata gives every setting.
    """
    member = select_single_scene(metadata)
    product = ET.fromstring(member.read_text())
    files = [file for file in files if file.path.is_relative_to(member.path.parent)]
    is_surface = member.path.stem.upper().endswith("L2A")
    gain = 1 / float(_get_text(product, f"{'BOA_' * is_surface}QUANTIFICATION_VALUE"))
    offset_tag = "BOA_ADD_OFFSET" if is_surface else "RADIO_ADD_OFFSET"

    bands = {name: (f"B{n:02}", n - 1) for name, n in BAND_NUMBERS["sentinel2a"].items()}
    if narrow_nir := not _find_band(files, "B08"):  # the 20 m and 60 m sets have only band 8A
        bands["nir"] = "B8A", NARROW_NIR_BAND_ID
    layers = {}
    for name, (code, band_id) in bands.items():
        # The offset depends on the processing baseline, not on the acquisition date.
        offset = product.findtext(f".//{offset_tag}[@band_id='{band_id}']", "0")
        if paths := _find_band(files, code):
            layers[name] = Layer(paths, 1, gain, float(offset) * gain)

    if not (tile_files := [file for file in files if file.path.name.upper() == "MTD_TL.XML"]):
        raise InputError("its GRANULE directory has no MTD_TL.xml. Download the product again.")
    tile = ET.fromstring(tile_files[0].read_text())
    sun, view = "Mean_Sun_Angle", "Mean_Viewing_Incidence_Angle[@bandId='2']"
    geometry = Geometry(
        sun_zenith=float(_get_text(tile, f"{sun}/ZENITH_ANGLE")),
        sun_azimuth=float(_get_text(tile, f"{sun}/AZIMUTH_ANGLE")),
        view_zenith=float(_get_text(tile, f"{view}/ZENITH_ANGLE")),
        view_azimuth=float(_get_text(tile, f"{view}/AZIMUTH_ANGLE")),
    )
    spacecraft = _get_text(product, "SPACECRAFT_NAME")
    return Imagery(
        f"{spacecraft} level {'2A' if is_surface else '1C'}",
        spacecraft.lower().replace("-", ""),
        "surface" if is_surface else "toa",
        layers,
        datetime.fromisoformat(_get_text(tile, "SENSING_TIME")),
        geometry,
        *_find_cloud_mask(files),
        narrow_nir=narrow_nir,
    )


def _find_band(files: list[Member], code: str) -> tuple[str, ...]:
    """Return the path of the finest file of a band, or nothing."""
    for resolution in ("", "_10m", "_20m", "_60m"):
        for file in files:
            if (
                file.path.name.endswith(f"_{code}{resolution}.jp2")
                and "IMG_DATA" in file.path.parts
            ):
                return (file.gdal_path,)
    return ()


def _find_cloud_mask(files: list[Member]) -> tuple[Layer | None, tuple[int, ...]]:
    if paths := _find_band(files, "SCL"):
        return Layer(paths), select_cloud_codes("scl", Layer(paths))
    for file in files:
        if file.path.name == "MSK_CLASSI_B00.jp2":
            return Layer((file.gdal_path,), CIRRUS_BAND_INDEX), (1,)
    return None, ()


def _get_text(root: ET.Element, path: str) -> str:
    if (text := root.findtext(f".//{path}")) is None:
        raise InputError(f"its metadata lacks {path}. Download the product again.")
    return text
