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


def _meet(
    terrain: SceneTerrain, tile: Tile, locked: Mapping[TileKey, Tile], layers: dict[str, Array]
) -> None:
    """Give a tile's borders the values of the locked tiles there, whose rivers may be others."""
    if not terrain.find_intact([tile.key]):
        return
    rect = TileRect.enclosing(around([tile.key]), terrain.settings.resolution)
    numbers, count = np.full(rect.shape, -1), len(tile.mesh.vertices)
    numbers[rect.window(tile.key)] = np.arange(count).reshape(rect.resolution + 1, -1)
    for key, other in locked.items():
        if read_per_vertex(other.mesh, TINT) is None:  # it has another look
            continue
        shared = np.flatnonzero((own := numbers[rect.window(key)].ravel()) >= 0)
        for name in (TINT, COLOR, *(SURFACE_PREFIX + each for each in SURFACES)):
            theirs = read_per_vertex(other.mesh, name)
            if name in layers or (theirs is not None and theirs[shared].any()):
                values = layers.setdefault(name, np.zeros(count, np.float32))
                values[own[shared]] = 0 if theirs is None else theirs[shared]


def _in_a_row(parts: Sequence[Array | None], counts: Sequence[int]) -> Array | None:
    """Join one layer of several tiles. It is 0 on those that lack it."""
    if (some := next((each for each in parts if each is not None), None)) is None:
        return None
    filled = (
        np.zeros((count, *some.shape[1:]), np.float32) if each is None else each
        for each, count in zip(parts, counts, strict=True)
    )
    return np.concatenate(list(filled))


def _ground(terrain: SceneTerrain, tile: Tile) -> tuple[Array, Array]:
    """Return a tile's heights and normals in the terrain's space."""
    points, normals = attributes.read(tile.mesh, "position"), read_vertex_normals(tile.mesh)
    if (move := terrain.get_move(tile)) is not None:
        points, normals = transformed(move, points), localize_normals(np.linalg.pinv(move), normals)
    normals = in_steps(normals, NORMAL_STEPS)  # as Generate stores them
    return points[:, 2].astype(np.float32), normals


def _renew(terrain: SceneTerrain, tiles: Sequence[Tile], present: Set[str]) -> None:
    """Renew tiles that all have the attributes of the `present` names."""
    meshes = [tile.mesh for tile in tiles]
    counts = [len(mesh.vertices) for mesh in meshes]

    def read(name: str) -> Array | None:
        if name not in present:
            return None
        return _in_a_row([read_per_vertex(mesh, name) for mesh in meshes], counts)

    heights, normals = map(np.concatenate, zip(*(_ground(terrain, e) for e in tiles), strict=True))
    found = surface_layers(terrain.record.world, read, heights, normals)
    for tile, count, end in zip(tiles, counts, accumulate(counts), strict=True):
        parts = ((name, each[end - count : end]) for name, each in found.items())
        layers = {name: each for name, each in parts if name in (TINT, COLOR) or each.any()}
        if locked := terrain.find_intact(terrain.find_locked(around([tile.key]))):
            _meet(terrain, tile, locked, layers)
        tile.unshare()
        store_surfaces(tile.mesh, layers)


def _has_inputs(mesh: Mesh) -> bool:
    """Return whether the tile has the layers that surfaces are worked out from."""
    return MOTTLE in list_layers(mesh) and has_color(mesh, SOIL) and has_color(mesh, ROCK)


def resurface(terrain: SceneTerrain, keys: Iterable[TileKey]) -> Steps[None]:
    """Renew these tiles, remodelled ones too, unless they are locked or joined.

    Tiles with the same attributes need the same work, and several at once spare numpy's overhead.
    """
    is_finished = terrain.record.stage == Stage.BLUR
    alike: dict[frozenset[str], list[Tile]] = {}
    for tile in (terrain.placed[key] for key in sorted(keys) if key in terrain.placed):
        if tile.locked:
            continue
        if is_finished and _has_inputs(tile.mesh):
            alike.setdefault(frozenset(tile.mesh.attributes.keys()), []).append(tile)
        else:
            store_surfaces(tile.mesh, {})
    most = CACHED_CELLS // terrain.settings.resolution**2 + 1
    for done, (present, tiles) in enumerate(alike.items()):
        for first in range(0, len(tiles), most):
            yield Progress("Laying surfaces", done / len(alike))
            _renew(terrain, tiles[first : first + most], present)
