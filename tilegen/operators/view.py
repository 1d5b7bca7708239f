"""How much of the tiles the viewport shows."""

import numpy as np
from bpy.props import IntProperty
from bpy.types import Context

from ..blender.data.outcome import Outcome
from ..blender.look.coarse_view import set_view
from ..blender.terrain.finding import require_terrain
from ..blender.terrain.joined import choose_keys
from ..numerics.arrays import around
from .base import SelectionOperator


class _Coarsening(SelectionOperator):
    quads: IntProperty(name="Quads", description="Along a coarse tile", default=8, min=1, max=256)


class TILEGEN_OT_coarsen_view(_Coarsening):
    bl_idname = "tilegen.coarsen_view"
    bl_label = "Coarse"
    bl_description = (
        "Show the selected tiles, or all, with few quads and no scatter. Renders and exports "
        "keep everything"
    )

    def run(self, context: Context) -> Outcome:
        terrain = require_terrain(context)
        return set_view(terrain, choose_keys(terrain, self.selection(context)), (), self.quads)


class TILEGEN_OT_full_view(SelectionOperator):
    bl_idname = "tilegen.full_view"
    bl_label = "Full"
    bl_description = "Show the selected tiles, or all, in full"

    def run(self, context: Context) -> Outcome:
        terrain = require_terrain(context)
        return set_view(terrain, (), choose_keys(terrain, self.selection(context)), 0)


class TILEGEN_OT_focus_view(_Coarsening):
    bl_idname = "tilegen.focus_view"
    bl_label = "Focus"
    bl_description = (
        "Show the ground near the selected tiles or the 3D cursor in full, the rest coarse"
    )

    reach: IntProperty(name="Reach", description="Tiles to each side", default=3, min=0, max=32)

    def run(self, context: Context) -> Outcome:
        terrain = require_terrain(context)
        cursor = terrain.find_key(np.array(context.scene.cursor.location))
        selected = self.selection(context)
        near = choose_keys(terrain, selected) if selected else {cursor}
        for _ in range(self.reach):
            near = around(near)
        return set_view(terrain, terrain.placed.keys() - near, near, self.quads)
