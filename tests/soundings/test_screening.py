from datetime import UTC

import numpy as np
import pandas as pd
import pytest

from helpers import read_source
from leadline.config.inputs import GridFile
from leadline.config.methods import Screening
from leadline.core.grid import Grid
from leadline.errors import InputError
from leadline.simulate.deliveries import write_sio_grid
from leadline.simulate.seafloor import compute_true_depth
from leadline.soundings.screening import (
    require_enough,
    require_shallow,
    screen_basics,
    screen_tracks,
)

AREA = Grid.from_bounds((-1, -1, 1, 1), 1 / 60)


@pytest.fixture
def track_grid():
    """Five tracks each way over a flat seabed, sounding every 550 m."""
    along = np.arange(-0.5, 0.5, 0.005)
    lines = [(along, along * 0 + at)[::way] for way in (1, -1) for at in np.linspace(-0.4, 0.4, 5)]
    tables = [
        pd.DataFrame({"lon": x + 1e-4, "lat": y, "track": f"T{k}"})
        for k, (x, y) in enumerate(lines)
    ]
    table = pd.concat(tables, ignore_index=True)
    return table.assign(depth=4000 + np.random.default_rng(0).normal(0, 5, len(table)))


def screen_csv(tmp_path, table, reference=None, settings=None, **keys):
    table.to_csv(tmp_path / "d.csv", index=False)
    soundings = read_source(tmp_path / "d.csv", **{"positive": "down"} | keys)
    screen_basics(soundings, AREA)
    if reference is not None:
        write_sio_grid(tmp_path / "r.nc", np.full(AREA.shape, reference), AREA)
    screen_tracks(
        soundings, settings or Screening(), reference and GridFile(path=tmp_path / "r.nc")
    )
    return soundings.rejected


def test_each_fault_gets_its_rejection_reason(tmp_path, track_grid):
    table = track_grid
    table["time"] = pd.date_range("2020-01-01", periods=len(table), freq="2min", tz=UTC)
    table.loc[10, "depth"], table.loc[30, "depth"], table.loc[45, "depth"] = 2500, -20, 20_000
    table.loc[70, "lat"], table.loc[90, "lon"] = -0.1, 5
    table.loc[len(table)] = table.loc[120]
    table.loc[table.track == "T7", "depth"] += 400
    reasons = screen_csv(tmp_path, table, columns={"time": "time"})
    assert (reasons[table.track == "T7"] == "contradicted at crossings").all()
    assert reasons[(reasons != "") & (table.track != "T7")].to_dict() == {
        10: "spike",
        30: "above the water",
        45: "deeper than any ocean",
        70: "impossible speed",
        90: "outside the area",
        len(table) - 1: "duplicate",
    }


def test_tracks_are_inferred_at_jumps(tmp_path, track_grid):
    track_grid[["lon", "lat", "depth"]].to_csv(
        tmp_path / "d.xyz", sep=" ", header=False, index=False
    )
    inferred = read_source(tmp_path / "d.xyz", positive="down").track
    assert (pd.factorize(inferred)[0] == pd.factorize(track_grid.track)[0]).all()


def test_seamount_confirmed_by_two_tracks_overrides_reference(tmp_path, track_grid):
    table = track_grid
    seamount = 1500 * np.exp(-(table.lon**2 + table.lat**2) / 0.05**2)
    unconfirmed_mask = (table.track == "T0") & table.lon.between(0.27, 0.33)
    table["depth"] -= seamount + 900 * unconfirmed_mask
    reasons = screen_csv(tmp_path, table, -4000.0)
    assert (reasons[seamount > 100] == "").all()
    assert (reasons[unconfirmed_mask] == "far from the reference").all()
    paper = screen_csv(tmp_path, table, -4000.0, Screening(tracks=False))
    assert ((paper != "") == (table.depth < 3500)).all()


def test_example_blunders_are_rejected_without_reference(seamount):
    samples = seamount.samples
    error = samples.depth - compute_true_depth(
        *seamount.predictors.grid.get_coordinates(samples.row, samples.col)
    )
    assert np.mean(np.abs(error) > 100) < 0.005  # 5% as written
    assert len(samples) > 0.9 * 22 * 467


@pytest.mark.parametrize(
    ("change", "reference", "message"),
    [
        (lambda t: t.assign(depth=-t.depth), None, "above the water.*Check positive"),
        (lambda t: t.assign(depth=t.depth * 100), None, "Set units"),
        (lambda t: t.assign(depth=t.depth / 3), -4000.0, "Check their units"),
        (lambda t: t.assign(lon=t.lon + 50), None, "no depth lies in the site"),
        (lambda t: t.assign(depth=4000), None, "nearly every depth is 4000"),
        (lambda t: t[:5], None, "only 5 depths"),
    ],
)
def test_implausible_depths_are_refused(tmp_path, track_grid, change, reference, message):
    with pytest.raises(InputError, match=f"d.csv: .*{message}"):
        screen_csv(tmp_path, change(track_grid), reference)


@pytest.mark.parametrize(("factor", "message"), [(-1, "Check positive"), (100, "Set units")])
def test_sign_and_unit_are_tested_on_five_soundings(tmp_path, track_grid, factor, message):
    with pytest.raises(InputError, match=message):
        screen_csv(tmp_path, track_grid[:5].assign(depth=4000 * factor))


def test_chunk_size_changes_no_track_or_duplicate(tmp_path, track_grid, monkeypatch):
    table = pd.concat([track_grid, track_grid[50:150]]).drop(columns="track")
    table.to_csv(path := tmp_path / "d.csv", index=False)
    expected = read_source(path, positive="down").track
    for module in ("screening", "tracks"):
        monkeypatch.setattr(f"leadline.soundings.{module}.CHUNK_ROW_COUNT", 100)
    screen_basics(soundings := read_source(path, positive="down"), AREA)
    assert soundings.track.tolist() == expected.tolist()
    assert soundings.rejected.tolist() == [""] * len(track_grid) + ["duplicate"] * 100


def test_swapped_longitude_and_latitude_are_reported(tmp_path):
    (tmp_path / "d.xyz").write_text("17.5 -66.5 4\n17.6 -66.6 5\n")
    with pytest.raises(InputError, match="look swapped"):
        screen_basics(
            read_source(tmp_path / "d.xyz", positive="down"),
            Grid.from_bounds((-67, 17, -66, 18), 0.1),
        )


def test_unlabelled_ellipsoidal_heights_require_offset(tmp_path, track_grid):
    column = np.linspace(1, 10, len(track_grid))
    track_grid.assign(depth=-30 - column).to_csv(tmp_path / "d.csv", index=False)
    with pytest.raises(InputError, match="offset if they are heights"):
        require_shallow(read_source(tmp_path / "d.csv", positive="up"))
    write_sio_grid(tmp_path / "geoid.nc", np.full(AREA.shape, -30.0), AREA)
    for offset in (-30, tmp_path / "geoid.nc"):
        require_enough(table := read_source(tmp_path / "d.csv", positive="up", offset=offset))
        np.testing.assert_allclose(table.depth, column)


def build_track(start, end, count, depth):
    return np.c_[np.linspace(start, end, count), np.linspace(depth, depth + 50, count)]


SPARSE = build_track((-0.9, -0.5), (0.9, -0.5), 150, 4800)

BIASED_CRUISES = {
    "a sparse cruise beside a dense one": SPARSE,
    "a cruise given twice": np.r_[
        SPARSE, build_track((0, 0.9), (0.1, 0.9), 50, 4900), SPARSE.round(4)
    ],
    "a swath": np.concatenate(
        [build_track((x, 0), (x, 0.06), 100, 4800) for x in np.arange(20) / 600]
    ),
}


@pytest.mark.parametrize("biased_rows", BIASED_CRUISES.values(), ids=list(BIASED_CRUISES))
def test_biased_cruise_cannot_confirm_itself(tmp_path, biased_rows):
    rows = np.r_[build_track((-0.9, 0.5), (0.9, 0.5), 4000, 4000), biased_rows]
    reasons = screen_csv(tmp_path, pd.DataFrame(rows, columns=["lon", "lat", "depth"]), -4000.0)
    assert ((reasons == "") == (rows[:, 2] < 4500)).all()
