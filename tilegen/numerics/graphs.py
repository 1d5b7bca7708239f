"""Which nodes of a graph hang together."""

import numpy as np

from .arrays import Array


def label_components(count: int, pairs: Array) -> Array:
    """Return for each of `count` nodes the least in its component. `pairs` are (2, n) edges."""
    leader = np.arange(count)
    while (pairs := pairs[:, pairs[0] != pairs[1]]).size:
        leader[pairs.max(axis=0)] = pairs.min(axis=0)
        while not np.array_equal(higher := leader[leader], leader):
            leader = higher
        pairs = leader[pairs]
    return leader
