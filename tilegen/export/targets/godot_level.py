"""The level: the Godot scene with all that the terrain holds. Every export writes it anew."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from ...horizon.building import HORIZON_WATER
from ...numerics.arrays import TileKey
from ...project.settings import REALISTIC
from ...steps import Steps
from ...surfaces.catalogue import SURFACES
from ...surfaces.weights import ground_style
from ..items import write_list
from ..job import Job
from ..mesh_data import ExportMaterial, ExportMesh
from ..mesh_files import write_shapes
from ..overlays import (
    fall_shapes,
    find_water_paint,
    is_unpaved,
    object_shapes,
    road_shapes,
    split_ice,
    water_shape,
    water_sheets,
)
from .godot_ground import add_horizon, list_chunks, write_ground
from .godot_navigation import add_navigation
from .godot_play import add_play
from .godot_quality import get_quality, pack_parts
from .godot_shared import shared, surface_uniforms
from .godot_text import Code, Scene, imported_name, made, node_name, strings

_PIECE_METRES = 256
_OVER_WATER = 1
"""The falls' render priority. Godot sorts clear meshes as wholes, and might draw the river last."""
_PLAIN = ExportMaterial("road")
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
        yield from split_ice(job, shape, sheet)


def _add_meshes(
    job: Job, scene: Scene, parent: str, shape: ExportMesh, reach: float, **values: object
) -> None:
    """Give a mesh a file of its own. With a `reach` it is cut into pieces, which end there."""
    (part,) = pack_parts(job, shape.parts)
    pieces = [replace(shape, parts=[part])]
    if reach:
        squares = part.points[part.triangles[:, 0], :2] // _PIECE_METRES
        which = np.unique(squares, axis=0, return_inverse=True)[1].ravel()
        pieces = [
            replace(shape, name=f"{shape.name}{n}", parts=[part.select(which == n)])
            for n in np.unique(which).tolist()
        ]
        values |= {"visibility_range_end": reach + 0.7 * _PIECE_METRES}
    file = write_shapes(job, f"_scene_{parent.lower()}_{shape.name}", pieces, "gltf")
    scene.instance(path := f"{parent}/{shape.name}", file)
    for piece in pieces if values else ():
        scene.override(path, imported_name(piece), **values)


def _add_water(job: Job, scene: Scene, keys: list[TileKey]) -> None:
    scene.node("Water")
    shapes, values = list(_waters(job, keys)), dict[str, object](cast_shadow=0)
    if shapes and job.source.world.settings.look == REALISTIC:
        ripples = scene.file("Texture2D", shared(job, "ripples.png"))
        shader = shared(job, "water.gdshader")
        values["material_override"] = scene.material("water", shader, ripples=ripples)
    for shape in shapes:
        own = {"cast_shadow": 0} if find_water_paint(job.source, shape.name) else values
        reach = get_quality(job).details_within * ("rivers" in shape.name)
        _add_meshes(job, scene, "Water", shape, reach, **own)
    for shape in fall_shapes(job, keys, ""):
        material = scene.material(
            "waterfall",
            shared(job, "waterfall.gdshader"),
            _OVER_WATER,
            shapes=scene.file("Texture2D", shared(job, "white_water.png")),
            ripples=scene.file("Texture2D", shared(job, "ripples.png")),
        )
        _add_meshes(job, scene, "Water", shape, 0, cast_shadow=0, material_override=material)


def _add_roads(job: Job, scene: Scene, keys: list[TileKey]) -> None:
    scene.node("Roads")
    for shape in road_shapes(job, keys, "", job.settings.collision):
        values: dict[str, object] = {}
        if ground_style(job.source.world) == REALISTIC and is_unpaved(shape):
            paint = shape.parts[0].paint
            file = job.folder.write(
                f"_scene_{shape.name.replace('roads', 'ruts', 1)}.png", paint.png
            )
            ruts, shader = scene.file("Texture2D", file), shared(job, "road.gdshader")
            material = scene.material(paint.name, shader, ruts=ruts, **surface_uniforms(job, scene))
            values = {"material_override": material, "cast_shadow": 0}
            shape = replace(shape, parts=[replace(shape.parts[0], paint=_PLAIN)])
        _add_meshes(job, scene, "Roads", shape, get_quality(job).details_within, **values)


def _add_paths(scene: Scene, lines: list[dict[str, Any]]) -> None:
    scene.node("Paths")
    taken = set[str]()
    for line, part in ((e, part) for e in lines if e["kind"] == "road" for part in e["parts"]):
        taken.add(name := node_name(line["name"], taken))
        closed = {"closed": True} if part.get("closed") else {}
        points = np.array(part["points"][: -1 if closed else None])
        places = made("PackedVector3Array", np.hstack([0 * points, 0 * points, points]))
        tilts = made("PackedFloat32Array", 0 * points[:, 0])
        curve = scene.resource(
            "Curve3D",
            f"road{len(taken)}",
            bake_interval=1.0,
            _data=Code(f'{{"points": {places}, "tilts": {tilts}}}'),
            point_count=len(points),
            **closed,
        )
        notes = {
            "metadata/feature": line["name"],
            "metadata/widths": made("PackedFloat32Array", part["widths"]),
            "metadata/bridges": part.get("bridges", []),
            "metadata/tunnels": part.get("tunnels", []),
        }
        scene.node(f"Paths/{name}", "Path3D", curve=curve, **notes)


def _add_scatter(job: Job, scene: Scene, chunks: dict[str, list[TileKey]]) -> None:
    models = shared(job, "models.glb")
    written = (write_list(job, f"_{name}", own, lambda *_: models) for name, own in chunks.items())
    if not (lists := [*filter(None, written)]):
        scene.node("Scatter")
        return
    job.manifest["scatter"]["lists"], quality = lists, get_quality(job)
    scene.node(
        "Scatter",
        script=scene.file("Script", shared(job, "scatter.gd")),
        lists=strings(lists),
        models=scene.file("PackedScene", models),
        shader=scene.file("Shader", shared(job, "model.gdshader")),
        impostors=scene.file("Script", shared(job, "impostors.gd")),
        impostor_shader=scene.file("Shader", shared(job, "impostor.gdshader")),
        collision=job.settings.collision,
        full_within=quality.full_within,
        light_within=quality.light_within,
        sizes_away=quality.sizes_away,
    )


def write_level(job: Job) -> Steps[str]:
    """Write the level and its own files, and return its name.

    It lies as the terrain does in Blender. Its top nodes are there even if empty, for scripts to
    find.
    """
    scene, keys = Scene("Level"), sorted(job.source.pieces(job.source.rect.keys))
    scene.set_root(
        script=scene.file("Script", shared(job, "level.gd")),
        surfaces=strings(SURFACES),
    )
    yield from write_ground(job, scene, chunks := list_chunks(job, keys))
    add_horizon(job, scene)
    _add_water(job, scene, keys)
    _add_roads(job, scene, keys)
    _add_paths(scene, job.manifest.get("features", {}).get("lines", []))
    if objects := object_shapes(job, keys, job.settings.collision):
        file = write_shapes(job, "_objects", objects, "gltf")
        job.manifest.setdefault("objects", {})["meshes"] = file
        scene.instance("Objects", file)
    else:
        scene.node("Objects")
    _add_scatter(job, scene, chunks)
    add_play(job, scene)
    yield from add_navigation(job, scene, chunks)
    return job.folder.write("_level.tscn", bytes(scene))
