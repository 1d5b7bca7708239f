"""An object's children, which are scattered with it, and its ancestors."""

import bpy
from bpy.types import Object

from .record import PROPERTY
from .tile import SCATTER_KEY

Children = dict[Object, list[Object]]


def index_children() -> Children:
    """Return the user's rendered objects by parent. `Object.children` scans the file each time."""
    children: Children = {}
    for obj in bpy.data.objects.values():
        if not (PROPERTY in obj or SCATTER_KEY in obj or obj.hide_render) and obj.parent:
            children.setdefault(obj.parent, []).append(obj)
    return children


def list_descendants(obj: Object, children: Children) -> list[Object]:
    """Return the object's children and theirs, each after its parent."""
    direct = children.get(obj, ())
    return [member for child in direct for member in (child, *list_descendants(child, children))]


def list_ancestors(obj: Object) -> list[Object]:
    return [obj.parent, *list_ancestors(obj.parent)] if obj.parent else []
