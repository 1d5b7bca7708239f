"""Caves and the ground round their mouths and round holes, as export meshes."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import numpy as np

from ..geometry.insets import BARE, DARK, Inset, join_insets, mark_cut_quads
from ..geometry.rays import face_normals, unit
from ..geometry.tile_rect import TileRect
from ..numerics.arrays import Array, TileKey
from ..numerics.filters import grow
from ..surfaces.chosen import surfaces_of
from ..surfaces.insets import FLOOR_FROM
from ..surfaces.textures import drawn_texture
from .job import Job
from .mesh_data import ExportMaterial, ExportMesh, Primitive
from .names import safe_name
from .overlays import placed
from .source import Source
from .stones import as_stone

_SKIRT_METRES = 0.05
"""How far a skirt lies under the height field, so that the two are never in one plane."""
_PLANES = np.array([[1, 2], [0, 2], [0, 1]])


def gather_insets(source: Source, keys: Iterable[TileKey]) -> Inset:
    return join_insets(each.inset for each in source.pieces(keys).values() if each.inset)


def mark_cuts(source: Source, rect: TileRect) -> Array:
    """Return a mask of the rectangle's vertices that are cut out."""
    cut = np.zeros(rect.shape, bool)
    for key, piece in source.pieces(rect.keys).items():
        if piece.cut is not None:
            cut[rect.window(key)][: len(piece.cut), : piece.cut.shape[1]] |= piece.cut
    return cut


def build_skirt(source: Source, key: TileKey, rings: int) -> Inset:
    """Return a tile's quads near a cut, for a height field whose holes are that much coarser."""
    piece, rect = source.piece(key), source.rect.tile(key).widened(1, source.world)
    assert piece
    if not piece.is_grid:
        return join_insets([])
    cut, (rows, columns, _) = mark_cuts(source, rect), piece.points.shape
    near, own = (e[rect.window(key)][:rows, :columns] for e in (grow(cut, rings), cut))
    if not near.any():
        return join_insets([])
    points, normals = piece.vertices - (0, 0, _SKIRT_METRES), source.normals([key])[key]
    whole = Inset(np.hstack([points, normals, 0 * points[:, :2]]), piece.triangles)
    return whole.select_faces((mark_cut_quads(near) & ~mark_cut_quads(own)).repeat(2))


def make_part(inset: Inset, uvs: Array, paint: ExportMaterial) -> Primitive:
    """Return an inset as it is exported. Its second UVs are how bare and how dark it is."""
    shares = inset.vertices[:, [BARE, DARK]]
    return Primitive(inset.points, unit(inset.normals), uvs, inset.triangles, paint, shares)


def _project_rock(rock: Inset, size: float, paint: ExportMaterial) -> Primitive:
    """Give each triangle the UVs of the plane that it faces most."""
    plane = np.abs(face_normals(rock.points[rock.triangles])).argmax(axis=1)
    codes, triangles = np.unique(3 * rock.triangles + plane[:, None], return_inverse=True)
    own = Inset(rock.vertices[codes // 3], triangles.reshape(-1, 3))
    return make_part(
        own, np.take_along_axis(own.points, _PLANES[codes % 3], 1) / (size, -size), paint
    )


def rock_shapes(
    job: Job, keys: Iterable[TileKey], ending: str, is_solid: bool
) -> Iterator[ExportMesh]:
    """Yield the bare rock under these tiles: walls and floors, in the rock of each type."""
    source, by_type = job.source, dict[int, list[TileKey]]()
    for key in (key for key, piece in source.pieces(keys).items() if piece.inset):
        by_type.setdefault(int(source.world.type_index[key[::-1]]), []).append(key)
    for index, own in sorted(by_type.items()):
        kind, whole = source.world.types[index], gather_insets(source, own)
        rock = whole.clip(0.5 - whole.vertices[:, BARE])
        is_floor = rock.normals[rock.triangles, 2].mean(axis=1) > np.mean(FLOOR_FROM)
        for name, marked in (("rock", ~is_floor), ("gravel", is_floor)):
            if marked.any():
                surface = surfaces_of(source.world)[name]
                pixels = (source.textures(surface) if surface.own else drawn_texture(surface)).color
                title = f"caves_{name}_{safe_name(kind.name, str(index))}"
                paint = ExportMaterial(title, pixels=pixels[..., :3], repeats=True)
                paint = as_stone(paint, kind.rock) if surface.tinted and surface.stony else paint
                part = _project_rock(rock.select_faces(marked), surface.size, paint)
                yield placed(job, title + ending, part, is_solid)


def rim_shapes(
    job: Job,
    whole: Inset,
    name: str,
    paint: ExportMaterial,
    find_uvs: Callable[[Array], Array],
    is_solid: bool,
) -> Iterator[ExportMesh]:
    """Yield the part of an inset that looks as the ground does. UVs follow from places in tiles."""
    if len((rim := whole.clip(whole.vertices[:, BARE] - 0.5)).triangles):
        uvs = find_uvs(rim.points[:, :2] * (1, -1) / job.source.world.settings.tile_size)
        yield placed(job, name, replace(make_part(rim, uvs, paint), more_uvs=None), is_solid)
