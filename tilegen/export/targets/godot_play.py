"""The markers, walls and swimmable water of Godot's level."""

import math

import numpy as np

from ...geometry.triangles import sort_corners
from ...numerics.arrays import Array
from ...numerics.filters import grow
from ...playtest.body import KERB
from ..job import Job
from ..mesh_data import Y_UP
from .godot_shared import shared
from .godot_text import Scene, made, node_name, transform

LAYERS = "Solid", "Ground", "Built", "Items", "Walls", "Water"
"""The collision layers, as level.gd has them. All but the water are also on the first."""
_WALL_METRES = 0.5
_WATER_METRES, _MOST_WATER_CELLS = 4.0, 768  # along a cell's side, and the level's
_WATER_STEP = 0.2  # metres to which a river's level is rounded


def _mask(*names: str) -> int:
    return sum(1 << LAYERS.index(name) for name in names)


def _turn_to(way: Array) -> object:
    """Return the rotation that makes a node face along a way in Godot's axes."""
    return made("Vector3", 0, math.atan2(-way[0], -way[2]), 0)


def _add_markers(job: Job, scene: Scene) -> None:
    scene.node("Markers")
    taken = set[str]()
    for marker in job.manifest["play"]["markers"]:
        taken.add(name := node_name(marker["name"], taken))
        notes = {"metadata/feature": marker["name"], "metadata/start": marker["start"]}
        place = {
            "position": made("Vector3", marker["position"]),
            "rotation": _turn_to(marker["facing"]),
        }
        scene.node(f"Markers/{name}", "Marker3D", **place, **notes)


def _add_walls(job: Job, scene: Scene) -> None:
    scene.node("Walls", "StaticBody3D", collision_layer=_mask("Solid", "Walls"))
    height = job.manifest["play"]["wall_height"]
    for n, wall in enumerate(job.manifest["play"]["walls"] if job.settings.collision else ()):
        ends = np.array([wall["from"], wall["to"]])
        size = _WALL_METRES, height, np.linalg.norm(way := ends[1] - ends[0]) + _WALL_METRES
        scene.node(
            f"Walls/wall{n}",
            "CollisionShape3D",
            position=made("Vector3", ends.mean(axis=0) + np.array([0, height / 2, 0])),
            rotation=_turn_to(way),
            shape=scene.resource("BoxShape3D", f"wall{n}", size=made("Vector3", size)),
        )


def _merge_level_cells(levels: Array, beds: Array) -> Array:
    """Return rows of west, east, north and south in cells, and the bed's and the water's height."""
    flat, width = (
        np.pad(levels, ((0, 0), (0, 1)), constant_values=np.nan).ravel(),
        levels.shape[1] + 1,
    )
    is_wet = np.isfinite(flat)
    starts = np.flatnonzero((np.diff(flat, prepend=np.nan) != 0) & (is_wet | np.roll(is_wet, 1)))
    if not len(starts):
        return np.empty((0, 6))
    lowest = np.minimum.reduceat(np.pad(beds, ((0, 0), (0, 1))).ravel(), starts)
    (row, west), lengths = np.divmod(starts, width), np.diff(starts, append=len(flat))
    runs = np.column_stack([west, west + lengths, row, row + 1, lowest, flat[starts]])[
        is_wet[starts]
    ]
    runs = runs[np.lexsort(runs.T[[2, 5, 1, 0]])]
    goes_on = (runs[1:, (0, 1, 5, 2)] == runs[:-1, (0, 1, 5, 3)]).all(axis=1)
    boxes = runs[firsts := np.flatnonzero(np.append(True, ~goes_on))]
    boxes[:, 3] = np.maximum.reduceat(runs[:, 3], firsts)
    boxes[:, 4] = np.minimum.reduceat(runs[:, 4], firsts)
    return boxes


def _list_water_boxes(job: Job) -> Array:
    """Return (n, 2, 3) opposite corners in the terrain's space, of open water over the ankles."""
    source, rect, size = job.source, job.source.rect, job.source.world.settings.tile_size
    ground = source.flooded_ground
    count = max(
        min(round(size / _WATER_METRES), _MOST_WATER_CELLS // max(rect.columns, rect.rows)), 1
    )
    side, corner = size / count, np.array([rect.x, -rect.y]) * size
    x, y = ((np.arange(tiles * count) + 0.5) * side for tiles in (rect.columns, rect.rows))
    beds = np.asarray(ground.elevation(corner[0] + x, corner[1] - y[:, None]))
    levels = np.asarray(ground.water_level(corner[0] + x, corner[1] - y[:, None]))
    if len(source.ice):  # one who stands on it is not in the water
        east, north = (each.ravel() for each in np.meshgrid(corner[0] + x, corner[1] - y))
        is_ice = sort_corners(source.ice).under(east, north, east + np.inf)[1] >= 0
        levels[is_ice.reshape(levels.shape)] = np.nan
    levels = np.where(
        levels > beds + KERB / 2, np.round(levels / _WATER_STEP) * _WATER_STEP, -np.inf
    )
    # It reaches into the banks, so that no wet place lies outside it.
    levels = np.where((levels == -np.inf) & (beds > grow(levels) - KERB), grow(levels), levels)
    boxes = _merge_level_cells(
        np.where(np.isfinite(levels), levels, np.nan), np.fmin(beds, levels) - KERB
    )
    x, y = corner[0] + side * boxes[:, :2], corner[1] - side * boxes[:, 2:4]
    return np.stack([x, y, boxes[:, 4:]], axis=-1)


def _add_water_areas(job: Job, scene: Scene) -> None:
    boxes, matrix = np.empty((0, 2, 3)), job.source.matrix.copy()
    if job.settings.water and job.settings.collision:
        boxes = _list_water_boxes(job)
    # Collision cannot be mirrored or stretched, so the node only turns.
    scales = np.linalg.norm(matrix[:3, :3], axis=0) * (np.sign(np.linalg.det(matrix)), 1, 1)
    matrix[:3, :3] /= scales
    scene.node(
        "WaterAreas",
        "Area3D",
        transform=transform(matrix),
        collision_layer=_mask("Water"),
        script=scene.file("Script", shared(job, "water_areas.gd")),
        corners=made("PackedVector3Array", (boxes * scales @ Y_UP.T).round(2)),
    )


def add_play(job: Job, scene: Scene) -> None:
    _add_markers(job, scene)
    _add_walls(job, scene)
    _add_water_areas(job, scene)
