"""A terrain as it stands in the scene: its tiles, wherever the user has put them."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from bpy.types import Context, Object, Scene, Text
from mathutils import Matrix

from ..arrays import Array, Key, around
from ..errors import InputError
from ..surface.normals import tile_normals
from ..surface.region import tile_centre
from .mesh import is_intact, read_grid, write_normals
from .record import read_record
from .tile import Tile, is_joined, place, placement, terrain_block, transformed, translation

_NAMES_LISTED = 5


@dataclass
class Outcome:
    """What to tell the user."""

    message: str
    warnings: list[str] = field(default_factory=list)


def count(number: int, noun: str = "tile") -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def list_names(objects: Iterable[Object]) -> str:
    names = sorted(obj.name for obj in objects)
    more = f" and {len(names) - _NAMES_LISTED} more" if len(names) > _NAMES_LISTED else ""
    return ", ".join(names[:_NAMES_LISTED]) + more


def left_alone(objects: list[Object]) -> list[str]:
    reason = "Left alone, because vertices or faces were added or removed, or there are shape keys"
    return [f"{reason}: {list_names(objects)}"] if objects else []


def _same_place(a: Array, b: Array) -> bool:
    """Within what an object's float32 location, rotation and scale can hold."""
    slack = 3e-7 * max(np.abs(b[:3, 3]).max(), 100)
    apart = np.abs(a - b)
    return bool(apart[:3, :3].max() < 1e-6 and apart[:3, 3].max() < slack)


class SceneTerrain:
    def __init__(self, scene: Scene, block: Text) -> None:
        self.scene = scene
        self.block = block
        self.record = read_record(block)
        self.settings = self.record.world.settings
        members = [obj for obj in scene.objects if terrain_block(obj) == block]
        # A duplicate's name is its original's and more, so originals come first.
        self.members = sorted(members, key=lambda obj: (len(obj.name), obj.name))
        self._claims = [tile for obj in self.members if (tile := Tile.of(obj))]

    @property
    def joined(self) -> list[Object]:
        return [obj for obj in self.members if is_joined(obj)]

    def _offset(self, key: Key) -> Array:
        return translation(tile_centre(key, self.settings.tile_size))

    @cached_property
    def frame(self) -> Array:
        """Where the terrain is. It has moved only if every tile has; then most of them decide."""
        frames = []
        for tile in self._claims:
            matrix = placement(tile.obj)
            if _same_place(matrix, self.record.frame @ self._offset(tile.key)):
                return self.record.frame
            frames.append(matrix @ np.linalg.inv(self._offset(tile.key)))
        if not frames:
            return self.record.frame
        votes = [tuple(np.round(frame, 2).ravel()) for frame in frames]
        return frames[votes.index(Counter(votes).most_common(1)[0][0])]

    def move(self, tile: Tile) -> Array | None:
        """The matrix by which the user moved this one tile, if they did."""
        home, matrix = self.frame @ self._offset(tile.key), placement(tile.obj)
        return None if _same_place(matrix, home) else np.linalg.pinv(home) @ matrix

    @cached_property
    def placed(self) -> dict[Key, Tile]:
        """The tiles in their places. One that was carried off, or a second copy, is the user's."""
        tiles: dict[Key, Tile] = {}
        moves = [(tile, self.move(tile)) for tile in self._claims]
        for tile, move in sorted(moves, key=lambda pair: pair[1] is not None):
            if move is None or np.abs(move[:2, 3]).max() < self.settings.tile_size / 2:
                tiles.setdefault(tile.key, tile)
        return tiles

    @cached_property
    def tiles(self) -> dict[Key, Tile]:
        """The placed tiles that can still be rebuilt, north row first."""
        return {
            key: self.placed[key]
            for key in sorted(self.placed, key=lambda key: key[::-1])
            if is_intact(self.placed[key].mesh, self.settings.resolution)
        }

    def damaged(self, keys: Iterable[Key]) -> list[Object]:
        return [
            self.placed[key].obj for key in keys if key in self.placed and key not in self.tiles
        ]

    def chosen(self, objects: Iterable[Object]) -> list[Key]:
        """The keys of those objects that are tiles in their places."""
        wanted = set(objects)
        return [key for key, tile in self.placed.items() if tile.obj in wanted]

    def edits(self, key: Key) -> Array:
        tile = self.tiles[key]
        return tile.edits(self.settings.tile_size, self.move(tile))

    def points(self, key: Key) -> Array:
        """A tile's (n, n, 3) vertices in the terrain's space."""
        tile = self.tiles[key]
        move = self.move(tile)
        matrix = self._offset(key) if move is None else self._offset(key) @ move
        return transformed(matrix, read_grid(tile.mesh, "position"))

    def put_back(self, tile: Tile) -> None:
        """Undo a tile object's own move, but not for its children. The caller rewrites its mesh."""
        move = self.move(tile)
        if move is not None:
            for child in tile.obj.children:
                child.matrix_parent_inverse = Matrix(move.tolist()) @ child.matrix_parent_inverse
            place(tile.obj, self.frame @ self._offset(tile.key))

    def normals(self, keys: Iterable[Key]) -> dict[Key, Array]:
        """The tiles' normals in the terrain's space, from the ground as it stands."""
        return tile_normals({key: self.points(key) for key in around(keys) if key in self.tiles})

    def refresh_normals(self, changed: Iterable[Key]) -> None:
        """After these tiles' vertices moved. Their neighbours' border normals turn as well."""
        affected = around(changed).intersection(self.tiles)
        if not affected:
            return
        normals = self.normals(affected)
        for key in affected:
            tile, local = self.tiles[key], normals[key]
            if (move := self.move(tile)) is not None:
                local = local @ move[:3, :3]
                local /= np.maximum(np.linalg.norm(local, axis=-1, keepdims=True), 1e-30)
            write_normals(tile.mesh, local)


def selected_objects(context: Context) -> list[Object]:
    return [obj for obj in context.view_layer.objects.selected if terrain_block(obj)]


def active_block(context: Context) -> Text | None:
    """The record of the selection's terrain, or else of the active object's, or of the first."""
    active = context.view_layer.objects.active
    selected = selected_objects(context)
    for objects in ([active] if active in selected else selected, [active], context.scene.objects):
        for obj in objects:
            if block := terrain_block(obj):
                return block
    return None


def active_terrain(context: Context) -> SceneTerrain | None:
    block = active_block(context)
    return SceneTerrain(context.scene, block) if block else None


def require_terrain(context: Context) -> SceneTerrain:
    if terrain := active_terrain(context):
        return terrain
    raise InputError("There is no terrain in this scene. Click Generate from Maps first.")
