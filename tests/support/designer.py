"""A level designer who acts at random, and knows what must hold and what must be refused."""

import json
import random
import re

import bmesh
import bpy
import hollows
import levels
import numpy as np
import pytest
import scenes
from curves import curve
from samples import COLORS, FARMLAND, repaint, write_country
from scattered import nearest, places
from scenes import assert_seamless, changed_since, edits, select, snapshot, tiles, within
from water_checks import assert_water_is_sound

import tilegen
from tilegen.blender.data.layers import list_painted
from tilegen.blender.data.shelf import list_earlier_lands
from tilegen.blender.terrain.finding import require_terrain
from tilegen.land.stage import Stage
from tilegen.look.channels import CUT, FEATURE_RISE
from tilegen.ui import watch

ops = bpy.ops.tilegen
COLUMNS, ROWS = 6, 5
REACH = 3  # of a huge change to one pixel, which may widen its patch twice
ACTIONS = []
GLADE, SCATTERED = 90, ("conifer", "rock", "log", "palm")
WORKS = (
    ("Highway", "road", {"surface": "asphalt", "sides": "rail", "max_grade": 20}),
    ("Lane", "road", {"route": "auto", "max_grade": 20}),
    ("Path", "road", {"route": "auto", "surface": "trail"}),
    ("Terrace", "pad", {"edge": "wall"}),
    ("Fence", "row", {}),
    ("Avenue", "row", {"model": "broadleaf"}),
)
FLIPS = {
    "none": [],
    "east_west": [(1, 0)],
    "north_south": [(0, 1)],
    "both": [(1, 0), (0, 1), (1, 1)],
    "rotate": [(1, 1)],
}
HOLLOWS = ("Grotto", "cave"), ("Mine", "cave"), ("Subway", "road"), ("Pit", "hole")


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


def has_painted_rivers():
    return bool(require_terrain(bpy.context).record.world.painted_rivers.reaches)


def graded_tiles():
    return [key for key, obj in tiles().items() if FEATURE_RISE in obj.data.attributes]


def action(weight, among=ACTIONS):
    def listed(method):
        among.extend([method] * weight)
        return method

    return listed


class Designer:
    """Remembers the locked tiles, the modifiers, and the sculpting and marks at tiles' middles."""

    def __init__(self, folder, seed, symmetry="none"):
        self.folder, self.random, self.side, self.done = folder, random.Random(seed), 12, []
        self.symmetry = symmetry
        bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
        scenes.load(self.write_maps())
        bpy.context.scene.tilegen.symmetry = symmetry
        bpy.context.scene.tilegen.sea_level = 75
        bpy.context.scene.tilegen.export.scatter = "none"
        ops.generate()
        self.locked, self.middles, self.marks, self.modifiers = {}, {}, {}, {}
        self.repainted, self.painted_towns, self.towns = set(), set(), set()
        self.glades = []

    def write_maps(self):
        return write_country(self.folder, COLUMNS, ROWS, resolution=self.side)

    def repaint(self, *keys, grey=None, kind=None):
        """Paint these pixels and their images, in another program."""
        repaint(self.folder, *self.images(*keys), grey=grey, kind=kind)
        self.note_painted(keys, kind)

    def note_painted(self, keys, kind):
        self.repainted |= (keys := set(self.images(*keys)))
        if kind:
            self.painted_towns = self.painted_towns - keys | (keys if kind == "town" else set())

    def images(self, *keys):
        """These tiles, and then those that repeat them in a symmetric world."""
        flipped = (
            (COLUMNS - 1 - x if across else x, ROWS - 1 - y if down else y)
            for across, down in FLIPS[self.symmetry]
            for x, y in keys
        )
        return list(dict.fromkeys([*keys, *flipped]))

    def work(self, actions, among=ACTIONS):
        for _ in range(actions):
            chosen = self.random.choice(among)
            self.done.append(chosen.__name__)
            try:
                chosen(self)
                self.check()
            except BaseException as error:
                error.add_note(f"After {len(self.done)} actions, the last: {self.done[-12:]}")
                raise
        self.update()
        before = {key: now[0] for key, now in snapshot().items()}
        ops.generate()
        assert {key: now[0] for key, now in snapshot().items()} == before
        self.save_project()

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

    def key(self):
        return self.random.randrange(COLUMNS), self.random.randrange(ROWS)

    def keys(self):
        first = self.key()
        near = sorted(within(1, first) & tiles().keys())
        more = self.random.sample([*near, self.key(), self.key()], self.random.randrange(3))
        return self.images(first, *more)

    def either(self):
        return self.random.random() < 0.5

    def free(self, keys):
        return set(keys or tiles()) - self.locked.keys()

    def stroke(self, key):
        """Return where and how far to raise a tile: over its middle and up to two of its sides."""
        third = self.side // 3
        where = self.random.choice([np.s_[:-third, third:], np.s_[third:, :-third]])
        rise = self.random.choice([-1, 1]) * self.random.randint(5, 40)
        self.middles[key] = self.middles.get(key, 0) + rise
        return where, rise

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

    def maps_were_read(self):
        self.repainted, self.towns = self.repainted & self.locked.keys(), self.painted_towns

    @action(4)
    def paint(self):
        key, kind = self.key(), self.random.choice(sorted(COLORS))
        self.repaint(key, grey=self.random.randrange(256), kind=kind)

    @action(2)
    def paint_a_river(self):
        x, y = self.key()
        keys = (
            [(x, row) for row in range(ROWS)] if self.either() else [(n, y) for n in range(x + 1)]
        )
        self.repaint(*keys, kind="water")

    @action(1)
    def draw_or_delete_a_river(self):
        self.update()
        if river := bpy.data.objects.get("Beck"):
            bpy.data.objects.remove(river)
        else:
            source, (x, y) = self.key(), self.key()
            ends = source, (x if y != source[1] and x % 2 else -0.5, y)  # on land, or off the map
            curve("Beck", [(256 * (x + 0.5), -256 * (y + 0.5), 0) for x, y in ends], kind="river")
        ops.update()

    @action(2)
    def draw_or_delete_a_work(self):
        """Roads that may meet, a pad with walls, or a row."""
        self.update()
        name, kind, keys = self.random.choice(WORKS)
        if work := bpy.data.objects.get(name):
            bpy.data.objects.remove(work)
        else:
            x, y, east, south = (self.random.uniform(0.3, ROWS - 0.6) * 256 for _ in range(4))
            points = [(x, -y, 0), (east, -south, 0)]
            if kind == "pad":
                points = [(x, -y, 0), (x + 70, -y, 0), (x + 40, -y - 70, 0)]
            curve(name, points, kind=kind)["tilegen_feature"].update(keys)
        ops.update()

    @action(3)
    def draw_or_delete_a_hollow(self):
        """Caves that may meet, a road that is fixed under the ground, or a hole."""
        self.update()
        name, kind = self.random.choice(HOLLOWS)
        if hollow := bpy.data.objects.get(name):
            bpy.data.objects.remove(hollow)
        else:
            x, y = (self.random.uniform(1, ROWS - 1) * 256 for _ in range(2))
            east, north = (self.random.uniform(-200, 200) for _ in range(2))
            z = np.nan_to_num(tilegen.from_scene().elevation(x, -y), nan=100)
            points = [(x, -y, z), (x + east, north - y, z - 25)]
            if kind == "hole":
                points = [(x, -y, 0), (x + 70, -y, 0), (x + 40, -y - 70, 0)]
            keys = curve(name, points, kind=kind)["tilegen_feature"]
            keys["heights"] = "ground" if name in ("Pit", "Grotto") else "fixed"
        ops.update()

    @action(1)
    def paint_or_close_a_hole(self):
        painted = [key for key, obj in tiles().items() if "paint_hole" in obj.data.attributes]
        for key in self.free(painted or [self.key()]):
            surface, width = ("ERASE", 200) if painted else ("HOLE", 60)
            levels.paint(key, map="SURFACE", surface=surface, width=width)

    @action(3)
    def update(self):
        self.attempt(ops.update, [], within(REACH, *self.repainted))
        self.maps_were_read()

    @action(3)
    def sculpt(self):
        if (key := self.key()) not in self.locked:
            sculpt(key, *self.stroke(key))

    @action(2)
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

    @action(2)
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

    @action(3)
    def regenerate(self):
        keys, borders = [key for key in self.keys() if key not in self.towns], self.either()
        if not keys:
            return
        possible = self.free(keys)
        self.attempt(ops.regenerate, keys, within(int(borders), *keys), possible, borders=borders)
        if possible and self.either():
            self.attempt(ops.previous_variant, keys, within(1, *keys))

    @action(2)
    def settle(self):
        """Paint a town or fields. Give a village another layout, and take that back."""
        key, is_town = self.key(), self.either()
        self.repaint(key, grey=130, kind="town" if is_town else FARMLAND)
        self.update()
        record = require_terrain(bpy.context).record
        if is_town and not self.locked and record.world.level[key[::-1]] > record.world.sea:
            before = scenes.heights()
            for operator in (ops.regenerate, ops.previous_variant):
                select(key)
                assert operator() == {"FINISHED"}
                self.check()
            assert np.median(np.abs(scenes.heights() - before)) < 1e-3

    @action(2)
    def step_back(self):
        if self.towns.intersection(keys := self.keys()):
            return
        histories = [tiles()[key]["tilegen"].get("variants") for key in self.free(keys)]
        possible = any(each and not each[-1]["baked"] for each in histories)
        self.attempt(ops.previous_variant, keys, within(1, *keys), possible)

    @action(2)
    def override(self):
        keys, level = self.keys(), self.random.randrange(300)
        self.attempt(ops.override, keys, within(REACH, *keys, *self.repainted), level=level)
        self.repainted |= set(keys) & self.locked.keys()

    @action(2)
    def erode_or_remove(self):
        keys, remove = self.keys() if self.either() else [], self.either()
        operator, arguments = (ops.remove_erosion, {}) if remove else (ops.erode, {"steps": 40})
        free = [tiles()[key].data for key in self.free(keys)]
        possible = any(not remove or ".tilegen_eroded" in mesh.attributes for mesh in free)
        reach = within(int(remove), *keys) or tiles().keys()
        self.attempt(operator, keys, reach, possible, **arguments)

    @action(1)
    def generate(self):
        bpy.context.scene.tilegen.seed = self.random.randint(1, 3)
        ops.generate(afresh=self.random.random() < 0.3)
        self.repainted |= self.locked.keys()
        self.maps_were_read()

    @action(1)
    def carve_afresh(self):
        keys = self.keys()
        self.attempt(ops.carve_afresh, keys, within(1, *keys, *self.stale()), self.free(keys))

    def stale(self):
        return within(1, *self.repainted)

    @action(1)
    def bring_back(self):
        self.update()
        if not (lands := list_earlier_lands(tiles()[0, 0]["tilegen"]["terrain"])):
            return
        before = snapshot()
        try:
            ops.restore_land(index=self.random.randrange(len(lands)))
        except RuntimeError as refusal:
            assert re.search("locked|narrow hand edits|fit only", str(refusal))
            assert snapshot() == before
        self.side = bpy.context.scene.tilegen.resolution
        self.repainted |= self.locked.keys()
        if require_terrain(bpy.context).record.stage < Stage.BLUR:
            ops.generate()
            self.maps_were_read()

    @action(1)
    def change_the_sea_or_the_snow(self):
        name = self.random.choice(["sea_level", "snow_level"])
        setattr(bpy.context.scene.tilegen, name, self.random.randint(60, 110))
        ops.generate()
        self.maps_were_read()

    @action(1)
    def save_project(self):
        """It builds the scene's ground. Modifiers and marks are the .blend's alone."""
        self.update()
        ops.save_project(filepath=str(path := self.folder / "world.toml"))
        before = scenes.heights()
        built, is_whole = levels.build(path).heights, scenes.layer(CUT) == 0
        np.testing.assert_allclose(built[is_whole], before[is_whole], rtol=0, atol=2e-3)
        if not self.modifiers:
            assert np.array_equal(np.isnan(built), np.isnan(tilegen.from_scene().heights))
        if self.either():
            if self.either():
                levels.start_anew()
                self.marks, self.modifiers = {}, {}
            scenes.load(path)
            np.testing.assert_allclose(scenes.heights(), before, rtol=0, atol=2e-3)
            self.locked = {key: snapshot()[key] for key in self.locked}

    @action(2)
    def change_resolution(self):
        side = self.random.choice([each for each in (12, 18, 24) if each != self.side])
        if self.either():
            for key in list(self.locked):
                select(key)
                ops.unlock()
            self.repainted, self.locked = self.repainted | self.locked.keys(), {}
        bpy.context.scene.tilegen.resolution, before = side, snapshot()
        try:
            ops.generate()
        except RuntimeError as refusal:
            # Borders that were closed again and again are jagged, which a coarser grid may lose.
            too_coarse = side < self.side and "narrow hand edits" in str(refusal)
            assert "locked" in str(refusal) if self.locked else too_coarse
            assert snapshot() == before
            bpy.context.scene.tilegen.resolution = self.side
        else:
            assert not self.locked
            self.side = side
            self.maps_were_read()

    @action(1)
    def mark(self):
        mesh, value = tiles()[key := self.key()].data, self.random.randint(1, 99)
        marks = mesh.attributes.get("mark") or mesh.attributes.new("mark", "INT", "POINT")
        inside = np.pad(np.full((self.side // 3 + 1,) * 2, value), self.side // 3)
        marks.data.foreach_set("value", inside.ravel())
        self.marks[key] = value

    @action(1)
    def add_or_remove_a_modifier(self):
        if len(self.modifiers) > 2:
            tiles()[key := self.random.choice(sorted(self.modifiers))].modifiers.clear()
            del self.modifiers[key]
        else:
            kind = self.random.choice(["MASK", "DISPLACE", "TRIANGULATE", "SUBSURF"])
            tiles()[key := self.key()].modifiers.new("Mine", kind)
            self.modifiers.setdefault(key, []).append(kind)

    @action(2)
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

    @action(1)
    def save_and_reopen(self):
        scenes.save_and_reopen(self.folder / "land.blend")

    @action(1)
    def append(self):
        path = self.folder / f"library{len(self.done)}.blend"
        bpy.ops.wm.save_as_mainfile(filepath=str(path), copy=True)
        bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
        bpy.ops.wm.append(directory=f"{path}/Collection/", filename="Terrain")
        path.unlink()

    @action(1)
    def export(self):
        ops.export(target="heightmap", directory=str(self.folder / "out"), only_selected=False)
        manifest = json.loads((self.folder / "out/terrain_heightmap.json").read_text())
        low, high = manifest["height_range"]
        stored = np.fromfile(self.folder / "out/terrain_heightmap_height.raw", "<u2")
        heights = low + stored.reshape(ROWS * self.side + 1, -1) / 65535 * (high - low)
        is_cut = (stored == 0).reshape(heights.shape) & ("holes" in manifest)
        for (x, y), obj in tiles().items():
            if not within(1, (x, y)) & self.modifiers.keys():
                own = heights[y * self.side :, x * self.side :][: self.side + 1, : self.side + 1]
                whole = ~is_cut[y * self.side :, x * self.side :][: self.side + 1, : self.side + 1]
                np.testing.assert_allclose(own[whole], scenes.points(obj)[whole, 2], atol=0.05)

    @action(1)
    def update_undo_and_redo(self):
        bpy.ops.ed.undo_push()
        before = snapshot()
        click(ops.update)
        self.maps_were_read()
        after = snapshot()
        bpy.ops.ed.undo()
        assert snapshot() == before
        bpy.ops.ed.redo()
        assert snapshot() == after

    @action(2)
    def shape_a_corner(self):
        """The stroke does not reach the tiles' middles."""
        x, y = self.key()
        if self.free([(x, y)]):
            way = self.random.choice(["RAISE", "LOWER", "FLATTEN", "SMOOTH", "RAMP"])
            start, end = (256 * x + 60, -256 * y - 10), (256 * x + 5, -256 * y - 50)
            levels.drag(start, end, map="SHAPE", shaping=way, width=120, height=6)

    @action(2)
    def clear_a_glade(self):
        x, y = self.key()
        if self.free([(x, y)]):
            self.glades.append(middle := (256 * x + 100, -256 * y - 150, 0))
            levels.drag(middle, map="ITEMS", planting="ERASE", width=GLADE)

    @action(1)
    def change_the_climate_and_the_season(self):
        self.update()
        before, panel = scenes.heights(), bpy.context.scene.tilegen
        panel.climate = self.random.choice(["temperate", "boreal", "tropical", "arid"])
        panel.season = self.random.choice(["summer", "autumn", "winter"])
        ops.generate()
        assert np.array_equal(scenes.heights(), before)

    @action(2)
    def put_move_or_delete_a_stamp(self):
        self.update()
        if (stamp := bpy.data.objects.get("Knoll")) and self.either():
            bpy.data.objects.remove(stamp)
        elif stamp:
            stamp.location.x += self.random.uniform(-200, 200)
        else:
            x, y = (self.random.uniform(0.5, ROWS - 0.5) * 256 for _ in range(2))
            stamp = curve("Knoll", [(x, -y, 0), (x + 150, 90 - y, 0)], kind="stamp")
            stamp["tilegen_feature"]["height"] = self.random.choice([-20.0, 60.0])
        ops.update()

    @action(1)
    def promise_a_way_or_a_view(self):
        self.update()
        before, kind = snapshot(), self.random.choice(["marker", "route", "sight", "boundary"])
        count = {"marker": 1, "boundary": 3}.get(kind, 2)
        places = (
            [self.random.uniform(20, 256 * n - 20) for n in (COLUMNS, ROWS)] for _ in range(count)
        )
        if old := bpy.data.objects.get("Promise"):
            bpy.data.objects.remove(old)
        curve("Promise", [(x, -y, 0) for x, y in places], kind=kind)
        ops.update()
        assert snapshot() == before
        assert tilegen.from_scene().features["Promise"].kind == kind
