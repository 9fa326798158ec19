import numpy as np
import pandas as pd
import pytest

from leadline.core.sensors import SENSORS


def test_band_constants_match_published_tables(data):
    curves = pd.read_csv(data / "tables/rsr.csv", dtype={"band": str})
    water = pd.read_csv(data / "tables/pure_water_nasa.csv")
    for number, name in ((2, "blue"), (3, "green"), (5, "red"), (7, "nir")):
        band = SENSORS["worldview2"][name]
        curve = curves[(curves.sensor == "WorldView2") & curves.band.str.startswith(f"{number}_")]
        inside = curve.wavelength_nm.between(band.low_nm, band.high_nm)
        assert (
            curve.response[inside].sum() > 0.92 * curve.response.sum()
        )  # so a flat filter will do
        at_centre = [
            np.interp(band.centre_nm, water.wavelength_nm, water[c])
            for c in ("a_w_per_m", "bb_w_per_m")
        ]
        assert [band.water_absorption, band.water_backscatter] == pytest.approx(at_centre, rel=0.02)
