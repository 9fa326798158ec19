"""ICESat-2 ATL24 granules. One beam of one pass is a track."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from leadline.config.inputs import DepthSource
from leadline.core.grid import LONLAT
from leadline.errors import InputError
from leadline.formats.depths.metadata import Metadata, resolve_reference
from leadline.formats.depths.points import Points

SEAFLOOR_CLASS = 40
GEOID_MESSAGE = "its heights are above the geoid. Remove measured_from."
BEAMS = ("gt1l", "gt1r", "gt2l", "gt2r", "gt3l", "gt3r")
EPOCH = np.datetime64("2018-01-01", "ms")


def read_atl24(path: Path, source: DepthSource) -> Iterator[Points]:
    """Yield the seafloor photons of each beam.

    Parameters
    ----------
    path
        HDF5 granule.
    source
        Config of the source. Depths are below the geoid, unless `measured_from` is `surface`.
    """
    import h5py

    if source.measured_from == "image_surface":
        raise InputError(GEOID_MESSAGE)
    metadata = Metadata(LONLAT, unit="m", positive="up")
    reference = resolve_reference(source.model_copy(update={"crs": None}), metadata)
    with h5py.File(path) as granule:
        names = [name for name in BEAMS if "class_ph" in granule.get(name, ())]
        if not names:
            raise InputError(
                "its photons have no seafloor class, so it is not ATL24; ATL03 has none. "
                "Download the ATL24 granule of the same pass."
            )
        for name in names:
            beam = granule[name]
            is_seafloor = beam["class_ph"][:] == SEAFLOOR_CLASS
            height = beam["ortho_h"][:][is_seafloor].astype(float)
            if source.measured_from == "surface":
                height -= beam["surface_h"][:][is_seafloor]
            flags = {"low confidence": beam["confidence"][:][is_seafloor] < source.min_confidence}
            if "sensor_depth_exceeded" in beam:
                flags["sensor depth exceeded"] = beam["sensor_depth_exceeded"][:][is_seafloor] != 0
            elapsed_ms = beam["delta_time"][:][is_seafloor] * 1000
            yield Points(
                beam["lon_ph"][:][is_seafloor],
                beam["lat_ph"][:][is_seafloor],
                reference.convert_to_depth(height),
                track=f"{path.stem}/{name}",
                time=EPOCH + elapsed_ms.astype("timedelta64[ms]"),
                flags=flags,
                instrument="lidar",
            )
