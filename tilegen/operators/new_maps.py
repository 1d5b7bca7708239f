"""New Maps: blank ones to paint on, or made-up ones that are chosen by their pictures."""

from dataclasses import replace

from bpy.props import EnumProperty, FloatProperty, IntProperty
from bpy.types import Context, Event, UILayout

from ..blender.actions.project_files import start_blank_maps, start_made_up_maps, start_new_maps
from ..blender.data.outcome import Outcome
from ..blender.project.panel_settings import has_maps, read_panel
from ..blender.terrain.selection import find_member
from ..maps.layouts import LAYOUTS
from ..maps.made_up import LEAST_METRES, MOST_METRES, USUAL_METRES, make_up_maps
from ..option import as_typed
from ..project.settings import OPTIONS
from ..steps import Steps
from ..viewport.icons import ensure_map_icon
from .base import TerrainOperator, make_file_property
from .painting import take_brush
from .project import TomlOperator
from .stages import generate_anew

_SHOWN = 6
_TILE_SIZE = OPTIONS["grid.tile_size"]


class TILEGEN_OT_new_maps(TomlOperator):
    bl_idname = "tilegen.new_maps"
    bl_label = "New Maps in a Folder"
    bl_description = "Write three matching maps of a level plain, and a project file for them"

    filepath: make_file_property("The project file to write; the maps go beside it", "world.toml")
    columns: IntProperty(name="Columns", description="Tiles from west to east", default=16, min=1)
    rows: IntProperty(name="Rows", description="Tiles from north to south", default=16, min=1)

    def run(self, context: Context) -> Outcome:
        return start_new_maps(context.scene, self.path(), self.columns, self.rows)


def _set_page(keys: TerrainOperator, page: int) -> None:
    keys.seed = (page - 1) * _SHOWN + (keys.seed - 1) % _SHOWN + 1


def _set_picture(keys: TerrainOperator, number: int) -> None:
    keys.seed = (keys.page - 1) * _SHOWN + number + 1


class TILEGEN_OT_start_maps(TerrainOperator):
    bl_idname = "tilegen.start_maps"
    bl_label = "New Maps"
    bl_description = "Start from an open sea, a level plain or a made-up landscape, and paint on it"
    bl_options = {"UNDO"}
    builds = True

    ground: EnumProperty(
        name="Ground",
        description="What the maps begin as",
        items=[
            ("SEA", "Sea", "Open sea, for islands"),
            ("PLAIN", "Plain", "A level plain"),
            *((name.upper(), name.title(), "Made up from a seed") for name in LAYOUTS),
        ],
    )
    columns: IntProperty(name="Columns", description="Tiles from west to east", default=16, min=1)
    rows: IntProperty(name="Rows", description="Tiles from north to south", default=16, min=1)
    tile_size: FloatProperty(
        name="Tile (m)",
        description="The side of one tile of a sea or a plain, in metres",
        default=_TILE_SIZE.default,
        min=_TILE_SIZE.low,
        max=_TILE_SIZE.high,
        precision=0,
        step=1600,
        options={"SKIP_SAVE"},
    )
    size: FloatProperty(
        name="Metres Across",
        description="The side of a made-up map",
        default=USUAL_METRES,
        min=LEAST_METRES,
        max=MOST_METRES,
        precision=0,
        step=25_600,
    )
    seed: IntProperty(name="Seed", description="Another one makes up another map", default=1)
    page: IntProperty(
        name="Page",
        description="Each has other maps",
        min=1,
        max=1_000_000,
        get=lambda keys: (keys.seed - 1) // _SHOWN + 1,
        set=_set_page,
        options={"HIDDEN", "SKIP_SAVE"},
    )
    picture: EnumProperty(
        name="Map",
        description="The one to start from",
        items=[(str(number), "", "") for number in range(_SHOWN)],
        get=lambda keys: (keys.seed - 1) % _SHOWN,
        set=_set_picture,
        options={"HIDDEN", "SKIP_SAVE"},
    )

    def invoke(self, context: Context, event: Event) -> set[str]:
        if not has_maps(panel := read_panel(context.scene)) and _TILE_SIZE.key in panel:
            self.tile_size = panel[_TILE_SIZE.key]
        return context.window_manager.invoke_props_dialog(self, width=440, confirm_text="Create")

    def _draw_pictures(self, layout: UILayout) -> None:
        grid = layout.grid_flow(row_major=True, columns=_SHOWN // 2, even_columns=True)
        for number in range(_SHOWN):
            cell, seed = grid.column(), (self.page - 1) * _SHOWN + number + 1
            cell.template_icon(ensure_map_icon(self.ground.lower(), seed, self.size), scale=6.5)
            cell.prop_enum(self, "picture", str(number), text=f"Seed {seed}")

    def draw(self, context: Context) -> None:
        grid = self.layout.grid_flow(row_major=True, columns=4, even_columns=True, align=True)
        grid.prop(self, "ground", expand=True)
        is_made_up, row = self.ground.lower() in LAYOUTS, self.layout.row(align=True)
        for name in ("size", "page") if is_made_up else ("columns", "rows", "tile_size"):
            row.prop(self, name)
        if is_made_up:
            self._draw_pictures(self.layout)
        else:
            width, depth = self.columns * self.tile_size, self.rows * self.tile_size
            self.layout.label(text=f"{width:,.0f} x {depth:,.0f} m", icon="GRID")
        if find_member(context.scene):
            self.layout.label(text="A terrain that holds work stays, beside this one", icon="INFO")

    def work(self, context: Context) -> Steps[Outcome]:
        take_brush(context)  # now, while the context is still the viewport's
        if (name := self.ground.lower()) in LAYOUTS:
            start_made_up_maps(context.scene, make_up_maps(name, self.seed, self.size))
        else:
            size = (
                as_typed(self.tile_size) if self.properties.is_property_set("tile_size") else None
            )
            start_blank_maps(context.scene, self.columns, self.rows, name == "sea", size)
        outcome = yield from generate_anew(context, self.audience)
        return replace(outcome, message="Choose a type, and drag over the map to paint it")
