"""Stitch and Blur on tiles as they stand. Tiles that were not chosen keep their shape."""

from collections.abc import Iterable

import numpy as np

from ...geometry.seams import HELD, stitch
from ...land.blend.uncarved import list_influences
from ...land.rework.edit_seams import blur_edits
from ...land.stage import Stage
from ...look.channels import BASE, GENERATED
from ...numerics.arrays import TileKey, around
from ...project.settings import Settings
from ..data import mesh as meshes
from ..terrain.terrain import SceneTerrain
from ..terrain.tile_writer import Stack, write_ground


def stitch_tiles(
    terrain: SceneTerrain, chosen: Iterable[TileKey], blur: Settings | None
) -> list[TileKey]:
    """Stitch the tiles, and blur them if given Blur's settings. Return those that changed."""
    world, tiles = terrain.record.world, terrain.tiles
    locked = terrain.find_locked(tiles)
    keys = sorted(set(chosen).intersection(tiles) - locked)
    if not keys:
        return []
    near = sorted(around(keys).intersection(tiles))
    influence = dict.fromkeys(near, HELD) | list_influences(world, keys)
    old_generated = {key: meshes.read_grid(tiles[key].mesh, GENERATED) for key in near}
    old_edits = {key: terrain.read_edits(key) for key in near}
    generated, edits = stitch(old_generated, influence), stitch(old_edits, influence)
    if blur:
        edits = blur_edits(edits, influence, blur)
        # Ground that was never blurred has creases of its own.
        if rough := [key for key in keys if tiles[key].stage < Stage.BLUR]:
            columns = {key: heights[..., None] for key, heights in generated.items()}
            rough_influence = dict.fromkeys(near, HELD) | list_influences(world, rough)
            blurred = blur_edits(columns, rough_influence, blur)
            generated = {key: grid[..., 0].astype(np.float32) for key, grid in blurred.items()}

    stacks = {}
    for key in keys:
        tile, rise = tiles[key], generated[key] - old_generated[key]
        tile.set_stage(max(tile.stage, Stage.BLUR if blur else Stage.STITCH))
        if not rise.any() and np.array_equal(edits[key], old_edits[key]):
            continue
        base = meshes.read_grid(tile.mesh, BASE) - old_generated[key] + generated[key]
        stacks[key] = Stack(base, generated[key], edits=edits[key])
    # Sculpting leaves the normals out of date, even where it opens no seam.
    write_ground(terrain, stacks, locked, [key for key in keys if edits[key].any()])
    return list(stacks)
