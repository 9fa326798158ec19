"""The table of sensors. To add one, add an entry to `SENSORS` and to `BAND_NUMBERS`.

Centres, half-maximum edges and irradiances follow from the providers' response curves (Maxar, ESA,
NASA, Planet) and the solar spectrum of Thuillier et al. (2003). Water absorption is from Pope &
Fry (1997) and Kou et al. (1993), a0 and a1 from Lee et al. (1998), each at the band's centre.
"""

from typing import NamedTuple


class Band(NamedTuple):
    """The constants of a spectral band; `a0` and `a1` give phytoplankton absorption."""

    centre_nm: float
    low_nm: float
    high_nm: float
    irradiance: float  # W/m²/µm at 1 AU
    water_absorption: float  # 1/m
    a0: float = 0.0
    a1: float = 0.0

    @property
    def water_backscatter(self) -> float:
        """In 1/m: Morel's power law, through Smith & Baker's (1981) value at 500 nm."""
        return 0.001451 * (500 / self.centre_nm) ** 4.27


# Every scene has these four, first and in this order; the others follow where the sensor has them.
CORE_BANDS = ("blue", "green", "red", "nir")
BAND_ORDER = (*CORE_BANDS, "coastal", "yellow", "red_edge")

SENSORS: dict[str, dict[str, Band]] = {
    "worldview2": {
        "coastal": Band(428.4, 402, 453, 1774.8, 0.004867, 0.945, 0.0024),
        "blue": Band(479.2, 448, 508, 2007.4, 0.01252, 0.796, 0.0152),
        "green": Band(547.6, 512, 581, 1829.0, 0.05377, 0.445, 0.0810),
        "yellow": Band(608.0, 589, 627, 1702.1, 0.2634, 0.267, 0.0562),
        "red": Band(659.2, 630, 688, 1538.7, 0.4051, 0.544, 0.1095),
        "red_edge": Band(723.8, 704, 743, 1345.8, 1.428),
        "nir": Band(827.8, 773, 890, 1053.8, 2.893),
    },
    "worldview3": {
        "coastal": Band(427.5, 403, 449, 1759.0, 0.004823, 0.936, 0.0029),
        "blue": Band(481.8, 452, 510, 2004.8, 0.01300, 0.783, 0.0171),
        "green": Band(546.7, 511, 579, 1829.6, 0.05284, 0.452, 0.0820),
        "yellow": Band(604.8, 585, 623, 1712.3, 0.2570, 0.256, 0.0535),
        "red": Band(660.4, 631, 689, 1535.2, 0.4127, 0.573, 0.1148),
        "red_edge": Band(723.2, 704, 742, 1347.8, 1.397),
        "nir": Band(826.7, 771, 891, 1056.5, 2.814),
    },
    "sentinel2a": {
        "coastal": Band(442.7, 433, 452, 1884.7, 0.007001, 0.990, 0.0016),
        "blue": Band(492.7, 460, 524, 1959.7, 0.01628, 0.750, 0.0338),
        "green": Band(559.9, 543, 577, 1823.2, 0.06180, 0.345, 0.0661),
        "red": Band(664.6, 650, 679, 1512.1, 0.4283, 0.692, 0.1344),
        "red_edge": Band(704.1, 698, 711, 1424.3, 0.6889, 0.103, 0.0239),
        "nir": Band(832.8, 783, 887, 1041.6, 3.572),
    },
    "sentinel2b": {
        "coastal": Band(442.2, 433, 452, 1874.3, 0.006900, 0.992, 0.0014),
        "blue": Band(492.3, 460, 524, 1959.8, 0.01611, 0.751, 0.0327),
        "green": Band(559.0, 542, 576, 1824.9, 0.06124, 0.352, 0.0672),
        "red": Band(665.0, 650, 679, 1512.8, 0.4289, 0.701, 0.1359),
        "red_edge": Band(703.8, 697, 711, 1425.4, 0.6841, 0.105, 0.0245),
        "nir": Band(833.0, 783, 887, 1041.2, 3.598),
    },
    "sentinel2c": {
        "coastal": Band(444.2, 434, 454, 1914.6, 0.007330, 0.985, 0.0025),
        "blue": Band(489.0, 457, 521, 1972.0, 0.01473, 0.759, 0.0246),
        "green": Band(560.6, 543, 578, 1822.5, 0.06249, 0.340, 0.0655),
        "red": Band(666.5, 652, 681, 1506.8, 0.4335, 0.745, 0.1433),
        "red_edge": Band(707.1, 700, 714, 1410.3, 0.7460, 0.078, 0.0183),
        "nir": Band(834.6, 786, 881, 1037.1, 3.686),
    },
    "landsat8": {
        "coastal": Band(443.0, 435, 450, 1895.6, 0.007065, 0.989, 0.0018),
        "blue": Band(482.6, 453, 512, 2004.6, 0.01312, 0.780, 0.0179),
        "green": Band(561.3, 533, 590, 1820.7, 0.06314, 0.337, 0.0651),
        "red": Band(654.6, 636, 673, 1549.4, 0.3689, 0.447, 0.0904),
        "nir": Band(864.6, 851, 878, 951.2, 4.582),
    },
    "landsat9": {
        "coastal": Band(442.8, 436, 450, 1890.3, 0.007015, 0.990, 0.0017),
        "blue": Band(482.3, 452, 511, 2005.3, 0.01307, 0.781, 0.0176),
        "green": Band(560.9, 533, 589, 1821.9, 0.06277, 0.339, 0.0654),
        "red": Band(654.3, 636, 672, 1550.5, 0.3672, 0.441, 0.0891),
        "nir": Band(864.6, 851, 878, 951.2, 4.585),
    },
    "superdove": {
        "coastal": Band(443.7, 434, 454, 1901.5, 0.007208, 0.987, 0.0022),
        "blue": Band(492.3, 465, 517, 1968.8, 0.01610, 0.751, 0.0326),
        "green": Band(565.8, 547, 585, 1815.3, 0.06497, 0.315, 0.0625),
        "yellow": Band(611.6, 600, 623, 1689.0, 0.2658, 0.282, 0.0594),
        "red": Band(666.4, 650, 682, 1508.2, 0.4332, 0.743, 0.1429),
        "red_edge": Band(707.0, 699, 715, 1410.4, 0.7434, 0.079, 0.0185),
        "nir": Band(865.5, 846, 887, 952.4, 4.632),
    },
}

# Sentinel-2's band 8A, which replaces band 8 in 20 m products. The satellites differ by 1 nm.
NARROW_NIR = Band(864.7, 855, 875, 955.3, 4.585)

# Providers' band numbers. Sentinel-2's coastal band is omitted: its 60 m pixels blur a reef.
_WORLDVIEW = {"coastal": 1, "blue": 2, "green": 3, "yellow": 4, "red": 5, "red_edge": 6, "nir": 7}
_SENTINEL2 = {"blue": 2, "green": 3, "red": 4, "red_edge": 5, "nir": 8}
_LANDSAT = {"coastal": 1, "blue": 2, "green": 3, "red": 4, "nir": 5}
_SUPERDOVE = {"coastal": 1, "blue": 2, "green": 4, "yellow": 5, "red": 6, "red_edge": 7, "nir": 8}
BAND_NUMBERS = {
    **dict.fromkeys(("worldview2", "worldview3"), _WORLDVIEW),
    **dict.fromkeys(("sentinel2a", "sentinel2b", "sentinel2c"), _SENTINEL2),
    **dict.fromkeys(("landsat8", "landsat9"), _LANDSAT),
    "superdove": _SUPERDOVE,
}
