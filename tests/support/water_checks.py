"""Whether water lies as water would, judged from its meshes and the ground alone."""

import heapq
from collections import Counter, defaultdict
from functools import cache
from itertools import combinations, pairwise
from typing import NamedTuple

import bpy
import numpy as np
from levels import paint
from mathutils.bvhtree import BVHTree
from samples import extend_project, write_project
from scenes import fetch, list_ground, world_points

from tilegen.blender.terrain.finding import require_terrain
from tilegen.numerics.arrays import around

WATERS = "Sea", "Lakes", "Rivers", "Drawn Rivers"


class Faults(NamedTuple):
    """Each is metres or a share, and the place where it is worst."""

    hanging: tuple
    rising: tuple
    stranded: tuple
    flooded: tuple
    perched: tuple

    def list_broken(self, cell=0):
        """On a coarse grid, water may be bent down to its bank by an eighth of a `cell`."""
        limits = {"hanging": 0.5, "rising": 0.1, "stranded": 0, "flooded": 1 / 3}
        limits["perched"] = max(1, cell / 8)
        return {name: fault for name, fault in self._asdict().items() if fault[0] > limits[name]}


def _worst(found):
    value, place = max(found, default=(0, ()), key=lambda each: each[0])
    return round(float(value), 2), tuple(round(float(each)) for each in place)


def _find_hanging(sheets, ground, top_water, is_inside):
    """How far an outline's vertex stands over the ground, and over any other water there."""
    for name, (points, faces) in sheets.items():
        uses = Counter(frozenset(e) for f in faces for e in zip(f, [*f[1:], f[0]], strict=True))
        for point in points[sorted({i for edge, n in uses.items() if n == 1 for i in edge})]:
            if is_inside(point) and (air := point[2] - ground(*point[:2])) > 0.1:
                yield min(air, point[2] - top_water(*point[:2], name)), point[:2]


def _find_perched(sheets, ground, top_water, is_inside):
    """How far water stands above a dry vertex beside it, into which its edge is only bent down.

    The lowest water beside that vertex counts, less the step by which it runs down a slope there.
    A shallow sheet counts only with its depth, and any water may fall into other water.
    """
    for name, (points, faces) in sheets.items():
        heights, floors = points[:, 2], np.array([ground(*point[:2]) for point in points])
        depths, wet_beside = heights - floors, defaultdict(set)
        for face in faces:
            for i in face:
                wet_beside[i] |= {j for j in face if depths[j] > 0}
        for i, wet in wet_beside.items():
            if depths[i] > 0 or not wet or not is_inside(points[i]):
                continue
            lowest = min(wet, key=heights.__getitem__)
            rises = heights[[*wet_beside[lowest]]] - heights[lowest]
            wall = min(heights[lowest] - rises.max() - floors[i], depths[[*wet]].max())
            if wall > 0.1 and top_water(*points[i, :2], name) < floors[i] - 0.3:
                yield wall, points[i, :2]


def _follow_rivers(sheets, ground, top_water, is_inside):
    """Yield what each wet vertex of a river must climb to reach other water or the map's edge."""
    if "Rivers" not in sheets:
        return
    points, faces = sheets["Rivers"]
    under = np.array([point[2] - ground(*point[:2]) for point in points])
    others = np.array([top_water(*point[:2], "Rivers") for point in points])
    is_end = (others > points[:, 2] - under - 0.005) | [not is_inside(point) for point in points]
    beside, ends = defaultdict(set), set()
    for face in faces:
        wet = [i for i in face if under[i] > 0.005]
        for a, b in combinations(wet, 2):
            beside[a].add(b), beside[b].add(a)
        ends |= {(max(others[i], points[j, 2]), j) for i in face if is_end[i] for j in wet}
    queue, needed = sorted(ends), {}
    while queue:
        height, i = heapq.heappop(queue)
        if i not in needed:
            needed[i] = height
            for other in beside[i] - needed.keys():
                heapq.heappush(queue, (max(height, points[other, 2]), other))
    for i in (i for i in beside if under[i] > 0.05):
        # What lies under other water shows at that water's height.
        yield needed.get(i, np.inf) - max(points[i, 2], others[i]), points[i, :2]


def find_faults(sheets, ground, top_water, land, tile_size, ends=(), dug=lambda x, y: 0):
    """`sheets` are points and faces by name. `top_water` leaves out the sheet that it is given.

    `land` is a mask of the tiles that are painted as land above the sea. `ends` are pairs of tiles,
    along whose common border water may end as it does at the map's edge. `dug` gives the metres
    by which hands have lowered the ground. A pit that was dug below a lake is rightly flooded.
    """
    width, depth = np.multiply(land.shape[::-1], tile_size)

    def is_inside(point):
        middles = (np.reshape(ends, (-1, 2, 2)) + 0.5) * (tile_size, -tile_size)
        if (np.abs(middles - point[:2]).max(axis=(1, 2), initial=0) < 0.6 * tile_size).any():
            return False
        return 0.5 < point[0] < width - 0.5 and 0.5 < -point[1] < depth - 0.5

    inland = {name: sheet for name, sheet in sheets.items() if name != "Sea"}
    climbs = list(_follow_rivers(inland, ground, top_water, is_inside))
    stranded = [place for climb, place in climbs if np.isinf(climb)]
    wetted = {(p[0] // tile_size, -p[1] // tile_size) for p in inland.get("Lakes", [[]])[0]}
    steps, shares = (np.arange(12) + 0.5) / 12, []
    for y, x in (each for each in np.argwhere(land) if tuple(each[::-1]) in wetted):
        places = [((x + a) * tile_size, -(y + b) * tile_size) for a in steps for b in steps]
        shares.append(
            (np.mean([top_water(*p, "Sea") > ground(*p) + dug(*p) for p in places]), (x, y))
        )
    return Faults(
        _worst(_find_hanging(inland, ground, top_water, is_inside)),
        _worst(each for each in climbs if np.isfinite(each[0])),
        _worst((len(stranded), place) for place in stranded[:1]),
        _worst(shares),
        _worst(_find_perched(inland, ground, top_water, is_inside)),
    )


def _read_mesh(obj):
    """Its points in the world, its faces' vertices in a row, and where each face starts."""
    mesh = obj.data
    corners, starts = (mesh.loops, "vertex_index"), (mesh.polygons, "loop_start")
    return world_points(obj), *(fetch(*each, 1, np.int32)[:, 0] for each in (corners, starts))


def _list_faces(corners, starts):
    corners = corners.tolist()
    return [corners[a:b] for a, b in pairwise([*starts.tolist(), len(corners)])]


def _weld(points, corners, starts):
    _, first, same = np.unique(points.round(1), axis=0, return_index=True, return_inverse=True)
    return points[first], same.ravel()[corners], starts


class _Probe:
    """The top of some meshes. Most are far from any water, so each is indexed when it is hit."""

    def __init__(self, meshes):
        self.meshes, self.trees = [each for each in meshes if len(each[0])], {}
        self.boxes = [
            (*p[:, :2].min(0).tolist(), *p[:, :2].max(0).tolist()) for p, *_ in self.meshes
        ]

    def cast(self, x, y):
        for n, (west, south, east, north) in enumerate(self.boxes):
            if west <= x <= east and south <= y <= north:
                if n not in self.trees:
                    points, *faces = self.meshes[n]
                    self.trees[n] = BVHTree.FromPolygons(points.tolist(), _list_faces(*faces))
                if hit := self.trees[n].ray_cast((x, y, 5000), (0, 0, -1))[0]:
                    yield hit.z

    def __call__(self, x, y):
        for east, north in (0, 0), (0.02, 0.013), (-0.02, -0.013), (0.013, -0.02), (-0.013, 0.02):
            if hits := list(self.cast(float(x + east), float(y + north))):
                return max(hits)
        return -np.inf


def find_scene_faults(land, tile_size, *more):
    """The faults of the scene's one terrain, which stands at the origin."""
    objects = bpy.context.scene.objects
    waters = {name: _weld(*_read_mesh(objects[name])) for name in WATERS if name in objects}
    probes = {name: _Probe([mesh]) for name, mesh in waters.items()}
    solid = _Probe(map(_read_mesh, list_ground()))

    @cache
    def ground(x, y):
        return height if np.isfinite(height := solid(x, y)) else np.inf

    def top_water(x, y, but):
        return max((probe(x, y) for name, probe in probes.items() if name != but), default=-np.inf)

    inland = {
        name: (p, _list_faces(*faces)) for name, (p, *faces) in waters.items() if name != "Sea"
    }
    return find_faults(inland, ground, top_water, land, tile_size, *more)


def list_water_faults():
    terrain = require_terrain(bpy.context)
    world = terrain.record.world
    # A locked tile's river has no way on, if the tile beside it may have none.
    pairs = [(key, k) for key in terrain.find_locked(terrain.tiles) for k in around([key]) - {key}]
    ends = [(key, k) for key, k in pairs if k in terrain.tiles and world.riverless[k[::-1]]]
    land = ~world.painted_water & (world.level > world.sea)
    size = world.settings.tile_size
    cell, edits = size / world.settings.resolution, cache(terrain.read_edits)

    def dug(x, y):
        key = int(x // size), int(-y // size)
        rise = (
            edits(key)[round(-y % size / cell), round(x % size / cell), 2] if key in intact else 0
        )
        return max(-rise, 0)

    intact = terrain.find_intact(terrain.tiles)
    return find_scene_faults(land, size, ends, dug).list_broken(cell)


def assert_water_is_sound():
    assert not (faults := list_water_faults()), faults


def write_wet_country(folder, random, resolution=24):
    """Sloping land of many types, with two lakes, a painted river, and most often a sea."""
    rows, columns = random.integers(6, 9, 2)
    (y, x), turn = np.mgrid[:rows, :columns], random.uniform(0, 2 * np.pi)
    along = (x - columns / 2) * np.cos(turn) + (y - rows / 2) * np.sin(turn)
    grey = 110 + random.uniform(4, 14) * along + random.normal(0, 5, x.shape)
    names = [*["hills"] * 3, *["plains", "forest"] * 2, "mountains", "desert", "mesa"]
    kinds = random.choice(names, (rows, columns))[y // 2, x // 2]
    sea = np.quantile(grey, 0.15).round() + 0.5 if random.random() < 0.6 else None
    for _ in range(2):
        (row, column), side = random.integers(1, (rows - 2, columns - 2)), random.integers(1, 3)
        lake = np.s_[row : row + side, column : column + side]
        kinds[lake], grey[lake] = "water", grey[lake].min() - random.uniform(0, 15)
    kinds[random.integers(rows), : random.integers(3, columns)] = "water"
    if sea:
        kinds[grey < sea] = "water"
        grey[grey < sea] -= 15
    more = f"seed = {random.integers(1000)}\nscatter.enabled = false"
    path = write_project(folder, grey.clip(0, 255), kinds, more=more, resolution=resolution)
    return extend_project(path, sea_level=sea)


def make_random_stroke(random):
    size = np.array(require_terrain(bpy.context).record.world.level.shape[::-1])
    start = random.integers(0, size)
    end = np.clip(start + random.integers(-2, 3, 2) * (random.random() < 0.5), 0, size - 1)
    kind = random.choice(
        ["water", "water", "hills", "mountains", "plains", "town", "desert", "mesa"]
    )
    brushes = [
        {"type": str(kind)},
        {
            "map": "LEVEL",
            "way": str(random.choice(["RAISE", "LOWER"])),
            "step": random.uniform(5, 50),
        },
        {"map": "DISPERSION", "below": random.uniform(2, 40), "above": random.uniform(2, 60)},
    ]
    brush = brushes[random.choice(3, p=[0.5, 0.4, 0.1])]
    return paint(start.tolist(), end.tolist(), size=int(random.choice([1, 1, 2])), **brush)
