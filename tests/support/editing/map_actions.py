"""Actions on the maps, the types and the settings."""

import re

import bpy
import levels
import numpy as np
import scenes
from samples import COLORS, FARMLAND
from scenes import select, snapshot, tiles, within

from tilegen.blender.data.shelf import list_earlier_lands
from tilegen.blender.terrain.finding import require_terrain
from tilegen.land.stage import Stage

from .checks import REACH, ROWS, add_box, ops, read_ground


class MapActions:
    def paint(self):
        key, kind = self.key(), self.random.choice(sorted(COLORS))
        self.repaint(key, grey=self.random.randrange(256), kind=kind)

    def paint_a_river(self):
        x, y = self.key()
        keys = (
            [(x, row) for row in range(ROWS)] if self.either() else [(n, y) for n in range(x + 1)]
        )
        self.repaint(*keys, kind="water")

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

    def paint_an_unknown_colour(self):
        """It becomes a type of its own."""
        self.update()
        self.repaint(self.key(), kind=(250, len(self.done) * 37 % 120, 250))
        ops.choose_file(key="maps.terrain", filepath=bpy.context.scene.tilegen.terrain_map)
        self.try_to(ops.add_unknown_colors)
        self.update()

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

    def update(self):
        self.attempt(ops.update, [], within(REACH, *self.repainted))
        self.maps_were_read()

    def override(self):
        keys, level = self.keys(), self.random.randrange(300)
        self.attempt(ops.override, keys, within(REACH, *keys, *self.repainted), level=level)
        self.repainted |= set(keys) & self.locked.keys()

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

    def generate(self):
        bpy.context.scene.tilegen.seed = self.random.randint(1, 3)
        ops.generate(afresh=self.random.random() < 0.3)
        self.repainted |= self.locked.keys()
        self.maps_were_read()

    def carve_afresh(self):
        keys = self.keys()
        self.attempt(ops.carve_afresh, keys, within(1, *keys, *self.stale()), self.free(keys))

    def stale(self):
        return within(1, *self.repainted)

    def change_the_sea_or_the_snow(self):
        name = self.random.choice(["sea_level", "snow_level"])
        setattr(bpy.context.scene.tilegen, name, self.random.randint(60, 110))
        ops.generate()
        self.maps_were_read()

    def change_the_climate_and_the_season(self):
        self.update()
        before, panel = scenes.heights(), bpy.context.scene.tilegen
        panel.climate = self.random.choice(["temperate", "boreal", "tropical", "arid"])
        panel.season = self.random.choice(["summer", "autumn", "winter"])
        ops.generate()
        assert np.array_equal(scenes.heights(), before)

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

    def forget_a_land(self):
        if lands := list_earlier_lands(require_terrain(bpy.context).block):
            self.attempt(ops.forget_land, [], set(), index=self.random.randrange(len(lands)))
