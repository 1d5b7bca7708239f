"""The user's own objects as models, and the parts and extent of any model."""

from pathlib import Path

import bpy
import numpy as np
from bpy.types import Object

from ...numerics.arrays import Array, transformed, translation
from . import attributes
from .family import Children, index_children, list_descendants
from .model_forms import list_shown, parse_form_name, select_finest
from .named import find_named
from .record import PROPERTY
from .transforms import get_matrix, get_unit

STAND_IN = "tilegen_stand_in"
_LIBRARY = "tilegen_library"
_SOLID_TYPES = ("MESH", "CURVE", "SURFACE", "FONT", "META", "CURVES", "POINTCLOUD", "VOLUME")
_DEEPEST_NESTING = 8


def _can_be_scattered(obj: Object, children: Children) -> bool:
    """Return whether an object can be a model. One of the terrain's would depend on itself."""
    family = [obj, *list_descendants(obj, children)]
    instanced = [member.instance_collection for member in family if member.instance_collection]
    if any(PROPERTY in member for collection in instanced for member in collection.all_objects):
        return False
    return PROPERTY not in obj and bool(instanced or any(o.type in _SOLID_TYPES for o in family))


def _find_by_name(name: str) -> list[Object]:
    named, collection = (find_named(e, name) for e in (bpy.data.objects, bpy.data.collections))
    if not (named or collection):
        named = bpy.data.objects.get(f"{name}_LOD0")
    children = index_children()
    gives_way = named and named.name != name and collection and collection.name == name
    if named and not gives_way and _can_be_scattered(named, children):
        return [named]
    members = collection.all_objects if collection else ()
    models = {obj for obj in members if _can_be_scattered(obj, children)}
    carried = {child for obj in models for child in list_descendants(obj, children)}
    return select_finest(sorted(models - carried, key=lambda obj: obj.name))


def find_whole_model(part: Object) -> Object:
    """Return an object's topmost ancestor, short of any that is the terrain's."""
    return find_whole_model(part.parent) if part.parent and PROPERTY not in part.parent else part


def _list_library_family(library: str, name: str) -> list[str]:
    """Return the names of a library's object, its other forms and its children."""
    with bpy.data.temp_data() as scratch:
        with scratch.libraries.load(library, link=True) as (offered, taken):
            has_levels = f"{name}_LOD0" in offered.objects and name not in offered.collections
            taken.objects = list(offered.objects) if has_levels or name in offered.objects else []
        parents = {obj.name: obj.parent and obj.parent.name for obj in taken.objects if obj}
    family = [each for each in parents if parse_form_name(each)[0] == parse_form_name(name)[0]]
    for member in family:
        family += [e for e, parent in parents.items() if parent == member and e not in family]
    return family


def load_users_models(name: str, library: str | None) -> list[Object]:
    """Return the user's object or collection of this name, from this file or else a library."""
    if not _find_by_name(name) and library and Path(library).is_file():
        try:
            family = _list_library_family(library, name)
            with bpy.data.libraries.load(library) as (offered, taken):
                taken.objects = family
                if not family and name in offered.collections:
                    taken.collections = [name]
        except OSError:
            return []
        for data in filter(None, (*taken.collections, *taken.objects)):
            data.use_fake_user, data[_LIBRARY] = True, Path(library).name
    return _find_by_name(name)


def has_namesake(name: str, library: str) -> bool:
    """Return whether something in this file would be taken in place of a library's model."""
    found = filter(None, (e.get(name) for e in (bpy.data.objects, bpy.data.collections)))
    others = [each for each in found if each.get(_LIBRARY) != Path(library).name]
    return any(not each.library for each in others) and bool(_find_by_name(name))


def get_model_unit(obj: Object) -> float:
    """Return the metres in one of a model's units. The user's are modelled in the scene's."""
    return 1.0 if STAND_IN in obj else get_unit()


def get_turn_and_scale(obj: Object) -> Array:
    """Return the object's rotation and scale, which its instances keep, as a 4 x 4 matrix."""
    matrix = get_matrix(obj)
    matrix[:3, 3] = 0
    matrix[:3, :3] *= get_model_unit(obj)
    return matrix


def list_parts(obj: Object, depth: int = 0) -> list[tuple[Object, Array]]:
    """Return the objects that an instance of this one shows, each with its matrix in the model."""
    if not (collection := obj.instance_collection) or depth > _DEEPEST_NESTING:
        return [(obj, np.eye(4))] if obj.type in _SOLID_TYPES else []
    origin = translation(tuple(-collection.instance_offset))
    return [
        (part, origin @ get_matrix(member) @ matrix)
        for member in collection.all_objects
        if not member.hide_render
        for part, matrix in list_parts(member, depth + 1)
    ]


def list_family_parts(obj: Object, children: Children) -> list[tuple[Object, Array]]:
    """Return the parts of an object and of its children, in the object's space."""
    if not (family := list_shown(obj, children)):
        return list_parts(obj)
    inverse = np.linalg.pinv(get_matrix(obj))
    return list_parts(obj) + [
        (part, inverse @ get_matrix(child) @ matrix)
        for child in family
        for part, matrix in list_parts(child)
    ]


def read_outline(obj: Object, children: Children | None = None) -> Array:
    """Return points that span the object, relative to its origin, with its rotation and scale."""
    spans = [np.empty((0, 3))]
    for part, matrix in list_family_parts(obj, children or {}):
        is_plain = part.type == "MESH" and part.data.vertices and not part.modifiers
        points = attributes.read(part.data, "position") if is_plain else np.array(part.bound_box)
        spans.append(transformed(get_turn_and_scale(obj) @ matrix, points))
    return np.concatenate(spans)
