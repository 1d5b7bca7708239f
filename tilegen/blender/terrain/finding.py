"""Finding the terrain that the user means, or saying why it cannot be worked on."""

from collections.abc import Iterable

import bpy
from bpy.types import Context, Object

from ...errors import InputError
from ..data.outcome import list_names
from ..data.record import PROPERTY
from ..data.tile import Tile, get_block
from ..data.transforms import get_shown_matrix, is_flat
from .selection import find_member
from .terrain import SceneTerrain

_MAKE_LOCAL = "Change it in its own file, or append it in place of linking it."


def is_linked(obj: Object) -> bool:
    """Return whether a part of a terrain comes from another file, which would not keep changes."""
    return bool(obj.library or obj.override_library or obj.data.library)


def lacks_record(obj: Object) -> bool:
    """Return whether the object was part of a terrain whose record has been deleted."""
    stored = obj.get(PROPERTY)
    return hasattr(stored, "get") and not obj.library and stored.get("terrain") is None


def _check_parents(objects: Iterable[Object]) -> None:
    parents = {obj.parent for obj in objects}
    if flat := [obj for obj in parents if obj and is_flat(get_shown_matrix(obj))]:
        raise InputError(f"{list_names(flat)}: the terrain's parent has a scale of 0. Restore it.")


def check_changeable(objects: list[Object]) -> None:
    """Raise InputError if these parts of a terrain are linked, or flattened by a parent."""
    if bpy.data.libraries and (obj := next(filter(is_linked, objects), None)):
        raise InputError(f"{obj.name}: this terrain is linked or a library override. {_MAKE_LOCAL}")
    _check_parents(objects)


def check_scale(terrain: SceneTerrain) -> None:
    """Raise InputError if the terrain is flattened, so that its ground cannot be read back."""
    _check_parents(terrain.members)
    if is_flat(terrain.frame):
        raise InputError(f"{terrain.members[0].name}: this terrain has a scale of 0. Restore it.")


def _check_records(objects: Iterable[Object]) -> None:
    if orphans := list(filter(lacks_record, objects)):
        raise InputError(
            f'{list_names(orphans)}: the record of this terrain, the text ".tilegen terrain", '
            "was deleted. Undo that or open an earlier save; or delete the tiles to start anew."
        )


def find_terrain(context: Context, read_only: bool = False) -> SceneTerrain | None:
    """Return the terrain that the user means. Unless `read_only`, it can be changed."""
    if not (member := find_member(context.scene)):
        _check_records(context.scene.objects)
        return None
    _check_records(context.view_layer.objects.selected)
    tile_object = member if Tile.of(member) else None
    terrain = SceneTerrain(context.scene, get_block(member), tile_object)
    if not read_only:
        check_changeable(terrain.members)
        check_scale(terrain)
    return terrain


def require_terrain(context: Context, read_only: bool = False) -> SceneTerrain:
    if terrain := find_terrain(context, read_only):
        return terrain
    for obj in context.scene.objects:
        shown = obj.instance_collection.all_objects if obj.instance_collection else [obj]
        if any(part.library and hasattr(part.get(PROPERTY), "get") for part in shown):
            raise InputError(f"{obj.name}: this terrain is linked from another file. {_MAKE_LOCAL}")
    raise InputError("There is no terrain in this scene. Click Generate from Maps first.")
