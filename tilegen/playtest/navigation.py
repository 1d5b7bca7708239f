"""Plates as a navigation mesh: polygons that share a whole edge wherever they are linked."""

from typing import NamedTuple

import numpy as np

from ..numerics.arrays import Array
from ..numerics.graphs import label_components
from .body import BODY_RADIUS
from .plates import Plates


class NavigationMesh(NamedTuple):
    points: Array
    corners: Array
    """The numbers of all polygons' points, clockwise from above."""
    plates: Array
    """The plate of each of those corners. They are in order."""


def _measure_round(rects: Array, cells: Array) -> Array:
    """Return how far round their rectangles some points lie, clockwise from the north-west."""
    (x, y), (width, depth) = (cells - rects[:, :2]).T, (rects[:, 2:] - rects[:, :2]).T
    return np.where((y == 0) | (x == width), x + y, 2 * (width + depth) - x - y)


def _mark_thirds(starts: Array, ends: Array) -> Array:
    """Mark each edge that two others lie on already, as where a bridge leaves the ground."""
    codes = np.minimum(starts, ends) << 32 | np.maximum(starts, ends)
    order, is_third = codes.argsort(kind="stable"), np.zeros(len(codes), bool)
    is_third[order[2:]] = codes[order[2:]] == codes[order[:-2]]
    return is_third


def build_navigation(plates: Plates) -> NavigationMesh:
    """Each plate gets a point at its corners, and at the ends of each side that it shares."""
    rects, links = plates.rects, plates.links
    doors = np.concatenate(plates.find_doors(*links))
    owners = np.concatenate(
        [np.tile(links[0], 2), np.tile(links[1], 2), np.arange(len(rects)).repeat(4)]
    )
    cells = np.concatenate([doors, doors, rects[:, (0, 1, 2, 1, 2, 3, 0, 3)].reshape(-1, 2)])
    codes = owners << 16 | _measure_round(rects[owners], cells)
    _, first, corner = np.unique(codes, return_index=True, return_inverse=True)
    owners, places = owners[first], cells[first] @ (1, -1j) * plates.side
    shared = label_components(len(first), corner[: 2 * len(doors)].reshape(2, -1))
    _, sample, numbers = np.unique(shared, return_index=True, return_inverse=True)
    heights = np.bincount(numbers, plates.measure(owners, places)) / np.bincount(numbers)
    # Ways hug the mesh's rim, so that steps back by a body's radius. Within, the pulls cancel out.
    own, cells = rects[owners], cells[first]
    inwards = (cells == own[:, :2]).astype(int) - (cells == own[:, 2:])
    pulls = inwards * np.where(inwards.all(axis=1), 1, 2)[:, None]
    east, south = (np.sign(np.bincount(numbers, each)) for each in pulls.T)
    places = places[sample] + min(BODY_RADIUS, 0.35 * plates.side) * (east - 1j * south)
    points = np.column_stack([places.real, places.imag, heights])
    # An engine takes the normal from the first three, so a true corner must come second.
    starts, counts = np.searchsorted(owners, owners), np.bincount(owners)[owners]
    before = numbers[starts + (np.arange(len(owners)) - starts - 1) % counts]
    is_kept = ~np.isin(owners, owners[_mark_thirds(before, numbers)])
    return NavigationMesh(points, before[is_kept], owners[is_kept])
