"""Stitch and Blur on tiles as they stand. Tiles that were not chosen keep their shape."""

from collections.abc import Iterable

import numpy as np

from ..arrays import Key, around, connected_groups
from ..maps.settings import Settings
from ..surface.mend import blur_edits
from ..surface.paint import tile_layers
from ..surface.patch import fit
from ..surface.region import Region, local_points
from ..surface.seams import HELD, Tiles, stitch
from ..surface.stages import Land, Stage, influences
from . import mesh as meshes
from .terrain import SceneTerrain


def _refit(terrain: SceneTerrain, generated: Tiles, keys: list[Key], land: Land) -> Tiles:
    """The finished land on these tiles, fitted to the others."""
    world = terrain.record.world
    # Beside unblurred tiles the first ring is the foot of a cliff: not worth holding.
    rings = 1 if terrain.record.stage == Stage.BLUR else 0
    fitted: Tiles = {}
    for group in connected_groups(keys):
        window = land.region.window(Region.enclosing(group, land.region.resolution))
        fitted |= fit(world, {key: generated[key] for key in group}, land.heights[window], rings)
    return fitted


def mend(
    terrain: SceneTerrain, chosen: Iterable[Key], blur: Settings | None, land: Land | None = None
) -> list[Key]:
    """Stitch the tiles, and blur them if given its settings. Returns those that changed.

    With `land`, the generated ground under the hand edits is replaced by it.
    """
    world, tiles = terrain.record.world, terrain.tiles
    keys = sorted(set(chosen).intersection(tiles))
    if not keys:
        return []
    near = sorted(around(keys).intersection(tiles))
    influence = dict.fromkeys(near, HELD) | influences(world, keys)
    old_generated = {key: meshes.read_grid(tiles[key].mesh, meshes.GENERATED) for key in near}
    old_edits = {key: terrain.edits(key) for key in near}
    generated, edits = stitch(old_generated, influence), stitch(old_edits, influence)
    if land:
        generated |= _refit(terrain, generated, keys, land)
    if blur:
        edits = blur_edits(edits, influence, blur)

    changed = []
    for key in keys:
        tile, rise = tiles[key], generated[key] - old_generated[key]
        if not rise.any() and np.array_equal(edits[key], old_edits[key]):
            continue
        changed.append(key)
        terrain.put_back(tile)
        base = meshes.read_grid(tile.mesh, meshes.BASE)
        meshes.write_heights(tile.mesh, meshes.BASE, base - old_generated[key] + generated[key])
        meshes.write_heights(tile.mesh, meshes.GENERATED, generated[key])
        if land:
            names = [kind.name for kind in world.types]
            meshes.write_layers(tile.mesh, tile_layers(world, key, land), names)
        points = local_points(generated[key], world.settings.tile_size) + edits[key]
        meshes.write_points(tile.mesh, points)
    # Sculpting leaves normals behind even where it opens no seam.
    terrain.refresh_normals({*changed, *(key for key in keys if edits[key].any())})
    return changed
