"""Giving selected tiles another type, level or dispersion than their pixels', and finding tiles."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from bpy.types import Object

from ...errors import InputError, suggestion
from ...geometry.symmetry import with_images
from ...numerics.arrays import TileKey
from ...project.overrides import check_override, overridden_tiles, tile_setting
from ...project.settings import Settings
from ...steps import Steps
from ..data.outcome import Outcome
from ..project.panel_settings import read_panel_settings, write_panel
from ..terrain.edits import require_keys
from ..terrain.terrain import SceneTerrain
from .commands import update_from_maps
from .update import update_terrain


def _add_overrides(settings: Settings, keys: list[TileKey], values: Mapping[str, Any]) -> Settings:
    """Return the settings with these overrides on the tiles. A value of None clears one."""
    wanted = {tile_setting(key, name): value for key in keys for name, value in values.items()}
    changes = {**settings.changes, **wanted}
    return replace(settings, changes={k: v for k, v in changes.items() if v is not None})


def override_tiles(
    terrain: SceneTerrain, selected: list[Object], values: Mapping[str, Any]
) -> Steps[Outcome]:
    """Set overrides on the selected tiles, and update them at once. A value of None clears one.

    No map file is needed, unless the type was added since the last build.
    """
    keys, painted = require_keys(terrain, selected), terrain.record.painted
    keys = sorted(with_images(terrain.record.world, keys))
    if painted.direct:
        raise InputError("A direct terrain has no types or levels to override. Sculpt it instead.")
    values = {k: v if v is None else check_override(k, v, "Override") for k, v in values.items()}
    panel = _add_overrides(read_panel_settings(terrain.scene), keys, values)
    if values.get("type") in (None, *(kind.name for kind in painted.types)):
        settings = _add_overrides(terrain.settings, keys, values)
        outcome = yield from update_terrain(terrain, painted, settings)
        write_panel(terrain.scene, panel.to_keys(), outcome.block)
        return outcome
    return (yield from update_from_maps(terrain, panel, keep_edits=True))  # for a type that is new


def _find_of_type(terrain: SceneTerrain, name: str, selected: list[Object]) -> set[TileKey]:
    world = terrain.record.world
    known = [kind.name for kind in world.types]
    if name and name not in known:
        raise InputError(f'There is no type "{name}". {suggestion(name, known)}')
    names = {name} if name else {world.type_of(k).name for k in require_keys(terrain, selected)}
    return {key for key in terrain.placed if world.type_of(key).name in names}


def find_tiles(terrain: SceneTerrain, by: str, name: str, selected: list[Object]) -> list[Object]:
    """Return the tiles that match `by`: TYPE, EDITED, LOCKED or OVERRIDDEN.

    For TYPE with no `name`, the types of the selected tiles are used.
    """
    if by == "TYPE":
        keys = _find_of_type(terrain, name, selected)
    elif by == "EDITED":
        keys = set(terrain.find_edited(terrain.placed))
    elif by == "LOCKED":
        keys = terrain.find_locked(terrain.placed)
    else:
        keys = overridden_tiles(read_panel_settings(terrain.scene).changes)
    return [tile.obj for key, tile in terrain.placed.items() if key in keys]
