import shutil

import numpy as np
import pyogrio
import pytest
import shapely

from helpers import GLOBE, read_source
from leadline.config.inputs import DepthSource
from leadline.errors import InputError
from leadline.formats.sidecars import list_opened_files
from leadline.soundings.read import read_depths


def write_layer(path, geometries, fields, **options):
    options = {"geometry_type": geometries[0].geom_type, "crs": "EPSG:4326"} | options
    columns = [np.array(values, float) for values in fields.values()]
    pyogrio.raw.write(str(path), shapely.to_wkb(geometries), columns, list(fields), **options)
    return path


def test_geopackage_equals_its_table(data):
    sources = [
        DepthSource(path=data / "mahahual/example_points.gpkg", positive="up"),
        DepthSource(path=data / "mahahual/points.csv", positive="down", crs="EPSG:32616"),
    ]
    rows = read_depths(sources, GLOBE)[["lon", "lat", "depth"]].to_numpy()
    np.testing.assert_allclose(rows[:400, :2], rows[400:, :2], atol=1e-6)
    np.testing.assert_allclose(rows[:400, 2], rows[400:, 2], atol=0.006)
    with pytest.raises(InputError, match="must be points"):
        read_source(data / "mahahual/example_deepmask.gpkg", positive="up")


@pytest.mark.parametrize(
    ("name", "driver"),
    [("a.json", "GeoJSON"), ("a.gdb", "OpenFileGDB"), ("a.shp", "ESRI Shapefile")],
)
def test_points_are_read_as_file_directory_or_archive(tmp_path, name, driver):
    (directory := tmp_path / "survey").mkdir()
    path = write_layer(directory / name, shapely.points([[1, 2]]), {"depth": [4]}, driver=driver)
    for source in (path, directory, shutil.make_archive(directory, "zip", directory)):
        actual = read_source(source, positive="down")[["lon", "lat", "depth"]]
        np.testing.assert_allclose(actual, [[1, 2, 4]], atol=1e-6)


def test_shapefile_without_code_page_keeps_track_names(tmp_path):
    fields = [np.array([3.0, 4.0]), np.array(["Båt", "Bøt"], object)]
    options = {"geometry_type": "Point", "crs": "EPSG:4326", "encoding": "cp1252"}
    wkb = shapely.to_wkb(shapely.points([[1, 2], [1, 3]]))
    pyogrio.raw.write(str(path := tmp_path / "a.shp"), wkb, fields, ["depth", "track"], **options)
    path.with_suffix(".cpg").unlink()
    assert read_source(path, positive="down").track.tolist() == ["Båt", "Bøt"]


def test_geojson_z_is_not_an_ellipsoidal_height(tmp_path):
    (path := tmp_path / "a.geojson").write_text('{"type": "Point", "coordinates": [1, 2, -4]}')
    assert read_source(path, positive="up").depth.tolist() == [4]


def test_contour_vertices_are_read_beside_other_layers(tmp_path):
    lines = shapely.linestrings([[[1, 2], [1, 3]], [[2, 2], [2, 3]]])
    write_layer(tmp_path / "contours.gpkg", lines, {"Contour": [5, 10]})
    write_layer(tmp_path / "coast.gpkg", lines, {"id": [1, 2]})
    write_layer(tmp_path / "tiles.gpkg", [shapely.box(0, 0, 3, 3)], {"id": [1]})
    table = read_source(tmp_path, positive="down")
    assert (table.depth.tolist(), table.attrs["skipped"]) == (
        [5, 5, 10, 10],
        ["coast.gpkg", "tiles.gpkg"],
    )


def test_s57_soundings_are_read_with_updates(data):
    path = data / "formats/charts/US4MD81M.000"
    expected = shapely.get_coordinates(
        shapely.from_wkb(pyogrio.raw.read(path, layer="SOUNDG")[2]), include_z=True
    )
    table = read_source(path.parent)
    np.testing.assert_allclose(table.depth.fillna(0), expected[:, 2])
    assert (list(table.attrs["datums"]), table.attrs["skipped"]) == (["MLLW"], [])
    assert [file.suffix for file in list_opened_files(DepthSource(path=path))] == [
        ".000",
        ".001",
        ".002",
        ".003",
    ]
