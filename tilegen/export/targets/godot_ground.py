"""The ground of a Godot scene: chunks with collision, levels of detail and a material each."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from ...geometry.tile_rect import TileRect
from ...look.channels import (
    DRAWN_RIVER,
    LAKE_DEPTH,
    RIPE,
    RIVER,
    ROCK,
    SURFACE_PREFIX,
    TINT,
    TYPE_PREFIX,
    YARD,
)
from ...look.ground_colors import TEXTURE_SHOWS
from ...numerics.arrays import Array, TileKey, smoothstep
from ...project.colors import linear
from ...project.settings import REALISTIC
from ...steps import Progress, Steps, each_part
from ...surfaces.blend import DAMP, USUAL_ROCK
from ...surfaces.catalogue import SURFACES
from ...surfaces.textures import as_bytes
from ...surfaces.weights import ground_style
from ..chunk_texture import ChunkTexture
from ..ground_mesh import ground_levels
from ..horizon import make_ground_part, paint_ground, unroll_layer
from ..insets import gather_insets, make_part
from ..job import Job
from ..mesh_data import Y_UP, ExportMaterial, Primitive
from ..mesh_files import write_shapes
from ..overlays import placed
from ..play_field import number_surfaces
from ..source import PAINT, SURFACED, Source
from ..stones import stone_color
from .godot_imports import COVER, NUMBERS, STACK
from .godot_models import has_grass
from .godot_quality import drop_bits, get_quality
from .godot_shared import MOST_TINT, shared, surface_uniforms
from .godot_text import Code, Scene, color, imported_name, made, transform
from .meshes import chunks_of, tolerances_of

_QUADS = 128
"""Along a chunk's side, unless the settings say. A small change then rewrites little."""
_SECTORS = 8
_PLAIN = ExportMaterial("ground", (0.2, 0.26, 0.08, 1))


def _pack_layers(read: Callable[[str], Array], baked: Array) -> Array:
    """Return the (5, rows, columns, 4) bytes that ground.gdshader calls `vertices`."""
    weights = [read(SURFACE_PREFIX + name)[..., 0] for name in SURFACES]
    tint, stone = read(TINT), read(ROCK)[..., :3] / USUAL_ROCK
    earth, stone = (
        np.sqrt(e.clip(0) / MOST_TINT).transpose(2, 0, 1) for e in (tint[..., :3], stone)
    )
    packed = as_bytes(*weights, 0 * baked, baked, *earth, tint[..., 3], *stone, 0 * baked + 1)
    return np.moveaxis(packed.reshape(*baked.shape, -1, 4), 2, 0)


def _vertex_layers(source: Source, rect: TileRect) -> Array:
    baked = 1 - source.layer(SURFACED, rect)[..., 0]  # tiles that store no surfaces
    if source.painted:  # the baked colour has the paint's own fading
        baked = np.maximum(baked, smoothstep(0, 0.1, source.layer(PAINT, rect)[..., 3]))
    for name in source.all_pictures.keys() - {""}:
        own = smoothstep(*TEXTURE_SHOWS, source.layer(TYPE_PREFIX + name, rect)[..., 0])
        baked = np.maximum(baked, own)
    for key in rect.keys:
        grid = rect.tile(key).grid
        if (theirs := source.read_baked(key, grid.x, grid.y)) is not None:
            np.maximum(baked[rect.window(key)], theirs[..., 3], out=baked[rect.window(key)])
    return _pack_layers(partial(source.layer, rect=rect), baked)


def _write_cover(job: Job, name: str, rect: TileRect, layers: Array) -> str:
    """Write the picture that grass.gd reads. Its lower half is half the grass's height."""
    source, (grass, baked, wet) = job.source, layers[(0, 2, 3), :, :, (0, 3, 3)] / 255
    river, drawn, lake = (source.layer(e, rect)[..., 0] for e in (RIVER, DRAWN_RIVER, LAKE_DEPTH))
    is_dry = np.maximum.reduce([wet, drawn, river + 50 * lake]) < 0.8 * DAMP
    lush = smoothstep(0.2, 0.7, grass) * is_dry * (1 - baked)
    pixels = as_bytes(*np.moveaxis(layers[3, ..., :3], -1, 0), lush)
    yard, ripe = (source.layer(each, rect)[..., 0] for each in (YARD, RIPE))
    tall = (1 - 0.65 * smoothstep(0, 0.4, yard)) * (1 + 0.6 * ripe)  # as Blender's ground cover
    pixels = np.vstack([pixels, as_bytes(*[tall / 2] * 4)])
    return job.folder.write_png(f"_scene_{name}{COVER}", drop_bits(pixels, (6, 6, 6, 8)))


def _note_surfaces(
    job: Job, scene: Scene, name: str, rect: TileRect, placing: Array
) -> dict[str, object]:
    """Write the picture that level.gd reads, and return the notes that lead it there."""
    source = job.source
    to_pixels = np.diag([*[rect.resolution / source.world.settings.tile_size] * 3, 1])
    to_pixels[:2, 3] = -rect.x * rect.resolution, rect.y * rect.resolution
    file = job.folder.write_png(f"_scene_{name}{NUMBERS}", number_surfaces(source, rect))
    return {
        "metadata/surfaces": scene.file("Image", file),
        "metadata/to_pixels": transform(to_pixels @ np.linalg.pinv(source.matrix) @ placing),
    }


def _shows_baked(layers: Array | None) -> bool:
    return layers is None or bool(layers[2, ..., 3].any())


def _material(
    job: Job, scene: Scene, name: str, baked: ExportMaterial | None, layers: Array | None
) -> Code:
    source = job.source
    uniforms: dict[str, object] = {}
    if baked:
        file = job.folder.write(f"_scene_{name}.png", baked.png)
        uniforms["baked"] = scene.file("Texture2D", file)
    if layers is None:
        rock = color(linear(stone_color(source.world))[:3])
        return scene.material(name, shared(job, "baked.gdshader"), rock=rock, **uniforms)
    file = job.folder.write_png(f"_scene_{name}{STACK.format(len(layers))}", np.concatenate(layers))
    if np.isfinite(source.world.sea):
        uniforms["sea"] = float(source.world.sea * np.linalg.norm(source.matrix[:3, 2]))
    return scene.material(
        name,
        shared(job, "ground.gdshader"),
        vertices=scene.file("Texture2DArray", file),
        ripples=scene.file("Texture2D", shared(job, "ripples.png")),
        **surface_uniforms(job, scene),
        **uniforms,
    )


def _write_chunk(job: Job, scene: Scene, name: str, keys: list[TileKey]) -> Steps[None]:
    yield Progress("Making the scene's ground", 0)
    texture = ChunkTexture(job, TileRect.enclosing(keys, job.source.world.settings.resolution))
    is_realistic = ground_style(job.source.world) == REALISTIC
    layers = _vertex_layers(job.source, texture.rect) if is_realistic else None
    baked = (yield from texture.painted(name, 0)) if _shows_baked(layers) else None
    material = _material(job, scene, name, baked, layers)
    stretch, tolerances = tolerances_of(job, job.settings.levels or get_quality(job).levels)
    levels, shapes = ground_levels(job.source, keys, tolerances, True), []
    for n, (vertices, triangles, _) in enumerate(levels):
        uvs = np.rint(texture.shares(vertices[:, 6:]).clip(0, 1) * 65535).astype(np.uint16)
        part = Primitive(vertices[:, :3], vertices[:, 3:6], uvs, triangles, _PLAIN)
        shapes.append(placed(job, f"lod{n}", part))
    shapes[0] = replace(shapes[0], is_solid=job.settings.collision)
    insets, inset = [], gather_insets(job.source, keys)
    if len(inset.triangles):
        uvs = texture.shares(inset.points[:, :2] * (1, -1) / job.source.world.settings.tile_size)
        insets.append(placed(job, "caves", make_part(inset, uvs, _PLAIN), job.settings.collision))
    scene.instance(f"Ground/{name}", write_shapes(job, f"_scene_{name}", shapes + insets, "gltf"))
    for shape in insets:
        scene.override(f"Ground/{name}", imported_name(shape), material_override=material)
    # Godot measures to the middle of a mesh's box. With one box for all, exactly one level shows.
    points = shapes[0].parts[0].points @ Y_UP.T
    low, size = points.min(axis=0), np.ptp(points, axis=0)
    errors = np.maximum.accumulate([each.error * stretch for each in levels[1:]])
    away = (
        np.linalg.norm(size) / 2
        + errors * get_quality(job).metres_per_error
        + np.arange(len(errors))
    )
    ranges = [0.0, *away.tolist(), 0.0]
    notes = _note_surfaces(job, scene, name, texture.rect, shapes[0].matrices[0])
    if layers is not None and has_grass(job.source, job.settings):
        notes["metadata/cover"] = scene.file("Image", _write_cover(job, name, texture.rect, layers))
    for n, shape in enumerate(shapes):
        scene.override(
            f"Ground/{name}",
            imported_name(shape),
            material_override=material,
            custom_aabb=made("AABB", low, size),
            visibility_range_begin=ranges[n],
            visibility_range_end=ranges[n + 1],
            **({} if n else notes),
        )


def add_horizon(job: Job, scene: Scene) -> None:
    """Add the land beyond the map, in sectors, so that those behind the camera are not drawn."""
    if not (ground := job.source.horizon):
        scene.node("Horizon")
        return
    layers = None
    if ground_style(job.source.world) == REALISTIC:
        read = partial(unroll_layer, ground)
        layers = _pack_layers(read, np.zeros_like(read(TINT)[..., 0]))
    material = _material(
        job, scene, "horizon", paint_ground(ground) if layers is None else None, layers
    )
    whole = make_ground_part(ground, _PLAIN)
    sectors = (whole.uvs[whole.triangles, 0].mean(axis=1) * _SECTORS).astype(int)
    shapes = [placed(job, f"sector{n}", whole.select(sectors == n)) for n in np.unique(sectors)]
    scene.instance("Horizon", write_shapes(job, "_scene_horizon", shapes, "gltf"))
    for shape in shapes:
        scene.override("Horizon", imported_name(shape), material_override=material, cast_shadow=0)


def list_chunks(job: Job, keys: list[TileKey]) -> dict[str, list[TileKey]]:
    side = job.settings.chunk or max(_QUADS // job.source.world.settings.resolution, 1)
    return {f"c{x:02d}_r{y:02d}": own for (x, y), own in chunks_of(keys, side).items()}


def write_ground(job: Job, scene: Scene, chunks: dict[str, list[TileKey]]) -> Steps[None]:
    scene.node("Ground")
    yield from each_part([_write_chunk(job, scene, *each) for each in chunks.items()])
