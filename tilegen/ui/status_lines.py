"""What the panel has to say, in two lines that keep their height so that no button moves."""

import re
import textwrap

from bpy.types import Context, Panel, UILayout

from ..blender.data.tile import get_block
from ..blender.features.stored import read_verdicts
from ..blender.project.panel_settings import has_maps, read_panel
from ..blender.terrain.selection import find_member
from ..features.common.contract import Verdict
from ..maps.terrain_map import UnknownColors
from ..maps.tile_counts import TooManyTiles
from ..maps.writing import is_unfiled
from ..project.project_file import is_preset_file
from . import watch
from .layout import draw_lines, wrap

_LINES, _POPOVER_LETTERS = 2, 50
_MOST_REPORTS = 5
"""Of broken promises. Their own panel lists the rest."""


def read_active_verdicts(context: Context) -> dict[str, Verdict]:
    block = get_block(find_member(context.scene))
    return read_verdicts(block) if block else {}


def _can_save_maps(context: Context) -> bool:
    """Return whether any map is unsaved, and they have files of the user's to go to."""
    height = context.scene.tilegen.height_map
    return bool(watch.memory.status.unsaved) and not (is_unfiled(height) or is_preset_file(height))


def _list_messages(context: Context) -> list[tuple[str, str]]:
    """Return each message and its icon, the most pressing first."""
    status, verdicts = watch.memory.status, read_active_verdicts(context)
    broken = [f"{name}: {each.report}" for name, each in verdicts.items() if not each.met]
    messages = [
        # The folder would fill both lines.
        (re.sub(r"^[^,]*?[/\\](?=[^/\\]*[:,] )", "", status.error), "ERROR"),
        (", ".join(status.changes), "INFO"),
        (status.estimate, "MEMORY"),
        *((report, "ERROR") for report in broken[:_MOST_REPORTS]),
    ]
    if not has_maps(read_panel(context.scene)):
        messages.append(("With no maps chosen, this builds an island", "INFO"))
    if _can_save_maps(context):
        messages.append((f"Unsaved: {', '.join(status.unsaved)}", "FILE_TICK"))
    messages.append((status.size, "GRID"))
    if status.unsaved and not _can_save_maps(context):
        messages.append(("The maps are in the .blend until Save Project", "FILE_BLEND"))
    return [(text, icon) for text, icon in messages if text]


def draw_status(layout: UILayout, context: Context) -> None:
    """Draw the start of the most pressing message, and a button that shows them all."""
    text, icon = next(iter(_list_messages(context)), ("", "INFO"))
    row = layout.row()
    row.alert = icon == "ERROR"
    button = row.row()
    button.ui_units_x, button.scale_y = 1.7, 1.6
    button.popover("TILEGEN_PT_messages", text="", icon=icon)
    lines = wrap(context, text, spare=15, most=_LINES)
    draw_lines(row, lines + [""] * (_LINES - len(lines)))


def draw_generate(layout: UILayout, context: Context) -> UILayout:
    """Draw the Generate button and the status under it. Return the button's row."""
    row = layout.row(align=True)
    row.operator("tilegen.generate", icon="RNDCURVE")
    if find_member(context.scene):
        live = row.row(align=True)
        live.ui_units_x = 2
        live.prop(context.scene.tilegen, "live", toggle=True)
    draw_status(layout, context)
    return row


def draw_saving(layout: UILayout, context: Context) -> None:
    """Draw the buttons for maps that differ from their files."""
    row = layout.row(align=True)
    row.enabled = _can_save_maps(context)
    row.operator("tilegen.save_painting", icon="FILE_TICK")
    row.operator("tilegen.discard_painting", icon="X")


class TILEGEN_PT_messages(Panel):
    bl_space_type, bl_region_type = "VIEW_3D", "HEADER"
    bl_label = "Messages"
    bl_description = "Show all messages in full, with the buttons that answer them"
    bl_ui_units_x = 17

    def draw(self, context: Context) -> None:
        layout, settings, status = self.layout, context.scene.tilegen, watch.memory.status
        for text, icon in _list_messages(context):
            draw_lines(layout, textwrap.wrap(text, _POPOVER_LETTERS), icon)
        row = layout.row(align=True)
        if status.cause is UnknownColors:
            row.operator("tilegen.add_unknown_colors", text="Add as Types")
            row.prop_enum(settings, "unknown_colors", "nearest", text="Use Nearest")
        elif status.cause is TooManyTiles:
            row.prop(settings, "has_tiles", text="Reduce", toggle=True)
            row.prop(settings, "direct", toggle=True)
        if _can_save_maps(context):
            draw_saving(layout, context)
