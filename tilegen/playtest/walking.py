"""Which triangles can be stood on, and which of those can be walked to from one place."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ..geometry.rays import face_normals
from ..geometry.strips import Strips
from ..geometry.weld import same_places
from ..look.channels import DRAWN_DEPTH, LAKE_DEPTH, RIVER_DEPTH
from ..numerics.arrays import Array, TileKey, transformed
from ..numerics.graphs import label_components
from ..query.tile_meshes import TileMesh
from ..steps import Progress, Steps

FLOODED, STEEP, CUT_OFF, REACHED = range(4)
EYE_HEIGHT = 1.7
WADING = 1.0
"""The deepest water, in metres, that can be walked through."""
KERB = 0.5
"""The metres over the ground up to which a road can be stepped onto."""


class Walked(NamedTuple):
    """One tile's triangles in the scene's space, each FLOODED, STEEP, CUT_OFF or REACHED."""

    points: Array
    triangles: Array
    kinds: Array
    areas: Array
    """The total area of each of the four kinds, seen from above."""


def is_gentle(normals: Array, limit: float) -> Array:
    """Return which of these normals, of any length, belong to slopes of up to `limit` degrees."""
    least = math.cos(math.radians(limit)) - 1e-9
    return normals[..., 2] >= least * np.linalg.norm(normals, axis=-1)


def flooded(piece: TileMesh, sea: float) -> Array:
    """Return a mask of a tile's triangles whose corners are all too deep to wade."""
    deep = sea - piece.vertices[:, 2] > WADING
    for name in LAKE_DEPTH, RIVER_DEPTH, DRAWN_DEPTH:
        if (depth := piece.layer(name)) is not None:
            deep |= depth[:, 0] > WADING
    return deep[piece.triangles].all(axis=1)


def _sharing(codes: Array) -> Array:
    """Return (2, n) pairs of indices that chain together all entries with equal codes."""
    order = np.argsort(codes, kind="stable")
    same = np.flatnonzero(np.diff(codes[order]) == 0)
    return order[np.array([same, same + 1])]


class _Tile:
    """One tile's triangles, classified and grouped into areas that can be walked across.

    `doors` are the midpoints of the walkable edges on its rim, by which groups join across tiles.
    """

    def __init__(self, piece: TileMesh, matrix: Array, sea: float, limit: float) -> None:
        self.points, self.triangles = transformed(matrix, piece.vertices), piece.triangles
        normals = face_normals(self.points[self.triangles]) * np.sign(np.linalg.det(matrix))
        dry = np.where(is_gentle(normals, limit), CUT_OFF, STEEP)
        self.kinds = np.where(flooded(piece, sea), FLOODED, dry)
        self.shadows = np.maximum(normals[:, 2], 0) / 2
        # A walker needs a side in common: nobody squeezes through a point.
        first, second = self.triangles.ravel(), self.triangles[:, (1, 2, 0)].ravel()
        edges = np.minimum(first, second).astype(np.int64) << 32 | np.maximum(first, second)
        pairs = _sharing(edges)
        is_open = self.kinds == CUT_OFF
        self.group = label_components(
            len(is_open), (pairs // 3)[:, is_open[pairs // 3].all(axis=0)]
        )
        on_rim = is_open.repeat(3)
        on_rim[pairs] = False
        self.doors = (self.points[first[on_rim]] + self.points[second[on_rim]]) / 2
        self.door_groups = self.group.repeat(3)[on_rim]

    def nearest(self, place: Array) -> tuple[float, int]:
        """Return the distance and index of the triangle whose centre is nearest to a place."""
        apart = np.linalg.norm(self.points[self.triangles].mean(axis=1) - place, axis=1)
        return float(apart.min()), int(apart.argmin())

    def walked(self, reached: Array) -> Walked:
        is_reached = np.isin(self.group, reached) & (self.kinds == CUT_OFF)
        kinds = np.where(is_reached, REACHED, self.kinds)
        areas = np.bincount(kinds, self.shadows, 4)
        return Walked(self.points.astype(np.float32), self.triangles, kinds.astype(np.uint8), areas)


def _kerbs(road: _Tile, paving: TileMesh, tiles: list[_Tile], pieces: list[TileMesh]) -> Array:
    """Return (2, n) names of the groups that meet where the road lies on the tiles.

    The road is numbered after the last tile. It loses its area there, which the ground has.
    """
    x, y, z = paving.vertices[road.triangles].mean(axis=1).T
    pairs = [np.empty((2, 0), int)]
    for number, (tile, piece) in enumerate(zip(tiles, pieces, strict=True)):
        (west, south, _), (east, north, _) = piece.vertices.min(axis=0), piece.vertices.max(axis=0)
        if (own := np.flatnonzero((x >= west) & (x <= east) & (y >= south) & (y <= north))).size:
            ground, under = piece.sorted_triangles.under(x[own], y[own], z[own] + 4 * KERB)
            lies = z[own] - ground < KERB
            own, under = own[lies], under[lies]
            road.shadows[own] = 0
            both = (road.kinds[own] == CUT_OFF) & (tile.kinds[under] == CUT_OFF)
            names = len(tiles) << 32 | road.group[own], number << 32 | tile.group[under]
            pairs.append(np.array(names)[:, both])
    return np.hstack(pairs)


def walk(
    pieces: Mapping[TileKey, TileMesh],
    matrix: Array,
    sea: float,
    limit: float,
    start: Array,
    roads: Strips | None = None,
) -> Steps[list[Walked]]:
    """Classify every triangle by whether it can be walked to from the one nearest to `start`.

    A walker manages slopes of up to `limit` degrees, and water as deep as `WADING`. The roads,
    which lead over their bridges, come last in the result.
    """
    tiles, pieces = [], {key: piece.opened for key, piece in pieces.items()}
    for done, piece in enumerate(pieces.values()):
        yield Progress("Walking", done / len(pieces))
        tiles.append(_Tile(piece, matrix, sea, limit))
    middles = np.array([tile.points.mean(axis=0) for tile in tiles])
    near = np.argsort(np.linalg.norm((middles - start)[:, :2], axis=1))[:9].tolist()
    kerbs = np.empty((2, 0), int)
    if roads and len(roads.faces):
        road = _Tile(paving := TileMesh(roads.points, roads.triangles), matrix, sea, limit)
        kerbs = _kerbs(road, paving, tiles, list(pieces.values()))
        near.append(len(tiles))
        tiles.append(road)
    (_, triangle), home = min((tiles[number].nearest(start), number) for number in near)
    names = [number << 32 | tile.door_groups for number, tile in enumerate(tiles)]
    names += list(kerbs)
    names.append(np.array([home << 32 | int(tiles[home].group[triangle])]))
    known, which = np.unique(np.concatenate(names), return_inverse=True)
    doors = same_places(np.concatenate([tile.doors for tile in tiles]))
    pairs = np.hstack([which[_sharing(doors)], np.searchsorted(known, kerbs)])
    leader = label_components(len(known), pairs)
    reached = known[leader == leader[which[-1]]]
    return [tile.walked(reached[reached >> 32 == n] & 0xFFFFFFFF) for n, tile in enumerate(tiles)]
