"""Opening a map for painting, or typing, beside the viewport."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Area, Context

from ...errors import InputError
from ...files.atomic import swap_outputs, write_files
from ...files.text import read_start
from ...maps.formats import file_format
from ...maps.writing import (
    MAP_VALUES,
    find_main_map,
    is_unfiled,
    map_contents,
    map_target,
    project_naming,
    require_paintable,
)
from ...project.project_file import is_preset_file
from ..data import journal
from ..data.outcome import Outcome
from . import pencil
from .keeping import keep_maps, open_image, open_text
from .open_maps import is_missing, make_readers, read_maps, read_texts
from .panel_settings import find_owner, read_panel_settings, write_panel
from .panel_types import read_panel_types

_RETRY_SECONDS, _MOST_RETRIES = 0.3, 20


def _ensure_map_file(context: Context, key: str) -> Path:
    """Return the path of the map under this key.

    If the project has no such map, one is first made from the values that stood in for it. A
    preset's is copied into the .blend.
    """
    settings, owner = read_panel_settings(context.scene), find_owner(context.scene)
    values = settings.to_keys()
    name = values[key] or find_main_map(values)
    has_folder = not (is_unfiled(name) or is_preset_file(name) or is_missing(owner, Path(name)))
    if values[key] and has_folder:
        read_start(Path(name), 1)
    elif not is_unfiled(values[key]):
        painted = read_maps(owner, settings)
        require_paintable(painted, settings)
        contents = map_contents(painted, settings, [MAP_VALUES[key]], read_texts(owner, settings))
        if has_folder:
            values[key] = str(map_target(values, key, contents[key]))
            project, warnings = project_naming(settings.to_keys(), values)
            files = {Path(values[key]): contents[key]} | project
            write_files(files, files)
            journal.warn(*warnings)
            swap_outputs()  # Blender is about to open it
        else:
            values = keep_maps(owner, values, contents)
        write_panel(context.scene, values)
    return Path(values[key])


def _open_editor(context: Context, kind: str) -> Area | None:
    """Return an open editor or a new split of the viewport, set to this kind. None if no window."""
    if bpy.app.background or context.area is None:
        return None
    areas = context.screen.areas
    area = next((other for other in areas if other.type in ("IMAGE_EDITOR", "TEXT_EDITOR")), None)
    if area is None:
        before = set(areas)
        bpy.ops.screen.area_split(direction="HORIZONTAL", factor=0.38)
        area = next(other for other in areas if other not in before)
    area.type = kind
    return area


def _set_up_editor(window: Any, area: Area, tries: Iterator[int]) -> float | None:
    """Fit the picture, and choose the pencil and our tab. As a timer, return when to retry.

    A new editor has no size, brush or tabs until it has been drawn.
    """
    if area not in list(window.screen.areas) or area.type != "IMAGE_EDITOR":
        return None
    regions = {region.type: region for region in area.regions}
    with bpy.context.temp_override(window=window, area=area, region=regions["WINDOW"]):
        bpy.ops.image.view_all(fit_view=True)
        if side := max(area.spaces.active.image.size):
            bpy.ops.image.view_zoom_ratio(ratio=0.8 * min(area.width, area.height) / side)
        ready = pencil.take_pencil(bpy.context)
    with suppress(AttributeError, TypeError):  # if it is still not drawn, or has no shelf
        regions["UI"].active_panel_category = "tilegen"
        area.spaces.active.show_region_asset_shelf = False
    area.tag_redraw()
    return None if ready or next(tries, None) is None else _RETRY_SECONDS


def open_map(context: Context, key: str) -> Outcome:
    """Open the map under this key in a Text Editor, or in an Image Editor ready to paint."""
    path, owner = _ensure_map_file(context, key), find_owner(context.scene)
    is_text = key == "maps.dispersion" or make_readers(owner).is_text(path)
    kind = "text" if is_text else file_format(path) if path.is_file() else "PNG"
    if kind not in ("text", "PNG", "BMP", "TGA", "JPEG") or path.suffix.lower() == ".asc":
        raise InputError(
            f"{path}: Blender would not paint it exactly. Click Save as Paintable Maps first, "
            "under Settings > Reading the Maps."
        )
    if kind == "text" and key == "maps.height":
        raise InputError(f"{path}: edit a grid of heights in a text editor, and save it.")
    if kind == "text":
        text = open_text(owner, path)
        if area := _open_editor(context, "TEXT_EDITOR"):
            area.spaces.active.text = text
        return Outcome(f"Opened {path.name}. Generate uses what you type, saved or not")
    image = open_image(owner, path)
    types = read_panel_types(context.scene)
    pencil.fill_palette(context, [kind.color for kind in types.values()])
    chosen = types.get(context.scene.tilegen.shown_type) or next(iter(types.values()))
    pencil.set_color(context, chosen.color if key == "maps.terrain" else (128, 128, 128))
    if area := _open_editor(context, "IMAGE_EDITOR"):
        space = area.spaces.active
        space.image, space.ui_mode, space.show_region_ui = image, "PAINT", True
        space.show_region_toolbar = False
        set_up = partial(_set_up_editor, context.window, area, iter(range(_MOST_RETRIES)))
        bpy.app.timers.register(set_up, first_interval=_RETRY_SECONDS)
    return Outcome(f"Opened {path.name}. Generate uses what you paint, saved or not")
