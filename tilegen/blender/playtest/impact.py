"""Denting the ground in the scene where it is hit. Only the faces near a hit are worked on."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from bpy.types import Object

from ...errors import InputError
from ...geometry.normals import mesh_normals
from ...geometry.rays import unit
from ...geometry.seams import MEETING_DISTANCE
from ...geometry.weld import same_places
from ...numerics.arrays import Array, transformed
from ...playtest.drive import Strike
from ...playtest.impact import MeshPatch, pushes, rings, stretched
from ...project.playtest_settings import PlaytestSettings
from ...steps import Steps
from ..data import attributes, journal
from ..data import mesh as meshes
from ..data.outcome import Outcome, list_names
from ..data.tile import Tile, unshare
from ..data.transforms import get_matrix, get_unit, localize_normals
from ..terrain.evaluated_mesh import read_triangles
from ..terrain.refining import halve_edges
from ..terrain.terrain import SceneTerrain

MAX_REACH = 8
"""The largest radius of a hit, in tiles."""
_REFINEMENTS = 4
_QUADS_PER_RING, _SPARE_QUADS = 1.6, 5
"""For the first guess at how much ground to read around a hit."""


@dataclass
class _Near:
    """What one object has within reach of a hit."""

    obj: Object
    matrix: Array
    points: Array
    """All of the object's vertices, in the scene's space."""
    faces: Array
    """The face index of each corner, for the faces that have a vertex within reach."""
    corners: Array
    old_normals: Array | None = None

    @classmethod
    def read(cls, obj: Object, centre: Array, reach: float) -> "_Near | None":
        matrix, mesh = get_matrix(obj), obj.data
        if not mesh.polygons:
            return None
        points = transformed(matrix, attributes.read(mesh, "position"))
        if not (is_inside := ((points - centre) ** 2).sum(axis=1) <= reach**2).any():
            return None
        sizes = np.empty(len(mesh.polygons), np.int32)
        mesh.polygons.foreach_get("loop_total", sizes)
        faces = np.arange(len(sizes)).repeat(sizes)
        corners = attributes.read(mesh, ".corner_vert")[:, 0]
        wanted = (np.bincount(faces, is_inside[corners]) > 0)[faces]
        return cls(obj, matrix, points, faces[wanted], corners[wanted])

    @property
    def is_held(self) -> bool:
        """Whether the object must not change: it is locked or has shape keys."""
        return bool(self.obj.data.shape_keys or ((tile := Tile.of(self.obj)) and tile.locked))


class _Surroundings:
    """The faces of several objects near a hit, welded into one patch."""

    def __init__(self, objects: list[Object], centre: Array, reach: float) -> None:
        self.parts = [near for obj in objects if (near := _Near.read(obj, centre, reach))]
        if not self.parts:
            return
        places = np.concatenate([part.points[part.corners] for part in self.parts])
        vertex = same_places(places)
        points = np.empty((vertex.max() + 1, 3))
        points[vertex] = places
        starts = np.cumsum([0] + [part.faces[-1] + 1 for part in self.parts])
        faces = np.concatenate([part.faces + starts[n] for n, part in enumerate(self.parts)])
        self.patch = MeshPatch(points, vertex, np.unique(faces, return_inverse=True)[1])
        self.vertices = np.split(vertex, np.cumsum([len(part.corners) for part in self.parts])[:-1])
        """For each part, the patch's vertex index of each of its corners."""


def _find_objects_near(terrain: SceneTerrain, point: Array, reach: float) -> list[Object]:
    """Return the tiles' objects within reach of a point, and the joined objects.

    It looks one tile farther, since a cave may have been dug under the next tile.
    """
    size, inverse = terrain.settings.tile_size, terrain.inverse_frame
    x, y, _ = transformed(inverse, point) / size
    tiles = reach * np.linalg.norm(inverse[:2, :3], 2) / size + 1
    columns, rows = (
        range(max(math.floor(at - tiles), 0), min(math.floor(at + tiles) + 1, count))
        for at, count in zip((x, -y), terrain.record.painted.level.shape[::-1], strict=True)
    )
    near = [tile.obj for x in columns for y in rows if (tile := terrain.placed.get((x, y)))]
    return near + (terrain.originals if terrain.joined else [])


def _measure_quad(terrain: SceneTerrain) -> float:
    """Return the longer side of a quad in the scene, in metres."""
    stretch = np.linalg.norm(terrain.frame[:3, :2], axis=0).max()
    return float(terrain.settings.tile_size / terrain.settings.resolution * stretch)


def _spread_hit(
    terrain: SceneTerrain, point: Array, settings: PlaytestSettings
) -> tuple[_Surroundings, Array]:
    """Return the ground around a hit, and how far each of its vertices is pushed.

    The reach doubles until all that moves, and one ring more, lies within what was read.
    """
    cell = _measure_quad(terrain)
    most = MAX_REACH * cell * terrain.settings.resolution
    if cell < MEETING_DISTANCE / 2:  # its vertices would all be taken for one
        raise InputError(
            "This terrain's quads are under 0.5 mm wide. Raise the tile size to hit it."
        )
    if settings.radius > most:
        raise InputError(f"A radius of {settings.radius:g} m is too wide. Keep it to {most:g} m.")
    reach = (settings.radius or _QUADS_PER_RING * cell * rings(settings)) + _SPARE_QUADS * cell
    while True:
        objects = _find_objects_near(terrain, point, reach)
        if (around := _Surroundings(objects, point, reach)).parts:
            apart = np.linalg.norm(around.patch.points - point, axis=1)
            push = pushes(around.patch, int(apart.argmin()), settings)
            if apart[around.patch.grown(push > 0)].max(initial=0) < reach:
                return around, push
        elif reach > max(most / MAX_REACH, 2 * settings.depth):
            place = ", ".join(f"{value:g}" for value in point)
            raise InputError(f"There is no ground near {place}. Give a point on the terrain.")
        reach *= 2


def _renew_normals(parts: list[_Near], turned: list[Array]) -> None:
    """Recompute the custom normals of each part's marked vertices, and of newly added ones."""
    vertices, patches = [], []
    for near, marked in zip(parts, turned, strict=True):
        mesh = near.obj.data
        points = transformed(near.matrix, attributes.read(mesh, "position"))
        marked = np.pad(marked, (0, len(points) - len(marked)), constant_values=True)
        triangles = read_triangles(mesh, "vertices")
        used, corners = np.unique(triangles[marked[triangles].any(axis=1)], return_inverse=True)
        vertices.append((used, marked[used]))
        patches.append((points[used], corners.reshape(-1, 3)))
    for near, (used, marked), normals in zip(parts, vertices, mesh_normals(patches), strict=True):
        if near.old_normals is not None:
            new = np.resize(near.old_normals, (len(near.obj.data.vertices), 3))
            upward = np.sign(np.linalg.det(near.matrix))
            new[used[marked]] = localize_normals(near.matrix, upward * normals[marked])
            meshes.write_normals(near.obj.data, new)


def _refine_stretched(near: _Near, after: Array, terrain: SceneTerrain) -> None:
    """Halve the edges that a hit has stretched too far, up to `_REFINEMENTS` times.

    Both tiles on a border find the same edges too long, so they stay joined.
    """
    before, cell = near.points, _measure_quad(terrain)
    for _ in range(_REFINEMENTS):
        ends = attributes.read(near.obj.data, ".edge_verts")
        if not (edges := np.flatnonzero(stretched(before[ends], after[ends], cell))).size:
            return
        halve_edges(near.obj, edges, terrain.settings.resolution)
        if tile := Tile.of(near.obj):
            terrain.forget_shape(tile.key)
        before = np.concatenate([before, before[ends[edges]].mean(axis=1)])
        after = np.concatenate([after, after[ends[edges]].mean(axis=1)])


def dent_ground(
    terrain: SceneTerrain,
    strike: Strike,
    settings: PlaytestSettings,
    before_writing: Callable[[Object], None] = unshare,
) -> list[Object]:
    """Dent the ground at a strike. Return the objects that changed: none if it is locked.

    `before_writing` is called with each object before its mesh is changed.
    """
    is_whole = all(vector.shape == (3,) and np.isfinite(vector).all() for vector in strike)
    if not (is_whole and strike.direction.any()):
        raise InputError("A hit needs a point and a direction, each of three numbers, not all 0.")
    lengths = settings.depth / get_unit(), settings.radius / get_unit()
    settings = replace(settings, depth=lengths[0], radius=lengths[1])
    around, push = _spread_hit(terrain, strike.point, settings)
    patch, held = around.patch, np.zeros(len(push), bool)
    parts = list(zip(around.parts, around.vertices, strict=True))
    for near, vertices in parts:
        held[vertices] |= near.is_held
    # A locked tile's border normals hold only if the ring beside it holds too.
    push[patch.grown(held)] = 0
    moved, turned = patch.points + push[:, None] * unit(strike.direction), patch.grown(push > 0)
    touched = [(near, vertices) for near, vertices in parts if turned[vertices].any()]
    can_refine = settings.refine and all(Tile.of(near.obj) for near, _ in touched)
    marks = []
    for near, vertices in touched:
        before_writing(near.obj)
        mesh, pushed = near.obj.data, push[vertices] > 0
        near.old_normals = meshes.read_vertex_normals(mesh) if mesh.has_custom_normals else None
        local, after = attributes.read(mesh, "position"), near.points.copy()
        after[near.corners[pushed]] = places = moved[vertices[pushed]]
        local[near.corners[pushed]] = transformed(np.linalg.pinv(near.matrix), places)
        meshes.write_points(mesh, local)
        marks.append(np.bincount(near.corners, turned[vertices], len(local)) > 0)
        if can_refine:
            _refine_stretched(near, after, terrain)
            journal.note_reshaped(near.obj.data)
    if touched:
        _renew_normals([near for near, _ in touched], marks)
    return [near.obj for near, _ in touched]


def apply_hit(terrain: SceneTerrain, strike: Strike, settings: PlaytestSettings) -> Steps[Outcome]:
    """Apply one hit and report what moved. Run it inside `run_as_action`."""
    yield from ()
    if changed := dent_ground(terrain, strike, settings):
        return Outcome(f"Hit {list_names(changed)}")
    warnings = ["That ground is locked or has shape keys"] if settings.depth else []
    return Outcome("Nothing moved", warnings)
