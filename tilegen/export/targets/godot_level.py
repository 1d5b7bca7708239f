"""The level: the Godot scene with all that the terrain holds. Every export writes it anew."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from ...horizon.building import HORIZON_WATER
from ...numerics.arrays import TileKey
from ...project.settings import REALISTIC
from ...steps import Steps
from ...surfaces.weights import ground_style
from ..job import Job
from ..mesh_data import ExportMaterial, ExportMesh
from ..mesh_files import write_shapes
from ..overlays import (
    fall_shapes,
    find_water_paint,
    is_unpaved,
    road_shapes,
    water_shape,
    water_sheets,
)
from .godot_ground import add_horizon, write_ground
from .godot_shared import shared, surface_uniforms
from .godot_text import Code, Scene, imported_name, made, node_name

_GROUPS = 4
"""Along the side of a level's scatter. Each costs two nodes for each model."""
_OVER_WATER = 1
"""The falls' render priority. Godot sorts clear meshes as wholes, and might draw the river last."""
_CLEAR = ExportMaterial("water", (0.02, 0.12, 0.22, 0.8), alpha="BLEND")


def _waters(job: Job, keys: list[TileKey]) -> Iterator[ExportMesh]:
    sheets = dict(water_sheets(job, keys))
    if job.settings.water and (beyond := job.source.waters.get(HORIZON_WATER)):
        sheets["sea_horizon"] = beyond
    for name, sheet in sheets.items():
        shape = water_shape(job, name, sheet)
        is_ours = not find_water_paint(job.source, name)
        if is_ours and job.source.world.settings.look == REALISTIC:  # as water.gdshader reads it
            is_sea = (name == "sea") | (np.abs(sheet.points[:, 2] - job.source.world.sea) < 1e-3)
            uvs = np.column_stack([sheet.depth, is_sea & name.startswith("sea")])
            current = (sheet.current @ job.source.matrix[:3, :3].T)[:, :2]
            part = replace(shape.parts[0], uvs=uvs, more_uvs=current, paint=_CLEAR)
            shape = replace(shape, parts=[part])
        yield shape


def _add_water(job: Job, scene: Scene, keys: list[TileKey]) -> None:
    shapes, falls = list(_waters(job, keys)), list(fall_shapes(job, keys, ""))
    if not shapes + falls:
        scene.node("Water")
        return
    scene.instance("Water", write_shapes(job, "_scene_water", shapes + falls, "gltf"))
    values: dict[str, object] = {"cast_shadow": 0}
    if job.source.world.settings.look == REALISTIC:
        ripples = scene.file("Texture2D", shared(job, "ripples.png"))
        shader = shared(job, "water.gdshader")
        values["material_override"] = scene.material("water", shader, ripples=ripples)
    for shape in shapes:
        own = {"cast_shadow": 0} if find_water_paint(job.source, shape.name) else values
        scene.override("Water", imported_name(shape), **own)
    for shape in falls:
        material = scene.material(
            "waterfall",
            shared(job, "waterfall.gdshader"),
            _OVER_WATER,
            shapes=scene.file("Texture2D", shared(job, "white_water.png")),
            ripples=scene.file("Texture2D", shared(job, "ripples.png")),
        )
        scene.override("Water", imported_name(shape), cast_shadow=0, material_override=material)


def _add_roads(job: Job, scene: Scene, keys: list[TileKey]) -> None:
    if not (shapes := list(road_shapes(job, keys, "", job.settings.collision))):
        scene.node("Roads")
        return
    scene.instance("Roads", write_shapes(job, "_scene_roads", shapes, "gltf"))
    for shape in shapes if ground_style(job.source.world) == REALISTIC else ():
        if is_unpaved(shape):
            paint = shape.parts[0].paint
            file = job.folder.write(
                f"_scene_{shape.name.replace('roads', 'ruts', 1)}.png", paint.png
            )
            ruts, shader = scene.file("Texture2D", file), shared(job, "road.gdshader")
            material = scene.material(paint.name, shader, ruts=ruts, **surface_uniforms(job, scene))
            scene.override("Roads", imported_name(shape), material_override=material, cast_shadow=0)


def _add_paths(scene: Scene, lines: list[dict[str, Any]]) -> None:
    scene.node("Paths")
    taken = set[str]()
    for line, part in ((e, part) for e in lines if e["kind"] == "road" for part in e["parts"]):
        taken.add(name := node_name(line["name"], taken))
        points = np.array(part["points"])
        places = made("PackedVector3Array", np.hstack([0 * points, 0 * points, points]))
        tilts = made("PackedFloat32Array", 0 * points[:, 0])
        curve = scene.resource(
            "Curve3D",
            f"road{len(taken)}",
            bake_interval=1.0,
            _data=Code(f'{{"points": {places}, "tilts": {tilts}}}'),
            point_count=len(points),
        )
        notes = {
            "metadata/feature": line["name"],
            "metadata/widths": made("PackedFloat32Array", part["widths"]),
            "metadata/bridges": part.get("bridges", []),
            "metadata/tunnels": part.get("tunnels", []),
        }
        scene.node(f"Paths/{name}", "Path3D", curve=curve, **notes)


def _add_scatter(job: Job, scene: Scene) -> None:
    if not (listed := job.manifest.get("scatter", {}).get("list")):
        scene.node("Scatter")
        return
    low, high = job.manifest["bounds"].values()
    scene.node(
        "Scatter",
        script=scene.file("Script", shared(job, "scatter.gd")),
        list=listed,
        models=scene.file("PackedScene", shared(job, "models.glb")),
        shader=scene.file("Shader", shared(job, "model.gdshader")),
        collision=job.settings.collision,
        group_size=float(np.clip(np.subtract(high, low)[:2].max() / _GROUPS, 256, 2048)),
    )


def write_level(job: Job) -> Steps[str]:
    """Write the level and its own files, and return its name.

    It lies as the terrain does in Blender. Its top nodes are there even if empty, for scripts to
    find.
    """
    scene, keys = Scene("Level"), sorted(job.source.pieces(job.source.rect.keys))
    yield from write_ground(job, scene, keys)
    add_horizon(job, scene)
    _add_water(job, scene, keys)
    _add_roads(job, scene, keys)
    _add_paths(scene, job.manifest.get("features", {}).get("lines", []))
    if objects := job.manifest.get("objects", {}).get("meshes"):
        scene.instance("Objects", objects)
    else:
        scene.node("Objects")
    _add_scatter(job, scene)
    return job.folder.write("_level.tscn", bytes(scene))
