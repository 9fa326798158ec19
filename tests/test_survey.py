import numpy as np
import pandas as pd
import pytest

from helpers import load_survey, read_source
from leadline.errors import InputError
from leadline.soundings.site import screen
from leadline.survey import build_survey


def test_eleven_soundings_on_a_pixel_are_one_point(reef, tmp_path):
    points = reef.samples[::100]
    row, col = (
        np.repeat(v, 11) + np.tile(np.linspace(-0.4, 0.4, 11), len(v))
        for v in (points.row, points.col)
    )
    lon, lat = reef.predictors.grid.get_coordinates(row, col)
    depth = np.repeat(points.depth, 11) + np.tile([0] * 10 + [9], len(points))
    pd.DataFrame({"lon": lon, "lat": lat, "depth": depth}).to_csv(tmp_path / "d.csv")
    survey = load_survey(reef.predictors.scene, tmp_path / "d.csv", positive="down")
    np.testing.assert_allclose(survey.samples.depth, points.depth)


def test_check_survey_off_the_map_is_refused(example, seamount_fields):
    table = screen(read_source(example / "cruises", seamount_fields.grid), seamount_fields)
    with pytest.raises(InputError, match=r"SIM00\.m77t .* none of its usable depths lies"):
        build_survey(seamount_fields, table, table[table.lat < -9.7])
