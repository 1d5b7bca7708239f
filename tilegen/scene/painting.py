"""Opening a map for painting, or typing, beside the viewport."""

from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Area, Context

from ..maps.dictionary import Color
from ..maps.files import read_start
from ..maps.output import png_bytes, write_files
from ..maps.painted import read_painted
from ..maps.writing import dispersion_bytes, map_target, require_own
from ..surface.paint import linear, srgb
from . import journal
from .draft import draft_settings, write_draft
from .images import as_stored, opened, readers
from .outcome import Outcome
from .type_draft import draft_types

_PALETTE = "Terrain Types"


def _map_file(context: Context, key: str) -> Path:
    """A map that was left out is written first, as what stands in for it."""
    settings = draft_settings(context.scene)
    values = settings.to_keys()
    require_own(values, key)
    if not values[key]:
        painted = read_painted(settings, readers())
        data = dispersion_bytes(painted.dispersion)
        if key == "maps.terrain":
            world = painted.world(replace(settings, changes={}))
            colors = np.array([kind.color for kind in world.types], np.uint8)
            data = png_bytes(colors[world.type_index])
        values[key] = str(map_target(values, key))
        write_draft(context.scene, values)
        write_files({Path(values[key]): data})
    read_start(Path(values[key]), 1)
    return Path(values[key])


def _editor(context: Context, kind: str) -> Area | None:
    """One that is open, or else a new one split off the viewport."""
    if bpy.app.background or context.area is None:
        return None
    areas = context.screen.areas
    area = next((each for each in areas if each.type in ("IMAGE_EDITOR", "TEXT_EDITOR")), None)
    if area is None:
        before = set(areas)
        bpy.ops.screen.area_split(direction="VERTICAL", factor=0.42)
        area = next(each for each in areas if each not in before)
    area.type = kind
    return area


def _brush_color(color: Color) -> tuple[float, ...]:
    """Brush colours are linear from Blender 5, and sRGB before."""
    return tuple(linear(color)[:3] if bpy.app.version >= (5, 0, 0) else np.array(color) / 255)


def _unified(context: Context) -> Any:
    tools = context.tool_settings
    return (tools.image_paint if bpy.app.version >= (5, 0, 0) else tools).unified_paint_settings


def brush_grey(context: Context) -> float:
    unified, brush = _unified(context), context.tool_settings.image_paint.brush
    color = np.array((brush if brush and not unified.use_unified_color else unified).color)
    return float((srgb(color) if bpy.app.version >= (5, 0, 0) else color).mean())


def use_pencil(context: Context, color: Color | None = None) -> None:
    """Whole pixels of exactly the brush's colour."""
    paint, unified = context.tool_settings.image_paint, _unified(context)
    paint.dither = 0
    for owner in filter(None, (paint.brush, unified)):
        owner.size, owner.strength = 1, 1
        if color:
            owner.color = _brush_color(color)
    if brush := paint.brush:
        brush.blend, brush.use_paint_antialiasing = "MIX", False
        brush.use_pressure_size = brush.use_pressure_strength = False
        falloff = (
            "curve_distance_falloff_preset" if bpy.app.version >= (5, 0, 0) else "curve_preset"
        )
        setattr(brush, falloff, "CONSTANT")


def _fill_palette(context: Context) -> None:
    palette = bpy.data.palettes.get(_PALETTE) or bpy.data.palettes.new(_PALETTE)
    journal.assign(context.tool_settings.image_paint, palette=palette)
    palette.colors.clear()
    for kind in draft_types(context.scene).values():
        palette.colors.new().color = _brush_color(kind.color)


def _once_drawn(window: Any, area: Area) -> None:
    """A new editor has no size, brush or tabs until then."""
    if area not in list(window.screen.areas) or area.type != "IMAGE_EDITOR":
        return
    regions = {region.type: region for region in area.regions}
    with bpy.context.temp_override(window=window, area=area, region=regions["WINDOW"]):
        bpy.ops.image.view_all(fit_view=True)
        use_pencil(bpy.context)
    with suppress(AttributeError, TypeError):  # if it is still not drawn
        regions["UI"].active_panel_category = "tilegen"
    area.tag_redraw()


def open_map(context: Context, key: str) -> Outcome:
    path = _map_file(context, key)
    if key == "maps.dispersion":
        text = next(iter(opened("texts", path)), None) or bpy.data.texts.load(str(path))
        if area := _editor(context, "TEXT_EDITOR"):
            area.spaces.active.text = text
        return Outcome(f"Opened {path.name}. Update uses what you type, saved or not")
    image = next(iter(opened("images", path)), None)
    if image is None:
        image = bpy.data.images.load(str(path))
        if image.is_float:
            as_stored(image)
    _fill_palette(context)
    if area := _editor(context, "IMAGE_EDITOR"):
        space = area.spaces.active
        space.image, space.ui_mode, space.show_region_ui = image, "PAINT", True
        space.show_region_toolbar = False
        bpy.app.timers.register(partial(_once_drawn, context.window, area), first_interval=0.3)
    return Outcome(f"Opened {path.name}. Update uses what you paint, saved or not")
