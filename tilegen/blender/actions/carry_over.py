"""What the user did to a terrain by hand, in a form that can be carried onto a new one."""

from collections.abc import Iterator

import numpy as np
from bpy.types import Object

from ...errors import InputError
from ...geometry.regrid import lost, resampled_edits
from ...geometry.seams import MEETING_DISTANCE, Tiles
from ...geometry.tile_rect import TileRect
from ...land.rework.locks import LockedTiles
from ...land.stage import Stage
from ...look.channels import BASE, GENERATED
from ...maps.world import World
from ...numerics.arrays import Array, TileKey, around
from ...project.overrides import tile_setting
from ...project.settings import Settings
from ..data import mesh as meshes
from ..data.mesh import read_grid
from ..data.outcome import list_names
from ..data.user_data import list_regrid_losses, list_targets
from ..terrain.patches import read_land
from ..terrain.refining import find_refined
from ..terrain.terrain import SceneTerrain

_NEGLIGIBLE_EDIT_CELLS = 0.02
"""Resampling may lose a hand edit of this many cell widths without a word."""


def _split_blockout_edits(old: SceneTerrain, key: TileKey) -> tuple[float, Array]:
    """Return the metres by which a blockout tile or its mesh was raised, and its other edits."""
    edits = old.read_edits(key)
    shift = np.median(edits, axis=(0, 1))
    if np.abs(edits - shift).max() < MEETING_DISTANCE:
        return float(shift[2]), np.zeros_like(edits)
    is_moved = old.get_move(old.tiles[key]) is not None
    return (float(shift[2]), edits - shift) if is_moved else (0.0, edits)


def gather_levels(old: SceneTerrain) -> dict[str, float]:
    """Return overrides for the tiles that the user raised or lowered in a blockout."""
    levels, world = {}, old.record.world
    for key, tile in old.tiles.items() if old.record.stage == Stage.BLOCKOUT else ():
        if not tile.locked and world.contains(key) and (rise := _split_blockout_edits(old, key)[0]):
            levels[tile_setting(key, "level")] = round(float(world.level[key[::-1]]) + rise, 4)
    return levels


def gather_edits(old: SceneTerrain, new: Settings) -> Tiles:
    """Return the unlocked tiles' hand edits, resampled to the new resolution."""
    is_blockout, tolerance = old.record.stage == Stage.BLOCKOUT, _find_tolerance(old.settings)
    keys = (key for key, tile in old.tiles.items() if not tile.locked)
    edits = {
        k: _split_blockout_edits(old, k)[1] if is_blockout else old.read_edits(k) for k in keys
    }
    side = new.resolution + 1
    return {key: resampled_edits(own, side, tolerance) for key, own in edits.items() if own.any()}


def _is_same_grid(old: Settings, new: Settings) -> bool:
    return (old.resolution, old.tile_size) == (new.resolution, new.tile_size)


def _find_tolerance(settings: Settings) -> float:
    return _NEGLIGIBLE_EDIT_CELLS * settings.tile_size / settings.resolution


def has_edited_uvs(old: SceneTerrain, key: TileKey) -> bool:
    span, resolution = old.record.uv_span, old.settings.resolution
    return key in old.tiles and meshes.has_other_uvs(old.tiles[key].mesh, key, span, resolution)


def needs_new_mesh(old: SceneTerrain, key: TileKey, new: World) -> bool:
    same_side = old.settings.resolution == new.settings.resolution
    return not same_side or meshes.get_shape(old.tiles[key].mesh) != new.tile_shape(key)


def _find_losses(old: SceneTerrain, new: World, keep_edits: bool) -> Iterator[tuple[str, Object]]:
    """Yield each kind of hand work that the new grid could not keep, with its object."""
    if not _is_same_grid(old.settings, new.settings):
        # These keep their meshes, which would then not meet their neighbours'.
        refined = find_refined(old, old.placed)
        for key in refined:
            yield "hand edits of the refined", old.placed[key].obj
        for obj in old.find_remodelled(old.placed.keys() - refined) + old.originals:
            yield "changed faces, shape keys or modifiers of", obj
    tolerance = _find_tolerance(old.settings)
    regridded = {
        k: t.obj for k, t in old.tiles.items() if new.contains(k) and needs_new_mesh(old, k, new)
    }
    for key, obj in regridded.items():
        for what in list_regrid_losses(obj, new.tile_shape(key), has_edited_uvs(old, key)):
            yield f"{what} of", obj
        if keep_edits and (edits := old.read_edits(key)).any():
            resampled = resampled_edits(edits, new.settings.resolution + 1, tolerance)
            # A direct map's tiles cover other pixels at another resolution.
            shifted = new.direct and old.settings.resolution != new.settings.resolution
            if shifted or lost(edits, resampled, tolerance).any():
                yield "narrow hand edits of", obj
    tiles = set(regridded.values())
    for obj in old.bystanders if tiles else ():
        if obj.parent in tiles and obj.parent_type.startswith("VERTEX"):
            yield f"vertex parenting of {obj.name} to", obj.parent
        for bound in (m for m in obj.modifiers if getattr(m, "is_bound", False)):
            for tile in tiles.intersection(list_targets(bound)):
                yield f"binding of {obj.name} to", tile


def check_grid(old: SceneTerrain, new: World, keep_edits: bool) -> None:
    """Refuse a new resolution or tile size that would lose any of the user's work."""
    back = f"resolution {old.settings.resolution} and tile size {old.settings.tile_size:g}"
    locked = [old.placed[key].obj for key in old.find_locked(old.placed)]
    if locked and not _is_same_grid(old.settings, new.settings):
        raise InputError(
            f"The resolution and tile size cannot change while tiles are locked: "
            f"{list_names(locked)}. Unlock them, or go back to {back}."
        )
    losses: dict[str, list[Object]] = {}
    for what, obj in _find_losses(old, new, keep_edits):
        losses.setdefault(what, []).append(obj)
    if losses:
        named = "; ".join(f"the {what} {list_names(objects)}" for what, objects in losses.items())
        raise InputError(
            f"The new grid would lose {named}. Go back to {back}, or remove that work."
        )


def read_locked_tiles(
    old: SceneTerrain | None, new: Settings, fixed: set[TileKey]
) -> tuple[LockedTiles, LockedTiles]:
    """Return the `fixed` tiles twice: with the heights to meet before and after the variants."""
    if old is None or not _is_same_grid(old.settings, new):
        return LockedTiles(), LockedTiles()
    tiles = old.find_intact(around(fixed) if old.record.stage >= Stage.STITCH else fixed)
    base = {key: read_grid(tile.mesh, BASE) for key, tile in tiles.items()}
    generated = {key: read_grid(tile.mesh, GENERATED) for key, tile in tiles.items()}
    rect = TileRect.of(old.record.world)
    lands = (
        {key: read_land(old.record, tiles, rect.tile(key), is_base) for key in fixed & tiles.keys()}
        for is_base in (True, False)
    )
    first, last = ({key: own.water for key, own in each.items() if own.water} for each in lands)
    keys = frozenset(fixed)
    return LockedTiles(keys, base, first), LockedTiles(keys, generated, last)
