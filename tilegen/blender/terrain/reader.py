"""Reading the terrain as it stands back into grids, and saving a shaded map of them."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np
from bpy.types import Collection, Object

from ...files.atomic import check_suffix
from ...files.png import write_png
from ...geometry.insets import Inset
from ...geometry.tile_rect import TileRect, tile_centre
from ...land.landscape import Land
from ...look.channels import BASE, COLOR, DRAWN_DEPTH, LAKE_DEPTH, RIVER_DEPTH
from ...look.shaded_map import shaded_map
from ...numerics.arrays import Array, TileKey
from ...project.colors import linear
from ...query.tile_meshes import TiledTerrain, TileMesh
from ...stored.finished import assemble_finished
from ...stored.land import Layers, assemble_layer
from ..data.layers import read_base_layer, read_layer
from ..data.mesh import cut_grid, read_grid, read_unedited
from ..data.mesh_layers import EditedLayers
from ..data.tile import Tile, list_parked
from .evaluated_mesh import cut_into_pieces, is_modified, read_point_layer
from .insets import read_cut, read_insets
from .joined import can_split, read_joined_points
from .terrain import SceneTerrain

TileReader = Callable[[Tile], Array]


class TerrainReader:
    """Reads a terrain's tiles as they stand, including joined ones and their sculpting.

    It caches what it reads, so the scene must not change while it is in use.
    """

    def __init__(self, terrain: SceneTerrain) -> None:
        self.terrain, self.world = terrain, terrain.record.world
        self._joined = {
            tile.key: (obj, tile)
            for obj in terrain.originals
            for tile in list_parked(obj)
            if self.world.contains(tile.key)
        }
        self.holders = {key: obj for key, (obj, _) in self._joined.items()}
        """The object in the scene that shows each tile."""
        self.holders |= {key: tile.obj for key, tile in terrain.placed.items()}
        self._layers: dict[TileKey, Layers] = {}
        self._points: dict[TileKey, Array] = {}
        self._pieces: dict[TileKey, TileMesh | None] = {}
        self._loose: dict[Object, dict[TileKey, TileMesh] | None] = {}
        """The pieces that each holder was cut into, or None if its tiles are still plain grids."""

    @cached_property
    def collection(self) -> Collection:
        return next(iter(self.holders.values())).users_collection[0]

    def find_grids(self, keys: Iterable[TileKey]) -> dict[TileKey, Tile]:
        """Return those of these tiles that are joined, or in place and not remodelled."""
        keys = list(keys)
        joined = {key: self._joined[key][1] for key in keys if key in self._joined}
        return joined | self.terrain.find_intact(keys)

    def find_layers(self, keys: Iterable[TileKey]) -> dict[TileKey, Layers]:
        """Return the layers of those tiles, with their hand edits."""
        tiles = self.find_grids(keys)
        for key in tiles.keys() - self._layers.keys():
            # A pointer back to this reader would keep all that it read until the next collection.
            read = self._read_joined_edits if key in self._joined else self.terrain.read_edits
            self._layers[key] = EditedLayers(tiles[key].mesh, partial(read, key))
        return {key: self._layers[key] for key in tiles}

    def _read_joined_edits(self, key: TileKey) -> Array:
        tile, size = self._joined[key][1], self.world.settings.tile_size
        local = self.read_points(key) - tile_centre(key, size)
        return (local - read_unedited(tile.mesh, size)).astype(np.float32)

    def read_finished(self, part: TileRect | None = None) -> Land:
        """Return the ground with all that lies on it, and the water as it shows."""
        rect = part or TileRect.of(self.world)
        return assemble_finished(self.world, self.find_layers(rect.keys), rect)

    def read_points(self, key: TileKey) -> Array:
        """Return a tile's (n, n, 3) vertices in the terrain's space."""
        if key not in self._joined:  # quickly read again, and too large to keep for a whole map
            return self.terrain.read_points(key)
        if key not in self._points:
            self._points |= read_joined_points(self._joined[key][0], self.terrain)
        return self._points[key]

    def read_piece(self, key: TileKey) -> TileMesh | None:
        """Return a tile's mesh with any remodelling and modifiers, or None if the tile is gone."""
        if key not in self._pieces and key in self.holders:
            piece, inset = self._read_own_mesh(key), self._insets.get(key)
            self._pieces[key] = replace(piece, inset=inset) if piece and inset else piece
        return self._pieces.get(key)

    @cached_property
    def _insets(self) -> dict[TileKey, Inset]:
        return read_insets(self.terrain)

    def _read_own_mesh(self, key: TileKey) -> TileMesh | None:
        holder, is_joined = self.holders[key], key in self._joined
        if holder not in self._loose:
            is_grid = can_split(holder) if is_joined else bool(self.find_grids([key]))
            keys = [tile.key for tile in list_parked(holder)] if is_joined else [key]
            as_built = is_grid and not is_modified(holder)
            self._loose[holder] = None if as_built else cut_into_pieces(holder, keys, self.terrain)
        if (loose := self._loose[holder]) is not None:
            return loose.get(key)
        mesh = self.find_grids([key])[key].mesh
        points, cut = cut_grid(mesh, self.read_points(key)), read_cut(mesh)
        cut = None if cut is None else cut.reshape(points.shape[:2])
        return TileMesh(points, None, partial(read_point_layer, mesh), cut)

    def read_pieces(self, keys: Iterable[TileKey]) -> dict[TileKey, TileMesh]:
        return {key: piece for key in keys if (piece := self.read_piece(key))}

    def read_ground(self, part: TileRect | None = None) -> TiledTerrain:
        """Return the terrain, or a part of it, for queries in the scene's space."""
        rect = part or TileRect.of(self.world)
        return TiledTerrain(self.read_pieces(rect.keys), rect, self.world, self.terrain.frame)

    def read_metric_ground(self) -> TiledTerrain:
        """Return all of it for queries in the scene's space in metres, whatever its unit scale."""
        rect = TileRect.of(self.world)
        return TiledTerrain(
            self.read_pieces(rect.keys), rect, self.world, self.terrain.metric_frame
        )

    def _assemble(self, read: TileReader, stand_in: Array, part: TileRect | None) -> Array:
        """Assemble one grid from `read` of each tile. Missing tiles take their `stand_in` value."""
        rect = part or TileRect.of(self.world)
        tiles = self.find_grids(rect.keys)
        grid = np.empty(rect.shape + stand_in.shape[2:], np.float32)
        for key in sorted(rect.keys, key=tiles.__contains__):  # real tiles last, to win the borders
            grid[rect.window(key)] = read(tiles[key]) if key in tiles else stand_in[key[::-1]]
        return grid if part else grid[: self.world.shape[0], : self.world.shape[1]]

    def read_heights(self, part: TileRect | None = None) -> Array:
        """Return the heights in the terrain's space. A missing tile is flat at its level."""
        return self._assemble(lambda t: self.read_points(t.key)[..., 2], self.world.level, part)

    def add_remodelled(self, heights: Array, part: TileRect) -> None:
        """Put the topmost ground of any remodelled tiles into a rectangle's heights."""
        for key in (self.holders.keys() & part.keys) - self.find_grids(part.keys).keys():
            pieces = self.read_pieces([key])
            ground = TiledTerrain(pieces, part.tile(key), self.world, np.eye(4)).heights
            window = heights[part.window(key)][: len(ground), : ground.shape[1]]
            np.copyto(window, ground, where=np.isfinite(ground))

    def read_base(self, part: TileRect) -> tuple[Array, Array]:
        """Return the heights and the depths of inland water before any variant.

        A remodelled tile has no base to read, so its ground counts as it stands.
        """
        shape, dry = (part.resolution + 1,) * 2, np.zeros_like(self.world.level)
        heights = self._assemble(lambda tile: read_grid(tile.mesh, BASE), self.world.level, part)
        self.add_remodelled(heights, part)

        def read_depth(tile: Tile) -> Array:
            lake, river = (read_base_layer(tile.mesh, n, shape) for n in (LAKE_DEPTH, RIVER_DEPTH))
            return lake + river

        return heights, self._assemble(read_depth, dry, part)

    def read_colors(self) -> Array:
        """Return linear RGBA colours. A missing tile has its type's ground colour."""
        plain = np.array([linear(kind.ground) for kind in self.world.types])[self.world.type_index]
        shape = (self.world.settings.resolution + 1,) * 2
        return self._assemble(lambda tile: read_layer(tile.mesh, COLOR, (*shape, 4)), plain, None)

    def read_layer(self, name: str, part: TileRect | None = None) -> Array:
        """Return a scalar point attribute as one grid, with 0 where a tile lacks it."""
        rect = part or TileRect.of(self.world)
        grid = assemble_layer(self.find_layers(rect.keys), name, rect)
        return grid if part else grid[: self.world.shape[0], : self.world.shape[1]]


def save_shaded_map(terrain: SceneTerrain, path: Path) -> None:
    """Save a lit picture of the terrain from above as a PNG, one pixel for each vertex."""
    check_suffix(path, ".png")
    reader = TerrainReader(terrain)
    heights, water = reader.read_heights(), reader.read_finished().water
    assert water
    inland = water.depth[: len(heights), : heights.shape[1]]
    depth = np.maximum(
        np.maximum(inland, reader.read_layer(DRAWN_DEPTH)), reader.world.sea - heights
    )
    write_png(path, shaded_map(heights, reader.read_colors(), depth, reader.world))
