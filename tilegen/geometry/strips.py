"""Meshes with UVs that are put together from strips of quads, as roads and bridges are."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..numerics.arrays import Array
from .rays import dot, quad_normals, unit
from .triangles import grid_quads, halves, joined_faces, sum_at_corners

_SLIVER_AREA = 1e-6
"""Square metres, below which a face is left out."""


@dataclass(frozen=True, eq=False)
class Strips:
    """A mesh in the terrain's space. A vertex has one UV and one normal, so a crease needs two."""

    points: Array
    normals: Array
    uvs: Array
    faces: Array
    """Quads, or triangles if it was read back from a scene."""
    paints: tuple[str, ...] = ("",)
    """The names of what covers it. An empty one stands for the mesh's usual covering."""
    slots: Array | int = 0
    """An index into `paints`, for each face or for all."""

    @property
    def face_slots(self) -> Array:
        return np.broadcast_to(self.slots, len(self.faces))

    def paint(self, name: str) -> "Strips":
        return replace(self, paints=(name,), slots=0)

    @property
    def triangles(self) -> Array:
        return self.faces if self.faces.shape[1] == 3 else halves(self.faces)

    def select_faces(self, marked: Array) -> "Strips":
        """Return the marked faces, without the vertices that they do not use."""
        faces, used = self.faces.compress(marked, axis=0), np.zeros(len(self.points), bool)
        used[faces], slots = True, self.face_slots[marked]
        points, normals, uvs = (
            each.compress(used, axis=0) for each in (self.points, self.normals, self.uvs)
        )
        return Strips(points, normals, uvs, (np.cumsum(used) - 1)[faces], self.paints, slots)

    def finish(self, width: float, depth: float) -> "Strips":
        """Return it with smooth normals and no slivers, and pushed back onto a map of this size."""
        areas = quad_normals(self.points.take(self.faces, axis=0)) / 2
        normals = sum_at_corners(self.faces, areas, len(self.points))
        normals[dot(normals, normals) < _SLIVER_AREA**2] = 0, 0, 1
        points = self.points.clip((0, -depth, -np.inf), (width, 0, np.inf))
        if not np.array_equal(points, self.points):
            areas = quad_normals(points.take(self.faces, axis=0)) / 2
        kept = dot(areas, areas) > _SLIVER_AREA**2
        return replace(self, points=points, normals=unit(normals)).select_faces(kept)


NO_STRIPS = Strips(np.empty((0, 3)), np.empty((0, 3)), np.empty((0, 2)), np.empty((0, 4), int))


def make_strip(places: Array, z: Array, u: Array, v: Array, flip: bool = False) -> Strips:
    """Return smooth grids of quads from values that broadcast to (..., rows, columns).

    One faces up if its rows run onward and its columns to the left, unless it is flipped. The
    normals wait for `Strips.finish`.
    """
    shape = np.broadcast(places, z, u, v).shape
    points, uvs = np.empty((*shape, 3)), np.empty((*shape, 2))
    points[..., 0], points[..., 1], points[..., 2] = places.real, places.imag, z
    uvs[..., 0], uvs[..., 1] = u, v
    points, quads = points.reshape(-1, 3), grid_quads(shape[-2:])[:, :: -1 if flip else 1]
    faces = quads + np.arange(0, len(points), shape[-2] * shape[-1])[:, None, None]
    return Strips(points, np.zeros_like(points), uvs.reshape(-1, 2), faces.reshape(-1, 4))


def cut_strip(whole: Strips, rows: Sequence[int]) -> Strips:
    """Cut a strip of two columns into stretches of so many rows."""
    return replace(whole, faces=np.delete(whole.faces, np.cumsum(rows)[:-1] - 1, axis=0))


def join_strips(parts: Iterable[Strips]) -> Strips:
    parts = [each for each in parts if len(each.faces)]
    paints = tuple(dict.fromkeys(name for each in parts for name in each.paints)) or ("",)
    slots = [np.take([*map(paints.index, each.paints)], each.face_slots) for each in parts]
    parts = [NO_STRIPS, *parts]
    return Strips(
        np.concatenate([each.points for each in parts]),
        np.concatenate([each.normals for each in parts]),
        np.concatenate([each.uvs for each in parts]),
        joined_faces((each.points, each.faces) for each in parts),
        paints,
        np.concatenate(slots) if slots else 0,
    )
