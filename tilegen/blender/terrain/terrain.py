"""A terrain as it stands in the scene: its tiles, wherever the user has put them."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Set
from functools import cached_property
from itertools import compress

import numpy as np
from bpy.types import Object, Scene, Text
from mathutils import Matrix

from ...geometry.normals import tile_normals
from ...geometry.tile_rect import TileRect, tile_centre
from ...maps.world import World
from ...numerics.arrays import Array, TileKey, around, transformed, translation
from ...stored.land import Layers
from ..data import journal
from ..data.layers import list_surface_paint, read_hand_color
from ..data.mesh import PART, get_shape, is_intact, read_grid, read_unedited
from ..data.mesh_layers import view_layers
from ..data.record import read_record
from ..data.tile import Tile, get_overlay_name, is_joined, list_parked, rank_seniority
from ..data.transforms import (
    fit_matrix,
    get_matrix,
    get_unit,
    is_same_place,
    place,
    read_bases,
    to_metres,
)
from .census import take_census

_SAME_FRAME_METRES = 2e-3


class SceneTerrain:
    """A snapshot of one terrain's objects in a scene. See `read_again` for when they change."""

    def __init__(self, scene: Scene, block: Text, meant: Object | None = None) -> None:
        """Find the objects of the terrain whose record is on `block`.

        If all of a terrain was duplicated, `meant` is a tile of the one to take.
        """
        self.scene = scene
        self.block = block
        self.record = read_record(block)
        self.settings = self.record.settings
        self._meant = meant
        self._census = census = take_census(scene, block)
        self.members, self.bystanders = census.members, census.bystanders
        self._claims, self._has_copies = census.claims, census.has_copies
        self._bases = read_bases(scene, len(census.objects)).take(census.indices, axis=0)
        if self._has_copies:
            self._claims = sorted(self._claims, key=lambda tile: rank_seniority(tile.obj))
        self._intact: dict[TileKey, bool] = {}

    def read_again(self) -> "SceneTerrain":
        """Return a new snapshot of the same terrain, for after objects were added or removed."""
        return SceneTerrain(self.scene, self.block, self._meant)

    @cached_property
    def _not_tiles(self) -> list[Object]:
        return sorted(self._census.not_tiles, key=rank_seniority)

    @property
    def joined(self) -> list[Object]:
        return [obj for obj in self._not_tiles if is_joined(obj)]

    @property
    def originals(self) -> list[Object]:
        """The joined objects, less those whose tiles another object already stands for."""
        taken, objects = set(self.placed), []
        for joined in self.joined:
            keys = {tile.key for tile in list_parked(joined)}
            if not keys & taken:
                objects.append(joined)
                taken |= keys
        return objects

    @property
    def parked(self) -> dict[TileKey, Tile]:
        """The tiles that the `originals` hold."""
        return {tile.key: tile for obj in self.originals for tile in list_parked(obj)}

    @property
    def parked_objects(self) -> list[Object]:
        """The objects of the tiles that any joined object holds, even a duplicate."""
        return [tile.obj for obj in self.joined for tile in list_parked(obj)]

    @property
    def overlays(self) -> list[Object]:
        return [obj for obj in self._not_tiles if get_overlay_name(obj)]

    @cached_property
    def _unmoved(self) -> set[Object]:
        """The tiles that are exactly where they were built, tested all at once for speed."""
        if not self._claims:
            return set()
        objects, matrices = self._census.claimants, self._bases.astype(float)
        for index in [index for index, obj in enumerate(objects) if obj.parent]:
            matrices[index] = get_matrix(objects[index])
        homes, size = np.tile(self.record.frame, (len(objects), 1, 1)), self.settings.tile_size
        homes[..., 3] += (self._census.keys + 0.5) * (size, -size) @ self.record.frame[:, :2].T
        if np.array_equal(matrices, homes):  # far quicker
            return set(objects)
        return set(compress(objects, is_same_place(matrices, homes).tolist()))

    def _get_offset(self, key: TileKey) -> Array:
        """Return the matrix from a tile's own space to the terrain's."""
        return translation(tile_centre(key, self.settings.tile_size))

    def _infer_frame(self, tile: Tile) -> Array:
        """Return the frame that the terrain would have if this tile were in its place."""
        if tile.obj in self._unmoved:
            return self.record.frame
        matrix, stored = get_matrix(tile.obj), self.record.frame
        # Its mesh is off its origin if the user applied its transform or set a new origin.
        corners = np.array(tile.obj.bound_box)
        middle = np.array([*(corners.min(axis=0) + corners.max(axis=0))[:2] / 2, 0])
        rows, columns = (np.array(get_shape(tile.mesh)) - 1) / self.settings.resolution
        if PART in tile.mesh:
            middle -= np.array([columns - 1, 1 - rows, 0]) * self.settings.tile_size / 2
        if np.abs(middle).max() > self.settings.tile_size / 4:
            matrix = matrix @ translation(tuple(middle))
        frame = matrix @ np.linalg.inv(self._get_offset(tile.key))
        return stored if np.allclose(frame, stored, atol=_SAME_FRAME_METRES) else frame

    def _fit_frame(self) -> Array | None:
        """Return a frame fitted to the tiles' corners, for an applied rotation or scale."""
        size, corners = self.settings.tile_size, np.ix_((0, -1), (0, -1))
        pairs = [
            (
                read_unedited(tile.mesh, size)[corners] + tile_centre(tile.key, size),
                transformed(get_matrix(tile.obj), read_grid(tile.mesh, "position")[corners]),
            )
            for tile in self._claims
            if is_intact(tile.mesh, self.settings.resolution) and PART not in tile.mesh
        ]
        return fit_matrix(*np.reshape(np.swapaxes(pairs, 0, 1), (2, -1, 3))) if pairs else None

    @cached_property
    def frame(self) -> Array:
        """The 4 x 4 matrix from the terrain's space to the scene's.

        The user may have moved any of the tiles, so the frame is the one that most of them imply.
        Raising most tiles does not move the terrain, but carrying most of them off sideways does.
        """
        tiles, stored = len(self._census.by_key), self.record.frame
        if not self._has_copies and len(self._unmoved) >= tiles / 2:
            return stored
        frames = [self._infer_frame(tile) for tile in self._claims]
        votes = [tuple(np.round(frame, 1).ravel()) for frame in frames]
        counts = Counter(votes)
        for tile, frame, vote in zip(self._claims, frames, votes, strict=True):
            if tile.obj == self._meant and self._has_copies and counts[vote] > max(tiles / 2, 1):
                return frame
        most, count = counts.most_common(1)[0]
        likeliest = frames[votes.index(most)]
        if any(frame is stored for frame in frames):
            in_reach = sum(self._is_in_place(tile, stored) for tile in self._claims)
            return stored if in_reach >= tiles / 2 or count <= tiles / 2 else likeliest
        fitted = self._fit_frame() if count <= max(tiles / 2, 1) else None
        return likeliest if fitted is None else fitted

    def _is_in_place(self, tile: Tile, frame: Array) -> bool:
        """Return whether a tile's middle lies within its own square, seen from above."""
        if tile.obj in self._unmoved and frame is self.record.frame:
            return True
        box, size = np.array(tile.obj.bound_box), self.settings.tile_size
        middle = transformed(np.linalg.pinv(frame) @ get_matrix(tile.obj), box.mean(axis=0))
        return bool(np.abs(middle - tile_centre(tile.key, size))[:2].max() < size / 2)

    def get_move(self, tile: Tile) -> Array | None:
        """Return the matrix by which the user moved this one tile, or None if they did not."""
        if self.frame is self.record.frame and tile.obj in self._unmoved:
            return None
        home, matrix = self.frame @ self._get_offset(tile.key), get_matrix(tile.obj)
        return None if is_same_place(matrix, home) else np.linalg.pinv(home) @ matrix

    @cached_property
    def _in_place(self) -> dict[TileKey, Tile]:
        if len(self._unmoved) == len(self._claims) and not self._has_copies:
            return self._census.by_key
        tiles: dict[TileKey, Tile] = {}
        for tile in self._claims:
            if tile.key not in tiles and self._is_in_place(tile, self.frame):
                tiles[tile.key] = tile
        return tiles

    @cached_property
    def placed(self) -> dict[TileKey, Tile]:
        """The tiles in their places. One that was carried off, or a second copy, is the user's."""
        rows, columns = self.record.painted.level.shape
        if (self._census.keys < (columns, rows)).all():
            return dict(self._in_place)
        return {k: tile for k, tile in self._in_place.items() if k[0] < columns and k[1] < rows}

    @property
    def outside_map(self) -> dict[TileKey, Tile]:
        """The tiles that lie outside the map, because they were kept when it shrank."""
        return {key: tile for key, tile in self._in_place.items() if key not in self.placed}

    def readopt(self, world: World) -> None:
        """Take back the tiles outside the map that `world` contains. Call it before `tiles`."""
        self.placed.update({key: t for key, t in self.outside_map.items() if world.contains(key)})

    @cached_property
    def strays(self) -> list[Object]:
        """Objects that claim a tile but are not in its place."""
        if len(self._in_place) == len(self._claims):
            return []
        return [tile.obj for tile in self._claims if self._in_place.get(tile.key) is not tile]

    @property
    def has_twin(self) -> bool:
        """Whether the strays are a copy of the whole terrain, which lives on as one of its own."""
        return len(self.strays) > max(len(self.placed) / 2, 1)

    def find_intact(self, keys: Iterable[TileKey]) -> dict[TileKey, Tile]:
        """Return those of these tiles that are in place and still grids, north row first."""
        placed = sorted({key for key in keys if key in self.placed}, key=lambda key: key[::-1])
        for key in placed:
            if key not in self._intact:
                self._intact[key] = is_intact(self.placed[key].mesh, self.settings.resolution)
        return {key: self.placed[key] for key in placed if self._intact[key]}

    def mark_border(self, key: TileKey, others: Collection[TileKey]) -> Array:
        """Return a mask of the vertices of one tile that belong to any of the `others`."""
        return TileRect(*key, 1, 1, self.settings.resolution).touched_by(others)

    def forget_shape(self, key: TileKey) -> None:
        """Forget whether a tile is still a grid. Call it after changing the tile's faces."""
        self._intact.pop(key, None)
        vars(self).pop("tiles", None)

    def find_key(self, point: Array) -> TileKey:
        """Return the key of the tile at a point in the scene. It may lie outside the map."""
        x, y, _ = transformed(self.inverse_frame, point) / self.settings.tile_size
        return int(np.floor(x)), int(np.floor(-y))

    @cached_property
    def inverse_frame(self) -> Array:
        return np.linalg.pinv(self.frame)

    @property
    def metric_frame(self) -> Array:
        """The frame to the scene's space in metres, in which a player is measured."""
        return to_metres() @ self.frame

    def warn_of_unit(self) -> list[str]:
        """Say so if the scene's unit scale was changed after it was built, which resized it."""
        scale, unit = np.linalg.norm(self.metric_frame[:3, 0]), get_unit()
        if np.isclose(scale, 1, 1e-3) or not np.isclose(scale, unit, 1e-3):
            return []
        return [
            f"The scene's Unit Scale makes the terrain {unit:g} times its size. Select everything "
            f"and scale it by {1 / unit:g}"
        ]

    @property
    def sea(self) -> float:
        """The sea's height in the scene, in metres."""
        frame = self.metric_frame
        return float(self.record.world.sea * (abs(frame[2, 2]) or 1) + frame[2, 3])

    @cached_property
    def tiles(self) -> dict[TileKey, Tile]:
        """All tiles that are in place and still grids."""
        return self.find_intact(self.placed)

    def find_remodelled(self, keys: Iterable[TileKey]) -> list[Object]:
        """Return the objects of those of these tiles that are in place but no longer grids."""
        placed = [key for key in keys if key in self.placed]
        intact = self.find_intact(placed)
        return [self.placed[key].obj for key in placed if key not in intact]

    def find_layers(self, keys: Iterable[TileKey]) -> dict[TileKey, Layers]:
        return view_layers(self.find_intact(keys))

    def find_locked(self, keys: Iterable[TileKey]) -> set[TileKey]:
        return {key for key in keys if key in self.placed and self.placed[key].locked}

    def find_fixed(self, keys: Collection[TileKey]) -> set[TileKey]:
        """Return those of these tiles that must not be written, being locked or remodelled."""
        remodelled = (self.placed.keys() & keys) - self.find_intact(keys).keys()
        return self.find_locked(keys) | remodelled

    def find_joined(self, keys: Set[TileKey]) -> list[Object]:
        """Return those of the `originals` that hold any of these tiles."""
        return [obj for obj in self.originals if any(t.key in keys for t in list_parked(obj))]

    def find_edited(self, keys: Iterable[TileKey]) -> list[TileKey]:
        """Return those of these tiles that the user sculpted, painted, moved or remodelled."""
        placed = [key for key in keys if key in self.placed]
        plain = self.find_intact(placed).keys() - self.find_painted(placed)
        return [key for key in placed if key not in plain or self.read_edits(key).any()]

    def find_painted(self, keys: Iterable[TileKey]) -> list[TileKey]:
        """Return those of these tiles on which painted surfaces, colours or items show."""
        has_surfaces = not self.record.world.direct
        return [
            tile.key
            for tile in filter(None, map(self.placed.get, keys))
            if (has_surfaces and list_surface_paint(tile.mesh))
            or read_hand_color(tile.mesh) is not None
            or any(tile.item_edits)
        ]

    def find_eroded(self, keys: Iterable[TileKey]) -> set[TileKey]:
        return {key for key in keys if key in self.placed and self.placed[key].is_eroded}

    def get_keys(self, objects: Iterable[Object]) -> list[TileKey]:
        """Return the keys of those objects that are tiles in their places."""
        wanted = set(objects)
        return [key for key, tile in self.placed.items() if tile.obj in wanted] if wanted else []

    def read_edits(self, key: TileKey) -> Array:
        """Return a tile's user edits as (n, n, 3) metres, including any move of its object."""
        tile = self.placed[key]
        return tile.read_edits(self.settings.tile_size, self.get_move(tile))

    def read_points(self, key: TileKey) -> Array:
        """Return a tile's (n, n, 3) vertices in the terrain's space."""
        tile = self.placed[key]
        move = self.get_move(tile)
        points = read_grid(tile.mesh, "position")
        if move is not None:
            return transformed(self._get_offset(key) @ move, points)
        points = points.astype(float)
        for axis, offset in enumerate(tile_centre(key, self.settings.tile_size)[:2]):
            points[..., axis] += offset
        return points

    def read_heights(self, keys: Iterable[TileKey]) -> Iterator[tuple[TileKey, Array]]:
        """Yield each intact one of these tiles with its heights, much faster than `read_points`."""
        for key, tile in self.find_intact(keys).items():
            is_home = self.get_move(tile) is None
            points = read_grid(tile.mesh, "position") if is_home else self.read_points(key)
            yield key, points[..., 2]

    def put_back(self, tile: Tile) -> None:
        """Undo a tile object's move, leaving its children. The caller rewrites its mesh."""
        tile.unshare()
        move = self.get_move(tile)
        if move is not None:
            for child in tile.obj.children:
                inverse = Matrix(move.tolist()) @ child.matrix_parent_inverse
                journal.assign(child, matrix_parent_inverse=inverse)
            place(tile.obj, self.frame @ self._get_offset(tile.key))

    def compute_normals(self, keys: Iterable[TileKey]) -> dict[TileKey, Array]:
        """Return the normals of these tiles and their neighbours, in the terrain's space."""
        return tile_normals({key: self.read_points(key) for key in self.find_intact(around(keys))})
