"""The shipped table against the 6S program, which Py6S drives independently of our script."""

from datetime import UTC, datetime
from pathlib import Path
from types import SimpleNamespace

import dgsamples
import numpy as np
import Py6S
import pytest

from helpers import require_program
from leadline.config.inputs import Geometry, Image
from leadline.config.methods import Correction
from leadline.core.grid import Grid
from leadline.core.quality import Quality
from leadline.core.sensors import CORE_BANDS, SENSORS
from leadline.errors import InputError
from leadline.optics.prepare import prepare_scene
from leadline.optics.sixs import TABLE_PATH, estimate_sixs_atmosphere

WATER_REFLECTANCE = np.array([0.05, 0.04, 0.01, 0.002])
RESPONSE_NAMES = {
    "sentinel2a": [f"S2A_MSI_0{number}" for number in (2, 3, 4, 8)],
    "landsat8": [f"LANDSAT_OLI_B{number}" for number in (2, 3, 4, 5)],
}


def build_imagery(sensor, geometry, latitude=15.0, month=4):
    return SimpleNamespace(
        sensor=sensor,
        layers=CORE_BANDS,
        narrow_nir=False,
        geometry=geometry,
        time=datetime(2020, month, 4, tzinfo=UTC),
        grid=Grid(0, latitude + 0.005, 0.01, 0.01, 1, 1),
    )


def simulate_toa(imagery, aerosol, aerosol_depth):
    """Send `WATER_REFLECTANCE` up through real 6S."""
    model, geometry, toa = Py6S.SixS(require_program("sixs")), imagery.geometry, []
    model.geometry = angles = Py6S.Geometry.User()
    angles.solar_z, angles.solar_a = geometry.sun_zenith, geometry.sun_azimuth
    angles.view_z, angles.view_a = geometry.view_zenith, geometry.view_azimuth
    model.atmos_profile = Py6S.AtmosProfile.FromLatitudeAndDate(
        imagery.grid.y[0], f"{imagery.time:%d/%m/%Y}"
    )
    model.aero_profile = Py6S.AeroProfile.PredefinedType(getattr(Py6S.AeroProfile, aerosol.title()))
    model.aot550 = aerosol_depth
    model.altitudes.set_sensor_satellite_level()
    model.altitudes.set_target_sea_level()
    for index, name in enumerate(CORE_BANDS):
        band = SENSORS[imagery.sensor][name]
        model.wavelength = Py6S.Wavelength(band.low_nm / 1000, band.high_nm / 1000)
        if names := RESPONSE_NAMES.get(imagery.sensor):
            model.wavelength = Py6S.Wavelength(getattr(Py6S.PredefinedWavelengths, names[index]))
        model.ground_reflectance = Py6S.GroundReflectance.HomogeneousLambertian(
            WATER_REFLECTANCE[index]
        )
        model.run()
        toa.append(model.outputs.apparent_reflectance)
    return np.array(toa)


def correct_toa(atmosphere, toa):
    y = atmosphere.gain * toa - atmosphere.path
    return y / (1 + atmosphere.albedo * y)


@pytest.mark.parametrize(
    "seed", [0, 1, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(2, 32))]
)
def test_table_matches_sixs_at_random_geometry(seed):
    rng, aerosol = (
        np.random.default_rng(seed),
        ("maritime", "continental", "urban", "desert")[seed % 4],
    )
    geometry = Geometry(
        sun_zenith=rng.uniform(0, 70),
        sun_azimuth=rng.uniform(0, 360),
        view_zenith=rng.uniform(0, 45),
        view_azimuth=rng.uniform(0, 360),
    )
    sensor = rng.choice(["sentinel2a", "landsat8", "worldview2", "worldview3", "superdove"])
    imagery = build_imagery(str(sensor), geometry, rng.uniform(-70, 70), int(rng.integers(1, 13)))
    settings = Correction(aerosol=aerosol, aerosol_depth=rng.uniform(0.01, 0.5))
    toa = simulate_toa(imagery, aerosol, settings.aerosol_depth)
    actual = correct_toa(estimate_sixs_atmosphere(imagery, settings, None), toa)
    np.testing.assert_allclose(actual, WATER_REFLECTANCE, atol=5e-4, rtol=0)


def test_aerosol_depth_is_recovered_from_dark_water():
    imagery = build_imagery("worldview2", Geometry(sun_zenith=30, view_zenith=15, view_azimuth=90))
    hazy = estimate_sixs_atmosphere(imagery, Correction(aerosol_depth=0.2), None)
    dark = hazy.path / hazy.gain + [0.02, 0.005, 0.001, 0]
    assert (
        "depth 0.20 (from dark water)"
        in estimate_sixs_atmosphere(imagery, Correction(), dark).description
    )
    dark[0] -= 0.025  # the NIR's haze would now leave blue negative
    assert correct_toa(estimate_sixs_atmosphere(imagery, Correction(), dark), dark)[
        0
    ] == pytest.approx(0, abs=1e-4)


@pytest.mark.parametrize(("key", "angle"), [("sun_zenith", 80), ("view_zenith", 60)])
def test_geometry_outside_the_table_is_refused_by_name(key, angle):
    imagery = build_imagery("landsat8", Geometry(**{"sun_zenith": 30, key: angle}))
    with pytest.raises(InputError, match=f"{key} is {angle}°.*dark_pixel"):
        estimate_sixs_atmosphere(imagery, Correction(), None)


def test_table_has_every_band_in_under_5_mb():
    with np.load(TABLE_PATH) as table:
        assert {f"{sensor}/{band}" for sensor in SENSORS for band in SENSORS[sensor]} <= set(
            table["bands"]
        )
    assert TABLE_PATH.stat().st_size < 5e6


@pytest.mark.parametrize("name", ["wv2_longmont_1k", "wv3_longmont_1k"])
def test_real_deliveries_give_plausible_land(name):
    scene = prepare_scene(Image(path=Path(dgsamples.__file__).parent / name))
    rrs, quality = scene.read(scene.grid.whole)
    blue, green, red, nir = surface = np.pi * rrs[:4, quality == Quality.LAND]
    assert np.mean(quality == Quality.LAND) > 0.6
    assert np.mean((surface > 0) & (surface < 0.8)) > 0.97  # the rest is shadow
    is_leaf = (nir - red) / (nir + red) > 0.7
    assert np.median(blue[is_leaf]) < np.median(green[is_leaf]) > np.median(red[is_leaf]) < 0.07
    assert 0.25 < np.median(nir[is_leaf]) < 0.6
