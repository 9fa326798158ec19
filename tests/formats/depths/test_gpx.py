import pandas as pd
import pytest

from helpers import read_source
from leadline.errors import InputError


def write_gpx(tmp_path, content):
    namespaces = 'xmlns="http://www.topografix.com/GPX/1/1" xmlns:g="urn:extension"'
    point = f'<trkpt lat="2" lon="1"><time>2024-01-31T14:05:00Z</time>{content}</trkpt>'
    (path := tmp_path / "a.gpx").write_text(
        f"<gpx {namespaces}><trk><trkseg>{point}</trkseg></trk></gpx>"
    )
    return path


def test_depth_extension_takes_precedence_over_elevation(tmp_path):
    path = write_gpx(tmp_path, "<ele>12</ele><extensions><g:Depth>4.5</g:Depth></extensions>")
    table = read_source(path, columns={"time": "time"})
    assert table.iloc[0][["lon", "lat", "depth", "time"]].tolist() == [
        1,
        2,
        4.5,
        pd.Timestamp("2024-01-31 14:05"),
    ]


def test_elevation_requires_positive(tmp_path):
    path = write_gpx(tmp_path, "<ele>-4.5</ele>")
    with pytest.raises(InputError, match="set positive"):
        read_source(path)
    assert read_source(path, positive="up").depth.tolist() == [4.5]
