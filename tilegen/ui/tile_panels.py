"""The sidebar's panels for the selected tiles."""

from bpy.types import Context, Menu, Object, UILayout

from ..blender.data import attributes
from ..blender.data.mesh import is_intact
from ..blender.data.outcome import count
from ..blender.data.record import PROPERTY, read_record
from ..blender.data.tile import Tile, get_block, is_joined
from ..blender.project.panel_settings import read_panel
from ..blender.project.panel_types import read_panel_types
from ..blender.terrain.selection import find_member, list_selected
from ..errors import InputError
from ..look.channels import GENERATED
from ..project.overrides import OVERRIDABLE, tile_setting
from ..viewport.brush import format_metres
from .layout import Sidebar, TerrainSidebar, make_grid


class TILEGEN_MT_override_type(Menu):
    bl_label = "Type"
    bl_description = "Set the type of all selected tiles, whatever the terrain map says"

    def draw(self, context: Context) -> None:
        self.layout.operator_context = "INVOKE_DEFAULT"
        for name in read_panel_types(context.scene):
            self.layout.operator("tilegen.override", text=name, translate=False).type = name


class TILEGEN_MT_select(Menu):
    bl_label = "Select"
    bl_description = "Select tiles by what they are"

    def draw(self, context: Context) -> None:
        for text in ("Edited", "Locked", "Overridden"):
            self.layout.operator("tilegen.select", text=text).by = text.upper()
        self.layout.separator()
        if block := get_block(find_member(context.scene)):
            for kind in read_record(block).painted.types:
                button = self.layout.operator("tilegen.select", text=kind.name, translate=False)
                button.by, button.type = "TYPE", kind.name


def _row(layout: UILayout, label: str) -> UILayout:
    """Add a labelled row, and return the layout to the right of the label."""
    split = layout.split(factor=0.36)
    split.label(text=label)
    return split.row(align=True)


def _variant_text(tile: Tile, resolution: int, tile_size: float) -> str:
    if tile.obj.mode != "OBJECT":  # its mesh cannot be read
        return str(tile.variant)
    if not is_intact(tile.mesh, resolution):
        return "remodelled"
    is_sculpted = tile.read_edits(tile_size, None).any()
    return f"{tile.variant}, sculpted" if is_sculpted else str(tile.variant)


def _draw_heights(layout: UILayout, tile: Tile, asked: tuple[float, float, float]) -> None:
    """Show the lowest, mean and highest ground as asked and as built, without hand edits."""
    rows = {"Asked": asked}
    if tile.obj.mode == "OBJECT" and GENERATED in tile.mesh.attributes:
        ground = attributes.read(tile.mesh, GENERATED)
        rows["Got"] = (ground.min(), ground.mean(), ground.max()) if ground.size else asked
    decimals = int(asked[2] - asked[0] < 20 and abs(asked[1]) < 900)  # or the row is too long
    for label, heights in rows.items():
        text = " / ".join(f"{each:.{decimals}f}" for each in heights)
        _row(layout, label).label(text=f"{text} m")


def _draw_tile(layout: UILayout, context: Context, tile: Tile) -> None:
    world, (x, y) = read_record(get_block(tile.obj)).world, tile.key
    _row(layout, "Position").label(text=f"x {x}, y {y}")
    if world.direct or not world.contains(tile.key):
        return
    rows = {name: _row(layout, name.title()) for name in OVERRIDABLE}
    level, below, above = (float(each[y, x]) for each in (world.level, world.below, world.above))
    kind = world.type_of(tile.key)
    rows["type"].menu("TILEGEN_MT_override_type", text=kind.name, translate=False)
    rows["level"].operator("tilegen.override", text=f"{level:.6g} m").level = level
    button = rows["dispersion"].operator(
        "tilegen.override", text=f"{format_metres(below)} m down, {format_metres(above)} up"
    )
    button.dispersion = f"{below:g}/{above:g}"
    for name, row in rows.items():
        if tile_setting(tile.key, name) in read_panel(context.scene):
            row.operator("tilegen.clear_overrides", text="", icon="X").only = name.upper()
    _draw_heights(layout, tile, (level - below, level, level + above))
    settings = world.settings
    _row(layout, "Variant").label(text=_variant_text(tile, settings.resolution, settings.tile_size))


def _shown_object(context: Context) -> Object | None:
    """Return the selected ground that the panel describes: the active object, if it is some."""
    active = context.view_layer.objects.active
    selected = list_selected(context)
    return active if active in selected else next(iter(selected), None)


def _draw_lock(layout: UILayout, tile: Tile | None) -> None:
    if tile and tile.locked:
        layout.operator("tilegen.unlock", icon="LOCKED", depress=True)
    else:
        layout.operator("tilegen.lock", icon="UNLOCKED")


def draw_context_menu(menu: Menu, context: Context) -> None:
    """Head the viewport's right-click menu with what is done to tiles most."""
    if shown := _shown_object(context):
        layout = menu.layout.column()
        layout.operator_context = "INVOKE_DEFAULT"
        layout.operator("tilegen.regenerate", icon="FILE_REFRESH")
        layout.operator_menu_enum("tilegen.regenerate", "shape", text="Regenerate As")
        layout.operator("tilegen.choose_variant", icon="IMGDISPLAY")
        layout.operator("tilegen.previous_variant", icon="TRIA_LEFT")
        _draw_lock(layout, Tile.of(shown))
        layout.separator()


class TILEGEN_PT_tiles(TerrainSidebar):
    """It follows the tools' panels, since its height changes with the selection."""

    bl_label = "Selected Tiles"
    bl_order = 8

    def draw(self, context: Context) -> None:
        layout, active = self.layout, _shown_object(context)
        if active is None:
            row = layout.split(factor=0.6)
            row.label(text="Click a tile")
            row.menu("TILEGEN_MT_select")
            return
        row, tile = layout.row(align=True), Tile.of(active)
        row.scale_y = 1.3
        row.operator("tilegen.previous_variant", text="", icon="TRIA_LEFT")
        row.operator("tilegen.regenerate")
        row.operator_menu_enum("tilegen.regenerate", "shape", text="", icon="DOWNARROW_HLT")
        layout.operator("tilegen.choose_variant", icon="IMGDISPLAY")
        row = layout.row(align=True)
        _draw_lock(row, tile)
        row.menu("TILEGEN_MT_select")
        facts = layout.column(align=True)
        if tile:
            try:
                _draw_tile(facts, context, tile)
            except InputError:
                facts.label(text="Made by a newer tilegen", icon="ERROR")
        elif is_joined(active):
            facts.label(text=f"{count(len(active[PROPERTY]['parts']))}, joined")


class TILEGEN_PT_more_for_tiles(Sidebar):
    bl_label = "More"
    bl_parent_id = "TILEGEN_PT_tiles"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        grid = make_grid(self.layout)
        for name in ("join", "split", "stitch", "blur"):
            grid.operator(f"tilegen.{name}")
        row = _row(self.layout, "Viewport")
        for name in ("full_view", "focus_view", "coarsen_view"):
            row.operator(f"tilegen.{name}")
        column = self.layout.column(align=True)
        column.operator("tilegen.regenerate", text="Regenerate with Borders").borders = True
        for name in ("carve_afresh", "drop_edits", "clear_overrides", "write_overrides"):
            column.operator(f"tilegen.{name}")
