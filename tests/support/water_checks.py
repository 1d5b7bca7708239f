"""Whether water lies as water would, judged from its meshes and the ground alone."""

import heapq
from collections import Counter, defaultdict
from itertools import combinations
from typing import NamedTuple

import numpy as np

WATERS = "Sea", "Lakes", "Rivers", "Drawn Rivers"


class Faults(NamedTuple):
    """Each is metres or a share, and the place where it is worst."""

    hanging: tuple
    rising: tuple
    stranded: tuple
    flooded: tuple

    def list_broken(self):
        limits = {"hanging": 0.5, "rising": 0.1, "stranded": 0, "flooded": 1 / 3}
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
        yield needed.get(i, np.inf) - points[i, 2], points[i, :2]


def find_faults(sheets, ground, top_water, land, tile_size):
    """`sheets` are points and faces by name. `top_water` leaves out the sheet that it is given.

    `land` is a mask of the tiles that are painted as land above the sea.
    """
    width, depth = np.multiply(land.shape[::-1], tile_size)

    def is_inside(point):
        return 0.5 < point[0] < width - 0.5 and 0.5 < -point[1] < depth - 0.5

    inland = {name: sheet for name, sheet in sheets.items() if name != "Sea"}
    climbs = list(_follow_rivers(inland, ground, top_water, is_inside))
    stranded = [place for climb, place in climbs if np.isinf(climb)]
    wetted = {(p[0] // tile_size, -p[1] // tile_size) for p in inland.get("Lakes", [[]])[0]}
    steps, shares = (np.arange(12) + 0.5) / 12, []
    for y, x in (each for each in np.argwhere(land) if tuple(each[::-1]) in wetted):
        places = [((x + a) * tile_size, -(y + b) * tile_size) for a in steps for b in steps]
        shares.append((np.mean([top_water(*p, "Sea") > ground(*p) for p in places]), (x, y)))
    return Faults(
        _worst(_find_hanging(inland, ground, top_water, is_inside)),
        _worst(each for each in climbs if np.isfinite(each[0])),
        _worst((len(stranded), place) for place in stranded[:1]),
        _worst(shares),
    )


def find_scene_faults(land, tile_size=256, matrix=None):
    """The faults of the scene's one terrain, which stands where the `matrix` has put it."""
    import bpy
    from mathutils import Matrix
    from mathutils.bvhtree import BVHTree

    def read(objects):
        points, faces = [], []
        for obj in objects:
            place = np.array((matrix or Matrix()).inverted() @ obj.matrix_world)
            own = np.empty((len(obj.data.vertices), 3))
            obj.data.vertices.foreach_get("co", own.ravel())
            start = sum(map(len, points))
            faces += [[start + i for i in face.vertices] for face in obj.data.polygons]
            points.append(own @ place[:3, :3].T + place[:3, 3])
        return np.concatenate(points), faces

    def weld(points, faces):
        _, first, same = np.unique(points.round(1), axis=0, return_index=True, return_inverse=True)
        return points[first], same.ravel()[faces].tolist()

    def make_probe(points, faces):
        tree = BVHTree.FromPolygons(points.tolist(), faces)

        def probe(x, y):
            for east, north in (
                (0, 0),
                (0.02, 0.013),
                (-0.02, -0.013),
                (0.013, -0.02),
                (-0.013, 0.02),
            ):
                if hit := tree.ray_cast((x + east, y + north, 5000), (0, 0, -1))[0]:
                    return hit.z
            return -np.inf

        return probe

    bpy.context.view_layer.update()
    objects = bpy.context.scene.objects
    is_ground = [o for o in objects if o.type == "MESH" and "ground_color" in o.data.attributes]
    sheets = {name: weld(*read([objects[name]])) for name in WATERS if name in objects}
    probes, solid = (
        {name: make_probe(*sheet) for name, sheet in sheets.items()},
        make_probe(*read(is_ground)),
    )

    def ground(x, y):
        return height if np.isfinite(height := solid(x, y)) else np.inf

    def top_water(x, y, but):
        return max((probe(x, y) for name, probe in probes.items() if name != but), default=-np.inf)

    return find_faults(sheets, ground, top_water, land, tile_size)
