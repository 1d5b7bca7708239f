"""Adding the add-on to Blender, and taking it out."""

import atexit
from contextlib import ExitStack

import bpy

from ..operators import OPERATORS, list_classes
from ..viewport.brush import overlay
from ..viewport.drawing import add_handler
from ..viewport.icons import forget_icons
from . import (
    brush_properties,
    brush_tool,
    feature_panels,
    feature_properties,
    look_panel,
    panels,
    playtest_panels,
    presets,
    scatter_panels,
    status_lines,
    tile_panels,
    tool_panels,
    tool_properties,
    type_panels,
    type_properties,
    watch,
)
from .brush_properties import TILEGEN_PG_brush
from .brush_tool import PaintTool
from .properties import TILEGEN_PG_settings

_CLASSES = (
    *OPERATORS,
    # Sub-panels show in this order, and each must follow its parent.
    *list_classes(presets, panels, tile_panels, feature_panels, type_panels, scatter_panels),
    *list_classes(brush_tool, tool_panels, look_panel, playtest_panels, status_lines),
    # A property group must follow those that it points to.
    *list_classes(brush_properties, type_properties, feature_properties, tool_properties),
    TILEGEN_PG_settings,
)
_in_the_window = ExitStack()


def register() -> None:
    if TILEGEN_PG_settings.is_registered:
        return
    for each in _CLASSES:
        bpy.utils.register_class(each)
    bpy.types.Scene.tilegen = bpy.props.PointerProperty(type=TILEGEN_PG_settings)
    bpy.types.WindowManager.tilegen_brush = bpy.props.PointerProperty(type=TILEGEN_PG_brush)
    bpy.types.VIEW3D_MT_object_context_menu.prepend(tile_panels.draw_context_menu)
    bpy.types.ASSETBROWSER_MT_context_menu.append(scatter_panels.draw_asset_menu)
    watch.start()
    if not bpy.app.background:
        for tool in (PaintTool, playtest_panels.ImpactTool):
            bpy.utils.register_tool(tool, separator=tool is PaintTool)
            _in_the_window.callback(bpy.utils.unregister_tool, tool)
        _in_the_window.callback(add_handler(overlay.draw_ground, "POST_VIEW"))
        _in_the_window.callback(add_handler(overlay.draw_values, "POST_PIXEL"))
    # bpy as a module hangs or crashes at exit while a package is registered.
    if not bpy.app.binary_path:
        atexit.register(unregister)


def unregister() -> None:
    if not TILEGEN_PG_settings.is_registered:
        return
    atexit.unregister(unregister)
    watch.stop()
    bpy.types.VIEW3D_MT_object_context_menu.remove(tile_panels.draw_context_menu)
    bpy.types.ASSETBROWSER_MT_context_menu.remove(scatter_panels.draw_asset_menu)
    _in_the_window.close()
    forget_icons()
    del bpy.types.Scene.tilegen, bpy.types.WindowManager.tilegen_brush
    for each in reversed(_CLASSES):
        bpy.utils.unregister_class(each)
