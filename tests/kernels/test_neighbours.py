import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from leadline.kernels.neighbours import NeighbourIndex


@given(st.integers(1, 300), st.floats(0, 40), st.integers(0, 100))
def test_find_returns_nearest_neighbours_outside_exclusion_disc(point_count, radius, seed):
    rng = np.random.default_rng(seed)
    xy, query_xy = rng.uniform(0, 100, (point_count + 1, 2)), rng.uniform(-20, 120, (5, 2))
    neighbours = NeighbourIndex(xy, (6, 4), rng).find_neighbours(
        query_xy, np.c_[query_xy + 1, np.full(5, radius)]
    )
    for query, indices in zip(query_xy, neighbours, strict=True):
        candidates = np.flatnonzero(np.hypot(*(xy - query - 1).T) >= radius)
        expected = candidates[np.argsort(np.hypot(*(xy[candidates] - query).T))][:6]
        actual = indices[indices >= 0]
        assert actual[:6].tolist() == expected.tolist()
        assert len(set(actual)) == len(actual)
        assert set(actual) <= set(candidates)
