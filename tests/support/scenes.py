"""Driving and reading Blender's scene as a user's script would: by names and operators."""

import re

import bpy
import numpy as np
from samples import write_project

import tilegen
from tilegen.models.catalogue import PICTURES
from tilegen.numerics.filters import grow

NORMAL_DEGREES = 0.1 if bpy.app.version >= (4, 5, 0) else 0.2
# Colours follow the normals, so before 4.5 they agree only to within one step of 8 bits.
COLOR_SLACK = 0 if bpy.app.version >= (4, 5, 0) else 1 / 255
OTHER = "Other "
"""Begins the names of a second terrain's objects, so that the first's are found by theirs."""


def load(path):
    assert bpy.ops.tilegen.load_project(filepath=str(path)) == {"FINISHED"}


def generate(path):
    load(path)
    assert bpy.ops.tilegen.generate() == {"FINISHED"}


def tiles():
    named = ((re.fullmatch(r"tile_x(\d+)_y(\d+)", o.name), o) for o in bpy.context.scene.objects)
    return {(int(match[1]), int(match[2])): obj for match, obj in named if match}


def list_ground():
    """The tiles, joined objects and insets of the first terrain."""
    meshes = (o for o in bpy.context.scene.objects if o.type == "MESH")
    own = (o for o in meshes if not o.name.startswith(("Horizon", OTHER)))
    return [o for o in own if "ground_color" in o.data.attributes]


def select(*objects):
    objects = [tiles()[each] if isinstance(each, tuple) else each for each in objects]
    for obj in bpy.context.view_layer.objects:
        obj.select_set(obj in objects)
    bpy.context.view_layer.objects.active = objects[0] if objects else None


def fetch(items, field, components=3, dtype=np.float32):
    values = np.empty((len(items), components), dtype)
    items.foreach_get(field, values.ravel())
    return values


def _square(values):
    return values.reshape(round(len(values) ** 0.5), -1, values.shape[-1])


def world_points(obj):
    bpy.context.view_layer.update()
    matrix = np.array(obj.matrix_world)
    # The attribute is far quicker to read than the vertices, but is empty in Edit Mode.
    source = (obj.data.vertices, "co")
    if len(obj.data.vertices) and not obj.data.is_editmode:
        source = (obj.data.attributes["position"].data, "vector")
    return fetch(*source) @ matrix[:3, :3].T + matrix[:3, 3]


def points(obj):
    return _square(world_points(obj))


def per_vertex(obj, corner_values):
    values = np.empty((len(obj.data.vertices), corner_values.shape[1]))
    values[fetch(obj.data.loops, "vertex_index", 1, np.int32)[:, 0]] = corner_values
    return _square(values)


def normals(obj):
    return per_vertex(obj, fetch(obj.data.corner_normals, "vector"))


def _mosaic(grids):
    columns, rows = np.max(list(grids), axis=0) + 1
    return np.block([[grids[x, y][y > 0 :, x > 0 :] for x in range(columns)] for y in range(rows)])


def heights():
    return _mosaic({key: points(obj)[..., 2] for key, obj in tiles().items()})


def worst_mismatch(read):
    """The greatest distance between two tiles' copies of a border value."""
    grids = {key: read(obj) for key, obj in tiles().items()}
    worst = 0.0
    for (x, y), own in grids.items():
        if (x + 1, y) in grids:
            worst = max(worst, np.linalg.norm(own[:, -1] - grids[x + 1, y][:, 0], axis=-1).max())
        if (x, y + 1) in grids:
            worst = max(worst, np.linalg.norm(own[-1] - grids[x, y + 1][0], axis=-1).max())
    return worst


def assert_seamless():
    assert worst_mismatch(points) < 1e-3
    assert np.degrees(worst_mismatch(normals)) <= NORMAL_DEGREES


def snapshot():
    return {key: (points(obj).tobytes(), normals(obj).tobytes()) for key, obj in tiles().items()}


def changed_since(before):
    return {key for key, now in snapshot().items() if now != before.get(key)}


def read_ground_and_water():
    """Each tile's heights, and a mask of its water."""

    def find_wet(obj):
        layers = (obj.data.attributes.get(name) for name in ("river", "river_depth", "lake_depth"))
        depths = [_square(fetch(each.data, "value", 1))[..., 0] for each in layers if each]
        return sum(depths, 0 * points(obj)[..., 2]) > 0

    grids = {key: obj for key, obj in tiles().items() if len(obj.data.vertices) ** 0.5 % 1 == 0}
    return {key: (points(obj)[..., 2], find_wet(obj)) for key, obj in grids.items()}


def reshaped_since(before):
    """The tiles whose ground has moved anywhere but along their old or new water."""
    now = read_ground_and_water()
    keys = now.keys() & before.keys()
    side = len(now[min(keys)][0]) - 1
    wet = np.zeros((side * np.max([*keys], axis=0) + side + 1)[::-1], bool)
    windows = {
        (x, y): np.s_[y * side : (y + 1) * side + 1, x * side : (x + 1) * side + 1] for x, y in keys
    }
    for key in keys:
        wet[windows[key]] |= now[key][1] | before[key][1]
    near = grow(wet, 4 + side // 4)  # as far as banks and the valley of an outlet reach
    return {
        k for k in keys if ((np.abs(now[k][0] - before[k][0]) > 2e-3) & ~near[windows[k]]).any()
    }


def sculpt(obj, where, offset):
    """Move some vertices of a tile, as a brush would."""
    grid = _square(fetch(obj.data.vertices, "co"))
    grid[where] += offset
    obj.data.vertices.foreach_set("co", grid.ravel())
    obj.data.update()


def save_and_reopen(path):
    bpy.ops.wm.save_as_mainfile(filepath=str(path))
    bpy.ops.wm.open_mainfile(filepath=str(path))


def within(distance, *pixels):
    steps = range(-distance, distance + 1)
    return {(x + dx, y + dy) for x, y in pixels for dx in steps for dy in steps}


def edits(obj):
    """How far each vertex is above the ground that tilegen stored for it."""
    ground = fetch(obj.data.attributes[".tilegen_generated"].data, "value", 1)
    names = ".tilegen_eroded", ".tilegen_features", ".tilegen_beds"
    for rise in filter(None, map(obj.data.attributes.get, names)):
        ground += fetch(rise.data, "value", 1)
    return points(obj)[..., 2] - _square(ground)[..., 0]


def layer(name):
    """An attribute over the whole terrain, 0 on tiles that lack it."""

    def read(obj):
        found = obj.data.attributes.get(name)
        return fetch(found.data, "value", 1) if found else np.zeros((len(obj.data.vertices), 1))

    return _mosaic({key: _square(read(obj))[..., 0] for key, obj in tiles().items()})


def colors(obj):
    return _square(fetch(obj.data.attributes["ground_color"].data, "color", 4))


def said(capfd, action, **arguments):
    """What an operator reports."""
    capfd.readouterr()
    assert action(**arguments) == {"FINISHED"}
    return "".join(capfd.readouterr())


def unscattered(data):
    """Objects or meshes, less the horizon, and the scattered points and their models."""
    scattered = r"(tilegen_)?(scatter_|model_roster)|ground_cover|Horizon"
    scattered += "".join(rf"|{name}_\d" for name in PICTURES)
    return [each for each in data if not re.match(scattered, each.name)]


def tile_objects(scene):
    """The meshes that are tiles or copies of them."""
    meshes = (obj for obj in unscattered(scene.objects) if obj.type == "MESH")
    return [obj for obj in meshes if "ground_color" in obj.data.attributes]


def bare_world(folder, grey, resolution=16):
    """Just the levels, on tiles of 64 m with nothing on them."""
    kinds, more = [["plains"] * len(grey[0])] * len(grey), "drainage.enabled = false"
    load(
        write_project(
            folder, grey, kinds, ("0 " * len(grey[0]) + "\n") * len(grey), more, resolution
        )
    )
    bpy.context.scene.tilegen.tile_size, bpy.context.scene.tilegen.scatter = 64, False
    bpy.ops.tilegen.generate()


def dig_a_cave(folder, refine):
    """Eastwards into a cliff, along one border and through another. Returns a point inside."""
    bare_world(folder, [[0, 0, 120, 120]] * 2)
    for _ in range(14):
        point = tilegen.from_scene().cast((0, -63.7, 40), (256, -63.7, 40)).point
        tilegen.impact(point, (1, 0, 0), depth=3, radius=11, refine=refine)
    return 135, -63.7, 40
