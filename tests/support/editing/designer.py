"""A level designer who acts at random, on a plain, symmetric or surveyed world."""

import random

import bpy
import numpy as np
import scenes
from PIL import Image
from samples import heights_of, make_world, repaint, write_country
from scenes import snapshot, tiles, within

import tilegen

from .checks import COLUMNS, FLIPS, ROWS, Checks, ops
from .feature_actions import FeatureActions
from .file_actions import FileActions
from .map_actions import MapActions
from .tile_actions import TileActions

STARTS = (*FLIPS, "survey")
SURVEY_PIXELS = 6  # along a tile
WEIGHTS = {
    "paint": 4,
    "paint_a_river": 2,
    "draw_or_delete_a_river": 1,
    "draw_or_delete_a_work": 2,
    "draw_or_delete_a_hollow": 3,
    "paint_or_close_a_hole": 1,
    "update": 3,
    "sculpt": 3,
    "click_in_edit_mode": 2,
    "lock_or_unlock": 2,
    "regenerate": 3,
    "settle": 2,
    "step_back": 2,
    "override": 2,
    "erode_or_remove": 2,
    "generate": 1,
    "carve_afresh": 1,
    "bring_back": 1,
    "change_the_sea_or_the_snow": 1,
    "save_project": 1,
    "change_resolution": 2,
    "mark": 1,
    "add_or_remove_a_modifier": 1,
    "join_work_and_split": 2,
    "save_and_reopen": 1,
    "append": 1,
    "export": 1,
    "update_undo_and_redo": 1,
    "shape_a_corner": 2,
    "clear_a_glade": 2,
    "change_the_climate_and_the_season": 1,
    "put_move_or_delete_a_stamp": 2,
    "promise_a_way_or_a_view": 1,
    "paint_with_the_brush": 3,
    "paint_a_surface": 1,
    "work_on_items": 2,
    "draw_or_delete_a_landform": 3,
    "move_a_point": 2,
    "build_or_remove_a_hut": 1,
    "clear_or_write_overrides": 2,
    "drop_edits": 1,
    "move_a_tile_and_close_its_borders": 2,
    "fire_a_shot": 1,
    "go_through_the_stages": 1,
    "forget_a_land": 1,
    "record_erosion": 1,
    "change_the_types": 1,
    "paint_an_unknown_colour": 1,
    "make_items_real_and_scatter": 1,
    "look_around": 2,
    "export_for_an_engine": 1,
    "work_on_a_second_terrain": 2,
    "blast_a_crater_and_drop_it": 2,
}
"""How often each action is drawn. Add new ones at the end, or every seed has another case."""


class Designer(Checks, MapActions, TileActions, FeatureActions, FileActions):
    """Remembers the locked tiles, the modifiers, the sculpting and marks at tiles' middles, and all
    of any second terrain. The seed chooses the world, unless a `start` is given.
    """

    def __init__(self, folder, seed, start=None):
        self.folder, self.random, self.side, self.done = folder, random.Random(seed), 12, []
        start = start or STARTS[seed % len(STARTS)]
        self.is_survey, self.other = start == "survey", {}
        self.symmetry = "none" if self.is_survey else start
        bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
        scenes.load(self.write_maps())
        bpy.context.scene.tilegen.symmetry = self.symmetry
        bpy.context.scene.tilegen.sea_level = 75
        bpy.context.scene.tilegen.export.scatter = "none"
        ops.generate()
        self.locked, self.middles, self.marks, self.modifiers = {}, {}, {}, {}
        self.repainted, self.painted_towns, self.towns = set(), set(), set()
        self.glades = []

    def write_maps(self):
        path = write_country(self.folder, COLUMNS, ROWS, resolution=self.side)
        if self.is_survey:
            level = np.array(Image.open(self.folder / "height.png"))
            world = make_world(level, "hills", 25, 35, seed=self.random.randrange(99))
            fine = Image.fromarray(heights_of(world))
            cells = fine.resize((COLUMNS * SURVEY_PIXELS, ROWS * SURVEY_PIXELS), Image.BOX)
            Image.fromarray((np.array(cells) * 257).astype("u2")).save(self.folder / "height.png")
            path.write_text(f"{path.read_text()}tiles = [{COLUMNS}, {ROWS}]\n")
        return path

    def work(self, actions, last=None):
        """A seed draws its case from the actions up to the `last`, whatever comes after."""
        names = list(WEIGHTS)[: list(WEIGHTS).index(last) + 1 if last else None]
        among = [name for name in names for _ in range(WEIGHTS[name])]
        for _ in range(actions):
            chosen = self.random.choice(among)
            self.done.append(chosen)
            try:
                getattr(self, chosen)()
                self.check()
            except BaseException as error:
                error.add_note(f"After {len(self.done)} actions, the last: {self.done[-12:]}")
                raise
        self.update()
        before = {key: now[0] for key, now in snapshot().items()}
        ops.generate()
        assert {key: now[0] for key, now in snapshot().items()} == before
        self.save_project()

    def repaint(self, *keys, grey=None, kind=None):
        """Paint these pixels and their images, in another program."""
        repaint(self.folder, *self.images(*keys), grey=None if self.is_survey else grey, kind=kind)
        self.note_painted(keys, kind)
        if self.is_survey and grey is not None:
            cells = np.ndindex(SURVEY_PIXELS, SURVEY_PIXELS)
            pixels = [np.multiply(key, SURVEY_PIXELS) + cell for cell in cells for key in keys]
            repaint(self.folder, *pixels, grey=grey)

    def note_painted(self, keys, kind):
        self.repainted |= (keys := set(self.images(*keys)))
        if kind:
            self.painted_towns = self.painted_towns - keys | (keys if kind == "town" else set())

    def maps_were_read(self):
        self.repainted, self.towns = self.repainted & self.locked.keys(), self.painted_towns

    def images(self, *keys):
        """These tiles, and then those that repeat them in a symmetric world."""
        flipped = (
            (COLUMNS - 1 - x if across else x, ROWS - 1 - y if down else y)
            for across, down in FLIPS[self.symmetry]
            for x, y in keys
        )
        return list(dict.fromkeys([*keys, *flipped]))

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

    def place(self, margin=0.3):
        x, y = (256 * self.random.uniform(margin, n - margin) for n in (COLUMNS, ROWS))
        return x, -y, float(np.nan_to_num(tilegen.from_scene().elevation(x, -y), nan=100))

    def corner(self):
        """A place from which 60 m do not reach any tile's middle, and whose tiles are free."""
        x, y = self.key()
        is_free = not self.locked.keys() & within(1, (x, y))
        return (256 * x + 15, -256 * y - 20) if is_free else None
