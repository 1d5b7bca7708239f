"""The markers of an export, and the walls that keep a player in."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from ..geometry.rays import UP, unit
from ..numerics.arrays import Array, TileKey, transformed, translation
from ..numerics.polylines import along, divisions
from .items import convention_of
from .job import Job
from .mesh_data import ExportMesh
from .names import safe_name
from .overlays import on_tiles
from .play_field import make_field

_WALL_SLACK = 200  # metres below the lowest ground and above the highest


class Marker(NamedTuple):
    """In the scene's space."""

    name: str
    place: Array
    way: Array
    is_start: bool

    @property
    def matrix(self) -> Array:
        """Its Y points the way it faces, which is ahead in Blender and becomes -Z in glTF."""
        matrix = translation(self.place)
        ahead = unit(self.way * (1, 1, 0))
        matrix[:3, :3] = np.column_stack([np.cross(ahead, UP), ahead, UP])
        return matrix


def list_markers(job: Job, keys: Collection[TileKey]) -> list[Marker]:
    source, markers = job.source, []
    own = {
        name: each
        for name, each in source.courses.items()
        if each.kind == "marker" and on_tiles(source, keys, each.points[:1])[0]
    }
    field = make_field(source) if own else None
    for name, course in own.items():
        assert field
        points, z = course.points, field.find_floor(course.line[0], course.feature.heights[0])
        if has_ground := bool(np.isfinite(z)):
            points[:, 2] = z
        place, ahead = transformed(source.matrix, points)
        markers.append(
            Marker(name, place, unit(ahead - place), course.feature["start"] and has_ground)
        )
    return markers


def marker_shapes(job: Job, keys: Collection[TileKey]) -> list[ExportMesh]:
    """Return them as empties, for a mesh file."""
    shapes: list[ExportMesh] = []
    for each in list_markers(job, keys):
        name = safe_name(f"marker {each.name}", "", [shape.name for shape in shapes])
        notes = {"marker": each.name, "start": each.is_start}
        shapes.append(ExportMesh(name, [], each.matrix[None], properties=[notes]))
    return shapes


def list_walls(job: Job, keys: Collection[TileKey]) -> Array:
    """Return (n, 2, 3) feet of walls in the scene: the boundaries and the map's edge."""
    source, size = job.source, job.source.world.settings.tile_size
    east, south = np.multiply(source.world.extent, size)
    rings = [each.feature.line for each in source.courses.values() if each.kind == "boundary"]
    walls, low = [np.empty((0, 2, 3))], source.world.height_range[0] - _WALL_SLACK
    for ring in [*rings, np.array([0, east, east - 1j * south, -1j * south])]:
        line = along(ring := np.append(ring, ring[0]), divisions(ring, size))
        points = np.column_stack([line.real, line.imag, np.full(len(line), low)])
        pairs = np.stack([points[:-1], points[1:]], axis=1)
        walls.append(pairs[on_tiles(source, keys, pairs.mean(axis=1))])
    return transformed(source.matrix, np.concatenate(walls).reshape(-1, 3)).reshape(-1, 2, 3)


def list_play(job: Job, keys: Collection[TileKey]) -> None:
    """Put the markers and the walls over these tiles in the manifest."""
    convention, source = convention_of(job), job.source

    def listed(points: Array) -> object:
        return ((points @ convention.axes.T).round(3) + 0.0).tolist()

    height = (np.ptp(source.world.height_range) + 2 * _WALL_SLACK) * source.matrix[2, 2]
    job.manifest["play"] = {
        "axes": convention.words,
        "markers": [
            {
                "name": e.name,
                "position": listed(e.place),
                "facing": listed(e.way / np.abs(convention.axes).max()),
                "start": e.is_start,
            }
            for e in list_markers(job, keys)
        ],
        "walls": [{"from": listed(a), "to": listed(b)} for a, b in list_walls(job, keys)],
        "wall_height": round(abs(float(height * np.abs(convention.axes).max())), 1),
    }
