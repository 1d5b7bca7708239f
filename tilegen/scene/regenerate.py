"""The next variant of some tiles. No other tile is read or written."""

import numpy as np
from bpy.types import Object

from ..arrays import Key, connected_groups
from ..errors import InputError
from ..steps import Steps
from ..surface.normals import tile_normals
from ..surface.patch import held_vertices
from ..surface.region import Region, tile_centre
from ..surface.seams import Tiles
from ..surface.stages import Stage
from ..surface.variants import Variant, can_vary, check_variable, vary
from . import mesh as meshes
from .record import Record, read_record
from .terrain import Outcome, count, left_alone, list_names
from .tile import Tile, terrain_block


def _write(record: Record, tiles: dict[Key, Tile], old: Tiles, new: Tiles) -> None:
    settings = record.world.settings
    points = {}
    for key in new:
        points[key] = meshes.read_grid(tiles[key].mesh, "position")
        heights = points[key][..., 2]
        heights[...] = np.where(new[key] == old[key], heights, new[key] + (heights - old[key]))
    normals = tile_normals(
        {key: points[key] + tile_centre(key, settings.tile_size) for key in points}
    )
    region = Region.enclosing(new, settings.resolution)
    shared = held_vertices(record.world, region, list(new), 0) & (record.stage >= Stage.STITCH)
    for key in new:
        mesh, border = tiles[key].mesh, shared[region.window(key)]
        normals[key][border] = meshes.read_normals(mesh)[border]
        meshes.write_heights(mesh, meshes.GENERATED, new[key])
        meshes.write_points(mesh, points[key])
        meshes.write_normals(mesh, normals[key])


def regenerate(objects: list[Object]) -> Steps[Outcome]:
    """Touching tiles are regenerated as one piece. Hand edits ride on the new ground."""
    chosen = [tile for obj in objects if (tile := Tile.of(obj))]
    if not chosen:
        raise InputError("No tile is selected. Click a tile first; split it off if it is joined.")
    blocks = {terrain_block(tile.obj) for tile in chosen}
    if len(blocks) > 1:
        raise InputError("The selected tiles belong to several terrains. Select those of one.")
    record = read_record(blocks.pop())
    world = record.world
    damaged = [t.obj for t in chosen if not meshes.is_intact(t.mesh, world.settings.resolution)]
    tiles = {tile.key: tile for tile in reversed(chosen) if tile.obj not in damaged}
    if not tiles:
        raise InputError(f"{left_alone(damaged)[0]}. Delete it and Generate to get a new one.")
    check_variable(world, record.stage, sorted(tiles))
    warnings = left_alone(damaged)
    if level := [tiles.pop(key).obj for key in list(tiles) if not can_vary(world, key)]:
        warnings.append(f"Flat or without dispersion, so unchanged: {list_names(level)}")

    results = []
    for group in connected_groups(tiles):
        variant = Variant(max(tiles[key].variant.number for key in group) + 1, group[0])
        old = {key: meshes.read_grid(tiles[key].mesh, meshes.GENERATED) for key in group}
        results.append((variant, old, (yield from vary(world, record.stage, old, variant))))
    for variant, old, new in results:
        _write(record, tiles, old, new)
        for key in new:
            tiles[key].set_variant(variant)
    return Outcome(f"Regenerated {count(len(tiles))}", warnings)
