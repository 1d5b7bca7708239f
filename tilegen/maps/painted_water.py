"""Painted water above the sea: lakes, and rivers that are lines of water one pixel wide.

Water that is broader, or that lies level and leads nowhere, is a lake. All other water is a network
that drains to the sea, or else to its lowest pixel. Its heights never rise on the way there.
"""

import heapq
from collections import Counter
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from ..numerics.arrays import Array, TileKey, around, connected_groups, key_mask, marked_keys
from ..numerics.filters import grow

RIVER_BED_METRES = 3  # of room for a bed, under the floor of a painted or drawn river's valley
_LEAST_PIXELS = 3  # of a line, unless it joins a lake to the sea. Fewer are a pond or a bay.
_LEVEL_METRES, _DEEPEST_CUT_TILES = 0.01, 0.12
_LAKE_DEPTH_SHARE = 0.15  # of its dispersion below, by which a lake's surface lies under its level


class Reach(NamedTuple):
    """Pixels from a source, lake or junction down to the next, and the water's height on each."""

    keys: list[TileKey]
    heights: list[float]


class PaintedRivers(NamedTuple):
    pixels: Array
    reaches: list[Reach]


def mark_broad(water: Array) -> Array:
    """Return a mask of the water that is part of a block of two by two."""
    blocks = np.pad(water[1:, 1:] & water[1:, :-1] & water[:-1, 1:] & water[:-1, :-1], 1)
    return blocks[1:, 1:] | blocks[1:, :-1] | blocks[:-1, 1:] | blocks[:-1, :-1]


def _list_neighbours(key: TileKey, wet: set[TileKey]) -> Iterator[TileKey]:
    """Yield the water beside a pixel, and that across a corner which no other water rounds."""
    x, y = key
    for east, south in product((-1, 0, 1), repeat=2):
        is_rounded = east and south and not wet.isdisjoint([(x + east, y), (x, y + south)])
        if (east or south) and (x + east, y + south) in wet and not is_rounded:
            yield x + east, y + south


def _find_ways_down(
    body: set[TileKey], ends: set[TileKey], level: Array
) -> dict[TileKey, TileKey | None]:
    """Return the pixel that each drains to, over the lowest sill. Those downstream come first."""
    onward, wet = dict[TileKey, TileKey | None].fromkeys(sorted(ends)), body | ends
    queue = [(-np.inf, 0, key) for key in onward]
    while queue:
        sill, steps, key = heapq.heappop(queue)
        for other in (each for each in _list_neighbours(key, wet) if each not in onward):
            onward[other] = key
            heapq.heappush(queue, (max(sill, level[other[::-1]]), steps + 1, other))
    return onward


def _find_heights(
    onward: dict[TileKey, TileKey | None], thin: set[TileKey], wanted: Array
) -> dict[TileKey, float]:
    """Return heights that cut through whatever rises, but stay above the lakes and the sea."""
    heights = {key: float(wanted[key[::-1]]) for key in onward}
    for key, below in reversed(onward.items()):
        if below in thin:
            heights[below] = min(heights[below], heights[key])
    for key, below in onward.items():
        if below and key in thin:
            heights[key] = max(heights[key], heights[below])
    return heights


def _list_reaches(thin: set[TileKey], heights: dict[TileKey, float]) -> Iterator[Reach]:
    """Yield every stretch of the network, so that forks and rings are whole too."""
    wet, rank = set(heights), {key: (heights[key], n) for n, key in enumerate(heights)}
    pairs = {frozenset((a, b)) for a in thin & wet for b in _list_neighbours(a, wet)}
    steps = sorted(tuple(sorted(pair, key=rank.__getitem__, reverse=True)) for pair in pairs)
    leaving, arriving = (Counter(step[end] for step in steps) for end in (0, 1))
    through = {a: b for a, b in steps if a in thin and leaving[a] == arriving[a] == 1}
    for keys in (list(step) for step in steps if step[0] not in through):
        while keys[-1] in through:
            keys.append(through[keys[-1]])
        yield Reach(keys, [heights[key] for key in keys])


def find_painted_rivers(
    water: Array, level: Array, below: Array, has_range: Array, sea: float
) -> PaintedRivers:
    """Find them in the maps. Water without any dispersion has no room for a valley, and is none."""
    inland, rivers, reaches = water & (level > sea), set[TileKey](), list[Reach]()
    narrow = inland & ~mark_broad(water) & has_range
    if not narrow.any():
        return PaintedRivers(narrow, [])
    lakes, under_sea = set(marked_keys(inland & ~narrow)), set(marked_keys(level <= sea))
    lines = {
        key
        for line in connected_groups(marked_keys(narrow))
        if len(line) >= _LEAST_PIXELS or (around(line) & lakes and around(line) & under_sea)
        for key in line
    }
    is_line = key_mask(lines, level.shape)
    wanted = np.maximum(level - below * np.where(is_line, 1, _LAKE_DEPTH_SHARE), sea)
    for body in map(set, connected_groups(marked_keys(inland))):
        levels, thin = {key: level[key[::-1]] for key in body}, body & lines
        bottom = min(levels.values())
        lowest = {key for key in body if levels[key] < bottom + _LEVEL_METRES}
        if not (ends := around(body) & under_sea) and lowest != body:
            ends = lowest - thin or lowest
        if thin and ends:
            heights = _find_heights(_find_ways_down(body, ends, level), thin, wanted)
            reaches += _list_reaches(thin, heights)
            rivers |= thin
    return PaintedRivers(key_mask(rivers, level.shape), reaches)


def level_lakes(water: Array, level: Array, tile_size: float) -> Array:
    """Return the levels with each lake that was painted on a gentle slope cut into it.

    No part of a lake then lies above its lowest shore. On a steep slope it stays in terraces.
    """
    lakes, levelled = mark_broad(water), level.copy()
    for keys in connected_groups(marked_keys(lakes)):
        body = key_mask(keys, level.shape)
        if (shore := grow(body) & ~body).any():
            top = max(level[shore].min(), level[body].min())
            levelled[body & (level > top) & (level < top + _DEEPEST_CUT_TILES * tile_size)] = top
    return levelled
