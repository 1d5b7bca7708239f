"""Writing erosion to tiles, removing it, and continuing it across the borders of new tiles."""

from collections.abc import Collection, Iterable, Mapping

import numpy as np
from bpy.types import Object

from ...erosion.sediment import DEPTHS, removed
from ...errors import InputError
from ...geometry.symmetry import with_images
from ...geometry.tile_rect import TileRect, assemble
from ...numerics.arrays import Array, TileKey, around, connected_groups
from ...stored.seams import meet_sediment
from ..data import layers as mesh_layers
from ..data.outcome import Outcome, count
from ..terrain.edits import require_free
from ..terrain.join import split_for_rebuild
from ..terrain.joined import choose_keys
from ..terrain.terrain import SceneTerrain
from ..terrain.tile_writer import Stack, write_ground
from .recording import remove_replay


def gather_sediment(terrain: SceneTerrain, keys: Iterable[TileKey], rect: TileRect) -> Array:
    """Return these tiles' erosion depths as one grid over the rectangle, with 0 elsewhere."""
    grids = {key: mesh_layers.read_sediment(t.mesh) for key, t in terrain.find_intact(keys).items()}
    return assemble(grids, rect) if grids else np.zeros((*rect.shape, DEPTHS), np.float32)


def write_sediment(
    terrain: SceneTerrain, edits: Mapping[TileKey, Array], sediment: Array, rect: TileRect
) -> list[TileKey]:
    """Write the sediment to the tiles in `edits`, under those edits. Return the changed keys."""
    stacks = {}
    for key, edit in edits.items():
        depths = sediment[rect.window(key)]
        if not np.array_equal(depths, mesh_layers.read_sediment(terrain.placed[key].mesh)):
            stacks[key] = Stack(sediment=depths, edits=edit)
    write_ground(terrain, stacks, terrain.find_locked(around(around(stacks))))
    return list(stacks)


def gather_edits(terrain: SceneTerrain, keys: Iterable[TileKey]) -> dict[TileKey, Array]:
    return {key: terrain.read_edits(key) for key in keys}


def clear_erosion(terrain: SceneTerrain, keys: Collection[TileKey]) -> list[TileKey]:
    """Remove the erosion of these tiles, unless locked, and return those that lost some.

    They keep a band towards eroded tiles that keep theirs.
    """
    free = terrain.find_intact(terrain.find_eroded(keys) - terrain.find_locked(keys)).keys()
    keeping = (terrain.find_eroded(terrain.placed) - free) | _find_eroded_joined(terrain)
    world, cleared = terrain.record.world, []
    for group in connected_groups(free):
        rect = TileRect.enclosing(group, world.settings.resolution).widened(1, world)
        left = removed(gather_sediment(terrain, group, rect), rect.cover(keeping), rect.resolution)
        cleared += write_sediment(terrain, gather_edits(terrain, group), left, rect)
    if cleared:
        remove_replay(terrain)
    return cleared


def _find_eroded_joined(terrain: SceneTerrain) -> set[TileKey]:
    return {key for key, tile in terrain.parked.items() if tile.is_eroded}


def remove_erosion(terrain: SceneTerrain, selected: list[Object]) -> Outcome:
    """Remove the erosion of the selected tiles, or of all if none is selected."""
    chosen = with_images(terrain.record.world, choose_keys(terrain, selected))
    if not (eroded := terrain.find_eroded(chosen) | (_find_eroded_joined(terrain) & chosen)):
        which = "selected tile" if selected else "tile"
        raise InputError(f"No {which} is eroded. Nothing to remove.")
    terrain = split_for_rebuild(terrain, eroded)
    keys, warnings = require_free(terrain, eroded)
    clear_erosion(terrain, keys)
    if left := terrain.find_eroded(keys):
        warnings.append(f"A band stays on {count(len(left))}, to meet eroded neighbours")
    return Outcome(f"Removed the erosion of {count(len(keys))}", warnings)


def meet_erosion(terrain: SceneTerrain, newcomers: Collection[TileKey]) -> None:
    """Make the erosion continuous across the borders of tiles that are new to the terrain.

    The old tiles' erosion is led a little way into the new ones, or a locked one's out of it.
    """
    free = terrain.find_intact({*newcomers, *around(terrain.find_locked(newcomers))}).keys()
    for group in connected_groups(free - terrain.find_locked(free)):
        near = terrain.find_intact(around(group))
        if terrain.find_eroded(near):
            led = meet_sediment({k: mesh_layers.read_sediment(near[k].mesh) for k in near}, group)
            rect = TileRect.enclosing(group, terrain.settings.resolution)
            write_sediment(terrain, gather_edits(terrain, group), assemble(led, rect), rect)


def report_kept_erosion(tiles: int) -> list[str]:
    """Return a warning that this many tiles kept their erosion on new ground, or none for 0."""
    remedy = "Remove Erosion and Erode fit it to the new ground"
    return [f"Kept the erosion of {count(tiles)}. {remedy}"] if tiles else []
