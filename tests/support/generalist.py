"""A designer who also takes up every other operator, brush and kind of feature.

The work may be on a real place or a symmetric map, and beside a second terrain.
"""

import json
from functools import partial

import bpy
import levels
import numpy as np
import scenes
from curves import curve
from designer import ACTIONS, COLUMNS, FLIPS, REACH, ROWS, Designer, action, ops
from PIL import Image
from samples import COLORS, heights_of, make_world, repaint, usual_types, write_country
from scenes import OTHER, select, snapshot, tiles, within

import tilegen
from tilegen.blender.data.shelf import list_earlier_lands
from tilegen.blender.data.tile import get_block
from tilegen.blender.terrain.finding import require_terrain
from tilegen.project.export_settings import TARGETS

ALL_ACTIONS = list(ACTIONS)
STARTS = (*FLIPS, "survey")
SURVEY_PIXELS = 6  # along a tile
NATURAL = (
    ("Crest", "ridge", {"height": 30.0}),
    ("Scarp", "cliff", {"height": 20.0}),
    ("Heath", "area", {"type": "desert"}),
)


def also(weight):
    return action(weight, ALL_ACTIONS)


def read_ground():
    return {key: now[0] for key, now in snapshot().items()}


def add_box(name, place):
    bpy.ops.mesh.primitive_cube_add(size=12, location=place)
    bpy.context.object.name = name
    return bpy.context.object


class Generalist(Designer):
    """Also remembers all of the second terrain, which no work on the first may change."""

    def __init__(self, folder, seed):
        start = STARTS[seed % len(STARTS)]
        self.is_survey, self.other = start == "survey", {}
        super().__init__(folder, seed, "none" if self.is_survey else start)

    def write_maps(self):
        path = super().write_maps()
        if self.is_survey:
            level = np.array(Image.open(self.folder / "height.png"))
            world = make_world(level, "hills", 25, 35, seed=self.random.randrange(99))
            fine = Image.fromarray(heights_of(world))
            cells = fine.resize((COLUMNS * SURVEY_PIXELS, ROWS * SURVEY_PIXELS), Image.BOX)
            Image.fromarray((np.array(cells) * 257).astype("u2")).save(self.folder / "height.png")
            path.write_text(f"{path.read_text()}tiles = [{COLUMNS}, {ROWS}]\n")
        return path

    def repaint(self, *keys, grey=None, kind=None):
        super().repaint(*keys, grey=None if self.is_survey else grey, kind=kind)
        if self.is_survey and grey is not None:
            cells = np.ndindex(SURVEY_PIXELS, SURVEY_PIXELS)
            pixels = [np.multiply(key, SURVEY_PIXELS) + cell for cell in cells for key in keys]
            repaint(self.folder, *pixels, grey=grey)

    def work(self, actions, among=ALL_ACTIONS):
        super().work(actions, among)

    def read_other(self):
        meshes = (obj for obj in bpy.context.scene.objects if obj.type == "MESH")
        # An appended one brings its horizon, which goes with the next action on either.
        own = (obj for obj in meshes if obj.name.startswith(OTHER) and "Horizon" not in obj.name)
        return {obj.name: scenes.world_points(obj).tobytes() for obj in own}

    def check(self):
        super().check()
        if now := self.read_other():  # appending or loading into a new file leaves it behind
            assert now == self.other

    def place(self, margin=0.3):
        x, y = (256 * self.random.uniform(margin, n - margin) for n in (COLUMNS, ROWS))
        return x, -y, float(np.nan_to_num(tilegen.from_scene().elevation(x, -y), nan=100))

    def corner(self):
        """A place from which 60 m do not reach any tile's middle, and whose tiles are free."""
        x, y = self.key()
        is_free = not self.locked.keys() & within(1, (x, y))
        return (256 * x + 15, -256 * y - 20) if is_free else None

    def try_to(self, operator):
        """It may have nothing to do, and then says so and changes nothing."""
        before = snapshot()
        try:
            operator()
        except RuntimeError as refusal:
            assert "Traceback" not in str(refusal)
            assert snapshot() == before

    @also(3)
    def paint_with_the_brush(self):
        """Then save that, or discard it."""
        self.update()
        key, kind = self.key(), self.random.choice(sorted(COLORS))
        way = self.random.choice(["RAISE", "LOWER", "SMOOTH", "SET"])
        brush = self.random.choice(
            [
                {"map": "TYPE", "type": kind},
                {"map": "LEVEL", "way": way, "step": 15, "level": self.random.randrange(40, 220)},
                {"map": "DISPERSION", "below": self.random.uniform(5, 30), "above": 25},
            ]
        )
        towns = self.painted_towns
        select()
        levels.paint(key, **brush)
        self.note_painted([key], brush.get("type"))
        self.check()
        is_saved = self.either()
        self.painted_towns = self.painted_towns if is_saved else towns
        self.try_to(ops.save_painting if is_saved else ops.discard_painting)
        self.update()

    @also(1)
    def paint_a_surface(self):
        before = read_ground()
        surface = self.random.choice(["GRASS", "ROCK", "SAND", "SNOW", "MUD", "ROAD", "ERASE"])
        if start := self.corner():
            end = start[0] + 90, start[1] - 30
            levels.drag(start, end, map="SURFACE", surface=surface, width=70)
        assert surface == "ERASE" or read_ground() == before

    @also(2)
    def work_on_items(self):
        before, way = read_ground(), self.random.choice(["ADD", "THIN", "MOVE", "DELETE"])
        if start := self.corner():
            end = start[0] + 10, start[1] + 10
            hills = next(kind for kind in usual_types() if kind.name == "hills")
            rule = f"hills.{self.random.choice(hills.scatter).name}"
            levels.drag(start, end, map="ITEMS", planting=way, width=50, rule=rule)
        assert read_ground() == before

    @also(3)
    def draw_or_delete_a_landform(self):
        self.update()
        name, kind, keys = self.random.choice(NATURAL)
        if not (drawn := bpy.data.objects.get(name)):
            (x, y, _), end = self.place(0.8), self.place()
            outline = [(x, y, 0), (x + 200, y, 0), (x + 90, y - 170, 0)]
            points = outline if kind == "area" else [(x, y, 0), end]
            curve(name, points, kind=kind)["tilegen_feature"].update(keys)
        else:
            select(drawn)
            ops.remove_feature()
            bpy.data.objects.remove(drawn)
        ops.update()

    @also(2)
    def move_a_point(self):
        self.update()
        drawn = [o for o in bpy.context.scene.objects if "tilegen_feature" in o and o.name != "Pit"]
        if drawn := sorted(
            (o for o in drawn if not o.name.startswith(OTHER)), key=lambda o: o.name
        ):
            point = self.random.choice(self.random.choice(drawn).data.splines[0].points)
            point.co.x += self.random.uniform(-15, 15)
            ops.update()

    @also(1)
    def build_or_remove_a_hut(self):
        """It is kept on the ground, or gets a pad."""
        self.update()
        if huts := [obj for obj in bpy.data.objects if obj.name.startswith("Hut")]:
            bpy.data.batch_remove(huts)
            ops.update()
            return
        x, y, z = self.place()
        select(hut := add_box("Hut", (x, y, z + 300)))
        if np.isnan(tilegen.from_scene().elevation(x, y)):
            return
        ops.drop_to_ground(keep=(is_kept := self.either()), by_origin=True)
        assert abs(hut.location.z - z) < 0.05
        if not is_kept:
            ops.add_pad()

    @also(2)
    def clear_or_write_overrides(self):
        self.update()
        changes = require_terrain(bpy.context).settings.changes
        ops.select(by="OVERRIDDEN") if any(
            key.startswith("tiles.") for key in changes
        ) else select()
        if not (keys := [key for key, obj in tiles().items() if obj.select_get()]):
            return
        if self.either() or self.is_survey:
            self.attempt(ops.clear_overrides, keys, within(REACH, *keys, *self.repainted))
            self.repainted |= set(keys) & self.locked.keys()
        else:
            before = read_ground()
            ops.write_overrides()
            ops.update()
            assert read_ground() == before

    @also(1)
    def drop_edits(self):
        self.attempt(ops.drop_edits, keys := self.keys(), within(1, *keys))
        self.forget_edits(keys)

    def forget_edits(self, keys):
        for key in self.free(keys):
            self.middles.pop(key, None)
        self.glades = [
            g for g in self.glades if (g[0] // 256, -g[1] // 256) not in within(1, *keys)
        ]

    @also(2)
    def move_a_tile_and_close_its_borders(self):
        if self.locked.keys() & within(1, key := self.key()):
            return
        tiles()[key].location.z += (rise := self.random.randint(-12, 12))
        self.middles[key] = self.middles.get(key, 0) + rise
        select(key)
        (ops.stitch if self.either() else ops.blur)()

    @also(1)
    def fire_a_shot(self):
        if (place := self.corner()) and np.isfinite(z := tilegen.from_scene().elevation(*place)):
            ops.impact(point=(*place, z))

    @also(1)
    def go_through_the_stages(self):
        """The finished land comes back."""
        self.update()
        ops.generate()
        if self.locked:
            return
        before = scenes.heights()
        select()
        for stage in (ops.blockout, ops.detail, ops.stitch, ops.blur)[self.random.randrange(2) :]:
            stage()
        assert np.median(np.abs(scenes.heights() - before)) < 2e-3

    @also(1)
    def forget_a_land(self):
        if lands := list_earlier_lands(require_terrain(bpy.context).block):
            self.attempt(ops.forget_land, [], set(), index=self.random.randrange(len(lands)))

    @also(1)
    def record_erosion(self):
        if not self.free(keys := self.keys()):
            return
        bpy.context.scene.tilegen.erosion.record = True
        self.attempt(ops.erode, keys, set(keys), steps=12)
        bpy.context.scene.tilegen.erosion.record = False
        before = snapshot()
        ops.remove_recording()
        assert snapshot() == before

    @also(1)
    def change_the_types(self):
        """No ground moves for a rule, for a type that no tile has, or for saving them."""
        self.update()
        before, panel = read_ground(), bpy.context.scene.tilegen
        panel.shown_type = "hills"
        ops.add_rule(name="hills", model="bush")
        if self.either():
            add_box("Crate", (0, 900, 0))
            ops.scatter_asset(name=bpy.context.object.name)
            select()
        rule = panel.shown_rule
        ops.add_type(name=(kind := f"type{len(self.done)}"))
        ops.update()
        ops.reset_type(name=kind)
        ops.remove_rule(name="hills", rule=rule)
        if self.either():
            ops.save_dictionary(filepath=str(self.folder / "types.toml"))
        ops.update()
        assert read_ground() == before

    @also(1)
    def paint_an_unknown_colour(self):
        """It becomes a type of its own."""
        self.update()
        self.repaint(self.key(), kind=(250, len(self.done) * 37 % 120, 250))
        ops.choose_file(key="maps.terrain", filepath=bpy.context.scene.tilegen.terrain_map)
        self.try_to(ops.add_unknown_colors)
        self.update()

    @also(1)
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

    @also(2)
    def look_around(self):
        before, out = snapshot(), self.folder / "out"
        out.mkdir(exist_ok=True)
        select(*self.keys())
        bpy.context.scene.cursor.location = x, y, _ = self.place()
        is_ground = np.isfinite(tilegen.from_scene().elevation(x, y))
        ways = (
            lambda: (ops.coarsen_view(), ops.focus_view(reach=1), select(), ops.full_view()),
            lambda: (ops.walkability(), ops.walkability(show=False)),
            lambda: (ops.set_up_render(), is_ground and ops.eye_level(place=(x, y))),
            lambda: self.try_to(ops.cut_profile),  # not across a hole
            lambda: (ops.add_profile(), ops.save_profile(filepath=str(out / "side.json"))),
            lambda: (ops.pin_range(), ops.pin_range()),
            lambda: ops.save_shaded_map(filepath=str(out / "map.png")),
            lambda: [ops.show_feature(name=name) for name in tilegen.from_scene().features],
        )
        self.random.choice(ways)()
        select()
        assert snapshot() == before

    @also(1)
    def export_for_an_engine(self):
        before, target = snapshot(), self.random.choice(TARGETS)
        select(*self.keys())
        ops.export(target=target, directory=str(out := self.folder / f"out{len(self.done)}"))
        manifest = json.loads(next(out.glob(f"*_{target}.json")).read_text())
        assert manifest["terrain_id"] == require_terrain(bpy.context).record.id
        assert snapshot() == before

    @also(2)
    def work_on_a_second_terrain(self):
        """It is built from other maps, or is an appended copy of the first."""
        self.update()
        before, block = snapshot(), require_terrain(bpy.context).block
        if not self.read_other():
            known = set(bpy.data.objects)
            self.random.choice([self.start_other_maps, self.append_a_copy])()
            for obj in set(bpy.data.objects) - known:
                obj.name = OTHER + obj.name if "tilegen_feature" in obj else obj.name
        others = [o for o in bpy.context.scene.objects if get_block(o) not in (None, block)]
        select(
            self.random.choice(
                sorted((o for o in others if "x" in o["tilegen"]), key=lambda o: o.name)
            )
        )
        level = self.random.randrange(60, 200)
        ways = partial(ops.override, level=level), partial(ops.erode, steps=10), ops.carve_afresh
        is_locked = bpy.context.object["tilegen"].get("locked")
        (ops.unlock if is_locked else self.random.choice([*ways, ops.generate]))()
        for obj in bpy.context.scene.objects:
            if get_block(obj) not in (None, block) and not obj.name.startswith(OTHER):
                obj.name = OTHER + obj.name
        select()
        self.other = self.read_other()
        assert snapshot() == before

    @also(2)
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

    def start_other_maps(self):
        (folder := self.folder / f"other{len(self.done)}").mkdir()
        ops.generate(new_terrain=True)
        self.random.choice(
            [
                lambda: ops.start_maps(ground="PLAIN", columns=3, rows=2),
                lambda: ops.new_maps(filepath=str(folder / "new.toml"), columns=3, rows=2),
                lambda: scenes.load(write_country(folder, 3, 3, resolution=8)),
                lambda: (
                    ops.load_preset(name="eroded_hill"),
                    setattr(bpy.context.scene.tilegen, "resolution", 8),
                ),
                lambda: ops.save_maps(filepath=str(folder / "copy.toml")),
            ]
        )()
        ops.generate()

    def append_a_copy(self):
        path = self.folder / "copy.blend"
        bpy.ops.wm.save_as_mainfile(filepath=str(path), copy=True)
        known = set(bpy.data.objects)
        bpy.ops.wm.append(directory=f"{path}/Collection/", filename="Terrain")
        for obj in set(bpy.context.scene.objects) - known:
            obj.location.y -= 4000 * (not obj.parent)
        bpy.context.view_layer.update()
