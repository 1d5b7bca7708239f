"""Actions that must leave the level as it is: saving, exporting, looking, and other terrains."""

import json
from functools import partial

import bpy
import levels
import numpy as np
import scenes
from samples import write_country
from scenes import OTHER, select, snapshot, tiles, within

import tilegen
from tilegen.blender.data.tile import get_block
from tilegen.blender.terrain.finding import require_terrain
from tilegen.look.channels import CUT
from tilegen.project.export_settings import TARGETS

from .checks import ROWS, click, ops


class FileActions:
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

    def save_and_reopen(self):
        scenes.save_and_reopen(self.folder / "land.blend")

    def append(self):
        path = self.folder / f"library{len(self.done)}.blend"
        bpy.ops.wm.save_as_mainfile(filepath=str(path), copy=True)
        bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
        bpy.ops.wm.append(directory=f"{path}/Collection/", filename="Terrain")
        path.unlink()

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

    def export_for_an_engine(self):
        before, target = snapshot(), self.random.choice(TARGETS)
        select(*self.keys())
        ops.export(target=target, directory=str(out := self.folder / f"out{len(self.done)}"))
        manifest = json.loads(next(out.glob(f"*_{target}.json")).read_text())
        assert manifest["terrain_id"] == require_terrain(bpy.context).record.id
        assert snapshot() == before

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
