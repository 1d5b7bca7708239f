"""What the user did to the ground's look: paint, flat shading, materials and instances."""

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import cache, partial

import bpy
import numpy as np
from bpy.types import Mesh, Object

from ...errors import listed
from ...look.channels import COLOR
from ...numerics.arrays import Array, TileKey
from ...query.tile_meshes import TileMesh
from ...surfaces.paint import PAINT_LAYERS
from ..data import attributes, layers
from ..data.mesh import get_shape
from ..data.outcome import list_names
from ..data.record import PROPERTY
from ..data.tile import is_joined
from ..data.transfer import split_by_part
from ..look.ground_shader import shades_facets
from ..terrain.evaluated_mesh import is_modified, read_point_layer
from ..terrain.joined import can_split, list_parked, read_sculpting
from ..terrain.reader import TerrainReader

_SHARP = "sharp_face"


def _sharp(obj: Object) -> Array:
    """Return a mask of the faces that are shaded flat, by their material or by the user."""
    mesh, is_faceted = obj.data, any(shades_facets(e.material) for e in obj.material_slots[:1])
    if is_faceted or _SHARP not in mesh.attributes:
        return np.full(len(mesh.polygons), is_faceted)
    return attributes.read(mesh, _SHARP)[:, 0]


def _is_users(name: str) -> bool:
    return bool(name) and name not in layers.COLORS and name not in PAINT_LAYERS.values()


def _taken(read: Callable[[str], Array | None], vertices: Array, name: str) -> Array | None:
    return None if (values := read(name)) is None else values[vertices]


def _is_same(part: Mesh, colors: Array | None) -> bool:
    """Return whether a joined tile's colours are still those that tilegen gave it."""
    before = read_point_layer(part, COLOR)
    if colors is None or before is None or layers.list_painted(part, [COLOR]):
        return False
    return np.array_equal(colors, before)


class GroundLook:
    """The tiles' paint and flat shading, read from a joined object rather than from its parts."""

    def __init__(
        self,
        reader: TerrainReader,
        piece: Callable[[TileKey], TileMesh | None],
        keys: Collection[TileKey],
    ) -> None:
        self._piece, self._holders = piece, {reader.holders[key] for key in keys}
        self._joined: dict[TileKey, TileMesh] = {}
        self.painted: dict[TileKey, str] = {}
        self.flat: dict[TileKey, Array] = {}
        """Both are as in `Source`."""
        sharp = {obj: _sharp(obj) for obj in self._holders}
        faces = {key: sharp[reader.holders[key]] for key in keys}
        painted = {obj for obj in self._holders if layers.list_painted(obj.data, [COLOR])}
        repainted = {key for key in keys if reader.holders[key] in painted}
        for obj in (obj for obj in self._holders if is_joined(obj) and can_split(obj)):
            tiles, read = list_parked(obj), cache(partial(read_point_layer, obj.data))
            parts = [tile.mesh for tile in tiles]
            vertices = read_sculpting(obj)[0].values()
            for tile, own, marks in zip(
                tiles, vertices, split_by_part(sharp[obj], parts, "FACE"), strict=True
            ):
                if (found := piece(tile.key)) and found.is_grid:
                    self._joined[tile.key] = replace(found, layer=partial(_taken, read, own))
                    faces[tile.key] = marks
                    if _is_same(tile.mesh, _taken(read, own, COLOR)):
                        repainted.discard(tile.key)
        grids, side = reader.find_grids(keys), reader.world.settings.resolution
        for key in keys:
            # Paint that was set aside stays the colour to render, as can one of the user's own.
            if _is_users(name := reader.holders[key].data.attributes.default_color_name):
                self.painted[key] = name
            elif key in repainted:
                self.painted[key] = COLOR
            if not faces[key].any():
                continue
            quads = np.subtract(get_shape(grids[key].mesh), 1) if key in grids else (0, 0)
            if len(faces[key]) == np.prod(quads):
                self.flat[key] = np.pad(faces[key].reshape(quads), [(0, side - n) for n in quads])
            elif faces[key].mean() >= 0.5:  # remodelled, so its faces have no place on the grid
                self.flat[key] = np.ones((side, side), bool)
        self.painted = {
            key: name
            for key, name in self.painted.items()
            if (shown := self.piece(key)) and shown.layer(name) is not None
        }

    def piece(self, key: TileKey) -> TileMesh | None:
        return self._joined.get(key) or self._piece(key)

    def _with_instances(self) -> set[Object]:
        suspects = {obj for obj in self._holders if is_modified(obj)}
        found = {obj for obj in suspects if obj.particle_systems}
        if any(each.type == "NODES" for obj in suspects for each in obj.modifiers):
            shown = bpy.context.evaluated_depsgraph_get().object_instances
            found |= suspects & {each.parent.original for each in shown if each.is_instance}
        return found

    def warnings(self) -> list[str]:
        slots = (slot for obj in self._holders for slot in obj.material_slots)
        materials = {s.material.name for s in slots if s.material and PROPERTY not in s.material}
        colors = {each.name for obj in self._holders for each in obj.data.color_attributes}
        said = []
        if materials:
            names = ", ".join(sorted(materials))
            said.append(f"The colour texture has tilegen's look in place of your {names}")
        if left := sorted(filter(_is_users, colors - {*self.painted.values()})):
            said.append(
                f"The colour texture leaves out your {listed(left, 5)}. It takes only the colour "
                "attribute that is marked for rendering, if that is on vertices"
            )
        if strewn := self._with_instances():
            said.append(
                f"The instances and particles on {list_names(strewn)} are left out. Realize them, "
                "or use a scatter rule"
            )
        return said
