import h5py
import pandas as pd

from helpers import read_source


def test_granule_yields_flagged_seafloor_photons(tmp_path):
    photons = {
        "lat_ph": [1.0] * 4,
        "lon_ph": [2.0] * 4,
        "class_ph": [40, 41, 40, 40],
        "confidence": [0.9, 1, 0.2, 0.9],
        "sensor_depth_exceeded": [0, 0, 0, 1],
        "ortho_h": [-5.0, 0.4, -7.0, -30.0],
        "delta_time": [86400.0] * 4,
    }
    with h5py.File(tmp_path / "ATL24_a.h5", "w") as granule:
        for name, values in photons.items():
            granule[f"gt2r/{name}"] = values
    table = read_source(tmp_path / "ATL24_a.h5")
    assert table.depth.tolist() == [5, 7, 30]
    assert table.rejected.tolist() == ["", "low confidence", "sensor depth exceeded"]
    assert (table.track[0], table.time[0]) == ("ATL24_a/gt2r", pd.Timestamp("2018-01-02"))
