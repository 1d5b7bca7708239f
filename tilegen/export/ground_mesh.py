"""The ground of some tiles as one mesh, at each level of detail."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..geometry.insets import mark_cut_quads
from ..geometry.tile_rect import TileRect
from ..geometry.triangles import folds, grid_quads, halves, joined_faces
from ..numerics.arrays import Array, TileKey
from ..query.tile_meshes import lattice, mosaic
from .mesh_data import flat_normals
from .simplify import Simplifier
from .source import Source


class Level(NamedTuple):
    """The ground's mesh at one level of detail, within `error` metres of the full mesh."""

    vertices: Array
    """(n, 8) in the terrain's space: the point, its normal, and its place on the map in tiles."""
    triangles: Array
    error: float


def _grid_levels(vertices: Array, present: Array, tolerances: Sequence[float]) -> Iterator[Level]:
    points, flat = vertices[..., :3], vertices.reshape(-1, 8)
    quads = grid_quads(points.shape[:2])[present.ravel()]
    yield Level(flat, halves(quads, folds(points)[present]), 0)
    if tolerances:
        simplifier = Simplifier(points, present)
        yield from (Level(flat, *simplifier.level(each)) for each in tolerances)


def _merged(levels: Sequence[Level], keep_unused: bool = False) -> Level:
    """Join meshes into one, and drop the vertices that no triangle uses."""
    vertices = np.concatenate([each.vertices for each in levels])
    triangles = joined_faces((each.vertices, each.triangles) for each in levels)
    used = np.full(len(vertices), keep_unused)
    used[triangles] = True
    error = max(each.error for each in levels)
    return Level(vertices[used], (np.cumsum(used) - 1)[triangles], error)


def _faceted(level: Level, rect: TileRect, flat: Array) -> Level:
    """Give each triangle over a marked quad of the rectangle its own vertices and normal."""
    corners = level.vertices[level.triangles]
    at = (corners[..., 6:].mean(axis=1) - (rect.x, rect.y)) * rect.resolution
    own = flat[*at[:, ::-1].astype(int).clip(0, np.subtract(flat.shape, 1)).T]
    corners = corners[own]
    corners[..., 3:6] = flat_normals(corners[..., :3])[:, None]
    apart = Level(corners.reshape(-1, 8), np.arange(3 * len(corners)).reshape(-1, 3), level.error)
    return _merged([level._replace(triangles=level.triangles[~own]), apart])


def ground_levels(
    source: Source, keys: Sequence[TileKey], tolerances: Sequence[float], is_shared: bool = False
) -> list[Level]:
    """Return the tiles' full mesh, then a simplified one for each tolerance in metres.

    Remodelled tiles are not simplified at any level. What is cut out is missing from all. If
    `is_shared`, all have the same vertices, which a file then holds once.
    """
    world, pieces, normals = source.world, source.pieces(keys), source.normals(keys)
    rect, size = TileRect.enclosing(keys, world.settings.resolution), world.settings.tile_size
    grids, groups = {}, []
    for key, piece in pieces.items():
        own = [piece.points, normals[key].reshape(piece.points.shape)]
        if piece.is_grid:  # its texture goes where its vertices go, as in Blender
            places = np.stack(np.meshgrid(*lattice(rect.tile(key), world)), axis=-1)
            grids[key] = np.concatenate([*own, places / (size, -size)], axis=-1)
        else:
            vertices = np.hstack([*own, piece.points[:, :2] / (size, -size)])
            groups.append([Level(vertices, piece.triangles, 0)] * (len(tolerances) + 1))
    x, y = lattice(rect, world)
    whole, present = np.zeros((len(y), len(x), 8)), np.zeros((len(y) - 1, len(x) - 1), bool)
    meeting = mosaic({key: grid[..., :3] for key, grid in grids.items()}, rect, whole[..., :3])
    for key, grid in grids.items():
        cut = pieces[key].cut
        quads = ~mark_cut_quads(np.zeros(grid.shape[:2], bool) if cut is None else cut)
        if key in meeting:
            whole[rect.window(key)], present[rect.quads(key)] = grid, quads
        else:
            groups.append(list(_grid_levels(grid, quads, tolerances)))
    if meeting:
        groups.append(list(_grid_levels(whole, present, tolerances)))
    levels = [_merged(each, is_shared) for each in zip(*groups, strict=True)]
    if not (facets := source.facets(keys)):
        return levels
    flat = np.zeros(np.subtract(rect.shape, 1), bool)
    for key, marked in facets.items():
        flat[rect.quads(key)] = marked
    return [_faceted(each, rect, flat) for each in levels]
