import numpy as np
import pytest

from helpers import read_source
from leadline.errors import InputError
from leadline.formats.text.angles import read_degrees
from leadline.formats.text.delimited import parse_table


def read_csv(tmp_path, text, **keys):
    (path := tmp_path / "sondages été.csv").write_bytes(text.encode())
    return read_source(path, **{"positive": "down"} | keys)


@pytest.mark.parametrize(
    "text",
    [
        "lon,lat,depth\n66°30.5'W,17°15.0'S,3\n",
        "lon,lat,depth\n66°30′30″ W,17°15′00″ S,3\n",
        "lon,lat,depth\n66°30'30\"W,17°15'00\"S,3\n",
        'lon,lat,depth\n"66°30\'30""W","17°15\'00""S",3\n',
        "lon;lat;depth\nW 066° 30,500';S 17° 15,000';3\n",
        "lon,lat,depth\n-66 30.5,-17 15,3\n",
        "lon,lat,depth\n066-30.5W,17:15:00s,3\n",
        "lon lat depth\n66.508333W 17.25S 3\n",
        "lon,lat,depth\n66d30m30sW,17d15mS,3\n",
        "17.25S 66.508333W 3\n",
        "lat,N/S,lon,E/W,depth\n17.25,S,66.508333,W,3\n",
        "lat,ns,lon,ew,depth\n1715.000,S,06630.500,W,3\n",
        "lat_deg,lat_min,lon_deg,lon_min,depth\n-17,15,-66,30.5,3\n",
        "Longitude (°W),Latitude (°S),depth\n66.508333,17.25,3\n",
        "Longitude (°W),Latitude (°S),depth\n-66.508333,-17.25,3\n",
        "lon,wind,lat,depth\n-66.508333,E,-17.25,3\n",
    ],
)
def test_angle_notations_give_decimal_degrees(tmp_path, text):
    actual = read_csv(tmp_path, text)[["lon", "lat", "depth"]]
    np.testing.assert_allclose(actual, [[-66.508333, -17.25, 3]], atol=1e-6)


def test_negative_zero_degrees_keeps_sign():
    table = parse_table("lon,lat,lat_min\n-0°30',-0,30\n")
    assert (read_degrees(table, 0, "x")[0], read_degrees(table, 1, "y")[0]) == (-0.5, -0.5)


@pytest.mark.parametrize("cell", ["66°75'W", "66.5°30'W", "17°15'N", "about 66"])
def test_invalid_longitude_is_refused(tmp_path, cell):
    with pytest.raises(InputError, match=f"line 3: '{cell}'"):
        read_csv(tmp_path, f"lon,lat,depth\n1,2,3\n{cell},2,3\n")
