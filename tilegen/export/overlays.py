"""Water, falls, roads, bridges and objects as export meshes. A face goes with the tile under it."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from functools import cache

import numpy as np

from ..features import MESH_COVERINGS
from ..geometry.strips import Strips
from ..look.coverings import COVERINGS, Covering, split_paint
from ..look.water_surfaces import WATERS, WaterSurface, darkness, water_color
from ..look.waterfalls import FALLS
from ..numerics.arrays import Array, TileKey, key_mask, transformed, translation
from ..project.colors import srgb_bytes
from ..project.export_settings import MESH_TARGETS
from ..surfaces.ice import mark_ice
from ..surfaces.water import ICE, find_water_shift
from ..surfaces.white_water import white_water
from .job import Job
from .mesh_data import ExportMaterial, ExportMesh, Primitive
from .names import safe_name
from .source import Source

ICE_PREFIX = "ice_"
"""Begins the name of a water's frozen part."""
_ICE = ExportMaterial("ice", (*ICE.tolist(), 1), roughness=0.25)


@cache
def _paint_water(name: str, shift: tuple[float, ...]) -> ExportMaterial:
    colors = water_color(np.tile(np.linspace(0, 1, 64), (4, 1))) * (*shift, 1)
    return ExportMaterial(name, pixels=srgb_bytes(colors), alpha="BLEND", roughness=0.14)


def placed(job: Job, name: str, part: Primitive, is_solid: bool = False) -> ExportMesh:
    """Return a primitive as an export mesh whose origin is its own north-west corner.

    Near their origin, 32-bit coordinates are exact enough.
    """
    size = job.source.world.settings.tile_size
    corner = np.round([part.points[:, 0].min() / size, part.points[:, 1].max() / size, 0]) * size
    origin = transformed(job.source.matrix, corner)
    own = part.moved(translation(-origin) @ job.source.matrix)
    return ExportMesh(name, [own], translation(origin)[None], is_solid)


def on_tiles(source: Source, keys: Iterable[TileKey], points: Array) -> Array:
    """Return whether each point lies over one of these tiles. The map's edges belong to it."""
    marked = key_mask(keys, source.world.level.shape)
    tiles = points[:, :2] * (1, -1) // source.world.settings.tile_size
    x, y = tiles.clip(0, np.subtract(marked.shape[::-1], 1)).astype(int).T
    return marked[y, x]


def name_water(water: str) -> str:
    return water.lower().replace(" ", "_")


def water_sheets(
    job: Job, keys: Collection[TileKey], names: Iterable[str] = WATERS
) -> Iterator[tuple[str, WaterSurface]]:
    """Yield the water over these tiles, with the name of each one's mesh."""
    for name, whole in job.source.waters.items() if job.settings.water else ():
        if name not in names:
            continue
        sheet = whole.only(on_tiles(job.source, keys, whole.points[whole.quads].mean(axis=1)))
        if len(sheet.quads):
            yield name_water(name), sheet


def find_water_paint(source: Source, name: str) -> tuple[ExportMaterial, float] | None:
    """Return the user's material on the water whose mesh has this name, with any ending."""
    own = source.water_paints.items()
    name = name.removeprefix(ICE_PREFIX)
    return next((paint for water, paint in own if name.startswith(name_water(water))), None)


def water_shape(job: Job, name: str, sheet: WaterSurface) -> ExportMesh:
    # Beside a height field, "water" is the mask's file.
    title, world = "water" if job.settings.target in MESH_TARGETS else "shallows", job.source.world
    paint = _paint_water(title, find_water_shift(world))
    across = (darkness(sheet.depth, world) * 63 + 0.5) / 64
    uvs, up = np.stack([across, 0 * across + 0.5], -1), 0 * sheet.points + (0, 0, 1)
    if own := find_water_paint(job.source, name):
        paint, uvs = own[0], sheet.points[:, :2] * (1, -1) / own[1]
    triangles = sheet.in_triangles().quads
    return placed(job, name, Primitive(sheet.points, up, uvs, triangles, paint))


def split_ice(job: Job, shape: ExportMesh, sheet: WaterSurface) -> Iterator[ExportMesh]:
    """Yield the open part of a sheet's `water_shape`, and its ice, which is solid."""
    (part,), is_ice = shape.parts, mark_ice(job.source.world, sheet)
    if shape.name.startswith("sea") or not is_ice.any():
        yield shape
        return
    if not is_ice.all():
        yield replace(shape, parts=[part.select(~is_ice)])
    paint = part.paint if find_water_paint(job.source, shape.name) else _ICE
    ice = replace(part.select(is_ice), paint=paint)
    yield replace(shape, name=ICE_PREFIX + shape.name, parts=[ice], is_solid=job.settings.collision)


def water_shapes(
    job: Job, keys: Collection[TileKey], ending: str, names: Iterable[str] = WATERS
) -> list[ExportMesh]:
    return [
        shape
        for name, sheet in water_sheets(job, keys, names)
        for shape in split_ice(job, water_shape(job, name + ending, sheet), sheet)
    ]


@cache
def _paint(covering: Covering) -> ExportMaterial:
    name, pixels = safe_name(covering.name.lower(), "paint", []), srgb_bytes(covering.picture())
    return ExportMaterial(name, pixels=pixels, repeats=True, roughness=covering.roughness)


def is_unpaved(shape: ExportMesh) -> bool:
    return any(shape.parts[0].paint is _paint(e) for e in COVERINGS.values() if e.is_unpaved)


def _cut_to_tiles(job: Job, keys: Iterable[TileKey], whole: Strips) -> Strips:
    return whole.select_faces(on_tiles(job.source, keys, whole.points[whole.faces].mean(axis=1)))


@cache
def _paint_falls() -> ExportMaterial:
    return ExportMaterial(
        "white_water", pixels=white_water(), alpha="BLEND", repeats=True, two_sided=True
    )


def fall_shapes(job: Job, keys: Iterable[TileKey], ending: str) -> Iterator[ExportMesh]:
    if job.settings.water and len((own := _cut_to_tiles(job, keys, job.source.all_falls)).faces):
        uvs = own.uvs * (1, -1) + (0, 1)
        part = Primitive(own.points, own.normals, uvs, own.triangles, _paint_falls())
        yield placed(job, FALLS.lower() + ending, part)


def road_shapes(
    job: Job, keys: Iterable[TileKey], ending: str, is_solid: bool
) -> Iterator[ExportMesh]:
    """Yield each mesh of the features in parts, one for each paint. The usual one has its name."""
    for name, whole in job.source.all_roads.items():
        mesh, usual = _cut_to_tiles(job, keys, whole), MESH_COVERINGS[name]
        for slot in np.unique(mesh.face_slots).tolist():
            own = mesh.select_faces(mesh.face_slots == slot)
            covering, material = split_paint(mesh.paints[slot], usual)
            paint, uvs = _paint(covering), own.uvs / covering.spans
            if material in job.source.materials:
                paint, matrix = job.source.materials[material]
                uvs = own.uvs @ matrix[:2, :2].T + matrix[:2, 3]
            part = Primitive(own.points, own.normals, uvs * (1, -1) + (0, 1), own.triangles, paint)
            title = name.lower() if paint is _paint(usual) else f"{name.lower()}_{paint.name}"
            yield placed(job, title + ending, part, is_solid and covering.is_solid)


def object_shapes(job: Job, keys: Iterable[TileKey], is_solid: bool) -> list[ExportMesh]:
    shapes = job.source.objects(keys)
    return [replace(shape, is_solid=is_solid and bool(shape.parts)) for shape in shapes]
