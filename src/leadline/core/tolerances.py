"""Hydrographic vertical tolerances, in metres at 95% confidence.

An error within a tolerance does not make a map meet that order or zone, which also has
requirements on position, coverage and feature detection.
"""

import numpy as np

# IHO S-44, edition 6: √(a² + (b·depth)²). Zones of confidence: a + b·depth.
IHO_ORDERS = {
    "exclusive": (0.15, 0.0075),
    "special": (0.25, 0.0075),
    "order_1": (0.5, 0.013),
    "order_2": (1.0, 0.023),
}
CATZOC_ZONES = {"a1": (0.5, 0.01), "a2_b": (1.0, 0.02), "c": (2.0, 0.05)}


def compute_tolerances(depth_m: np.ndarray) -> dict[str, np.ndarray]:
    """Return the tolerances in metres, keyed by `iho_<order>` and `catzoc_<zone>`.

    Parameters
    ----------
    depth_m
        Depth in metres.

    Examples
    --------
    >>> float(compute_tolerances(np.array(10.0))["catzoc_c"])
    2.5
    """
    tolerances = {f"iho_{name}": np.hypot(a, b * depth_m) for name, (a, b) in IHO_ORDERS.items()}
    return tolerances | {
        f"catzoc_{name}": a + b * np.abs(depth_m) for name, (a, b) in CATZOC_ZONES.items()
    }
