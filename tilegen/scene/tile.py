"""One tile's object, known by what is stored on it and never by its name."""

from dataclasses import dataclass

import numpy as np
from bpy.types import Mesh, Object, Text
from mathutils import Matrix

from ..arrays import Array, Key
from ..surface.region import local_points
from ..surface.variants import Variant
from .mesh import GENERATED, read_grid
from .record import PROPERTY


def tile_name(key: Key) -> str:
    return f"tile_x{key[0]:02d}_y{key[1]:02d}"


def terrain_block(obj: Object | None) -> Text | None:
    """The record of the terrain that a tile or a joined object belongs to."""
    if obj is None or obj.type != "MESH":
        return None
    stored = obj.get(PROPERTY)
    return stored.get("terrain") if hasattr(stored, "get") else None


def is_joined(obj: Object | None) -> bool:
    return obj is not None and terrain_block(obj) is not None and "parts" in obj[PROPERTY]


def placement(obj: Object) -> Array:
    """The object's matrix in the scene. `matrix_world` is stale for hidden or just-moved ones."""
    return _parent_space(obj) @ np.array(obj.matrix_basis)


def _parent_space(obj: Object) -> Array:
    if obj.parent is None:
        return np.eye(4)
    return placement(obj.parent) @ np.array(obj.matrix_parent_inverse)


def place(obj: Object, matrix: Array) -> None:
    obj.matrix_basis = Matrix((np.linalg.pinv(_parent_space(obj)) @ matrix).tolist())


def translation(offset: tuple[float, float, float]) -> Array:
    matrix = np.eye(4)
    matrix[:3, 3] = offset
    return matrix


def transformed(matrix: Array, points: Array) -> Array:
    return points @ matrix[:3, :3].T + matrix[:3, 3]


@dataclass(frozen=True)
class Tile:
    obj: Object
    key: Key

    @classmethod
    def of(cls, obj: Object | None) -> "Tile | None":
        if obj is None or terrain_block(obj) is None or is_joined(obj):
            return None
        return cls(obj, (obj[PROPERTY]["x"], obj[PROPERTY]["y"]))

    @classmethod
    def claim(cls, obj: Object, key: Key, block: Text, variant: Variant) -> "Tile":
        obj[PROPERTY] = {"terrain": block, "x": key[0], "y": key[1]}
        tile = cls(obj, key)
        tile.set_variant(variant)
        return tile

    @property
    def mesh(self) -> Mesh:
        return self.obj.data

    @property
    def variant(self) -> Variant:
        stored = self.obj[PROPERTY]
        return Variant(stored["variant"], (stored["anchor"][0], stored["anchor"][1]))

    def set_variant(self, variant: Variant) -> None:
        self.obj[PROPERTY].update({"variant": variant.number, "anchor": list(variant.anchor)})

    def edits(self, tile_size: float, move: Array | None = None) -> Array:
        """(n, n, 3) metres by which the user moved each vertex, with the object's own `move`."""
        points = read_grid(self.mesh, "position")
        if move is not None:
            points = transformed(move, points).astype(np.float32)
        return points - local_points(read_grid(self.mesh, GENERATED), tile_size)
