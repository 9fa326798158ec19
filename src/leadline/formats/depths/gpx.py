"""GPX files of chartplotters, whose depths are in extension elements that GDAL leaves unparsed."""

from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import iterparse

import pyarrow as pa

from leadline.config.inputs import DepthSource
from leadline.formats.depths.points import Points
from leadline.formats.depths.table import convert_table
from leadline.formats.files import UnrelatedFileError
from leadline.formats.text.table import Table

POINT_TAGS = ("wpt", "rtept", "trkpt")


def read_gpx(path: Path, source: DepthSource) -> Iterator[Points]:
    """Read the points' `depth` extensions or, if there are none, their `ele` elements.

    Parameters
    ----------
    path
        GPX file.
    source
        Config of the source. `positive` defaults to `down` for `depth` only.
    """
    records = []
    with path.open("rb") as file:
        for _, element in iterparse(file):
            if element.tag.rpartition("}")[2] in POINT_TAGS:
                fields = {e.tag.rpartition("}")[2].lower(): e.text for e in element.iter()}
                records.append(fields | element.attrib)
                element.clear()
    names = {name for record in records for name in record}
    choices = (str(source.columns.depth).lower(), "depth", "waterdepth", "ele")
    if not (name := next((choice for choice in choices if choice in names), None)):
        raise UnrelatedFileError(
            "its points have no depth or ele element. Export them with depths."
        )
    columns = {
        key: pa.array([record.get(key) for record in records], pa.string())
        for key in ("lon", "lat", "time", name)
    }
    defaults = {
        "columns": source.columns.model_copy(update={"depth": name}),
        "positive": source.positive or ("down" if "depth" in name else None),
    }
    yield convert_table(
        Table.from_arrow(pa.record_batch(columns)), source.model_copy(update=defaults)
    )
