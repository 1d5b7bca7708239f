"""The navigation mesh of Godot's level, in a file for each chunk of the ground."""

import json

import numpy as np

from ...numerics.arrays import Array, TileKey, transformed
from ...playtest.navigation import build_navigation
from ...steps import Progress, Steps
from ..job import Job
from ..mesh_data import Y_UP
from ..play_field import make_field
from .godot_text import Scene


def _encode_mesh(points: Array, corners: Array, plates: Array) -> bytes:
    used, numbers = np.unique(corners, return_inverse=True)
    vertices = json.dumps((points[used].round(1) + 0.0).ravel().tolist(), separators=(",", ":"))
    is_last = np.diff(plates, append=-1) != 0
    ends = np.where(is_last, "],[", ",")
    polygons = "".join(np.char.add(numbers.astype(str), ends).tolist()).rpartition(",")[0]
    return (
        '[gd_resource type="NavigationMesh" format=3]\n\n[resource]\n'
        f"vertices = PackedVector3Array({vertices[1:-1]})\n"
        f"polygons = [[{polygons}]\n"
    ).encode()


def add_navigation(job: Job, scene: Scene, chunks: dict[str, list[TileKey]]) -> Steps[None]:
    """Chunks meet in the very same points, so Godot need not search for their connections."""
    scene.node("Navigation")
    source = job.source
    if not job.settings.collision:
        return
    field, keys = (
        make_field(source, job.settings.scatter != "none"),
        source.rect.widened(1, source.world).keys,
    )
    for done, key in enumerate(keys):
        yield Progress("Finding where one can walk", done / len(keys))
        field.read_plates([key])
    if not len((plates := field.read_plates(keys)).rects):
        return
    mesh = build_navigation(plates)
    points = transformed(source.matrix, mesh.points) @ Y_UP.T
    for name, own in chunks.items():
        spans = (plates.spans[key] for key in own if key in plates.spans)
        at = np.concatenate(
            [np.arange(*mesh.plates.searchsorted([e.start, e.stop])) for e in spans]
        )
        if len(at):
            text = _encode_mesh(points, mesh.corners[at], mesh.plates[at])
            file = scene.file("NavigationMesh", job.folder.write(f"_scene_{name}_ways.tres", text))
            scene.node(
                f"Navigation/{name}",
                "NavigationRegion3D",
                navigation_mesh=file,
                use_edge_connections=False,
            )
