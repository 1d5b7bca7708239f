"""What must hold after any action, and what an operator may reach."""

import re

import bpy
import hollows
import numpy as np
import pytest
import scenes
from scattered import nearest, places
from scenes import OTHER, assert_seamless, changed_since, edits, select, snapshot, tiles, within
from water_checks import assert_water_is_sound

from tilegen.blender.data.layers import list_painted
from tilegen.blender.terrain.finding import require_terrain
from tilegen.look.channels import FEATURE_RISE
from tilegen.ui import watch

ops = bpy.ops.tilegen
COLUMNS, ROWS = 6, 5
REACH = 3  # of a huge change to one pixel, which may widen its patch twice
GLADE, SCATTERED = 90, ("conifer", "rock", "log", "palm")
FLIPS = {
    "none": [],
    "east_west": [(1, 0)],
    "north_south": [(0, 1)],
    "both": [(1, 0), (0, 1), (1, 1)],
    "rotate": [(1, 1)],
}


def click(operator, **arguments):
    """As from the panel, with an undo step."""
    assert operator("EXEC_DEFAULT", True, **arguments) == {"FINISHED"}


def leave_edit_mode():
    for mode in ("EDIT", "OBJECT"):
        bpy.ops.object.mode_set(mode=mode)
        watch.look()


def sculpt(key, where, rise):
    select(key)
    scenes.sculpt(tiles()[key], where, (0, 0, rise))
    leave_edit_mode()


def add_box(name, place):
    bpy.ops.mesh.primitive_cube_add(size=12, location=place)
    bpy.context.object.name = name
    return bpy.context.object


def read_ground():
    return {key: now[0] for key, now in snapshot().items()}


def has_painted_rivers():
    return bool(require_terrain(bpy.context).record.world.painted_rivers.reaches)


def graded_tiles():
    return [key for key, obj in tiles().items() if FEATURE_RISE in obj.data.attributes]


class Checks:
    def check(self):
        now, middle = snapshot(), (self.side // 2,) * 2
        assert len(now) == COLUMNS * ROWS
        assert {key: now[key] for key in self.locked} == self.locked
        for key, obj in tiles().items():
            assert edits(obj)[middle] == pytest.approx(self.middles.get(key, 0), abs=0.02)
            assert [m.type for m in obj.modifiers if m.name != "Holes"] == self.modifiers.get(
                key, []
            )
            assert not (painted := list_painted(obj.data)), (key, painted)
            if key in self.marks:
                marks = obj.data.attributes["mark"].data
                assert marks[len(marks) // 2].value == self.marks[key]
        if self.glades and len(items := places(*SCATTERED)):
            assert nearest(np.array(self.glades), items).min() > GLADE / 2 - 1
        assert_seamless()
        if not self.modifiers:
            assert_water_is_sound()
            if not any("paint_hole" in obj.data.attributes for obj in tiles().values()):
                self.check_insets()
        if now := self.read_other():  # appending or loading into a new file leaves it behind
            assert now == self.other

    def check_insets(self):
        """The only open edges are those of the drawn hole."""
        x, y, _ = hollows.find_open_edges(*hollows.read_shown_ground()).T
        if pit := bpy.data.objects.get("Pit"):
            west, north, _ = pit.matrix_world @ pit.data.splines[0].points[0].co.xyz
            is_elsewhere = np.ones(x.shape, bool)
            for across, down in [(0, 0), *FLIPS[self.symmetry]]:
                u, v = 256 * COLUMNS - x if across else x, -256 * ROWS - y if down else y
                is_elsewhere &= (np.abs(u - west - 35) > 36) | (np.abs(v - north + 35) > 36)
            x = x[is_elsewhere]
        assert not x.size

    def read_other(self):
        meshes = (obj for obj in bpy.context.scene.objects if obj.type == "MESH")
        # An appended one brings its horizon, which goes with the next action on either.
        own = (obj for obj in meshes if obj.name.startswith(OTHER) and "Horizon" not in obj.name)
        return {obj.name: scenes.world_points(obj).tobytes() for obj in own}

    def attempt(self, operator, keys, reach, possible=True, **arguments):
        """It works if that is possible, within its reach. Else it refuses and changes nothing."""
        select(*keys)
        before, ground, graded = snapshot(), scenes.read_ground_and_water(), graded_tiles()
        if possible:
            had_rivers = has_painted_rivers()
            assert operator(**arguments) == {"FINISHED"}
            is_update = re.search("update|override|carve", operator.idname())
            if is_update and (had_rivers or has_painted_rivers()):
                return  # their valleys follow their pixels from source to mouth
            if "regenerate" in operator.idname().lower():
                # A feature is graded anew all over a tile, and so may turn the normals on its rim.
                moved = {key for key, now in snapshot().items() if now[0] != before[key][0]}
                assert moved <= reach
                assert changed_since(before) <= reach | within(1, *moved.intersection(graded))
            # Beyond its reach only beds change, and a road between towns, which is laid as a whole.
            beyond = scenes.reshaped_since(ground) - reach
            assert not beyond or is_update
            assert beyond <= within(1, *graded, *graded_tiles())
            return
        with pytest.raises(RuntimeError) as refusal:
            operator(**arguments)
        assert "Traceback" not in str(refusal.value)
        assert snapshot() == before

    def try_to(self, operator):
        """It may have nothing to do, and then says so and changes nothing."""
        before = snapshot()
        try:
            operator()
        except RuntimeError as refusal:
            assert "Traceback" not in str(refusal)
            assert snapshot() == before
