import numpy as np
import pandas as pd
import pytest

from helpers import write_tif
from leadline.config.sites import MergedSite
from leadline.core.grid import Grid
from leadline.core.quality import Quality
from leadline.errors import InputError
from leadline.maps.layers import (
    Layer,
    Source,
    build_merged_grid,
    read_layer,
    summarise_measured_cells,
)
from leadline.maps.merge import Origin, merge_layers

GRID = Grid(5e5, 1e6, 50, 50, 20, 200, "EPSG:32631")
COLUMN = np.tile(np.arange(200), (20, 1))


def build_layer(depth, half_width, quality=Quality.MAPPED, cell_m=10, limit=20):
    quality = np.broadcast_to(quality, GRID.shape)
    nan_mask = np.where(quality == Quality.MAPPED, 0, np.nan)
    return Layer(depth + nan_mask, half_width + nan_mask, quality, cell_m, limit)


def build_measured_cells(*rows):
    table = pd.DataFrame(rows, columns=["row", "col", "depth", "instrument"])
    table["lon"], table["lat"] = GRID.get_coordinates(
        table.row.to_numpy(float), table.col.to_numpy(float)
    )
    return summarise_measured_cells(table.astype({"depth": float}), GRID)


def build_coast_layer():
    codes = [Quality.LAND, Quality.MAPPED, Quality.TOO_DEEP]
    return build_layer(
        COLUMN - 4.0, 1, np.select([COLUMN < 5, COLUMN < 25, COLUMN < 45], codes, Quality.NO_DATA)
    )


def test_gap_is_interpolated_without_step_or_ringing():
    merged = merge_layers(
        GRID,
        [build_coast_layer()],
        [build_layer(10.0 * COLUMN, 100, cell_m=1850)],
        build_measured_cells(),
    )
    depth, half_width, origin = (values[10] for values in merged[:3])
    assert list(dict.fromkeys(origin)) == [0, 16, 41, 40]
    assert 0 < np.diff(depth[5:]).min() < np.diff(depth[5:]).max() < 15
    assert half_width[origin == 41].max() > 200
    assert np.isnan(depth[:5]).all()


def test_optically_deep_water_is_below_extinction_depth():
    merged = merge_layers(
        GRID, [build_coast_layer()], [build_layer(2.0, 100, cell_m=200)], build_measured_cells()
    )
    assert merged.depth[:, 25:45].min() >= 20


def test_soundings_override_and_adjust_gravity_depth():
    measured = build_measured_cells((10, 150, 1300, "singlebeam"), (10, 10, 9, "lidar"))
    merged = merge_layers(
        GRID, [build_coast_layer()], [build_layer(1000.0, 100, cell_m=1850)], measured
    )
    assert merged.depth[10, [150, 10]].tolist() == [1300, 9]
    assert merged.origin[10, [150, 10]].tolist() == [Origin.SINGLEBEAM, Origin.LIDAR]
    assert 1300 > merged.depth[10, 151] > merged.depth[10, 160] > merged.depth[10, 190] > 1000


def test_ship_in_deep_water_is_removed():
    codes = np.full(GRID.shape, Quality.TOO_DEEP)
    codes[10, 100] = Quality.LAND
    merged = merge_layers(
        GRID,
        [build_layer(0.0, 1, codes)],
        [build_layer(3000.0, 100, cell_m=1850)],
        build_measured_cells(),
    )
    assert (merged.depth == 3000).all()


def test_open_ocean_and_inland_cloud_stay_unmapped():
    image = build_coast_layer()
    image.quality.base[5:8, 1:3] = Quality.CLOUD
    merged = merge_layers(GRID, [image], [], build_measured_cells())
    assert (np.isfinite(merged.depth) == (image.quality == Quality.MAPPED)).all()


def test_scenes_blend_with_correlated_errors():
    cloudy = np.where((COLUMN > 40) & (COLUMN < 60), Quality.CLOUD, Quality.MAPPED)
    merged = merge_layers(
        GRID, [build_layer(10.0, 1, cloudy), build_layer(10.2, 1)], [], build_measured_cells()
    )
    assert (merged.origin == Origin.OPTICAL).all()
    assert merged.depth[0, [50, 150]] == pytest.approx([10.2, 10.1])
    assert 0.9 < merged.half_width[0, 150] < 1  # independent errors would give 0.71
    assert np.abs(np.diff(merged.depth[0])).max() < 0.03
    assert merge_layers(
        GRID, [build_layer(10.0, 1), build_layer(15.0, 3)], [], build_measured_cells()
    ).depth[0, 0] == pytest.approx(10.5)


def test_read_layer_resamples_gravity_across_antimeridian(tmp_path):
    native = Grid.from_bounds((179, 0, 181, 1), 1 / 60)
    depth = np.tile(1000 * (native.x - 178), (60, 1)).astype("f4")
    paths = (
        write_tif(tmp_path / "d.tif", np.array([depth, depth]), native),
        write_tif(tmp_path / "q.tif", np.zeros(native.shape, "u1"), native),
    )
    source, site = Source("gravity", *paths, offset=2), {"kind": "merged", "sites": ["a"]}
    grid = build_merged_grid(MergedSite(**site, crs="EPSG:32660", resolution=2000), [source])
    lon = grid.get_coordinates(*np.indices(grid.shape))[0] % 360
    error = read_layer(source, grid).depth - (1000 * (lon - 178) + 2)
    assert np.isfinite(error).mean() > 0.9
    assert np.nanmax(np.abs(error[:, 3:-3])) < 0.5
    with pytest.raises(InputError, match="the limit is"):
        build_merged_grid(MergedSite(**site, resolution=1), [source])
    with pytest.raises(InputError, match="cross 180°"):
        build_merged_grid(MergedSite(**site, crs="EPSG:3857"), [source])


@pytest.mark.parametrize("resolution", [100, 500])
@pytest.mark.parametrize(
    ("west", "crs"),
    [
        (179.95, "EPSG:32660"),
        (179.95, None),
        (-180.05, "EPSG:32601"),
        (293, "EPSG:32619"),
        (293, None),
    ],
)
def test_read_layer_keeps_geographic_image_beyond_180(tmp_path, west, crs, resolution):
    native = Grid(west, 0.1, 0.002, 0.002, 50, 50)
    depth = np.tile(100 * (native.x - west), (50, 1)).astype("f4")
    source = Source(
        "optical",
        write_tif(tmp_path / "d.tif", np.array([depth, depth]), native, nodata=np.nan),
        write_tif(tmp_path / "q.tif", np.zeros(native.shape, "u1"), native, nodata=255),
    )
    site = MergedSite(kind="merged", sites=["a"], crs=crs, resolution=resolution)
    grid = build_merged_grid(site, [source])
    lon = grid.get_coordinates(*np.indices(grid.shape))[0]
    error = read_layer(source, grid).depth - 100 * ((lon - west) % 360)
    np.testing.assert_allclose(error[2:-2, 2:-2], 0, atol=0.05)
