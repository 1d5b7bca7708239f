"""The sidebar's panels and the toolbar's tool for trying a level out."""

from bpy.types import Context, UILayout, WorkSpaceTool

from ..blender.data.marks import PROFILE
from ..blender.terrain.selection import find_member
from ..viewport import walkability
from .layout import Sidebar, TerrainSidebar


def _draw_impact(layout: UILayout, context: Context) -> None:
    keys = context.scene.tilegen.playtest
    for name in ("depth", "radius", "falloff", "refine"):
        if name != "falloff" or not keys.radius:
            layout.prop(keys, name)


class ImpactTool(WorkSpaceTool):
    bl_space_type, bl_context_mode = "VIEW_3D", "OBJECT"
    bl_idname = "tilegen.impact_tool"
    bl_label = "Impact"
    bl_description = "Click the terrain to push it in, along your line of sight"
    bl_icon = "ops.transform.push_pull"
    bl_cursor = "PAINT_CROSS"
    bl_keymap = (("tilegen.impact", {"type": "LEFTMOUSE", "value": "PRESS"}, None),)

    @staticmethod
    def draw_settings(context: Context, layout: UILayout, tool: object) -> None:
        _draw_impact(layout, context)


def _is_profile(context: Context) -> bool:
    active = context.view_layer.objects.active
    return bool(active) and PROFILE in active


class TILEGEN_PT_playtest(TerrainSidebar):
    bl_label = "Playtest"
    bl_order = 5
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: Context) -> bool:
        return super().poll(context) or _is_profile(context)  # which needs no terrain

    def draw(self, context: Context) -> None:
        if not super().poll(context):
            return
        row = self.layout.row()
        row.scale_y = 1.3
        row.operator("tilegen.test_drive", text="Walk", icon="ARMATURE_DATA").on_foot = True
        is_shown = walkability.is_shown()
        text = "Hide Walkability" if is_shown else "Show Walkability"
        self.layout.operator("tilegen.walkability", text=text, depress=is_shown).show = not is_shown
        self.form().prop(context.scene.tilegen.playtest, "slope")


class TILEGEN_PT_tank(TerrainSidebar):
    bl_label = "Tank and Impacts"
    bl_parent_id = "TILEGEN_PT_playtest"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        row = self.layout.row(align=True)
        row.operator("tilegen.test_drive", icon="AUTO")
        tool = context.workspace.tools.from_space_view3d_mode("OBJECT")
        is_active = bool(tool and tool.idname == ImpactTool.bl_idname)
        button = row.operator("wm.tool_set_by_id", text="Impact Tool", depress=is_active)
        button.name = "builtin.select_box" if is_active else ImpactTool.bl_idname
        _draw_impact(self.form(), context)


class TILEGEN_PT_profiles(Sidebar):
    bl_label = "Side-View Profiles"
    bl_parent_id = "TILEGEN_PT_playtest"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Context) -> None:
        column = self.layout.column(align=True)
        column.operator("tilegen.add_profile", icon="RNDCURVE")
        if find_member(context.scene):
            column.operator("tilegen.cut_profile", icon="SCULPTMODE_HLT")
        if _is_profile(context):
            column.operator("tilegen.save_profile", icon="FILE_TICK")
