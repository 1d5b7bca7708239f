"""The lines of features, lakes and rivers in an export, and the meshes beside a height field."""

import json
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from ..features.common.course import Course
from ..geometry.insets import BARE, join_insets
from ..geometry.rays import unit
from ..geometry.tile_rect import tile_name
from ..look.water_surfaces import DRAWN, INLAND
from ..numerics.arrays import Array, TileKey, around, transformed
from ..numerics.polylines import runs
from ..steps import finish
from .chunk_texture import ChunkTexture
from .insets import build_skirt, gather_insets, rim_shapes, rock_shapes
from .items import convention_of
from .job import Job, typed
from .mesh_data import ExportMesh, decomposed, in_axes
from .mesh_files import write_shapes
from .overlays import fall_shapes, object_shapes, on_tiles, road_shapes, water_shapes
from .play import list_play
from .water_lines import Waters

_POINTS_TYPED = 12
_COLLISION = {
    "unity": ["Switch on Generate Colliders in its import settings."],
    "unreal": ["Set its meshes' Collision Complexity to Use Complex Collision As Simple."],
}


def _listed(matrix: Array, points: Array) -> Any:
    return (transformed(matrix, points).round(3) + 0.0).tolist()


def _parts(job: Job, course: Course, keys: list[TileKey], matrix: Array) -> list[Any]:
    """Return the stretches of a course over these tiles. Neighbours share the point between."""
    points, parts = course.points, []
    scale = np.linalg.norm(matrix[:3, 0])
    for run in runs(on_tiles(job.source, keys, (points[1:] + points[:-1]) / 2)):
        own = slice(run.start, run.stop + 1)
        part = {"points": _listed(matrix, points[own])}
        if "half" in course.columns:
            part["widths"] = (2 * scale * course["half"][own]).round(3).tolist()
        if "bridge" in course.columns:
            part["bridges"] = [[e.start, e.stop - 1] for e in runs(course["bridge"][own] > 0)]
        if (is_tunnel := course.get_column("tunnel")[own] > 0).any():
            part["tunnels"] = [[e.start, e.stop - 1] for e in runs(is_tunnel)]
        if course.is_loop and len(points[own]) == len(points):
            part["closed"] = True
        parts.append(part)
    return parts


def _some(points: list[list[float]]) -> str:
    chosen = np.unique(np.linspace(0, len(points) - 1, _POINTS_TYPED).round().astype(int))
    return "  " + " ".join(f"({typed(np.round(points[n], 1))})" for n in chosen)


def _water_text(water: dict[str, Any]) -> Iterator[str]:
    yield ""
    yield f"Lakes and rivers ({water['axes']}). These are up to {_POINTS_TYPED}"
    yield "points of each. The manifest's `water` has them all, with islands and widths."
    for number, lake in enumerate(water["lakes"], start=1):
        yield f"Lake {number}: level {typed(lake['level'])}, outline"
        yield _some(lake["outline"])
    for number, river in enumerate(water["rivers"], start=1):
        name = f" {json.dumps(river['name'], ensure_ascii=False)}" if river["name"] else ""
        yield f"River {number}{name}: up to {typed(round(max(river['widths']), 1))} wide, along"
        yield _some(river["points"])


def _list_water(job: Job, keys: list[TileKey], matrix: Array, lines: list[dict[str, Any]]) -> None:
    """List the lakes, the rivers among `lines` and the natural ones in the manifest and text."""
    convention, waters = convention_of(job), Waters(job.source, keys)
    up, scales = convention.axes[:, 2], np.linalg.norm(matrix[:3, :2], axis=0)
    lakes = [
        {
            "level": round(float(transformed(matrix, lake.outline).mean(0) @ unit(up)), 3),
            "area": round(lake.area * float(scales.prod()), 1),
            "outline": _listed(matrix, lake.outline),
            "islands": [_listed(matrix, each) for each in lake.islands],
        }
        for lake in waters.lakes()
    ]
    drawn = (line for line in lines if line["kind"] == "river")
    rivers = [{"name": line["name"], **part} for line in drawn for part in line["parts"]]
    for points, widths in waters.rivers():
        scaled = (widths * scales[0]).round(3).tolist()
        rivers.append({"name": None, "points": _listed(matrix, points), "widths": scaled})
    water = job.manifest.setdefault("water", {})
    water.update(axes=convention.words, lakes=lakes, rivers=rivers)
    job.appendix += _water_text(water) if lakes or rivers else ()


def _list_objects(job: Job, keys: list[TileKey]) -> None:
    """List the empties and the objects with properties, which not every mesh format can hold."""
    convention, listed = convention_of(job), []
    for shape in job.source.objects(keys):
        places = decomposed(in_axes(shape.matrices, convention.axes, convention.model_axes))
        for n, place in enumerate(zip(*places, strict=True)):
            if (properties := shape.get_properties(n)) or not shape.parts:
                position, rotation, scale = ((each.round(6) + 0.0).tolist() for each in place)
                entry = {"position": position, "rotation": rotation, "scale": scale}
                listed.append({"name": shape.name, **entry, "properties": properties})
    if listed:
        job.manifest.setdefault("objects", {}).update(axes=convention.words, list=listed)


def list_features(job: Job, keys: list[TileKey]) -> None:
    """Put the lines, water, empties, markers and walls over these tiles in the manifest."""
    convention, axes, matrix = convention_of(job), np.eye(4), job.source.matrix
    axes[:3, :3] = convention.axes
    lines = [
        {"name": name, "kind": course.kind, "parts": parts}
        for name, course in job.source.courses.items()
        if course.feature.syntax.is_drawn and not course.feature.syntax.is_play
        if (parts := _parts(job, course, keys, axes @ matrix))
    ]
    if lines:
        job.manifest.setdefault("features", {}).update(axes=convention.words, lines=lines)
    _list_water(job, keys, axes @ matrix, lines)
    _list_objects(job, keys)
    list_play(job, keys)


def _list_caves(job: Job, skirt: int) -> Iterator[ExportMesh]:
    """Yield what fills a height field's holes, each tile's rims with a picture of their own."""
    source, is_solid = job.source, job.settings.collision
    holed = {key for key, piece in source.pieces(source.keys).items() if piece.cut is not None}
    for key in sorted(around(holed) & source.keys):
        inset = join_insets([gather_insets(source, [key]), build_skirt(source, key, skirt)])
        if (inset.vertices[:, BARE] < 0.5).any():
            texture, name = ChunkTexture(job, source.rect.tile(key)), f"rims_{tile_name(key)}"
            paint = finish(texture.painted(name, 0))
            yield from rim_shapes(
                job, inset, name, paint, partial(texture.uvs, paint=paint), is_solid
            )
    yield from rock_shapes(job, source.keys, "", is_solid)


def write_feature_meshes(job: Job, skirt: int) -> None:
    """Write what a height field cannot hold as mesh files, if there is any.

    Its holes may reach `skirt` quads farther than those of the ground.
    """
    keys, is_solid = job.source.rect.keys, job.settings.collision
    drawn = [*road_shapes(job, keys, "", is_solid), *water_shapes(job, keys, "", [DRAWN])]
    water = [*water_shapes(job, keys, "", ["Sea", *INLAND]), *fall_shapes(job, keys, "")]
    for name, what, shapes in (
        ("features", "Roads, bridges, tunnels, walls, rows, yards, fields and drawn rivers", drawn),
        ("caves", "Caves, and the ground round the holes", list(_list_caves(job, skirt))),
        ("water", "Sea, lakes and rivers", water),
        ("objects", "Your objects", object_shapes(job, keys, is_solid)),
    ):
        if not shapes:
            continue
        ending = "_waters" if name == "water" else f"_{name}"  # the mask has the other name
        file = write_shapes(job, ending, shapes, convention_of(job).kind)
        job.manifest.setdefault(name, {})["meshes"] = file
        job.instructions += ["", f"{what}: import {file} at position 0, 0, 0."]
        if job.settings.target == "unity":  # whose importers turn X round, and not Z
            job.instructions += ["Give it the rotation 0, 180, 0."]
        if name != "water":
            job.instructions += _COLLISION.get(job.settings.target, ())
        elif job.settings.target == "unreal":
            job.instructions += ["Set its Collision Presets to NoCollision, but for any ice."]
