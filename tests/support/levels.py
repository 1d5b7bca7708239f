"""Levels that a designer has worked on, and comparing them with what their projects build."""

import warnings

import bpy
import numpy as np
import scenes
from samples import extend_project, write_country

import tilegen

ops = bpy.ops.tilegen
ROAD = '[features.way]\nkind = "road"\npoints = [[60, -90], [700, -400], [1400, -900]]\n'


def set_brush(**settings):
    brush = bpy.context.window_manager.tilegen_brush
    for name in list(brush.keys()):
        del brush[name]
    for name in brush.bl_rna.properties.keys()[2:]:
        brush.property_unset(name)
    for name, value in {"size": 1, **settings}.items():
        setattr(brush, name, value)


def paint(start, end=None, **settings):
    set_brush(**settings)
    return ops.paint("EXEC_DEFAULT", True, start=start, end=end or start)


def drag(start, end=None, **settings):
    """A stroke between places in metres."""
    set_brush(**settings)
    return ops.paint("EXEC_DEFAULT", True, path=(*start[:2], *(start if end is None else end)[:2]))


def set_level(tile, level):
    return paint(tile, map="LEVEL", way="SET", level=level)


def set_dispersion(tile):
    return paint(tile, map="DISPERSION", below=1, above=2)


def start_anew():
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)


def write_level(folder, columns=6, rows=5, features=ROAD, more=""):
    """Hills with a shore in the north-west, and a road."""
    folder.mkdir(exist_ok=True)
    path = write_country(folder, columns, rows, more=f"scatter.enabled = false\n{more}")
    return extend_project(path, features, sea_level=68)


def regenerate(*keys, **arguments):
    scenes.select(*keys)
    ops.regenerate(**arguments)
    scenes.select()


def erode(*keys):
    scenes.select(*keys)
    ops.erode(steps=60)
    scenes.select()


def work_on(with_lock=True):
    """Gives the level a little of everything."""
    set_level((4, 1), 190)
    regenerate((1, 3))
    regenerate((3, 3), (4, 3), borders=True)
    erode((2, 1), (2, 2))
    scenes.sculpt(scenes.tiles()[0, 4], np.s_[4:12, 4:12], (0, 0, 20))
    paint((5, 4), map="SURFACE")
    ops.update()
    if with_lock:
        scenes.select((5, 0))
        ops.lock()
        scenes.select()


def ground():
    return tilegen.from_scene().heights


def build(path, overrides=None, **arguments):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # a promise may be broken
        return tilegen.build(path, overrides, **arguments)


def save(path, **arguments):
    assert ops.save_project(filepath=str(path), **arguments) == {"FINISHED"}
    return path


def assert_same_ground(one, other):
    np.testing.assert_allclose(one, other, rtol=0, atol=2e-3)


def find_moved(before, after, side=16):
    """The tiles in which a vertex has moved, not counting their borders."""
    moved = (np.abs(after - before) > 2e-3)[:-1, :-1]
    inner = moved.reshape(-1, side, moved.shape[1] // side, side)[:, 1:, :, 1:]
    return {(x, y) for y, x in np.argwhere(inner.any(axis=(1, 3))).tolist()}


def water(terrain):
    rows, columns = np.indices(terrain.heights.shape) * terrain.cell_size
    return terrain.water_level(columns, -rows)
