import pytest

from leadline.formats.text.headings import ELLIPSOID, find_datum, parse_heading


@pytest.mark.parametrize(
    ("text", "unit", "datum"),
    [
        ("Depth (M.L.L.W. ft)", "ft", "MLLW"),
        ("Depth (M. L. W. ft)", "ft", "MLW"),
        ("Depth (M.LLW ft)", "ft", None),
        ("Depth M.S.L ft", "ft", "MSL"),
        ("Depth_M_L_L_W_ft", "ft", "MLLW"),
        ("Depth (m M.S.L.)", "m", "MSL"),
        ("DepthMLLWft", "ft", "MLLW"),
        ("Elev NAVD88 (U.S. survey ft)", "us_ft", "NAVD88"),
        ("Depth 1 m grid (fathoms)", "fathom", None),
        ("Height (HAE)", None, ELLIPSOID),
        ("EllipsoidalHeight_m", "m", ELLIPSOID),
        ("FM_Depth", None, None),
    ],
)
def test_heading_states_unit_and_datum(text, unit, datum):
    assert (parse_heading(text).unit, find_datum(text)) == (unit, datum)
