"""A terrain as it stands in the scene: its tiles, wherever the user has put them."""

from collections import Counter
from collections.abc import Iterable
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
from .tile import (
    Tile,
    into_object,
    is_joined,
    is_water,
    place,
    placement,
    same_place,
    seniority,
    terrain_block,
    transformed,
    translation,
)


class SceneTerrain:
    def __init__(self, scene: Scene, block: Text, around_object: Object | None = None) -> None:
        """If all of a terrain was duplicated, `around_object` says which of the two is meant."""
        self.scene = scene
        self.block = block
        self.record = read_record(block)
        self.settings = self.record.world.settings
        self._around = around_object
        self.members = sorted(
            (o for o in scene.objects if terrain_block(o) == block), key=seniority
        )
        self._claims = [tile for obj in self.members if (tile := Tile.of(obj))]

    def refreshed(self) -> "SceneTerrain":
        """The same terrain, after objects were added or removed."""
        return SceneTerrain(self.scene, self.block, self._around)

    @property
    def joined(self) -> list[Object]:
        return [obj for obj in self.members if is_joined(obj)]

    def _offset(self, key: Key) -> Array:
        return translation(tile_centre(key, self.settings.tile_size))

    def _frame_of(self, tile: Tile) -> Array:
        """Where the terrain would be if it were where this tile is."""
        matrix, stored = placement(tile.obj), self.record.frame
        if same_place(matrix, stored @ self._offset(tile.key)):
            return stored
        # Its mesh is off its origin if the user applied its transform or set a new origin.
        corners = np.array(tile.obj.bound_box)
        middle = np.array([*(corners.min(axis=0) + corners.max(axis=0))[:2] / 2, 0])
        if np.abs(middle).max() > self.settings.tile_size / 4:
            matrix = matrix @ translation(tuple(middle))
        frame = matrix @ np.linalg.inv(self._offset(tile.key))
        return stored if np.allclose(frame, stored, atol=2e-3) else frame

    @cached_property
    def frame(self) -> Array:
        """Where the terrain is. It has moved only if every tile has; then most of them decide."""
        frames = [self._frame_of(tile) for tile in self._claims]
        if not frames:
            return self.record.frame
        votes = [tuple(np.round(frame, 1).ravel()) for frame in frames]
        counts = Counter(votes)
        tiles = len({tile.key for tile in self._claims})
        for tile, frame, vote in zip(self._claims, frames, votes, strict=True):
            if (
                tile.obj == self._around
                and len(frames) > tiles
                and counts[vote] > max(tiles / 2, 1)
            ):
                return frame
        if any(frame is self.record.frame for frame in frames):
            return self.record.frame
        return frames[votes.index(counts.most_common(1)[0][0])]

    def move(self, tile: Tile) -> Array | None:
        """The matrix by which the user moved this one tile, if they did."""
        home, matrix = self.frame @ self._offset(tile.key), placement(tile.obj)
        return None if same_place(matrix, home) else np.linalg.pinv(home) @ matrix

    @cached_property
    def placed(self) -> dict[Key, Tile]:
        """The tiles in their places. One that was carried off, or a second copy, is the user's."""
        tiles: dict[Key, Tile] = {}
        into_terrain = np.linalg.pinv(self.frame)
        for tile in self._claims:
            centre = np.array(tile_centre(tile.key, self.settings.tile_size))
            astray = transformed(into_terrain @ self._frame_of(tile), centre) - centre
            if np.abs(astray[:2]).max() < self.settings.tile_size / 2:
                tiles.setdefault(tile.key, tile)
        return {key: tile for key, tile in tiles.items() if self.record.world.contains(key)}

    @property
    def strays(self) -> list[Object]:
        """Objects that claim a tile but are not in its place."""
        return [tile.obj for tile in self._claims if self.placed.get(tile.key) != tile]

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
            move = self.move(self.tiles[key])
            local = normals[key] if move is None else into_object(move, normals[key])
            write_normals(self.tiles[key].mesh, local)


def _is_ground(obj: Object | None) -> bool:
    return terrain_block(obj) is not None and not is_water(obj)


def selected_objects(context: Context) -> list[Object]:
    return [obj for obj in context.view_layer.objects.selected if _is_ground(obj)]


def active_terrain(context: Context) -> SceneTerrain | None:
    """The selection's terrain, or else the active object's, or the first in the scene."""
    active = context.view_layer.objects.active
    selected = selected_objects(context)
    for objects in ([active] if active in selected else selected, [active], context.scene.objects):
        for obj in objects:
            if block := terrain_block(obj):
                return SceneTerrain(context.scene, block, obj if Tile.of(obj) else None)
    return None


def require_terrain(context: Context) -> SceneTerrain:
    if terrain := active_terrain(context):
        return terrain
    raise InputError("There is no terrain in this scene. Click Generate from Maps first.")
