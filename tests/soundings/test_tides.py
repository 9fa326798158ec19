from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pytest

from helpers import GLOBE, read_source
from leadline.config.inputs import TideTable
from leadline.errors import InputError
from leadline.soundings.tides import WaterLevels, interpolate_levels


def interpolate_at(heights, hours, query_hour):
    start = np.datetime64("2024-01-01", "ms")
    times = start + (np.append(hours, query_hour) * 3.6e6).astype("timedelta64[ms]")
    return interpolate_levels(pd.Series(heights, times[:-1], float), times[-1:])[0]


def test_each_measured_from_gives_depth_below_datum(tmp_path):
    """The seabed is 5 m below the datum; the water 1.2 m above at 10:30, and 0.4 m at noon."""
    (tmp_path / "tide.csv").write_text(
        "time (UTC),level (m)\n2024-01-01 10:00,1.4\n2024-01-01 11:00,1.0\n2024-01-01 12:00,0.4\n"
    )
    tide = WaterLevels(
        TideTable(path=tmp_path / "tide.csv"), datetime(2024, 1, 1, 10, 30, tzinfo=UTC)
    )
    assert tide.at_image == pytest.approx(1.2)
    for origin, reading in {"datum": 5.0, "image_surface": 6.2, "surface": 5.4}.items():
        rows = [f"1,1,{reading},2024-01-01T{hour}:00Z" for hour in (12, 20)]
        (tmp_path / "d.csv").write_text("\n".join(["lon,lat,depth,time", *rows]))
        table = read_source(tmp_path / "d.csv", GLOBE, tide, positive="down", measured_from=origin)
        assert table.depth[0] == pytest.approx(5.0)
    assert table.rejected[1] == "outside the tide table"
    with pytest.raises(InputError, match="no level near the image's time"):
        WaterLevels(TideTable(path=tmp_path / "tide.csv"), datetime(2024, 1, 2, tzinfo=UTC))


@pytest.mark.parametrize("half_period", [6.0, 12.4])
def test_high_and_low_waters_are_interpolated_by_cosine(half_period):
    assert interpolate_at(
        [2, 0, 2, 0], half_period * np.arange(4), half_period * 4 / 3
    ) == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("heights", "hours"),
    [
        ([0, 2, 1.8, 0, 2], [0, 6.2, 18.6, 24.8, 31]),
        ([0, 2, 0, 2, 0], [0, 6.2, 24.8, 31, 37.2]),
        ([0, 2, 0, 2], [0, 12, 24, 36]),
        ([0, 1, 2, 1, 0], [7, 8, 9, 14, 15]),
    ],
    ids=["one extreme missing", "two extremes missing", "fixed hours", "gap in hourly levels"],
)
def test_gap_is_not_interpolated(heights, hours):
    assert np.isnan(interpolate_at(heights, hours, 13))
