"""Single-direction flow routing: which of its eight neighbours, the receiver, a cell drains to.

Hollows are drained without changing any height. Their basins are joined over their lowest saddles
into a minimum spanning tree, and the path from each saddle to its pit is reversed, as in Cordonnier
et al. (2019). Like the sums in `paths.py`, this needs no loop over cells.
"""

import numpy as np

from ...numerics.arrays import Array, for_strips
from .paths import Paths

_STEPS = ((0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1))
_NO_SADDLE = np.iinfo(np.int64).max


def choose_steps(heights: Array, outlets: Array, jitter: Array) -> Array:
    """Return the number of the step from each cell to its receiver; 8 for outlets and pits.

    A lower neighbour is drawn with a probability in proportion to (drop / distance) ** 4, using
    `jitter` (0 to below 1) as the random number. Always taking the steepest would leave streaks
    along the grid's axes and diagonals. The exponent is our own choice.
    """
    rows, columns = heights.shape
    padded = np.full((rows + 3, columns + 2), np.inf, heights.dtype)
    padded[1:-2, 1:-1] = heights
    choice = np.full(heights.shape, len(_STEPS), np.int8)

    def draw_strip(span: slice) -> None:
        if (land := np.flatnonzero(~outlets[span].all(axis=0))).size:
            window = np.s_[span, land[0] : land[-1] + 1]
            strip = padded[span.start : span.stop + 3, land[0] : land[-1] + 3]
            choice[window] = _draw_steps(strip, jitter[window])

    for_strips(heights.shape, draw_strip)
    np.copyto(choice, len(_STEPS), where=outlets)
    return choice


def convert_to_offsets(steps: Array, columns: int) -> Array:
    """Return the flat offsets of the steps that `choose_steps` gave, on a grid of this width."""
    offsets = np.array([down * columns + across for down, across in _STEPS] + [0], np.int32)
    return offsets.take(steps, mode="wrap")


def _draw_steps(padded: Array, jitter: Array) -> Array:
    """Return each cell's drawn index into `_STEPS`, or 8 if no neighbour is lower.

    `padded` holds the heights with a ring of cells around them and one more row below, so that each
    neighbour is a plain slice of the flattened array.
    """
    (rows, columns), flat = jitter.shape, padded.ravel()
    width = columns + 2
    heights = flat[width + 1 :][: rows * width]
    zeros = np.zeros_like(heights)
    total: Array = zeros
    running = []
    with np.errstate(invalid="ignore"):  # on the ring, which is cut off
        for down, across in _STEPS:
            drop = heights - flat[(1 + down) * width + 1 + across :][: len(heights)]
            np.maximum(drop, zeros, out=drop)
            np.square(np.square(drop, out=drop), out=drop)
            if down and across:
                drop *= 0.25  # 1 / sqrt(2) ** 4
            total = np.add(total, drop, out=drop)
            running.append(total)
        shares = zeros  # no longer needed, so its memory is reused
        shares.reshape(rows, width)[:, :columns] = jitter
        drawn = total * shares
    choice = np.zeros(len(heights), np.int8)
    for partial in running:
        choice += (partial <= drawn).view(np.int8)
    return choice.reshape(rows, width)[:, :columns]


def _find_saddles(heights: Array, basin: Array) -> tuple[Array, Array, Array]:
    """Return (cell, neighbour, rank) for every pair of neighbours in different basins.

    Ranks sort by the pair's greater height, and their low 32 bits hold the pair's index.
    """
    flat, columns, starts, ends = basin.ravel(), basin.shape[1], [], []
    for down, across in _STEPS[:4]:
        apart = down * columns + across
        differs = flat[:-apart] != flat[apart:]
        if across:  # a row's end is no neighbour of the next one's start
            differs[columns - 1 if across > 0 else 0 :: columns] = False
        starts.append(np.flatnonzero(differs))
        ends.append(starts[-1] + apart)
    start, end = np.concatenate(starts), np.concatenate(ends)
    # A float's bits sort as it does, once a negative one's are flipped.
    bits = np.maximum(heights.take(start), heights.take(end)).astype(np.float32).view(np.int32)
    ranks = (bits ^ (bits >> 31 & 0x7FFFFFFF)).astype(np.int64) << 32 | np.arange(len(bits))
    return start, end, ranks


def find_spills(heights: Array, basin: Array, count: int) -> list[tuple[Array, Array]]:
    """Find where the hollows overflow, so that all `count` basins drain to basin 0.

    This is Borůvka's (1926) spanning tree algorithm: in each round, every group of basins that does
    not drain yet joins the one beyond its lowest saddle. Returns, for each round, the cells that
    water spills from and those it spills into.
    """
    start, end, ranks = _find_saddles(heights, basin)
    one, other, rounds = basin.take(start).astype(np.intp), basin.take(end).astype(np.intp), []
    joined = np.arange(count)
    while len(ranks):
        lowest = np.full(count, _NO_SADDLE)
        np.minimum.at(lowest, one, ranks)
        np.minimum.at(lowest, other, ranks)
        basins = np.flatnonzero(lowest[1:] < _NO_SADDLE) + 1
        saddle = lowest[basins] & 0xFFFFFFFF
        here, there = start[saddle], end[saddle]
        turned = joined[basin.take(here)] != basins
        here, there = np.where(turned, there, here), np.where(turned, here, there)
        merged = np.arange(count)
        merged[basins] = targets = joined[basin.take(there)]
        # Of two basins that chose each other, one keeps its pit for the next round.
        stays = (merged[targets] == basins) & (basins < targets)
        merged[basins[stays]] = basins[stays]
        rounds.append((here[~stays], there[~stays]))
        merged = Paths(merged).take_at_outlet(np.arange(count))
        joined, one, other = merged[joined], merged.take(one), merged.take(other)
        apart = np.flatnonzero(one != other)
        one, other, ranks = one.take(apart), other.take(apart), ranks.take(apart)
    return rounds


def reverse_paths(receiver: Array, cells: Array, into: Array) -> None:
    """Reverse, in place, the path from each cell down to its pit, and lead it on to `into`."""
    while len(cells):
        onward = receiver[cells]
        receiver[cells] = into
        going = onward != cells
        cells, into = onward[going], cells[going]
