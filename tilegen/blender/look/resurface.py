"""Renewing the surfaces' weights on tiles, from the ground as it stands."""

from collections.abc import Iterable, Mapping, Sequence, Set
from itertools import accumulate

import numpy as np
from bpy.types import Mesh

from ...geometry.tile_rect import TileRect
from ...land.stage import Stage
from ...look.channels import COLOR, MOTTLE, ROCK, SOIL, SURFACE_PREFIX, TINT
from ...numerics.arrays import CACHED_CELLS, Array, TileKey, around, in_steps, transformed
from ...pipeline.build import NORMAL_STEPS
from ...steps import Progress, Steps
from ...surfaces.catalogue import SURFACES
from ...surfaces.weights import surface_layers
from ..data import attributes
from ..data.layers import has_color, list_layers, read_per_vertex, store_surfaces
from ..data.mesh import read_vertex_normals
from ..data.tile import Tile
from ..data.transforms import localize_normals
from ..terrain.terrain import SceneTerrain


def _match_locked_borders(
    terrain: SceneTerrain, tile: Tile, locked: Mapping[TileKey, Tile], layers: dict[str, Array]
) -> None:
    """Give a tile's borders the values of its locked neighbours, which may have kept old rivers."""
    if not terrain.find_intact([tile.key]):
        return
    rect = TileRect.enclosing(around([tile.key]), terrain.settings.resolution)
    numbers, count = np.full(rect.shape, -1), len(tile.mesh.vertices)
    numbers[rect.window(tile.key)] = np.arange(count).reshape(rect.resolution + 1, -1)
    for key, other in locked.items():
        if read_per_vertex(other.mesh, TINT) is None:  # it has another look
            continue
        shared = np.flatnonzero((window := numbers[rect.window(key)].ravel()) >= 0)
        for name in (TINT, COLOR, *(SURFACE_PREFIX + surface for surface in SURFACES)):
            theirs = read_per_vertex(other.mesh, name)
            if name in layers or (theirs is not None and theirs[shared].any()):
                values = layers.setdefault(name, np.zeros(count, np.float32))
                values[window[shared]] = 0 if theirs is None else theirs[shared]


def _concatenate_layer(parts: Sequence[Array | None], counts: Sequence[int]) -> Array | None:
    """Join one layer of several tiles. It is 0 on those that lack it."""
    if (sample := next((part for part in parts if part is not None), None)) is None:
        return None
    filled = [
        np.zeros((count, *sample.shape[1:]), np.float32) if part is None else part
        for part, count in zip(parts, counts, strict=True)
    ]
    return np.concatenate(filled)


def _read_ground(terrain: SceneTerrain, tile: Tile) -> tuple[Array, Array]:
    """Return a tile's heights and normals in the terrain's space."""
    points, normals = attributes.read(tile.mesh, "position"), read_vertex_normals(tile.mesh)
    if (move := terrain.get_move(tile)) is not None:
        points, normals = transformed(move, points), localize_normals(np.linalg.pinv(move), normals)
    normals = in_steps(normals, NORMAL_STEPS)  # as Generate stores them
    return points[:, 2].astype(np.float32), normals


def _renew_batch(terrain: SceneTerrain, tiles: Sequence[Tile], present: Set[str]) -> None:
    """Renew tiles that all have the attributes of the `present` names."""
    meshes = [tile.mesh for tile in tiles]
    counts = [len(mesh.vertices) for mesh in meshes]

    def read(name: str) -> Array | None:
        if name not in present:
            return None
        return _concatenate_layer([read_per_vertex(mesh, name) for mesh in meshes], counts)

    grounds = [_read_ground(terrain, tile) for tile in tiles]
    heights, normals = map(np.concatenate, zip(*grounds, strict=True))
    computed = surface_layers(terrain.record.world, read, heights, normals)
    for tile, count, end in zip(tiles, counts, accumulate(counts), strict=True):
        parts = ((name, array[end - count : end]) for name, array in computed.items())
        layers = {name: array for name, array in parts if name in (TINT, COLOR) or array.any()}
        if locked := terrain.find_intact(terrain.find_locked(around([tile.key]))):
            _match_locked_borders(terrain, tile, locked, layers)
        tile.unshare()
        store_surfaces(tile.mesh, layers)


def _has_surface_inputs(mesh: Mesh) -> bool:
    return MOTTLE in list_layers(mesh) and has_color(mesh, SOIL) and has_color(mesh, ROCK)


def renew_surfaces(terrain: SceneTerrain, keys: Iterable[TileKey]) -> Steps[None]:
    """Renew these tiles, remodelled ones too, unless they are locked or joined.

    Tiles with the same attributes need the same work, and several at once spare numpy's overhead.
    """
    is_finished = terrain.record.stage == Stage.BLUR
    alike: dict[frozenset[str], list[Tile]] = {}
    for tile in (terrain.placed[key] for key in sorted(keys) if key in terrain.placed):
        if tile.locked:
            continue
        if is_finished and _has_surface_inputs(tile.mesh):
            alike.setdefault(frozenset(tile.mesh.attributes.keys()), []).append(tile)
        else:
            store_surfaces(tile.mesh, {})
    batch_size = CACHED_CELLS // terrain.settings.resolution**2 + 1
    for done, (present, tiles) in enumerate(alike.items()):
        for first in range(0, len(tiles), batch_size):
            yield Progress("Laying surfaces", done / len(alike))
            _renew_batch(terrain, tiles[first : first + batch_size], present)
