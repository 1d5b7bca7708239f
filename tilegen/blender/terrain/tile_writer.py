"""The one writer of a tile's ground: it stores the height stack, sums it, and shades the result.

    base -> variant -> erosion -> drawn features -> hand edits -> new river beds

Each written tile is noted in the journal. When the action ends, the features, water and items on
the noted tiles follow, once however often they were written (blender/actions/action.py).
"""

from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

import numpy as np
from bpy.types import Mesh

from ...erosion.sediment import dried
from ...geometry.normals import tile_normals
from ...geometry.seams import HELD, Tiles, stitch
from ...geometry.tile_rect import local_points
from ...land.stage import Stage
from ...look.channels import BASE, ERODED, GENERATED, LIFTED
from ...numerics.arrays import Array, TileKey, around
from ...numerics.filters import grow
from ..data import attributes, journal
from ..data import layers as mesh_layers
from ..data import mesh as meshes
from ..data.mesh import add_rises, read_grid, read_normals, write_normals, write_points
from ..data.tile import Tile
from ..data.transforms import localize_normals
from .joined import JoinedTiles
from .terrain import SceneTerrain


class Stack(NamedTuple):
    """New parts of one tile's height stack, in metres. The tile keeps those that are None."""

    base: Array | None = None
    generated: Array | None = None
    """The base with its variant."""
    sediment: Array | None = None
    """What Erode left, as in erosion/sediment.py."""
    edits: Array | float | None = None
    """How far each vertex was moved by hand, as (n, n, 3), or 0 for not at all."""
    features: Mapping[str, Array] | None = None
    """The rise that drawn features add, and their layers, by name. Empty for none."""
    relaid: Mapping[str, Array] | None = None
    """New beds and the water in them, as in stored/water.py. Empty for none."""
    lifted: Array | float | None = None
    """How much of the base is due to ridges and cliffs, as in land/rework/lifts.py, or 0."""


class Look(NamedTuple):
    normals: Array
    layers: dict[str, Array]


Shading = Callable[[Tiles], Mapping[TileKey, Look]]
"""A function that returns the tiles' looks, given their summed (n, n, 3) vertices."""


def _sum_stack(mesh: Mesh, stack: Stack, tile_size: float) -> Array:
    """Store the new parts, and return the vertices that the whole stack adds up to."""
    generated = read_grid(mesh, GENERATED) if stack.generated is None else stack.generated
    if stack.edits is None:
        before = add_rises(mesh, read_grid(mesh, GENERATED))
    if stack.sediment is not None:
        mesh_layers.store_sediment(mesh, stack.sediment, tile_size)
    elif ERODED in mesh.attributes and (moved := generated - read_grid(mesh, GENERATED)).any():
        sediment = dried(mesh_layers.read_sediment(mesh), moved, tile_size)
        mesh_layers.store_sediment(mesh, sediment, tile_size)
    for name, heights in ((BASE, stack.base), (GENERATED, stack.generated)):
        if heights is not None:
            attributes.write(mesh, name, meshes.cut_grid(mesh, heights), "FLOAT")
    if isinstance(stack.lifted, np.ndarray) and stack.lifted.any():
        attributes.write(mesh, LIFTED, meshes.cut_grid(mesh, stack.lifted), "FLOAT")
    elif stack.lifted is not None:
        attributes.remove(mesh, LIFTED)
    if stack.features is not None:
        mesh_layers.store_features(mesh, stack.features)
    if stack.relaid is not None:
        mesh_layers.store_relaid(mesh, stack.relaid)

    ground = add_rises(mesh, generated)
    if stack.edits is not None:
        points = local_points(ground, tile_size)
        points += stack.edits
        return points
    # Where the ground stays, so does the vertex, to the last bit: neighbours share it.
    points = read_grid(mesh, "position")
    points[..., 2] = np.where(ground == before, points[..., 2], ground + (points[..., 2] - before))
    return points


def write_tiles(stacks: Mapping[Tile, Stack], tile_size: float, shade: Shading | None) -> None:
    """Write these tiles and no others. Without `shade`, the caller must renew their normals."""
    points = {tile.key: _sum_stack(tile.mesh, stack, tile_size) for tile, stack in stacks.items()}
    looks = shade(points) if shade else {}
    for tile, stack in stacks.items():
        write_points(tile.mesh, points[tile.key])
        if stack.features is not None:
            journal.get_ungraded().discard(tile.mesh)
        elif any(each is not None for each in (stack.base, stack.generated, stack.sediment)):
            journal.get_ungraded().add(tile.mesh)
        if look := looks.get(tile.key):
            mesh_layers.write_layers(tile.mesh, look.layers)
            write_normals(tile.mesh, look.normals)
        elif stack.sediment is not None or (stack.generated is not None and tile.is_eroded):
            mesh_layers.renew_color(tile.mesh)


def write_ground(
    terrain: SceneTerrain,
    stacks: Mapping[TileKey, Stack],
    fixed: Collection[TileKey],
    sculpted: Collection[TileKey] = (),
) -> None:
    """Write tiles in their places, and renew the normals around them and the `sculpted` ones.

    Each stack needs its edits, since those hold any move of the tile's object, which is undone.
    A joined tile takes only its edits.
    """
    if others := stacks.keys() - terrain.placed.keys():
        joined = JoinedTiles(terrain, others)
        joined.move({key: stacks[key].edits - old for key, old in joined.read_edits().items()})
    for tile in filter(None, map(terrain.placed.get, stacks)):
        terrain.put_back(tile)
        write_tiles({tile: stacks[tile.key]}, terrain.settings.tile_size, None)
    renew_normals(terrain, {*stacks, *sculpted}, fixed)


def renew_normals(
    terrain: SceneTerrain, changed: Collection[TileKey], fixed: Collection[TileKey]
) -> None:
    """Write the normals of tiles whose vertices moved, and those on their neighbours' borders.

    Fixed tiles are not written; the others take their normals on the borders with them.
    """
    reached = around(changed)
    affected = terrain.find_intact(reached.difference(fixed))
    if not (affected or terrain.joined):
        return
    near = around(reached)
    joined = JoinedTiles(terrain, near)
    standing = terrain.find_intact(near).keys() | joined.points.keys()
    # Only joined tiles need those farther out: the others keep their normals on such borders.
    read = terrain.find_intact(near if joined.points else reached)
    if not (points := joined.points | {key: terrain.read_points(key) for key in read}):
        return
    normals = tile_normals(points)
    if terrain.record.stage >= Stage.STITCH and (held := read.keys() & set(fixed)):
        for key in held:
            kept, move = read_normals(read[key].mesh), terrain.get_move(read[key])
            normals[key] = kept if move is None else localize_normals(np.linalg.pinv(move), kept)
        normals = stitch(normals, dict.fromkeys(normals, 1.0) | dict.fromkeys(held, HELD))
    joined.write_normals({key: normals[key] for key in reached & joined.points.keys()})
    for key, tile in affected.items():
        move = terrain.get_move(tile)
        local = normals[key] if move is None else localize_normals(move, normals[key])
        before = read_normals(tile.mesh)
        # A remodelled or missing neighbour cannot be read, so unedited borders keep their normals.
        if unseen := set(filter(terrain.record.world.contains, around([key]))) - standing:
            edited = grow(terrain.read_edits(key).any(axis=-1))
            local = np.where((terrain.mark_border(key, unseen) & ~edited)[..., None], before, local)
        # A tile that is not written may have normals of its own from when it was locked.
        if beyond := (around([key]) & standing) - reached:
            local = np.where(terrain.mark_border(key, beyond)[..., None], before, local)
        if np.abs(local - before).max() > meshes.SAME_NORMAL:
            tile.unshare()
            write_normals(tile.mesh, local)
