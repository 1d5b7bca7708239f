"""Stones in the rock colour of the type that they stand on.

Mesh formats give an instance no colour of its own, so each colour is a model. That of the type with
the most stones has the plain name, and the others end in their type's.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import lru_cache

import numpy as np

from ..look.channels import TYPE_PREFIX
from ..maps.world import World
from ..models.catalogue import PICTURES, STONE
from ..numerics.arrays import Array, TileKey, transformed
from ..project.colors import Color, linear, srgb_bytes, to_linear
from ..project.dictionary import TerrainType
from ..query.tile_meshes import TileMesh
from ..surfaces.blend import USUAL_ROCK
from .mesh_data import ExportMaterial, ExportMesh
from .names import safe_name


def _rank_types(world: World) -> list[TerrainType]:
    """Return the types on the map, from that with the most stones."""
    used, tiles = np.unique(world.type_index, return_counts=True)
    kinds = [world.types[n] for n in used.tolist()]
    stones = [
        sum(rule.density for rule in kind.scatter if PICTURES.get(rule.model) is STONE)
        for kind in kinds
    ]
    return [kinds[n] for n in np.argsort(-tiles * stones, kind="stable").tolist()]


def stone_color(world: World) -> Color:
    """Return the rock colour of the type with the most stones."""
    return _rank_types(world)[0].rock


@lru_cache(maxsize=32)
def as_stone(paint: ExportMaterial, color: Color, ending: str = "") -> ExportMaterial:
    """Return the material with its picture tinted as rock of this colour is."""
    assert paint.pixels is not None
    tones = srgb_bytes(to_linear(np.arange(256)[:, None] / 255) * linear(color)[:3] / USUAL_ROCK)
    pixels = tones[paint.pixels[..., :3], np.arange(3)]
    return replace(paint, name=paint.name + ending, pixels=pixels, untinted=paint)


def list_endings(world: World) -> dict[Color, str]:
    """Return what the names of the models end in, for each rock colour on the map."""
    endings = {stone_color(world): ""}
    for kind in _rank_types(world):
        taken = [each[1:] for each in endings.values()]
        endings.setdefault(kind.rock, "_" + safe_name(kind.name, "type", taken))
    return endings


def _is_stone(model: ExportMesh) -> bool:
    return any(part.paint.untinted for part in model.parts)


def _tint(model: ExportMesh, color: Color, ending: str) -> ExportMesh:
    if not ending:
        return model
    parts = [
        replace(part, paint=as_stone(plain, color, ending))
        if (plain := part.paint.untinted)
        else part
        for part in model.parts
    ]
    return replace(model, name=model.name + ending, parts=parts)


def list_in_all_colors(world: World, models: Iterable[ExportMesh]) -> Iterator[ExportMesh]:
    """Yield the models, with each stone in every colour that `color_stones` may give it."""
    for model in models:
        colors = list_endings(world).items() if _is_stone(model) else ()
        yield from [_tint(model, *each) for each in colors] or [model]


def _pick_colors(
    world: World, colors: list[Color], points: Array, read: Callable[[TileKey], TileMesh | None]
) -> Array:
    """Return for each point the index of the colour whose types weigh most at its vertex."""
    places = points[:, :2] * (1, -1) / world.settings.tile_size
    keys = places.clip(0, (world.columns - 1, world.rows - 1)).astype(int)
    shares = np.zeros((len(points), len(colors)))
    for x, y in np.unique(keys, axis=0).tolist():
        own = np.flatnonzero((keys == (x, y)).all(axis=1))
        shares[own, colors.index(world.type_of((x, y)).rock)] = 1e-3  # if it stores no weights
        if not ((piece := read((x, y))) and piece.is_grid):
            continue
        rows, columns, _ = piece.points.shape
        at = np.rint((places[own] - (x, y)) * world.settings.resolution).astype(int)
        vertices = at.clip(0, (columns - 1, rows - 1)) @ (1, columns)
        for kind in (kind for kind in world.types if kind.rock in colors):
            if (weights := piece.layer(TYPE_PREFIX + kind.name)) is not None:
                shares[own, colors.index(kind.rock)] += weights[vertices, 0]
    return shares.argmax(axis=1)


def color_stones(
    world: World,
    models: list[ExportMesh],
    read: Callable[[TileKey], TileMesh | None],
    matrix: Array,
) -> list[ExportMesh]:
    """Return placed models, with the stones split by colour. `matrix` is the terrain's."""
    stones, endings = [*filter(_is_stone, models)], list_endings(world)
    if not stones or len(endings) == 1:
        return models
    places = np.concatenate([each.matrices[:, :3, 3] for each in stones])
    picked = _pick_colors(world, [*endings], transformed(np.linalg.pinv(matrix), places), read)
    ends = np.cumsum([len(each.matrices) for each in stones])
    return [each for each in models if not _is_stone(each)] + [
        replace(_tint(model, *color), matrices=model.matrices[own == n])
        for model, own in zip(stones, np.split(picked, ends[:-1]), strict=True)
        for n, color in enumerate(endings.items())
        if (own == n).any()
    ]
