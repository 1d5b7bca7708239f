"""Closing the borders of hand edits, dropping those edits, and locking tiles."""

from collections.abc import Collection, Iterable

import numpy as np
from bpy.types import Object

from ...errors import InputError
from ...geometry.seams import Tiles, open_borders
from ...geometry.symmetry import with_images
from ...land.rework.edit_seams import close_edited_borders
from ...land.stage import Stage
from ...numerics.arrays import TileKey, around
from ..data import attributes, journal
from ..data import mesh as meshes
from ..data.outcome import Outcome, count, list_names, report_left_alone
from .joined import JoinedTiles, get_parked_keys
from .refining import check_borders, unrefine
from .surface_paint import clear_paint
from .terrain import SceneTerrain
from .tile_writer import Stack, renew_normals, write_ground


def _fit_neighbours(
    terrain: SceneTerrain, given: Tiles, leaders: Collection[TileKey], fixed: Collection[TileKey]
) -> Tiles:
    """Return the edits with which the tiles around the `given` edits meet them again."""
    if terrain.record.stage < Stage.STITCH or not given:
        return {}
    near = around(around(given))
    edits = {key: terrain.read_edits(key) for key in terrain.find_intact(near - given.keys())}
    edits |= JoinedTiles(terrain, near).read_edits() | given
    blur = terrain.settings if terrain.record.stage == Stage.BLUR else None
    return close_edited_borders(edits, given, leaders, fixed, blur)


def _widen_to_reach(keys: Iterable[TileKey]) -> set[TileKey]:
    """Return the keys and all within three tiles, which is as far as closing borders looks."""
    return around(around(around(keys)))


def close_edits(
    terrain: SceneTerrain,
    keys: Collection[TileKey],
    leaders: Collection[TileKey] = (),
    allowed: Collection[TileKey] | None = None,
) -> None:
    """Close the borders of these edited tiles and renew their normals.

    Where two sides of a border differ, the `leaders` win. Locked tiles do not change, nor do those
    outside `allowed` if it is given.
    """
    given = {key: terrain.read_edits(key) for key in terrain.find_intact(keys)}
    for key in given:
        journal.note_reshaped(terrain.placed[key].mesh)
    joined_edits = JoinedTiles(terrain, set(keys)).read_edits()
    given |= {key: edits for key, edits in joined_edits.items() if edits.any()}
    near = _widen_to_reach(given)
    fixed = terrain.find_locked(near) | (set() if allowed is None else near.difference(allowed))
    moved = _fit_neighbours(terrain, given, leaders, fixed)
    write_ground(terrain, {key: Stack(edits=edits) for key, edits in moved.items()}, fixed, given)


def _find_restored(terrain: SceneTerrain, sculpted: Collection[TileKey]) -> set[TileKey]:
    """Return those that have no edit left, while a neighbour's border still has the earlier one."""
    beside = terrain.find_intact(terrain.find_edited(around(sculpted).difference(sculpted)))
    home = [key for key, tile in beside.items() if terrain.get_move(tile) is None]
    edits = {key: terrain.read_edits(key) for key in (*home, *sculpted)} if home else {}
    return open_borders({k: e for k, e in edits.items() if k in home or not e.any()}) - set(home)


def close_sculpted(terrain: SceneTerrain, objects: list[Object]) -> bool:
    """Make the neighbours meet objects that were just sculpted. Return whether any were."""
    sculpted = terrain.find_intact(terrain.get_keys(objects))
    keys = sorted({*terrain.find_edited(sculpted), *_find_restored(terrain, sculpted)})
    if locked := terrain.find_locked(keys):  # a lock keeps tilegen off a tile, but not its owner
        renew_normals(terrain, locked, _widen_to_reach(locked) - locked)
    joined = [obj for obj in terrain.joined if obj in objects]
    for obj in joined:
        journal.note_reshaped(obj.data)
        if meshes.FREE_NORMALS:  # Blender's own follow the sculpting, and Split renews the tiles'
            attributes.remove(obj.data, "custom_normal")
    held = get_parked_keys(joined)
    keys += [key for key in held if any(map(terrain.record.world.contains, around([key]) - held))]
    close_edits(terrain, keys, leaders=keys)
    return bool(keys or joined)


def clear_edits(
    terrain: SceneTerrain, keys: Iterable[TileKey], alone: bool = True
) -> list[TileKey]:
    """Remove the hand edits of those of these tiles that are unlocked, and return their keys.

    If `alone`, they keep enough of their edits to meet their neighbours. Else the neighbours
    follow.
    """
    locked = terrain.find_locked(terrain.placed)
    edited = list(terrain.find_intact(terrain.find_edited(keys)).keys() - locked)
    clear_paint(terrain, edited, alone)
    cleared = {key: np.zeros_like(terrain.read_edits(key)) for key in edited}
    fixed = _widen_to_reach(edited).difference(edited) if alone else locked
    moved = cleared | _fit_neighbours(terrain, cleared, edited, fixed)
    write_ground(terrain, {key: Stack(edits=edits) for key, edits in moved.items()}, locked)
    return edited


def require_keys(terrain: SceneTerrain, selected: list[Object]) -> list[TileKey]:
    if keys := terrain.get_keys(selected):
        return keys
    raise InputError("No tile is selected. Click a tile first; split it off if it is joined.")


def report_locked(objects: Iterable[Object]) -> list[str]:
    """Return a warning that these objects are locked, or none if there are none."""
    names = list_names(objects)
    return [f"Locked, so unchanged: {names}"] if names else []


def report_unchanged(
    terrain: SceneTerrain, keys: Collection[TileKey], joined: list[Object]
) -> list[str]:
    """Return warnings about the joined objects, and the remodelled and locked of these tiles."""
    locked = (terrain.placed[key].obj for key in terrain.find_locked(keys))
    return report_left_alone(terrain.find_remodelled(keys) + joined) + report_locked(locked)


def require_free(terrain: SceneTerrain, chosen: set[TileKey]) -> tuple[list[TileKey], list[str]]:
    """Return the chosen tiles that may change, and warnings about the rest. Raise if none may."""
    warnings = report_unchanged(terrain, chosen, terrain.find_joined(chosen))
    if keys := list(terrain.find_intact(chosen - terrain.find_locked(chosen))):
        return keys, warnings
    raise InputError(". ".join([*warnings, "Unlock or select tiles that may change."]))


def drop_edits(terrain: SceneTerrain, selected: list[Object]) -> Outcome:
    """Take the selected tiles back to their unedited ground, undoing any refining too."""
    keys = require_keys(terrain, selected)
    free = set(keys) - terrain.find_locked(keys)
    check_borders(terrain, free)
    unrefine(terrain, free)
    warnings = report_unchanged(terrain, keys, [])
    cleared = clear_edits(terrain, keys, alone=False)
    return Outcome(f"Dropped the hand edits of {count(len(cleared))}", warnings)


def lock_tiles(terrain: SceneTerrain, selected: list[Object], locked: bool) -> Outcome:
    """Lock or unlock the selected tiles, and their images under the terrain's symmetry."""
    chosen = with_images(terrain.record.world, require_keys(terrain, selected))
    keys = list(chosen & terrain.placed.keys())
    if locked:  # the last chance to put their normals right
        edited = terrain.find_edited(set(keys) - terrain.find_locked(keys))
        close_edits(terrain, edited, leaders=terrain.find_intact(edited))
    for key in keys:
        terrain.placed[key].set_locked(locked)
    return Outcome(f"{'Locked' if locked else 'Unlocked'} {count(len(keys))}")
