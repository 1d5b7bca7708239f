"""What the panels share."""

import textwrap

from bpy.types import Context, Panel, PropertyGroup, UILayout

from ..blender.project.panel_settings import read_panel
from ..blender.project.panel_types import read_panel_types
from ..blender.terrain.selection import find_member
from ..errors import InputError

_MARGIN_PIXELS, _LETTER_PIXELS = 70, 6.0


def unreadable(context: Context) -> str:
    """Return why the panel's settings cannot be shown, if a newer tilegen stored them."""
    try:
        read_panel(context.scene)
    except InputError as error:
        return str(error)
    return ""


def dictionary_problem(context: Context) -> str:
    """Return the error that reading the panel's types raises, or "" if there is none."""
    try:
        read_panel_types(context.scene)
    except InputError as error:
        return str(error)
    return ""


class Sidebar(Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "tilegen"

    @classmethod
    def poll(cls, context: Context) -> bool:
        return not unreadable(context)

    def form(self) -> UILayout:
        return make_form(self.layout)


class TerrainSidebar(Sidebar):
    """The base of panels that show only once there is a terrain."""

    @classmethod
    def poll(cls, context: Context) -> bool:
        return find_member(context.scene) is not None and not unreadable(context)


class TypesSidebar(Sidebar):
    """The base of panels that show only while the dictionary can be read."""

    @classmethod
    def poll(cls, context: Context) -> bool:
        return not dictionary_problem(context)


def draw_fields(layout: UILayout, owner: PropertyGroup, *names: str) -> None:
    for name in names:
        layout.prop(owner, name)


def title(name: str) -> str:
    return name.replace("_", " ").title()


def wrap(context: Context, text: str, spare: int = 0, most: int | None = None) -> list[str]:
    """Return text in lines that fit beside an icon, since Blender's labels do not wrap.

    `spare` pixels stay free, and what is beyond the `most` lines is left out.
    """
    pixels = context.region.width / context.preferences.system.ui_scale - _MARGIN_PIXELS - spare
    letters = max(int(pixels / _LETTER_PIXELS), 12)
    return textwrap.wrap(text, letters, max_lines=most, placeholder="…")


def draw_lines(layout: UILayout, lines: list[str], icon: str = "NONE") -> None:
    column = layout.column(align=True)
    column.scale_y = 0.8
    for number, line in enumerate(lines):
        shown = "BLANK1" if number and icon != "NONE" else icon
        column.label(text=line, icon=shown, translate=False)


def paragraph(layout: UILayout, context: Context, text: str, icon: str) -> None:
    draw_lines(layout, wrap(context, text), icon)


def explain_dispersion(layout: UILayout) -> None:
    lines = ["Dispersion is roughness: metres", "below and above a tile's level"]
    draw_lines(layout, lines, "QUESTION")


def make_form(layout: UILayout) -> UILayout:
    """Add and return a column that shows each property's label to its left."""
    column = layout.column()
    column.use_property_split, column.use_property_decorate = True, False
    return column


def make_grid(layout: UILayout) -> UILayout:
    """Add and return a grid of two buttons to a row."""
    return layout.grid_flow(row_major=True, columns=2, even_columns=True, align=True)


def draw_optional(form: UILayout, settings: PropertyGroup, name: str) -> None:
    """Draw an optional setting as a checkbox and its value."""
    row = form.row(heading=settings.bl_rna.properties[name].name)
    row.prop(settings, f"has_{name}", text="")
    value = row.row(align=True)
    value.enabled = getattr(settings, f"has_{name}")
    for index in (0, 1) if settings.bl_rna.properties[name].is_array else (-1,):
        value.prop(settings, name, text="", index=index)
