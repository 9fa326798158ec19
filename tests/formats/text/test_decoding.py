import bz2
import gzip
import lzma
from compression import zstd

import pytest

from helpers import read_source
from leadline.errors import InputError

TEXT = "lon,lat,depth,track\r\n1,2,3,Båt\r\n1,3,4,Bøt\r\n"
COMPRESSORS = {"gz": gzip, "bz2": bz2, "xz": lzma, "zst": zstd}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-32"])
def test_track_names_are_decoded(tmp_path, encoding):
    (path := tmp_path / "a.csv").write_bytes(TEXT.encode(encoding))
    assert read_source(path, positive="down").track.tolist() == ["Båt", "Bøt"]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_non_ascii_text_after_first_block_is_decoded(tmp_path, monkeypatch, encoding):
    monkeypatch.setattr("leadline.formats.text.decoding.BLOCK_SIZE", 64)
    (path := tmp_path / "a.csv").write_bytes(
        TEXT.replace("\n", "\n" + "1,1,1,A\n" * 20, 1).encode(encoding)
    )
    assert read_source(path, positive="down").track.tolist()[-2:] == ["Båt", "Bøt"]


def test_other_code_page_does_not_affect_numbers(tmp_path):
    (path := tmp_path / "a.csv").write_bytes("lon,lat,depth,備考\n1,2,3,東京\n".encode("cp932"))
    assert read_source(path, positive="down").depth.tolist() == [3]


@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_compressed_table_is_read(tmp_path, suffix):
    (path := tmp_path / f"a.csv.{suffix}").write_bytes(COMPRESSORS[suffix].compress(TEXT.encode()))
    for source in (path, tmp_path):
        assert read_source(source, positive="down").depth.tolist() == [3, 4]


def test_truncated_gzip_is_refused(tmp_path):
    (path := tmp_path / "a.csv.gz").write_bytes(gzip.compress(TEXT.encode())[:-12])
    with pytest.raises(InputError, match=r"a.csv.gz: cannot be read"):
        read_source(path, positive="down")
