"""What the panels share."""

import textwrap

from bpy.types import Context, Panel, PropertyGroup, UILayout

from ..blender.project.panel_settings import read_panel
from ..blender.project.panel_types import read_panel_types
from ..blender.terrain.selection import find_member
from ..errors import InputError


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
        """Add and return a column that shows each property's label to its left."""
        column = self.layout.column()
        column.use_property_split = True
        column.use_property_decorate = False
        return column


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


def paragraph(layout: UILayout, context: Context, text: str, icon: str) -> None:
    """Draw text as labels wrapped to the panel's width, since Blender's labels do not wrap."""
    letters = max(int((context.region.width / context.preferences.system.ui_scale - 75) / 6.2), 12)
    column = layout.column(align=True) if text else layout
    for number, line in enumerate(textwrap.wrap(text, letters)):
        column.scale_y = 0.8
        column.label(text=line, icon="BLANK1" if number else icon, translate=False)
