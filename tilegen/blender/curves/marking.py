"""Making the user's curves features, and plain curves again."""

import numpy as np
from bpy.types import Object, Scene, Text

from ...errors import InputError
from ...features import MENU_ORDER
from ...numerics.arrays import transformed
from ...option import Option
from ...project.feature_settings import list_feature_keys
from ..data import journal
from ..data.feature_curve import FEATURE, is_feature, read_keys, set_keys
from ..data.outcome import Outcome, count, list_names
from ..data.tile import get_block
from ..terrain.selection import find_member, index_terrains
from ..terrain.terrain import SceneTerrain
from .radii import note_radii
from .reading import SceneCurves, read_control_points, read_features

_NAMES = tuple(kind.name for kind in MENU_ORDER)
KIND_OPTION = Option("kind", str, "road", "What the curve is", choices=_NAMES, label="Kind")


def set_kind(obj: Object, kind: str) -> None:
    """Give a curve this kind. Another kind's keys go, since a ridge's width suits no road."""
    if read_keys(obj).get("kind") != kind:
        stale = dict.fromkeys({"widths", *list_feature_keys()})
        set_keys(obj, **stale | {"kind": kind})


def _choose_terrain(scene: Scene, obj: Object) -> Text | None:
    """Return the block of the curve's terrain, or else of the one under it, or the active one."""
    terrains, active = index_terrains(scene), get_block(find_member(scene))
    if member := terrains.get(read_keys(obj).get("terrain", "")):
        return get_block(member)
    if len(terrains) > 1 and len(points := read_control_points(obj, np.eye(4))):
        for block in (active, *map(get_block, terrains.values())):
            terrain = SceneTerrain(scene, block)
            middle = transformed(terrain.inverse_frame, points.mean(axis=0))
            x, y, _ = middle / terrain.settings.tile_size
            columns, rows = terrain.record.world.extent
            if 0 <= x <= columns and 0 <= -y <= rows:
                return block
    return active


def _has_body(obj: Object) -> bool:
    """Return whether the curve is also something to be seen, such as a fence along a road."""
    return bool(obj.data.bevel_depth or obj.data.bevel_object or obj.data.extrude or obj.modifiers)


def add_features(scene: Scene, selected: list[Object], kind: str) -> Outcome:
    """Make the selected curves features of this kind, or raise InputError if one is unfit."""
    kind = KIND_OPTION.check(kind, "Add Feature")
    curves = [obj for obj in selected if obj.type == "CURVE"]
    if not curves:
        raise InputError("No curve is selected. Select one, or use Object > Convert > Curve.")
    if linked := [obj for obj in curves if obj.library]:
        raise InputError(f"{list_names(linked)}: linked from another file. Make it local first.")
    added, by_block = 0, dict[Text | None, SceneCurves]()
    for obj in curves:
        if (block := _choose_terrain(scene, obj)) not in by_block:
            by_block[block] = SceneCurves(scene, block)
        if not (is_feature(obj) or _has_body(obj)):
            # An SVG's shapes are filled, and would cover the ground.
            journal.assign(obj, show_in_front=True, display_type="WIRE", hide_render=True)
        is_new = not is_feature(obj)
        set_kind(obj, kind)
        note_radii(obj, is_new)
        set_keys(obj, terrain=by_block[block].id)
        added += len(read_features(obj, by_block[block].frame))
    return Outcome(f"Added {count(added, kind)}")


def remove_features(selected: list[Object], delete: bool = False) -> Outcome:
    """Make the selected features plain curves, or `delete` them."""
    if not (curves := [obj for obj in selected if is_feature(obj) and not obj.library]):
        raise InputError("No feature's curve is selected. Click one.")
    for obj in curves:
        journal.set_property(obj, FEATURE, None)
    names = list_names(curves)
    journal.remove(curves if delete else (), frees_names=False)
    return Outcome(f"Deleted {names}" if delete else f"No longer a feature: {names}")
