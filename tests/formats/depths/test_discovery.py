import io
import shutil
import tarfile
import zipfile

import pandas as pd
import pytest

from helpers import read_source
from leadline.errors import InputError
from leadline.formats import files


def test_directory_glob_and_archive_give_equal_tables(example, tmp_path):
    directory = shutil.copytree(example / "cruises", tmp_path / "order/MGD77_123456")
    (directory / "SIM00.h77t").write_text("SURVEY_ID\tFORMAT_77\nSIM00\tMGD77T\n")
    archives = [
        shutil.make_archive(tmp_path / "order", kind, tmp_path / "order")
        for kind in ("zip", "gztar")
    ]
    expected = read_source(example / "cruises").drop(columns="file")
    for path in (tmp_path / "order", directory / "*", *archives):
        pd.testing.assert_frame_equal(read_source(path).drop(columns="file"), expected)


def test_archive_extraction_is_confined_and_limited(tmp_path, monkeypatch):
    (inner := tmp_path / "temporary").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(inner))
    text = b"1 2 3\n4 5 6\n"
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("../out.xyz", text)
    with tarfile.open(tmp_path / "a.tar", "w") as archive:
        (member := tarfile.TarInfo("../out.xyz")).size = len(text)
        archive.addfile(member, io.BytesIO(text))
    assert len(read_source(tmp_path / "a.zip", positive="down")) == 2
    with pytest.raises(InputError, match="outside the destination"):
        read_source(tmp_path / "a.tar", positive="down")
    assert not list(inner.iterdir())
    monkeypatch.setattr(files, "MAX_ARCHIVE_BYTES", 5)
    with pytest.raises(InputError, match="unpacks to more than"):
        read_source(tmp_path / "a.zip", positive="down")


def test_directory_separates_tracks_and_lists_skipped_files(tmp_path):
    for name in ("A/depths.xyz", "B/depths.xyz", "B/more.all"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("1 2 3\n")
    table = read_source(tmp_path, positive="down")
    assert (table.track.tolist(), table.attrs["skipped"]) == (
        ["A/depths#1", "B/depths#1"],
        ["B/more.all"],
    )


def test_notes_and_indexes_are_skipped(tmp_path):
    auxiliary = {
        "a_uncertainty.xyz": "1 2 0.3\n",
        "crew.txt": "Calm all day.\n",
        "files.csv": "file,rows,bytes\na.xyz,1,6\n",
        "index.csv": "file,lon,lat\na.xyz,1,2\n",
        "notes.txt": "Bar check on 12 03 2019 at 5 m\n",
        "project.json": '{"vessel": "A"}',
    }
    for name, text in (auxiliary | {"a.xyz": "1 2 3\n"}).items():
        (tmp_path / name).write_text(text)
    table = read_source(tmp_path, positive="down")
    assert (table.depth.tolist(), table.attrs["skipped"]) == ([3], list(auxiliary))


def test_table_with_unknown_depth_column_is_not_skipped(tmp_path):
    (tmp_path / "a.xyz").write_text("1 2 3\n")
    (tmp_path / "b.csv").write_text("lon,lat,tiefe\n1,2,3\n")
    with pytest.raises(InputError, match=r"b.csv: no column is known as depth"):
        read_source(tmp_path, positive="down")


def test_symbolic_links_are_followed_once(tmp_path):
    for name, depth in (("survey/a.xyz", 3), ("other/b.xyz", 4)):
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text(f"1 2 {depth}\n")
    links = {
        "2019": "../other",
        "latest": "../other",
        "parent": "..",
        "self": ".",
        "c.xyz": "a.xyz",
    }
    for name, target in links.items():
        (tmp_path / "survey" / name).symlink_to(target)
    assert read_source(tmp_path / "survey", positive="down").file.tolist() == [
        "2019/b.xyz",
        "a.xyz",
    ]
