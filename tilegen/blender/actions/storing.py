"""Reading a terrain as it stands into a `StoredLand`, for a project or the shelf."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from ...geometry.tile_rect import TileRect, local_points, tile_centre
from ...land.stage import Stage
from ...look.channels import BASE, EDITS, GENERATED, HAND_COLOR
from ...maps.filling import filled_heights
from ...numerics.arrays import Array, TileKey, around
from ...query.tile_meshes import TiledTerrain
from ...stored.encoding import encode_land
from ...stored.land import RISES, StoredLand, StoredTile, assemble_layer
from ..data import attributes
from ..data.layers import read_hand_color
from ..data.mesh import fill_grid, match_vertices
from ..data.mesh_layers import MeshLayers
from ..data.tile import Tile
from ..features.stored import read_courses
from ..project.saved_state import Digests, compute_digests
from ..terrain.evaluated_mesh import cut_into_pieces
from ..terrain.reader import TerrainReader
from ..terrain.terrain import SceneTerrain

_ROUNDING = 2e-7
"""The share of its distance from the origin by which a matrix may move a vertex, with no edit."""


def _find_edits(tile: StoredTile, points: Array, tile_size: float, slack: float) -> Array:
    """Return the edits that take a tile to these local points, as they will read once written."""
    unedited = local_points(tile.heights, tile_size)
    edits = points - unedited
    edits = np.where(np.abs(edits) > slack, edits, 0).astype(np.float32)
    return (unedited + edits) - unedited


def _read_remodelled(reader: TerrainReader, tile: Tile) -> tuple[dict[str, Array], Array]:
    """Return the layers and heights of a grid that comes closest to a remodelled tile."""
    world, (key, mesh) = reader.world, (tile.key, tile.mesh)
    rect, side = TileRect.of(world).tile(key), world.settings.resolution + 1
    pieces = cut_into_pieces(tile.obj, [key], reader.terrain)
    top = TiledTerrain(pieces, rect, world, np.eye(4)).heights
    top = np.pad(top, [(0, side - count) for count in top.shape], "edge")
    top = (
        filled_heights(top)
        if np.isfinite(top).any()
        else np.full(top.shape, world.level[key[::-1]])
    )
    vertices = match_vertices(mesh, side, world.settings.tile_size)
    layers = dict.fromkeys((BASE, GENERATED), top.astype(np.float32))
    own = MeshLayers(mesh)
    for name in own if (vertices >= 0).any() else ():
        stored = attributes.read(mesh, own.find_attribute(name))
        values = np.where(vertices >= 0, stored[vertices, 0], np.nan)
        layers[name] = filled_heights(values).astype(np.float32)
    return layers, top


def _read_grid(tile: Tile) -> dict[str, Array]:
    layers = dict(MeshLayers(tile.mesh))
    if (painted := read_hand_color(tile.mesh)) is not None:
        layers[HAND_COLOR] = fill_grid(tile.mesh, painted)
    return layers


def _meet_grids(layers: dict[str, Array], key: TileKey, reader: TerrainReader) -> None:
    """Give a remodelled tile's stack the borders of its neighbours that are still grids."""
    rect = TileRect.enclosing(around([key]), reader.world.settings.resolution)
    beside = reader.find_layers(rect.keys)
    border = rect.cover(beside)[rect.window(key)]
    for name in (BASE, GENERATED, *RISES):
        theirs = assemble_layer(beside, name, rect)[rect.window(key)]
        if name in layers or theirs.any():
            layers[name] = np.where(border, theirs, layers.get(name, np.float32(0)))


def _read_tile(reader: TerrainReader, tile: Tile) -> StoredTile:
    terrain, key, size = reader.terrain, tile.key, reader.world.settings.tile_size
    is_moved = key in terrain.placed and terrain.get_move(tile) is not None
    stored = StoredTile({}, tile.stage, tile.history, tile.locked, is_moved, tile.item_edits)
    if not reader.find_grids([key]):
        layers, top = _read_remodelled(reader, tile)
        if terrain.record.stage >= Stage.STITCH:
            _meet_grids(layers, key, reader)
        stored = replace(stored, layers=layers)
        points = local_points(top, size)
    else:
        stored = replace(stored, layers=_read_grid(tile))
        if key in terrain.placed and not is_moved:
            return stored.swap_edits(terrain.read_edits(key))
        points = reader.read_points(key) - tile_centre(key, size)
    slack = _ROUNDING * max(np.abs(points).max(), np.abs(terrain.frame).max(), size * max(key))
    return stored.swap_edits(_find_edits(stored, points, size, slack))


def compute_written_digests(land: StoredLand) -> Digests:
    """Return the digests of the files that a terrain gives once this land is written to it.

    A mesh rounds hand edits anew on new ground.
    """
    size, tiles = land.world.settings.tile_size, {}
    for key, tile in ((k, each) for k, each in land.tiles.items() if EDITS in each.layers):
        unedited = local_points(tile.heights, size)
        tiles[key] = tile.swap_edits((unedited + tile.edits) - unedited)
    return compute_digests(encode_land(land.swap_tiles(tiles)))


def read_stored_land(terrain: SceneTerrain, keys: Iterable[TileKey] | None = None) -> StoredLand:
    """Return all of the terrain's ground with its features' courses, or these tiles without.

    A remodelled tile becomes the grid that its topmost ground gives.
    """
    record, reader = terrain.record, TerrainReader(terrain)
    standing = terrain.parked | terrain.placed
    wanted = (key for key in (record.world.keys if keys is None else keys) if key in standing)
    tiles = {key: _read_tile(reader, standing[key]) for key in wanted}
    courses, lagging = read_courses(terrain.block) if keys is None else ({}, frozenset[TileKey]())
    # Stored, these are plain grids. A build would catch up on what the scene leaves alone.
    behind = record.stale | lagging
    left_alone = (terrain.find_fixed(behind) | terrain.parked.keys()) - terrain.find_locked(behind)
    stale, lagging = record.stale - left_alone, lagging - left_alone
    return StoredLand(record.settings, record.painted, record.stage, tiles, stale, courses, lagging)
