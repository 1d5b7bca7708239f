"""Writing erosion to tiles, removing it, and continuing it across the borders of new tiles."""

from collections.abc import Collection, Iterable, Mapping

import numpy as np
from bpy.types import Object

from ...erosion.sediment import DEPTHS, met, removed
from ...errors import InputError
from ...geometry.symmetry import with_images
from ...geometry.tile_rect import TileRect, assemble
from ...numerics.arrays import Array, TileKey, around, connected_groups
from ..data import layers as mesh_layers
from ..data.outcome import Outcome, count, left_alone
from ..terrain.edits import locked_note
from ..terrain.join import split_for_rebuild
from ..terrain.joined import chosen_or_all, originals, parked, parked_keys
from ..terrain.terrain import SceneTerrain
from ..terrain.tile_writer import Stack, write_ground
from .recording import remove_replay


def sediment_of(terrain: SceneTerrain, keys: Iterable[TileKey], rect: TileRect) -> Array:
    """Return these tiles' erosion depths as one grid over the rectangle, with 0 elsewhere."""
    grids = {key: mesh_layers.read_sediment(t.mesh) for key, t in terrain.intact(keys).items()}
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
    write_ground(terrain, stacks, terrain.locked(around(around(stacks))))
    return list(stacks)


def edits_of(terrain: SceneTerrain, keys: Iterable[TileKey]) -> dict[TileKey, Array]:
    return {key: terrain.edits(key) for key in keys}


def clear_erosion(terrain: SceneTerrain, keys: Collection[TileKey]) -> list[TileKey]:
    """Remove the erosion of these tiles, unless locked, and return those that lost some.

    They keep a band towards eroded tiles that keep theirs.
    """
    free = terrain.intact(terrain.eroded(keys) - terrain.locked(keys)).keys()
    keeping = (terrain.eroded(terrain.placed) - free) | _find_eroded_joined(terrain)
    world, cleared = terrain.record.world, []
    for group in connected_groups(free):
        rect = TileRect.enclosing(group, world.settings.resolution).widened(1, world)
        left = removed(sediment_of(terrain, group, rect), rect.cover(keeping), rect.resolution)
        cleared += write_sediment(terrain, edits_of(terrain, group), left, rect)
    if cleared:
        remove_replay(terrain)
    return cleared


def changeable(terrain: SceneTerrain, chosen: set[TileKey]) -> tuple[list[TileKey], list[str]]:
    """Return the chosen tiles that may change, and warnings about the rest. Raise if none may."""
    locked = terrain.locked(chosen)
    joined = [obj for obj in originals(terrain) if chosen & parked_keys([obj])]
    warnings = left_alone(terrain.damaged(chosen) + joined)
    warnings += locked_note(terrain.placed[key].obj for key in locked)
    if keys := list(terrain.intact(chosen - locked)):
        return keys, warnings
    raise InputError(". ".join([*warnings, "Unlock or select tiles that may change."]))


def _find_eroded_joined(terrain: SceneTerrain) -> set[TileKey]:
    return {t.key for obj in originals(terrain) for t in parked(obj) if t.is_eroded}


def remove_erosion(terrain: SceneTerrain, selected: list[Object]) -> Outcome:
    """Remove the erosion of the selected tiles, or of all if none is selected."""
    chosen = with_images(terrain.record.world, chosen_or_all(terrain, selected))
    if not (eroded := terrain.eroded(chosen) | (_find_eroded_joined(terrain) & chosen)):
        which = "selected tile" if selected else "tile"
        raise InputError(f"No {which} is eroded. Nothing to remove.")
    terrain = split_for_rebuild(terrain, eroded)
    keys, warnings = changeable(terrain, eroded)
    clear_erosion(terrain, keys)
    if left := terrain.eroded(keys):
        warnings.append(f"A band stays on {count(len(left))}, to meet eroded neighbours")
    return Outcome(f"Removed the erosion of {count(len(keys))}", warnings)


def meet_erosion(terrain: SceneTerrain, newcomers: Collection[TileKey]) -> None:
    """Make the erosion continuous across the borders of tiles that are new to the terrain.

    The old tiles' erosion is led a little way into the new ones, or a locked one's out of it.
    """
    free = terrain.intact({*newcomers, *around(terrain.locked(newcomers))}).keys()
    for group in connected_groups(free - terrain.locked(free)):
        near = terrain.intact(around(group)).keys()
        if terrain.eroded(near):
            rect, old = TileRect.enclosing(near, terrain.settings.resolution), near - set(group)
            current, wanted = (sediment_of(terrain, keys, rect) for keys in (group, old))
            sediment = met(current, wanted, rect.cover(old) & rect.cover(group))
            if write_sediment(terrain, edits_of(terrain, group), sediment, rect):
                remove_replay(terrain)


def riding_note(tiles: int) -> list[str]:
    """Return a warning that this many tiles kept their erosion on new ground, or none for 0."""
    remedy = "Remove Erosion and Erode fit it to the new ground"
    return [f"Kept the erosion of {count(tiles)}. {remedy}"] if tiles else []
