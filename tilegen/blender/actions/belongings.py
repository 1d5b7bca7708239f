"""What a terrain holds that its maps could not give again, and what of that no project can hold."""

from pathlib import Path

import numpy as np
from bpy.types import Object

from ...look.channels import COLOR, HAND_COLOR
from ...maps.writing import MAP_NAMES, is_unfiled
from ...numerics.arrays import transformed
from ...stored.encoding import encode_land
from ...surfaces.paint import PAINT_LAYERS
from ..curves.loading import find_untouched
from ..curves.reading import SceneCurves
from ..data.family import list_ancestors
from ..data.feature_curve import FEATURE
from ..data.models import STAND_IN
from ..data.outcome import count, list_names
from ..data.record import PROPERTY
from ..data.shelf import list_earlier_lands
from ..data.tile import SCATTER_KEY
from ..data.transforms import get_shown_matrix
from ..data.user_data import has_additions
from ..erosion.recording import has_replay
from ..project.open_maps import is_unsaved
from ..project.saved_state import compute_digests, read_own_state
from ..scatter.drop import KEPT
from ..terrain.joined import blocks_split, can_split
from ..terrain.overlays import is_remodelled, list_overlays
from ..terrain.terrain import SceneTerrain
from .carry_over import has_edited_uvs
from .storing import read_stored_land

_OUR_MARKS = PROPERTY, SCATTER_KEY, FEATURE, STAND_IN
_IN_SAVED_LAND = COLOR, HAND_COLOR, *PAINT_LAYERS.values()


def _list_users_objects(terrain: SceneTerrain) -> list[Object]:
    """Return the user's objects that are tied to the terrain, or whose origins lie over it."""
    own, extent = set(terrain.members), terrain.record.world.extent

    def belongs(obj: Object) -> bool:
        if KEPT in obj or not own.isdisjoint(list_ancestors(obj)):
            return True
        place = transformed(terrain.inverse_frame, get_shown_matrix(obj)[:3, 3])
        tiles = place[:2] * (1, -1) / terrain.settings.tile_size
        is_scenery = obj.type != "CAMERA" and not (obj.type == "LIGHT" or obj.children)
        return bool(is_scenery and (tiles > 0).all() and (tiles < extent).all())

    users = (obj for obj in terrain.bystanders if not any(mark in obj for mark in _OUR_MARKS))
    return list(filter(belongs, users))


def describe_blend_only(terrain: SceneTerrain) -> list[str]:
    """Return a phrase for each kind of the user's work on the terrain that only a .blend holds."""
    tiles = (terrain.parked | terrain.placed).items()
    added = [
        t.obj for k, t in tiles if has_additions(t.obj, has_edited_uvs(terrain, k), _IN_SAVED_LAND)
    ]
    remodelled = terrain.find_remodelled(terrain.placed)
    remodelled += [obj for obj in terrain.originals if blocks_split(obj) or not can_split(obj)]
    overlays = [obj for obj in list_overlays(terrain) if is_remodelled(obj, terrain.record.frame)]
    named = {
        "your objects": _list_users_objects(terrain),
        "the modifiers, materials or attributes of": added,
        "the changed faces of": remodelled,
        "your changes to": overlays,
        "the tiles outside the map,": [tile.obj for tile in terrain.outside_map.values()],
    }
    phrases = [f"{what} {list_names(objects)}" for what, objects in named.items() if objects]
    if terrain.record.world.old_towns.tiles:
        phrases.append("the villages that an earlier release built")
    if has_replay(terrain.members + terrain.parked_objects):
        phrases.append("the recording of Erode")
    if earlier := sum(each.label.holds_work for each in list_earlier_lands(terrain.block)):
        phrases.append(count(earlier, "earlier land"))
    return phrases


def has_own_ground(terrain: SceneTerrain) -> bool:
    """Return whether the ground is anything but what its maps were carved into."""
    tiles = (terrain.parked | terrain.placed).values()
    is_whole = len(tiles) == len(terrain.record.world.keys)
    is_worked = any(tile.locked or tile.history or tile.is_eroded for tile in tiles)
    is_edited = terrain.joined or terrain.find_edited(terrain.placed)
    return bool(is_worked or is_edited or not (is_whole and terrain.record.as_carved))


def _has_own_painting(terrain: SceneTerrain) -> bool:
    """Return whether the .blend alone holds maps of the terrain's, other than blank new ones."""
    painted, values = terrain.record.painted, terrain.settings.to_keys()
    paths = [Path(values[key]) for key in MAP_NAMES if values[key]]
    is_one_type = painted.type_index is None or not np.ptp(painted.type_index)
    is_blank = is_one_type and not np.ptp(painted.level) and np.isnan(painted.dispersion).all()
    return any(
        is_unsaved(terrain.block, path) and not (is_blank and is_unfiled(path)) for path in paths
    )


def holds_work(terrain: SceneTerrain) -> bool:
    """Return whether replacing the terrain would lose anything that no file holds."""
    curves = SceneCurves(terrain.scene, terrain.block)
    if describe_blend_only(terrain) or _has_own_painting(terrain):
        return True
    if curves.hidden or len(find_untouched(curves)) < len(curves.objects):
        return True
    saved = read_own_state(terrain.block).own
    if saved and saved == compute_digests(encode_land(read_stored_land(terrain))):
        return False
    return has_own_ground(terrain)
