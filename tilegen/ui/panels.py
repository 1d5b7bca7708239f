"""The sidebar's tilegen tab."""

from pathlib import Path

from bpy.types import Context, Menu, Panel, UILayout

from ..errors import InputError
from ..maps.project import PRESETS, preset_names
from ..scene.draft import has_maps, read_draft
from ..scene.outcome import count
from ..scene.record import PROPERTY, read_record
from ..scene.tile import Tile, is_joined, terrain_block


def _title(name: str) -> str:
    return name.replace("_", " ").title()


class TILEGEN_MT_presets(Menu):
    bl_label = "Presets"
    bl_description = "Example worlds to start from"

    def draw(self, context: Context) -> None:
        for name in preset_names():
            self.layout.operator("tilegen.load_preset", text=_title(name)).name = name


class _Sidebar(Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "tilegen"

    def form(self) -> UILayout:
        column = self.layout.column()
        column.use_property_split = True
        column.use_property_decorate = False
        return column


class TILEGEN_PT_maps(_Sidebar):
    bl_label = "Maps"

    def draw(self, context: Context) -> None:
        layout, settings = self.layout, context.scene.tilegen
        folder = Path(settings.height_map).parent
        row = layout.row(align=True)
        preset = _title(folder.name) if folder.parent == PRESETS else "Presets"
        row.menu("TILEGEN_MT_presets", text=preset, icon="PRESET")
        row.operator("tilegen.load_project", text="", icon="FILEBROWSER")
        form = self.form()
        for name in ("height_map", "dispersion_map", "terrain_map", "seed"):
            form.prop(settings, name)
        button = layout.row()
        button.scale_y = 1.6
        button.operator("tilegen.generate", icon="RNDCURVE")
        if not has_maps(read_draft(context.scene)):
            layout.label(text="No maps yet: builds the island", icon="INFO")


class TILEGEN_PT_settings(_Sidebar):
    bl_label = "Settings"

    def draw(self, context: Context) -> None:
        settings, form = context.scene.tilegen, self.form()
        for name in ("tile_size", "resolution", "height_scale"):
            form.prop(settings, name)
        for name, heading in (("sea_level", "Sea Level"), ("snow_level", "Snow Level")):
            row = form.row(heading=heading)
            row.prop(settings, f"has_{name}", text="")
            level = row.row()
            level.enabled = getattr(settings, f"has_{name}")
            level.prop(settings, name, text="")
        form.prop(settings, "drainage")


class TILEGEN_PT_more_settings(_Sidebar):
    bl_label = "More"
    bl_parent_id = "TILEGEN_PT_settings"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        form = self.form()
        for name in ("height_offset", "dictionary", "unknown_colors"):
            form.prop(context.scene.tilegen, name)


class TILEGEN_PT_stages(_Sidebar):
    bl_label = "Stages"

    def draw(self, context: Context) -> None:
        grid = self.layout.grid_flow(row_major=True, columns=2, even_columns=True, align=True)
        grid.operator("tilegen.blockout", text="1 Blockout")
        grid.operator("tilegen.detail", text="2 Detail")
        grid.operator("tilegen.stitch", text="3 Stitch").only_selected = False
        grid.operator("tilegen.blur", text="4 Blur").only_selected = False
        form = self.form()
        for name in ("border_method", "blur"):
            form.prop(context.scene.tilegen, name)


def _describe(tile: Tile) -> dict[str, str]:
    world = read_record(terrain_block(tile.obj)).world
    x, y = tile.key
    return {
        "Position": f"x {x}, y {y}",
        "Type": world.type_of(tile.key).name,
        "Level": f"{world.level[y, x]:.6g} m",
        "Dispersion": f"-{world.below[y, x]:.4g} / +{world.above[y, x]:.4g} m",
        "Variant": str(tile.variant),
    }


class TILEGEN_PT_tiles(_Sidebar):
    bl_label = "Selected Tiles"

    def draw(self, context: Context) -> None:
        layout, active = self.layout, context.view_layer.objects.active
        facts = layout.column(align=True)
        if tile := Tile.of(active):
            try:
                for name, value in _describe(tile).items():
                    row = facts.split(factor=0.42)
                    row.label(text=name)
                    row.label(text=value, translate=False)
            except InputError:
                facts.label(text="Made by a newer tilegen", icon="ERROR")
        elif is_joined(active):
            facts.label(text=f"{count(len(active[PROPERTY]['parts']))}, joined")
        else:
            facts.label(text="Click a tile to see it here")
        button = layout.row()
        button.scale_y = 1.3
        button.operator("tilegen.regenerate", icon="FILE_REFRESH")
        grid = layout.grid_flow(row_major=True, columns=2, even_columns=True, align=True)
        for name in ("stitch", "blur", "join", "split"):
            grid.operator(f"tilegen.{name}")


class TILEGEN_PT_pictures(_Sidebar):
    bl_label = "Pictures"

    def draw(self, context: Context) -> None:
        column = self.layout.column(align=True)
        column.operator("tilegen.set_up_render", icon="OUTLINER_OB_CAMERA")
        column.operator("tilegen.save_shaded_map", icon="IMAGE_DATA")


PANELS = (
    TILEGEN_MT_presets,
    TILEGEN_PT_maps,
    TILEGEN_PT_settings,
    TILEGEN_PT_more_settings,
    TILEGEN_PT_stages,
    TILEGEN_PT_tiles,
    TILEGEN_PT_pictures,
)
