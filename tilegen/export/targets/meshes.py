"""The `gltf`, `fbx` and `obj` targets."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ...geometry.tile_rect import TileRect
from ...numerics.arrays import TileKey, transformed
from ...steps import Progress, Steps, as_part, each_part
from ..chunk_texture import ChunkTexture
from ..features import list_features
from ..ground_mesh import Level, ground_levels
from ..horizon import horizon_shapes, write_horizon
from ..insets import gather_insets, rim_shapes, rock_shapes
from ..items import are_instances, list_instructions, write_list
from ..job import Job, bounds, rect_entry, typed
from ..mesh_data import Primitive
from ..mesh_files import write_shapes
from ..overlays import fall_shapes, object_shapes, placed, road_shapes, water_shapes
from ..play import marker_shapes

_ERROR_GROWTH = 3
METRES_PER_ERROR = 500
"""From where a metre is two pixels. At 1080 rows and 60 degrees, one is 1/1000 of the distance."""


def chunks_of(keys: Iterable[TileKey], side: int) -> dict[TileKey, list[TileKey]]:
    """Group the tiles by chunk. The chunks' borders do not depend on what is selected."""
    chunks = dict[TileKey, list[TileKey]]()
    for x, y in sorted(keys):
        chunks.setdefault((x // side, y // side) if side else (0, 0), []).append((x, y))
    return chunks


def tolerances_of(job: Job, levels: int) -> tuple[float, list[float]]:
    """Return the most that the scene stretches the terrain, and each level's unstretched error.

    Coarser level n, from 0, is within export.error * 3^n metres of the ground.
    """
    stretch = float(np.linalg.norm(job.source.matrix[:3, :3], 2))
    return stretch, [job.settings.error * _ERROR_GROWTH**n / stretch for n in range(levels)]


def _grounds(job: Job, keys: list[TileKey], rect: TileRect) -> Steps[list[list[Level]]]:
    """Return the ground's meshes for each level of detail.

    A large or unchunked file has several meshes to a level, so that an engine can skip those out
    of view.
    """
    settings, own = job.settings, set(keys)
    stretch, tolerances = tolerances_of(job, settings.levels)
    is_small = settings.chunk and max(rect.shape) <= 1025
    blocks, found = [rect] if is_small else list(rect.blocks()), []
    for done, block in enumerate(blocks):
        yield Progress("Making meshes", done / len(blocks))
        if inside := [key for key in block.keys if key in own]:
            levels = ground_levels(job.source, inside, tolerances)
            found.append([each._replace(error=each.error * stretch) for each in levels])
    return [list(each) for each in zip(*found, strict=True)]


def _write_chunk(job: Job, chunk: TileKey, keys: list[TileKey]) -> Steps[dict[str, Any]]:
    """Write a file for each of a chunk's levels, and return its entry in the manifest."""
    settings, rect = job.settings, TileRect.enclosing(keys, job.source.world.settings.resolution)
    ending = f"_c{chunk[0]:02d}_r{chunk[1]:02d}" if settings.chunk else ""
    levels = yield from as_part(_grounds(job, keys, rect), 0, 0.3)
    texture, listed = ChunkTexture(job, rect), []
    beyond = [] if settings.chunk else horizon_shapes(job)
    for number, meshes in enumerate(levels):
        own = f"{ending}_lod{number}" if number else ending
        span = (0.3, 0.8) if number == 0 else (0.8, 0.8)
        paint = yield from as_part(texture.painted(f"ground{own}", number), *span)
        shapes, is_solid = [], settings.collision and number == 0
        for n, (vertices, triangles, _) in enumerate(meshes):
            uvs = texture.uvs(vertices[:, 6:], paint)
            part = Primitive(vertices[:, :3], vertices[:, 3:6], uvs, triangles, paint)
            name = f"ground{own}_{n}" if len(meshes) > 1 else f"ground{own}"
            shapes.append(placed(job, name, part, is_solid))
        inset, find_uvs = gather_insets(job.source, keys), partial(texture.uvs, paint=paint)
        shapes += rim_shapes(job, inset, f"rims{own}", paint, find_uvs, is_solid)
        shapes += rock_shapes(job, keys, own, is_solid)
        waters = water_shapes(job, keys, own)
        shapes += [replace(each, is_solid=is_solid and each.is_solid) for each in waters]
        shapes += fall_shapes(job, keys, own)
        shapes += road_shapes(job, keys, own, is_solid)
        shapes += object_shapes(job, keys, is_solid)
        shapes += [*beyond, *(marker_shapes(job, keys) if number == 0 else ())]
        if number == 0 and are_instances(job):
            shapes += job.source.items(keys)
        yield Progress("Writing", 0.8 + 0.2 * number / len(levels))
        listed.append(
            {
                "file": write_shapes(job, own, shapes, settings.target),
                "error": round(max(each.error for each in meshes), 4),
                "triangles": sum(len(each.triangles) for each in meshes),
            }
        )
    points = np.concatenate([each.vertices[:, :3] for each in levels[0]])
    return {
        "name": job.folder.stem + ending,
        "tiles": rect_entry(rect),
        "bounds": bounds(transformed(job.source.matrix, points)),
        "levels": listed,
        "scatter": write_list(job, ending, keys),
    }


def _instructions(job: Job, chunks: list[dict[str, Any]]) -> Iterator[str]:
    target, first = job.settings.target, chunks[0]["levels"][0]["file"]
    yield f"Import {first}" + (f" and the {len(chunks) - 1} like it." if chunks[1:] else ".")
    if target == "fbx":
        yield "Keep the .png files beside it."
    elif target == "obj":
        yield "Keep the .mtl and .png files beside it."
    yield "Position 0, 0, 0; rotation 0, 0, 0; scale 1. Each file holds its own place in the world."
    yield "The file is in metres, with X east, Y up and Z south."
    yield ""
    if target == "gltf" and job.settings.collision:
        yield "Godot:  drag it into a scene. Nodes whose names end in -col get collision."
    else:
        yield "Godot:  select the ground's meshes, then Mesh > Create Collision Shape, with"
        yield "        Static Body Child and Trimesh. Its first choice, Sibling, makes no body."
    if target == "gltf":
        yield "Unity:  install glTFast, then add a Mesh Collider to each of the ground's meshes."
    else:
        yield "Unity:  Scale Factor 1, Normals Import, Generate Colliders on."
    if target == "obj":
        yield "Unreal: export gltf or fbx instead. It lays an OBJ with Y up on its side."
    else:
        yield "Unreal: File > Import Into Level, with Uniform Scale 1. On the ground's meshes,"
        yield "        set Collision Complexity to Use Complex Collision As Simple."
    if job.settings.levels:
        yield "\nLevels of detail (_lod1 and on). Any two meet without a crack."
        for number, own in enumerate(zip(*(chunk["levels"] for chunk in chunks), strict=True)):
            error, triangles = max(e["error"] for e in own), sum(e["triangles"] for e in own)
            away = error * METRES_PER_ERROR
            off = f", at most {typed(error)} m off: two pixels from {away:,.0f} m away"
            yield f"  {number}: {triangles:,} triangles{off if number else ''}"


def write_meshes(job: Job) -> Steps[None]:
    chunks = chunks_of(job.source.keys, job.settings.chunk)
    entries = yield from each_part([_write_chunk(job, *each) for each in chunks.items()])
    job.set_chunks(dict(zip(chunks, entries, strict=True)))
    list_features(job, sorted(job.source.keys))
    job.instructions += [*_instructions(job, entries), *list_instructions(job)]
    if job.settings.chunk:  # or else the one file has it
        write_horizon(job, job.settings.target)
