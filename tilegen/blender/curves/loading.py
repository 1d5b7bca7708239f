"""Making a scene's curves agree with a project's features, with no curve of the user's lost."""

from collections.abc import Container, Iterable
from functools import partial

import bpy
import numpy as np
from bpy.types import Collection, Object, Scene, Text

from ...errors import InputError
from ...numerics.arrays import Array
from ...project.feature_settings import Feature
from ..data import journal
from ..data.feature_curve import FEATURE, read_keys, set_keys
from ..data.outcome import list_names
from ..data.transforms import get_matrix, place
from .making import add_feature_curve, compute_fingerprint, lay_on_ground
from .owning import hold_curves
from .reading import SceneCurves, read_features


def _try_reading(obj: Object, frame: Array) -> list[Feature]:
    """Return a curve's features, or none if it is malformed."""
    try:
        return list(read_features(obj, frame))
    except InputError:
        return []


def find_untouched(
    curves: SceneCurves, frame: Array | None = None, saved: Container[Feature] = ()
) -> dict[Object, Feature]:
    """Return the curves that nothing uses, and that are as they were loaded or `saved`."""
    found = {}
    for obj in (
        obj for obj in curves.objects if (saved or "loaded" in obj[FEATURE]) and not obj.library
    ):
        features = _try_reading(obj, curves.frame if frame is None else frame)
        is_bare = features and not (obj.modifiers or obj.data.materials or obj.data.bevel_depth)
        is_loaded = [compute_fingerprint(each) for each in features] == [obj[FEATURE].get("loaded")]
        if is_bare and (is_loaded or (len(features) == 1 and features[0] in saved)):
            found[obj] = features[0]
    users = bpy.data.user_map(subset=list(found)) if found else {}
    return {
        obj: feature
        for obj, feature in found.items()
        if all(isinstance(user, Collection | Scene | Text) for user in users[obj])
    }


def _remove_curves(objects: list[Object]) -> None:
    for obj in objects:
        journal.set_property(obj, FEATURE, None)  # it stays in the scene until the action ends
    journal.remove([*objects, *(obj.data for obj in objects if obj.data.users == 1)])


def _try_giving_keys(curves: SceneCurves, obj: Object, feature: Feature) -> bool:
    """Give a curve the feature's keys, if it then is that feature. Return whether it is."""
    before = read_keys(obj)
    if not any(isinstance(value, tuple) for _, value in feature.values):
        set_keys(obj, kind=feature.kind, **dict.fromkeys(feature.table) | dict(feature.values))
        if _try_reading(obj, curves.frame) == [feature]:
            return True
        journal.set_property(obj, FEATURE, before)
    return False


def _set_aside(obj: Object) -> None:
    """Hide and rename a curve of the user's, so that a project's can have its name."""
    journal.assign(obj, name=f"{obj.name} (yours)")
    if obj.name in bpy.context.view_layer.objects:
        journal.on_rollback(partial(obj.select_set, obj.select_get()))
        journal.on_rollback(partial(obj.hide_set, False))
        obj.hide_set(True)
    else:
        journal.assign(obj, hide_viewport=True)


def _add_missing_curves(scene: Scene, block: Text | None, features: Iterable[Feature]) -> None:
    """Give each feature a curve, unless it has one. Another of the same name is set aside."""
    curves, wanted = SceneCurves(scene, block), list(features)
    found = curves.read(strict=False)
    differing = [(found[f.name][0], f) for f in wanted if found.get(f.name, (None, f))[1] != f]
    untouched = find_untouched(curves) if differing else {}
    rivals = {
        obj for obj, f in differing if obj in untouched or not _try_giving_keys(curves, obj, f)
    }
    if changed_by_user := rivals - untouched.keys():
        for obj in changed_by_user:
            _set_aside(obj)
        journal.warn(
            f"Kept but hidden, because the project's differ: {list_names(changed_by_user)}"
        )
    missing = [each for each in wanted if each.name not in found or found[each.name][0] in rivals]
    _remove_curves(list(rivals - changed_by_user))
    for feature in missing:
        add_feature_curve(curves, feature)
    lay_on_ground(SceneCurves(scene, block))


def load_features(
    scene: Scene, features: Iterable[Feature], saved: Iterable[Feature], is_same_world: bool
) -> None:
    """Replace the curves of the last project by those of another. The user's own stay.

    Those that are `saved` were the project's, and so go if it has dropped them.
    """
    curves, wanted = SceneCurves.active(scene), tuple(features)
    names = {each.name for each in wanted}
    gone = [each for each in saved if each.name not in names]
    shown, untouched = set(curves.shown), find_untouched(curves, saved=gone)
    _remove_curves([o for o, each in untouched.items() if each not in wanted or o not in shown])
    _add_missing_curves(scene, curves.block, wanted)
    found = SceneCurves(scene, curves.block).read(strict=False)
    if is_same_world and (kept := {obj for name, (obj, _) in found.items() if name not in names}):
        journal.warn(
            f"Kept your own features: {list_names(kept)}. Hide or delete those that do not belong"
        )


def attach_curves(scene: Scene, block: Text, features: Iterable[Feature]) -> None:
    """Give a terrain the curves that belong to none, and new ones for features that lack them."""
    curves, wanted = SceneCurves(scene, block), tuple(features)
    if not (curves.objects or wanted):
        hold_curves(curves)
        return
    orphans = [o for o in curves.objects if o[FEATURE].get("terrain") != curves.id]
    if orphans and not np.allclose(curves.frame, np.eye(4)):
        # They were read before the terrain had a space of its own.
        for obj in find_untouched(curves, np.eye(4)).keys() & orphans:
            place(obj, curves.frame @ get_matrix(obj))
        wanted = tuple(each for each in wanted if each.name not in curves.read(strict=False))
    for obj in (obj for obj in orphans if not obj.library):
        set_keys(obj, terrain=curves.id)
    _add_missing_curves(scene, block, wanted)
    hold_curves(SceneCurves(scene, block))


def hand_over_features(
    curves: SceneCurves, built: Iterable[Feature], same_maps: bool
) -> list[Feature]:
    """Return the features for a new terrain beside this one, and give this one back its curves.

    `built` are the features that this one was built with. With the `same_maps`, the new terrain
    takes every curve's feature. Otherwise it takes only those that the new maps' project brought.
    """
    found, untouched, built = curves.read(), find_untouched(curves), tuple(built)
    for obj in (obj for obj in curves.objects if not obj.library):
        set_keys(obj, terrain=curves.id)
    _remove_curves(removed := [obj for obj, feature in untouched.items() if feature not in built])
    left = SceneCurves(curves.scene, curves.block)
    if removed or not same_maps:
        hidden = {each.name for obj in left.hidden for each in _try_reading(obj, left.frame)}
        taken = hidden | left.read(strict=False).keys()
        lacking = [each for each in built if each.name not in taken]
        _add_missing_curves(curves.scene, curves.block, lacking)
    return [feature for obj, feature in found.values() if same_maps or obj in untouched]
