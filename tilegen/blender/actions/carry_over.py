"""What the user did to a terrain by hand, in a form that can be carried onto a new one."""

from collections.abc import Iterator

from bpy.types import Object

from ...errors import InputError
from ...geometry.regrid import resampled_edits
from ...geometry.seams import Tiles
from ...land.rework.locks import LockedTiles
from ...land.stage import Stage
from ...maps.world import World
from ...numerics.arrays import Array, TileKey, around
from ...project.settings import Settings
from ...stored.afresh import (
    find_edit_tolerance,
    gather_locks,
    is_same_grid,
    loses_edits,
    override_levels,
    split_blockout_edits,
)
from ..data import mesh as meshes
from ..data.outcome import list_names
from ..data.user_data import list_regrid_losses, list_targets
from ..terrain.refining import find_refined
from ..terrain.terrain import SceneTerrain


def _split_blockout_edits(old: SceneTerrain, key: TileKey) -> tuple[float, Array]:
    return split_blockout_edits(old.read_edits(key), old.get_move(old.tiles[key]) is not None)


def gather_levels(old: SceneTerrain) -> dict[str, float]:
    """Return overrides for the tiles that the user raised or lowered in a blockout."""
    tiles = old.tiles if old.record.stage == Stage.BLOCKOUT else {}
    rises = {key: _split_blockout_edits(old, key)[0] for key in tiles if not tiles[key].locked}
    return override_levels(old.record.world, rises)


def gather_edits(old: SceneTerrain, new: Settings) -> Tiles:
    """Return the unlocked tiles' hand edits, resampled to the new resolution."""
    is_blockout, tolerance = old.record.stage == Stage.BLOCKOUT, find_edit_tolerance(old.settings)
    keys = (key for key, tile in old.tiles.items() if not tile.locked)
    edits = {
        k: _split_blockout_edits(old, k)[1] if is_blockout else old.read_edits(k) for k in keys
    }
    side = new.resolution + 1
    return {key: resampled_edits(own, side, tolerance) for key, own in edits.items() if own.any()}


def has_edited_uvs(old: SceneTerrain, key: TileKey) -> bool:
    span, resolution = old.record.uv_span, old.settings.resolution
    return key in old.tiles and meshes.has_other_uvs(old.tiles[key].mesh, key, span, resolution)


def needs_new_mesh(old: SceneTerrain, key: TileKey, new: World) -> bool:
    same_side = old.settings.resolution == new.settings.resolution
    return not same_side or meshes.get_shape(old.tiles[key].mesh) != new.tile_shape(key)


def _find_losses(old: SceneTerrain, new: World, keep_edits: bool) -> Iterator[tuple[str, Object]]:
    """Yield each kind of hand work that the new grid could not keep, with its object."""
    if not is_same_grid(old.settings, new.settings):
        # These keep their meshes, which would then not meet their neighbours'.
        refined = find_refined(old, old.placed)
        for key in refined:
            yield "hand edits of the refined", old.placed[key].obj
        for obj in old.find_remodelled(old.placed.keys() - refined) + old.originals:
            yield "changed faces, shape keys or modifiers of", obj
    regridded = {
        k: t.obj for k, t in old.tiles.items() if new.contains(k) and needs_new_mesh(old, k, new)
    }
    for key, obj in regridded.items():
        for what in list_regrid_losses(obj, new.tile_shape(key), has_edited_uvs(old, key)):
            yield f"{what} of", obj
        if keep_edits and (edits := old.read_edits(key)).any():
            # A direct map's tiles cover other pixels at another resolution.
            shifted = new.direct and old.settings.resolution != new.settings.resolution
            if shifted or loses_edits(edits, old.settings, new.settings.resolution):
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
    if locked and not is_same_grid(old.settings, new.settings):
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
    if old is None or not is_same_grid(old.settings, new):
        return LockedTiles(), LockedTiles()
    grids = old.find_layers(around(fixed))
    return gather_locks(old.record.world, old.record.stage, grids, fixed)
