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


def label_cells(marked: Array) -> Array:
    """Return a label from 1 for each group of marked cells that share sides, and 0 elsewhere.

    The nodes are the runs of cells along the rows, which are far fewer than the cells.
    """
    starts = marked.copy()
    starts[:, 1:] &= ~marked[:, :-1]
    run = starts.cumsum().reshape(marked.shape)
    meets = marked[1:] & marked[:-1] & (starts[1:] | starts[:-1])
    pairs = np.array([run[1:][meets], run[:-1][meets]])
    return label_components(run[-1, -1] + 1, pairs).take(run) * marked
