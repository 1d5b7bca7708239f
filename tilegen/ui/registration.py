"""Adding the add-on to Blender, and taking it out."""

import atexit

import bpy

from ..operators import OPERATORS
from .panels import PANELS
from .properties import TILEGEN_PG_settings

_CLASSES = (TILEGEN_PG_settings, *OPERATORS, *PANELS)


def register() -> None:
    if TILEGEN_PG_settings.is_registered:
        return
    for each in _CLASSES:
        bpy.utils.register_class(each)
    bpy.types.Scene.tilegen = bpy.props.PointerProperty(type=TILEGEN_PG_settings)
    # bpy as a module hangs or crashes at exit while a package is registered.
    if not bpy.app.binary_path:
        atexit.register(unregister)


def unregister() -> None:
    if not TILEGEN_PG_settings.is_registered:
        return
    atexit.unregister(unregister)
    del bpy.types.Scene.tilegen
    for each in reversed(_CLASSES):
        bpy.utils.unregister_class(each)
