"""Scattered items one by one: their matrices, and making them objects of the user's."""

from collections.abc import Collection, Iterator

import bpy
import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ...errors import InputError
from ...geometry.tile_rect import tile_centre
from ...look.channels import ROCK
from ...numerics.arrays import Array, TileKey
from ...project.colors import linear
from ...scatter.items import item_matrices
from ..data.family import index_children
from ..data.model_forms import list_shown
from ..data.models import STAND_IN, get_turn_and_scale
from ..data.outcome import Outcome, count
from ..data.tile import ensure_collection
from ..terrain.reader import TerrainReader
from ..terrain.scatter_points import ScatterPoints
from ..terrain.terrain import SceneTerrain
from .drop import KEPT
from .scatter import find_points_on_tiles

MAX_REAL = 20_000


def _find_positions(reader: TerrainReader, key: TileKey, scattered: ScatterPoints) -> Array:
    """Return the items' positions in the terrain's space, as the instancer's nodes find them.

    If the tile has its original number of vertices, each item keeps its place in its triangle.
    Otherwise it is dropped onto the tile from above.
    """
    centre, piece = tile_centre(key, reader.world.settings.tile_size), reader.read_piece(key)
    if piece and len(piece.vertices) == (reader.world.settings.resolution + 1) ** 2:
        return scattered.read_positions(piece.points - centre) + centre
    positions = scattered.read_positions(None) + centre
    if piece:
        x, y, z = positions.T
        ground = piece.sorted_triangles.under(x, y, z + np.inf)[0]
        positions[:, 2] = np.where(np.isnan(ground), z, ground)
    return positions


def list_instances(
    reader: TerrainReader, key: TileKey, scattered: ScatterPoints
) -> Iterator[tuple[Object, Array, Array]]:
    """Yield each model on the tile, its (n, 4, 4) matrices on the terrain, and its items."""
    items = scattered.read_items(key)
    matrices = item_matrices(items, _find_positions(reader, key, scattered))
    for number, model in enumerate(scattered.models):
        if model and (is_model := items["model"] == number).any():
            yield model, matrices[is_model] @ get_turn_and_scale(model), items[is_model]


def _copy_family(model: Object, family: list[Object]) -> list[Object]:
    """Return a copy of a model, and then those of its children, which have it as their parent."""
    copies = {member: member.copy() for member in (model, *family)}
    for original, obj in copies.items():
        obj.pop(STAND_IN, None)
        obj.animation_data_clear()
        obj.constraints.clear()
        obj.parent, obj.hide_viewport, obj.hide_render = copies.get(original.parent), False, False
        obj.matrix_parent_inverse = original.matrix_parent_inverse
    return list(copies.values())


def make_real(terrain: SceneTerrain, keys: Collection[TileKey]) -> Outcome:
    """Replace these tiles' instances with separate objects that stay on the ground."""
    reader = TerrainReader(terrain)
    standing = find_points_on_tiles(reader, sorted(keys))
    chosen = {key: points for key, points in standing.items() if not points.is_real}
    total = sum(len(points.obj.data.vertices) for points in chosen.values())
    if not total:
        raise InputError("Nothing is scattered there. Select tiles that have instances.")
    if total > MAX_REAL:
        raise InputError(
            f"That would be {total:,} objects, and Blender crawls with over {MAX_REAL:,}. "
            "Select fewer tiles."
        )
    children = index_children()
    for key, scattered in chosen.items():
        items, rock = [], linear(reader.world.type_of(key).rock).tolist()
        collection = bpy.data.collections.new(f"items_x{key[0]:02d}_y{key[1]:02d}")
        for model, matrices, own in list_instances(reader, key, scattered):
            depths = own["sunk"] * np.linalg.norm(terrain.frame[:3, 2])
            for matrix, depth in zip(
                (terrain.frame @ matrices).tolist(), depths.tolist(), strict=True
            ):
                copies = _copy_family(model, list_shown(model, children))
                items.append(obj := copies[0])
                obj.matrix_basis, obj[KEPT] = Matrix(matrix), 0.0 - depth
                if ROCK in scattered.obj.data.attributes:
                    obj[ROCK] = rock  # which a stone's material reads
                for copy in copies:
                    collection.objects.link(copy)
        ensure_collection(reader.collection, "Real Items").children.link(collection)
        scattered.set_real(items)
    return Outcome(f"Made {count(total, 'object')}. They are yours, and stay on the ground")
