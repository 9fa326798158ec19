import pytest

from helpers import read_source
from leadline.errors import InputError


def read_csv(tmp_path, text, **keys):
    (path := tmp_path / "sondages été.csv").write_bytes(text.encode())
    return read_source(path, **{"positive": "down"} | keys)


@pytest.mark.parametrize(
    ("name", "valid", "invalid"),
    [
        ("active", 1, 0),
        ("Accepted", "TRUE", "FALSE"),
        ("rejected", 0, 1),
        ("depth_qc", 1, 4),
        ("Status", "Accepted", "Rejected"),
    ],
)
def test_standard_flag_rejects_row(tmp_path, name, valid, invalid):
    table = read_csv(tmp_path, f"lon,lat,depth,{name}\n1,2,3,{valid}\n1,3,4,{invalid}\n")
    assert table.rejected.tolist() == ["", "quality code"]


def test_valid_flags_define_another_scale(tmp_path):
    text = "lon,lat,depth,grade,temperature_qc\n1,2,3,A,4\n1,3,4,C,1\n"
    assert read_csv(tmp_path, text).rejected.tolist() == ["", ""]
    table = read_csv(tmp_path, text, columns={"flag": "grade"}, valid_flags=["a", "b"])
    assert table.rejected.tolist() == ["", "quality code"]
    with pytest.raises(InputError, match=r"valid_flags needs columns.flag"):
        read_csv(tmp_path, text, valid_flags="A")
