"""Actions on the tiles: by hand, by brush and by their own operators."""

from functools import partial

import bmesh
import bpy
import levels
import numpy as np
from samples import usual_types
from scenes import select, snapshot, tiles, within

import tilegen
from tilegen.blender.terrain.finding import require_terrain

from .checks import GLADE, ops, read_ground, sculpt


class TileActions:
    def stroke(self, key):
        """Return where and how far to raise a tile: over its middle and up to two of its sides."""
        third = self.side // 3
        where = self.random.choice([np.s_[:-third, third:], np.s_[third:, :-third]])
        rise = self.random.choice([-1, 1]) * self.random.randint(5, 40)
        self.middles[key] = self.middles.get(key, 0) + rise
        return where, rise

    def sculpt(self):
        if (key := self.key()) not in self.locked:
            sculpt(key, *self.stroke(key))

    def click_in_edit_mode(self):
        if (key := self.key()) in self.locked:
            return
        select(key)
        bpy.ops.object.mode_set(mode="EDIT")
        editable, (where, rise) = bmesh.from_edit_mesh(tiles()[key].data), self.stroke(key)
        editable.verts.ensure_lookup_table()
        for number in np.arange(len(editable.verts)).reshape(self.side + 1, -1)[where].ravel():
            editable.verts[number].co.z += rise
        bmesh.update_edit_mesh(tiles()[key].data)
        self.random.choice([self.export, ops.scatter, lambda: (ops.join(), ops.split())])()

    def shape_a_corner(self):
        """The stroke does not reach the tiles' middles."""
        x, y = self.key()
        if self.free([(x, y)]):
            way = self.random.choice(["RAISE", "LOWER", "FLATTEN", "SMOOTH", "RAMP"])
            start, end = (256 * x + 60, -256 * y - 10), (256 * x + 5, -256 * y - 50)
            levels.drag(start, end, map="SHAPE", shaping=way, width=120, height=6)

    def paint_a_surface(self):
        before = read_ground()
        surface = self.random.choice(["GRASS", "ROCK", "SAND", "SNOW", "MUD", "ROAD", "ERASE"])
        if start := self.corner():
            end = start[0] + 90, start[1] - 30
            levels.drag(start, end, map="SURFACE", surface=surface, width=70)
        assert surface == "ERASE" or read_ground() == before

    def paint_or_close_a_hole(self):
        painted = [key for key, obj in tiles().items() if "paint_hole" in obj.data.attributes]
        for key in self.free(painted or [self.key()]):
            surface, width = ("ERASE", 200) if painted else ("HOLE", 60)
            levels.paint(key, map="SURFACE", surface=surface, width=width)

    def mark(self):
        mesh, value = tiles()[key := self.key()].data, self.random.randint(1, 99)
        marks = mesh.attributes.get("mark") or mesh.attributes.new("mark", "INT", "POINT")
        inside = np.pad(np.full((self.side // 3 + 1,) * 2, value), self.side // 3)
        marks.data.foreach_set("value", inside.ravel())
        self.marks[key] = value

    def add_or_remove_a_modifier(self):
        if len(self.modifiers) > 2:
            tiles()[key := self.random.choice(sorted(self.modifiers))].modifiers.clear()
            del self.modifiers[key]
        else:
            kind = self.random.choice(["MASK", "DISPLACE", "TRIANGULATE", "SUBSURF"])
            tiles()[key := self.key()].modifiers.new("Mine", kind)
            self.modifiers.setdefault(key, []).append(kind)

    def move_a_tile_and_close_its_borders(self):
        if self.locked.keys() & within(1, key := self.key()):
            return
        tiles()[key].location.z += (rise := self.random.randint(-12, 12))
        self.middles[key] = self.middles.get(key, 0) + rise
        select(key)
        (ops.stitch if self.either() else ops.blur)()

    def fire_a_shot(self):
        if (place := self.corner()) and np.isfinite(z := tilegen.from_scene().elevation(*place)):
            ops.impact(point=(*place, z))

    def blast_a_crater_and_drop_it(self):
        """Meanwhile its tile has other faces, and the level is worked on, saved or exported."""
        self.update()
        key = self.key()
        x, y = 256 * key[0] + 128, -256 * key[1] - 128
        if self.locked.keys() & within(1, key) or key in self.modifiers:
            return
        if np.isnan(z := tilegen.from_scene().elevation(x, y)):
            return
        tilegen.impact((x, y, z), depth=60, radius=30, refine=True)
        select()
        ways = (
            lambda: levels.build(levels.save(self.folder / "world.toml")),
            lambda: ops.export(target="heightmap", directory=str(self.folder / "out")),
            partial(ops.erode, steps=10),
            self.save_and_reopen,
            ops.generate,
        )
        self.random.choice(ways)()
        select(key)
        ops.drop_edits()
        self.forget_edits([key])

    def drop_edits(self):
        self.attempt(ops.drop_edits, keys := self.keys(), within(1, *keys))
        self.forget_edits(keys)

    def forget_edits(self, keys):
        for key in self.free(keys):
            self.middles.pop(key, None)
        self.glades = [
            g for g in self.glades if (g[0] // 256, -g[1] // 256) not in within(1, *keys)
        ]

    def lock_or_unlock(self):
        key = (
            self.random.choice(sorted(self.locked)) if self.locked and self.either() else self.key()
        )
        select(key)
        if key in self.locked:
            ops.unlock()
            self.repainted |= set(self.images(key))
            self.locked = {k: v for k, v in self.locked.items() if k not in self.images(key)}
        else:
            ops.lock()
            self.locked |= {k: v for k, v in snapshot().items() if k in self.images(key)}

    def regenerate(self):
        keys, borders = [key for key in self.keys() if key not in self.towns], self.either()
        if not keys:
            return
        world = require_terrain(bpy.context).record.world  # an added type may copy a flat one
        kinds = (world.types[world.type_index[y, x]].name for x, y in self.free(keys))
        possible = any(not name.startswith(("ramp_", "plateau_")) for name in kinds)
        self.attempt(ops.regenerate, keys, within(int(borders), *keys), possible, borders=borders)
        if possible and self.either():
            self.attempt(ops.previous_variant, keys, within(1, *keys))

    def step_back(self):
        if self.towns.intersection(keys := self.keys()):
            return
        histories = [tiles()[key]["tilegen"].get("variants") for key in self.free(keys)]
        possible = any(each and not each[-1]["baked"] for each in histories)
        self.attempt(ops.previous_variant, keys, within(1, *keys), possible)

    def erode_or_remove(self):
        keys, remove = self.keys() if self.either() else [], self.either()
        operator, arguments = (ops.remove_erosion, {}) if remove else (ops.erode, {"steps": 40})
        free = [tiles()[key].data for key in self.free(keys)]
        possible = any(not remove or ".tilegen_eroded" in mesh.attributes for mesh in free)
        reach = within(int(remove), *keys) or tiles().keys()
        self.attempt(operator, keys, reach, possible, **arguments)

    def record_erosion(self):
        if not self.free(keys := self.keys()):
            return
        bpy.context.scene.tilegen.erosion.record = True
        self.attempt(ops.erode, keys, set(keys), steps=12)
        bpy.context.scene.tilegen.erosion.record = False
        before = snapshot()
        ops.remove_recording()
        assert snapshot() == before

    def join_work_and_split(self):
        if not (joined := self.free(keys := self.keys())):
            return
        before = snapshot()
        select(*keys)
        ops.join()
        beside = sorted(self.free(within(1, *joined) & tiles().keys() or self.locked))
        is_sculpted = beside and self.either()
        if is_sculpted:
            sculpt(key := self.random.choice(beside), *self.stroke(key))
        self.random.choice([self.append, self.export, self.save_and_reopen, select])()
        select()
        ops.split()
        # Normals may be renewed beside a tile that was locked, and `check` holds them together.
        assert is_sculpted or all(now[0] == before[key][0] for key, now in snapshot().items())

    def clear_a_glade(self):
        x, y = self.key()
        if self.free([(x, y)]):
            self.glades.append(middle := (256 * x + 100, -256 * y - 150, 0))
            levels.drag(middle, map="ITEMS", planting="ERASE", width=GLADE)

    def work_on_items(self):
        before, way = read_ground(), self.random.choice(["ADD", "THIN", "MOVE", "DELETE"])
        if start := self.corner():
            end = start[0] + 10, start[1] + 10
            hills = next(kind for kind in usual_types() if kind.name == "hills")
            rule = f"hills.{self.random.choice(hills.scatter).name}"
            levels.drag(start, end, map="ITEMS", planting=way, width=50, rule=rule)
        assert read_ground() == before

    def make_items_real_and_scatter(self):
        before = read_ground()
        if keys := sorted(self.free([self.key()])):
            select(*keys)
            self.try_to(ops.make_real)  # it may be bare
            self.check()
            bpy.data.batch_remove([obj for obj in bpy.data.objects if "tilegen_item_of" in obj])
            select(*keys)
            ops.scatter()
        assert read_ground() == before
