import errno
import shutil
from pathlib import Path

import pytest

from helpers import ROOT, build_small_sites
from leadline.errors import InputError
from leadline.orchestration import publishing
from leadline.orchestration.plan import Plan

NAMES = ("depth.tif", "metrics.csv")
PROVENANCE = {"software": "Leadline 9", "simulated": False}


@pytest.fixture
def directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("results/sea", publishing.STAGING_DIRECTORY).mkdir(parents=True)
    return Path("results/sea")


def publish_text(directory, text, names=NAMES, withdrawn=()):
    for name in names:
        (directory / publishing.STAGING_DIRECTORY / name).write_text(text)
    publishing.publish_outputs(directory, names, PROVENANCE, withdrawn)


def read_published(directory):
    return [(directory / name).read_text() for name in NAMES]


def list_conflicts(example, targets=(), **keys):
    return Plan({"sites": {"sea": build_small_sites(example)["sea"] | keys}}).list_conflicts(
        targets
    )


def test_a_failed_copy_replaces_nothing_and_leaves_the_publication_outdated(directory, monkeypatch):
    publish_text(directory, "old")
    copy = shutil.copyfile

    def copy_until_full(source, target):
        if source.name == NAMES[-1]:
            raise OSError(errno.ENOSPC, "No space left on device")
        copy(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(shutil, "copyfile", copy_until_full)
        with pytest.raises(OSError, match="No space"):
            publish_text(directory, "new")
    assert read_published(directory) == ["old", "old"]
    assert not publishing.is_publication_current(directory)
    publish_text(directory, "new")
    assert read_published(directory) == ["new", "new"]
    assert publishing.is_publication_current(directory)


def test_a_set_that_was_partly_renamed_is_published_again(directory):
    publish_text(directory, "old")
    publish_text(directory, "new")
    (directory / "depth.tif").write_text("old")
    assert not publishing.is_publication_current(directory)
    publishing.publish_outputs(directory, NAMES, PROVENANCE)
    assert read_published(directory) == ["new", "new"]


def test_an_edited_output_is_not_replaced(directory):
    publish_text(directory, "old")
    (directory / "metrics.csv").write_text("own")
    with pytest.raises(InputError, match=r"metrics\.csv: Leadline did not write"):
        publish_text(directory, "new")
    assert read_published(directory) == ["old", "own"]


def test_a_withdrawn_output_is_moved_and_not_deleted(directory):
    publish_text(directory, "old", [*NAMES, "check.parquet"])
    publish_text(directory, "new", withdrawn=["check.parquet"])
    assert not (directory / "check.parquet").exists()
    assert (directory / "previous/check.parquet").read_text() == "old"


@pytest.mark.parametrize(
    "path", ["sea/depth.tif", "sea/depth.nc", "sea/depth.bag", "sea/report.html", "index.html"]
)
def test_a_users_file_at_an_output_path_is_a_conflict(directory, example, path):
    Path("results", path).write_text("BAG_root of a survey")
    (conflict,) = list_conflicts(example, [f"results/{path}"])
    assert f"results/{path}: Leadline did not write" in conflict


def test_an_input_at_an_output_path_is_a_conflict(directory, example):
    publish_text(directory, "old")
    (conflict,) = list_conflicts(example, depths="results/sea/depth.tif")
    assert "it is an input of this site" in conflict


def test_a_users_file_among_the_examples_inputs_is_a_conflict(directory, example):
    Path("resources/example").mkdir(parents=True)
    Path("resources/example/own.csv").write_text("lon,lat,depth")
    (conflict,) = list_conflicts(example, depths="resources/example/cruises")
    assert "own.csv" in conflict


def test_outputs_of_format_1_are_recognised_without_a_manifest(directory, example):
    shutil.copytree(ROOT / "tests/data/format_1/sea", directory, dirs_exist_ok=True)
    assert list_conflicts(example) == []
    assert publishing.list_optional_outputs(directory) == ["depth.nc"]
    assert publishing.holds_real_results(directory)


def test_a_config_error_shows_no_secret_of_a_url(example):
    with pytest.raises(InputError) as error:
        list_conflicts(example, gravity="https://user:hunter2@localhost/a.nc?token=s3cret")
    assert "hunter2" not in str(error.value)
    assert "s3cret" not in str(error.value)
