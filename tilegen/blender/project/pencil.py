"""A brush that paints whole pixels of exactly its colour, and the types as a palette."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Brush, Context

from ...project.colors import Color, linear, to_srgb
from ..data import journal

_NAME = "Map Pencil"
_PALETTE = "Terrain Types"
_OVERSHOOT = 10_000
_IS_BLENDER_5 = bpy.app.version >= (5, 0, 0)


def _convert_color(color: Color) -> tuple[float, ...]:
    """Convert a colour for a brush: linear from Blender 5, and sRGB before."""
    return tuple(linear(color)[:3] if _IS_BLENDER_5 else np.array(color) / 255)


def _get_unified_settings(context: Context) -> Any:
    tools = context.tool_settings
    return (tools.image_paint if _IS_BLENDER_5 else tools).unified_paint_settings


def _get_sharing_owner(context: Context, brush: Brush | None) -> Any:
    """Return the owner of the switches for the shared size and colour: the brush, from 5.3 on."""
    return brush if hasattr(brush, "use_unified_size") else _get_unified_settings(context)


def _harden_falloff(mapping: Any) -> None:
    """Make a falloff curve drop from 1 to 0 at 60% of the radius.

    The smallest radius is one pixel, which would otherwise paint three or four at a click. Blender
    interpolates a table of the curve and then clips it, so the drop starts and ends far beyond 1
    and 0. Else a pixel at just that distance would be blended.
    """
    points = mapping.curves[0].points
    while len(points) > 2:
        points.remove(points[1])
    points[0].location, points[1].location = (0, _OVERSHOOT), (1, -0.7 * _OVERSHOOT)
    points.new(0.6, _OVERSHOOT)
    points.new(0.601, -0.7 * _OVERSHOOT)
    for point in points:
        point.handle_type, point.select = "VECTOR", False  # Blender clips those that are selected
    mapping.update()


def ensure_pencil() -> Brush:
    """Return the one-pixel brush, creating it if the file has none."""
    if not (brush := bpy.data.brushes.get((_NAME, None))):
        brush = bpy.data.brushes.new(_NAME, mode="TEXTURE_PAINT")
        brush.size = 2 if _IS_BLENDER_5 else 1  # a diameter in Blender 5, and a radius before
        brush.strength, brush.use_paint_antialiasing = 1, False
        brush.use_pressure_size = brush.use_pressure_strength = brush.use_space_attenuation = False
        if bpy.app.version >= (4, 3, 0):  # from then, only an asset can be the active brush
            brush.asset_mark()
    falloff = "curve_distance_falloff" if _IS_BLENDER_5 else "curve"
    if getattr(brush, falloff).curves[0].points[0].location[1] != _OVERSHOOT:  # new, or changed
        setattr(brush, f"{falloff}_preset", "CUSTOM")
        _harden_falloff(getattr(brush, falloff))
    return brush


def take_pencil(context: Context) -> bool:
    """Make the pencil the active brush of an Image Editor, and return whether that worked.

    It fails until Blender has listed the new asset, so the caller should try again.
    """
    paint, brush = context.tool_settings.image_paint, ensure_pencil()
    sharing = _get_sharing_owner(context, brush)
    sharing.use_unified_size = sharing.use_unified_strength = False
    paint.dither = 0
    if bpy.app.version < (4, 3, 0):
        paint.brush = brush
    elif paint.brush != brush and not bpy.app.background:  # where activating crashes
        with suppress(RuntimeError):
            bpy.ops.brush.asset_activate(
                asset_library_type="LOCAL", relative_asset_identifier=str(Path("Brush", _NAME))
            )
    return paint.brush == brush


def set_color(context: Context, color: Color) -> None:
    ensure_pencil().color = _get_unified_settings(context).color = _convert_color(color)


def read_grey(context: Context) -> float:
    """Return the brush's colour as an sRGB grey from 0 to 1."""
    unified, brush = _get_unified_settings(context), context.tool_settings.image_paint.brush
    is_shared = not brush or _get_sharing_owner(context, brush).use_unified_color
    color = np.array((unified if is_shared else brush).color)
    return float((to_srgb(color) if _IS_BLENDER_5 else color).mean())


def fill_palette(context: Context, colors: Iterable[Color]) -> None:
    palette = bpy.data.palettes.get(_PALETTE) or bpy.data.palettes.new(_PALETTE)
    journal.assign(context.tool_settings.image_paint, palette=palette)
    palette.colors.clear()
    for color in colors:
        palette.colors.new().color = _convert_color(color)
