import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import read_source
from leadline.errors import InputError
from leadline.formats.text.delimited import parse_table

CSV_TEXT = "lon,lat,depth\n-66.5,17.25,3.5\n-66.75,17.5,1234.25\n-66.25,17.75,10\n"

EXPECTED_ROWS = [[-66.5, 17.25, 3.5], [-66.75, 17.5, 1234.25], [-66.25, 17.75, 10]]

CSV_ROWS = CSV_TEXT.split("\n", 1)[1]

VARIANTS = {
    "byte-order mark and CRLF": "\ufeff" + CSV_TEXT.replace("\n", "\r\n"),
    "semicolons and decimal commas": CSV_TEXT.replace(",", ";").replace(".", ","),
    "tabs": CSV_TEXT.replace(",", "\t"),
    "runs of spaces": "  " + CSV_TEXT.replace(",", "    "),
    "spaces and decimal commas": CSV_TEXT.replace(",", " ").replace(".", ","),
    "title": "Survey of 2019, leg 2\n\n" + CSV_TEXT,
    "comments": "# made on board\n" + CSV_TEXT.replace("3.5\n", "3.5\n# turn\n"),
    "commented header": "# depth lat lon\n3.5 17.25 -66.5\n1234.25 17.5 -66.75\n10 17.75 -66.25\n",
    "empty rows": CSV_TEXT.replace("\n", "\n,,\n\n"),
    "trailing separators": CSV_TEXT.replace("\n", ",\n"),
    "case and units": "Longitude (°),LATITUDE [deg],Depth_m\n" + CSV_ROWS,
    "a row of units": "lon,lat,depth\ndeg,deg,m\n" + CSV_ROWS,
    "quotes and thousands": CSV_TEXT.replace("1234.25", '"1,234.25"'),
    "quoted decimal commas": "\n".join(
        '"' + r.replace(",", '","').replace(".", ",") + '"' for r in CSV_TEXT.split()
    ),
    "no header": CSV_ROWS,
    "a comment that is no header": "# Gulf of Guinea\n" + CSV_ROWS.replace(",", " "),
    "commas over spaces": "lon,lat,depth\n# one\n# two\n# three\n" + CSV_ROWS.replace(",", " "),
    "header repeated": CSV_TEXT.replace("3.5\n", "3.5\nlon,lat,depth\n"),
    "a title that ends in numbers": "Ft. Pierce, to 10 cm, surveyed 12 03 2019\n" + CSV_TEXT,
    "a comment on dates": "# dates are yyyy-mm-dd hh:mm, or (mm/dd); boat FM KM2\n" + CSV_TEXT,
    "a dated title": "Surveyed 12 03 2019\n" + CSV_TEXT,
    "a rule under the header": "lon,lat,depth\n---,---,-----\n" + CSV_ROWS,
    "typographic minus": CSV_TEXT.replace("-", "−"),
}


def read_csv(tmp_path, text, **keys):
    (path := tmp_path / "sondages été.csv").write_bytes(text.encode())
    return read_source(path, **{"positive": "down"} | keys)


@pytest.mark.parametrize("name", VARIANTS)
def test_format_variants_give_equal_rows(tmp_path, name):
    assert (
        read_csv(tmp_path, VARIANTS[name])[["lon", "lat", "depth"]].to_numpy().tolist()
        == EXPECTED_ROWS
    )


@pytest.mark.parametrize(
    "text",
    [
        "lon lat depth\n(deg) (deg) (ft)\n1 2 10\n",
        "depth,lon,lat\nft,,\n10,1,2\n",
        "lon,lat,depth\n#deg,deg,ft\n1,2,10\n",
        "lon,lat,Depth (km)\n1,2,0.003048\n",
        "lon lat depth_mm\n110 15 3048\n",
    ],
)
def test_unit_in_or_below_header_is_applied(tmp_path, text):
    assert read_csv(tmp_path, text).depth.tolist() == [pytest.approx(3.048)]


def test_comments_and_incomplete_rows_are_counted(tmp_path):
    table = read_csv(tmp_path, "id,lon,lat,depth\n12:00:01,NA,NA,NA\nA,1,2,3\n#2,1,2,4\nB,1,2,\n")
    assert table.rejected.tolist() == ["impossible position", "", "no depth"]
    assert table.attrs["comments"] == 1
    headerless = read_csv(tmp_path, "NaN,NaN,NaN\n,2,3\n1,2,3\n1,2,4\n")
    assert headerless.rejected.tolist() == ["impossible position"] * 2 + ["", ""]


def test_missing_values_become_rejected_rows(tmp_path):
    incomplete_rows = [
        "-66,17,",
        "-66,17,NA",
        "-66,17,0",
        "-66,17,-9999",
        "-66,17,1.8e308",
        ",,4",
        "#DIV/0!,17,4",
        "-66,95,4",
    ]
    table = read_csv(tmp_path, CSV_TEXT + "\n".join(incomplete_rows))
    assert table.rejected.tolist() == [""] * 3 + ["no depth"] * 5 + ["impossible position"] * 3


def test_workbook_heading_may_contain_line_break(tmp_path):
    columns = ["Lon", "Lat", "Depth\n(ft)", "Note"]
    pd.DataFrame([[1, 2, 10, "two\nlines"]], columns=columns).to_excel(
        tmp_path / "a.xlsx", index=False
    )
    assert read_source(tmp_path / "a.xlsx", positive="down").depth.tolist() == [
        pytest.approx(3.048)
    ]


def test_workbook_may_start_with_empty_rows(tmp_path):
    pd.DataFrame(EXPECTED_ROWS, columns=["Lon", "Lat", "Depth"]).to_excel(
        tmp_path / "a.xlsx", index=False, startrow=2
    )
    table = read_source(tmp_path / "a.xlsx", positive="down")
    assert table[["lon", "lat", "depth"]].to_numpy().tolist() == EXPECTED_ROWS


def test_layer_selects_worksheet(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "a.xlsx") as workbook:
        for name, depth in (("Raw", 5.0), ("Final", 4.0)):
            rows = pd.DataFrame({"lon": [1], "lat": [2], "depth": [depth]})
            rows.to_excel(workbook, sheet_name=name, index=False)
    assert read_source(path, positive="down", layer="final").depth.tolist() == [4]
    with pytest.raises(InputError, match=r"sheets Raw, Final. Set layer"):
        read_source(path, positive="down")


@pytest.mark.parametrize(
    ("text", "keys", "message"),
    [
        (CSV_TEXT, {"positive": None}, "set positive"),
        (CSV_TEXT, {"columns": {"depth": "z"}}, "columns.depth is 'z', but its columns are 'lon'"),
        (CSV_TEXT.replace("depth", "value"), {}, "no column is known as depth"),
        (CSV_TEXT.replace(".", ","), {}, "commas are decimal marks"),
        (CSV_TEXT.replace("3.5", "3.5 m"), {}, "line 2: '3.5 m' is not a number"),
        ("x,y,depth\n425000,2065000,3\n425010,2065000,4\n", {}, "not in degrees. Set crs"),
        ("Lon Lat Water Depth (ft)\n1 2 3\n", {}, "looks like a header"),
        ("lon lat depth q\n1 2 3 1\n1 2 3 1\n1 2   1\n", {}, "line 4 has 3 values"),
        ("Depths in feet\n" + CSV_TEXT, {}, "mentions 'feet', and its header states no unit"),
        ("# depths in km\n" + CSV_ROWS, {}, "mentions 'km'"),
        ("lon lat depth\n ft\n1 2 3\n", {}, "mentions 'ft'"),
        ('lon,lat,"Depth\n(ft)"\n1,2,3\n', {}, "mentions 'ft'"),
        ('x,y,depth\n1,2,"4,123"\n1,3,950\n', {}, "'4,123' is not a number, or could be read"),
        ("lon,lat,depth\n", {}, "no rows of numbers"),
        ("", {}, "empty"),
        (CSV_TEXT.encode("utf-16").decode("latin1"), {}, "binary, or UTF-16"),
        (CSV_TEXT, {"crs": "UTM nineteen"}, "is not known"),
    ],
)
def test_invalid_table_error_names_file_and_cause(tmp_path, text, keys, message):
    with pytest.raises(InputError, match=f"sondages été.csv: .*{message}"):
        read_csv(tmp_path, text, **keys)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("lon,lat,depth (m)\n1,2,3\nlon,lat,depth (ft)\n1,3,10\n", "line 3: .* other columns"),
        ("lon,lat,depth\n1,2,3\nlat,lon,depth\n3,1,10\n", "line 3"),
        ("lon,lat,depth,200kHz\n1,2,3,4\nlon,lat,depth_ft,200kHz\n1,3,10,4\n", "line 3"),
        ("lon,lat,z (MLLW)\n1,2,3\nlon,lat,z (MSL)\n1,3,4\n", "line 3"),
        ("lon,lat,depth\ndeg,deg,ft\n1,2,3\nlon,lat,depth\ndeg,deg,m\n1,3,10\n", "line 5"),
        ("# lon lat depth_m\n1 2 3\n# lon lat depth_ft\n1 3 10\n", "line 3"),
        ("1,2,3\n1,3,4\nlon,lat,depth_ft\n1,4,10\n", "line 3"),
        ("1 2 3\n# depths in feet\n1 3 10\n", "mentions 'feet'"),
        ("lon,lat,depth\n1,2,3\nLeg two, in feet\nlon,lat,depth\n1,3,10\n", "mentions 'feet'"),
    ],
)
def test_concatenated_tables_with_other_units_are_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_csv(tmp_path, text)


def test_result_is_independent_of_block_size(tmp_path, monkeypatch):
    rows = [
        f"{i / 100};2;{i + 1},5;{'CBA'[i // 10]};{i % 28 + 1:02}/02/2024 10:00" for i in range(30)
    ]
    text = "\n".join(["lon;lat;depth;track;time", *rows, "# end"]).replace(".", ",")
    keys = {"columns": {"time": "time"}, "utc_offset": 0}
    expected = read_csv(tmp_path, text, **keys)
    monkeypatch.setattr("leadline.formats.text.decoding.BLOCK_SIZE", 100)
    pd.testing.assert_frame_equal(read_csv(tmp_path, text, **keys), expected)
    with pytest.raises(InputError, match="line 31: '30x5'"):
        read_csv(tmp_path, text.replace("30,5", "30x5"))


@given(
    st.lists(st.tuples(*[st.integers(-(10**7), 10**7)] * 3), min_size=1, max_size=12),
    st.sampled_from([(",", "."), (";", ","), (";", "."), ("\t", ","), (" ", "."), (", ", ".")]),
    st.booleans(),
)
def test_numbers_round_trip_in_any_dialect(rows, dialect, header):
    separator, point = dialect
    lines = [separator.join(f"{v / 100:.2f}".replace(".", point) for v in row) for row in rows]
    table = parse_table("\n".join([separator.join("xyz")] * header + lines))
    np.testing.assert_allclose(
        np.transpose([table.read_numbers(k) for k in range(3)]), np.array(rows) / 100
    )


@given(st.text('0123456789.,;-e \t\n"#xyz', max_size=60))
def test_arbitrary_text_is_read_or_refused(tmp_path_factory, text):
    (path := tmp_path_factory.getbasetemp() / "fuzz.csv").write_text(text)
    try:
        outcome = len(read_source(path, positive="down")) <= text.count("\n") + 1
    except InputError as error:
        outcome = str(error).startswith(str(path))
    assert outcome
