"""Caves, tunnels and holes, judged from the meshes that Blender shows and by a walker."""

import bpy
import numpy as np
from mathutils.bvhtree import BVHTree
from promises import as_toml, resampled
from samples import extend_project, write_project
from scenes import list_ground

import tilegen
from tilegen.blender.data import attributes
from tilegen.blender.playtest.picking import create_footing, create_walker
from tilegen.blender.terrain.finding import require_terrain

INSETS = "Caves and Holes"


def read_shown_ground():
    """Points and triangles of the tiles under their modifiers, and of the insets."""
    graph, points, triangles = bpy.context.evaluated_depsgraph_get(), [], []
    for obj in list_ground():
        mesh, place = obj.evaluated_get(graph).data, np.array(obj.matrix_world)
        own, corners = np.empty((len(mesh.vertices), 3)), np.empty(3 * len(mesh.loop_triangles))
        mesh.vertices.foreach_get("co", own.ravel())
        mesh.loop_triangles.foreach_get("vertices", corners)
        triangles.append(corners.reshape(-1, 3).astype(int) + sum(map(len, points)))
        points.append(own @ place[:3, :3].T + place[:3, 3])
    return np.concatenate(points), np.concatenate(triangles)


def find_open_edges(points, triangles, margin=1):
    """The (n, 2, 3) ends of the edges that no triangle runs back along, but for the map's rim."""
    same = np.zeros(len(points), np.int64)
    for values in points.T:  # split at gaps, since rounding could part two copies
        order = np.lexsort((values, same))
        same[order[1:]] = np.cumsum((np.diff(same[order]) > 0) | (np.diff(values[order]) > 5e-4))
        same[order[0]] = 0
    first, second = triangles.ravel(), np.roll(triangles, -1, axis=1).ravel()
    onward, back = same[first] << 32 | same[second], same[second] << 32 | same[first]
    ends = points[np.array([first, second]).T[~np.isin(onward, back)]]
    low, high = points[:, :2].min(axis=0) + margin, points[:, :2].max(axis=0) - margin
    return ends[((ends[..., :2] > low) & (ends[..., :2] < high)).all(axis=(1, 2))]


def count_leaks(points, triangles, line, rays=400):
    """The rays from along a floor that meet the back of the rock, or leave it under the ground."""
    low, high = line[:, :2].min(axis=0) - 150, line[:, :2].max(axis=0) + 150
    is_near = ((points[:, :2] > low) & (points[:, :2] < high)).all(axis=1)
    tree = BVHTree.FromPolygons(points.tolist(), triangles[is_near[triangles].all(axis=1)].tolist())
    random, leaks = np.random.default_rng(0), 0
    ways = random.normal(size=(rays, 3))
    ways /= np.linalg.norm(ways, axis=1, keepdims=True)
    for start, way in zip(random.choice(line, rays) + np.array([0, 0, 1.3]), ways, strict=True):
        normal = tree.ray_cast(start, way, 60)[1]
        if normal is None:  # it is in the air, so there is no ground's back above it
            normal, way = tree.ray_cast(start + 60 * way, (0, 0, 1))[1], (0, 0, 1)
        leaks += normal is not None and np.dot(normal, way) > 0.05
    return leaks


def count_folds():
    """The triangles on the rim of the insets that face down, and would be black specks."""
    mesh = bpy.data.objects[INSETS].data
    points, bare = (attributes.read(mesh, name) for name in ("position", "bare_rock"))
    triangles = np.empty((len(mesh.loop_triangles), 3), int)
    mesh.loop_triangles.foreach_get("vertices", triangles.ravel())
    rim = {tuple(each) for each in find_open_edges(points, triangles, -1).reshape(-1, 3)}
    is_rim = np.array([tuple(each) in rim for each in points])
    is_counted = is_rim[triangles].any(axis=1) & (bare[triangles, 0] < 0.5).all(axis=1)
    corners = points[triangles[is_counted]]
    assert len(corners)
    up = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])[:, 2]
    return (up < -1e-3).sum()


def make_walker():
    terrain = require_terrain(bpy.context)
    return create_walker(terrain, create_footing(terrain, tilegen.from_scene()), 40)


def walk_along(walker, line, stride=0.8):
    """The metres by which a walker who follows a floor's points stays short of the last."""
    feet = np.array([*line[0, :2], walker.floor(line[0] + (0, 0, 0.5))])
    for goal in [*resampled(line, 2 * stride)[1:], line[-1]]:
        for _ in range(4):
            if (away := np.hypot(*(way := goal - feet)[:2])) > 0.3:
                feet = walker.stepped(feet, np.arctan2(way[1], way[0]), min(stride, away))
        if np.linalg.norm(goal - feet) > 2:
            break
    return float(np.linalg.norm(line[-1] - feet))


def select_roofed(terrain, name, more=3):
    """A feature's points from a few before it goes under the ground to a few after it is out."""
    line = terrain.features[name].points
    under = np.flatnonzero(terrain.elevation(*line.T[:2]) > line[:, 2] + 3)
    return line[max(under[0] - more, 0) : under[-1] + more + 1]


def assert_no_crack():
    assert not len(edges := find_open_edges(*read_shown_ground())), edges[:3]


def assert_passable(name):
    line = select_roofed(tilegen.from_scene(), name)
    assert not count_leaks(*read_shown_ground(), line)
    assert walk_along(make_walker(), line) < 1


CAVE = {"kind": "cave", "points": [[215, -120], [320, -136], [425, -126]]}
TUNNEL = {"kind": "road", "surface": "asphalt", "points": [[30, -290], [610, -260]]}
HOLE = {"kind": "hole", "points": [[115, -180], [141, -183], [137, -206], [118, -201]]}


def write_ridge(folder, seed=1, more="", **features):
    """A steep ridge from north to south at x = 320, between dry plains, on 5 x 3 tiles of 128 m."""
    folder.mkdir(exist_ok=True)
    kinds, spreads = [["plains", "plains", "hills", "plains", "plains"]] * 3, "1 1 6 1 1\n" * 3
    more = f"seed = {seed}\ndrainage.rivers = 0\n{more}"
    path = write_project(folder, [[40, 40, 110, 40, 40]] * 3, kinds, spreads, more, 32)
    return extend_project(path, as_toml(**features), tile_size=128)
