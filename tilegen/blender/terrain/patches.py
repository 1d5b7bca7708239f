"""Reading a few tiles as one `Land`, and writing another in its place."""

from collections.abc import Mapping

import numpy as np

from ...geometry.normals import tile_normals
from ...geometry.seams import Tiles
from ...geometry.tile_rect import TileRect
from ...land.landscape import Land
from ...look.channels import COLOR, channel_of
from ...numerics.arrays import Array, TileKey, smoothstep, transformed
from ...numerics.filters import blur
from ...pipeline.build import BuiltTiles
from ...stored.land import assemble_land
from ..data import layers as mesh_layers
from ..data import mesh as meshes
from ..data.mesh_layers import view_layers
from ..data.record import TerrainRecord
from ..data.tile import Tile
from ..data.transforms import get_matrix, localize_normals
from .tile_writer import Look, Stack, write_tiles

_EASING_TILES = 0.03


def read_land(
    record: TerrainRecord, tiles: Mapping[TileKey, Tile], rect: TileRect, base: bool
) -> Land:
    """Return the generated land, or the `base` before any variant. It is 0 where no tile is."""
    return assemble_land(record.world, record.stage, view_layers(tiles), rect, base)


def compute_freshness(shared: Array, resolution: int) -> Array:
    """Return the share of new colour at each vertex: 0 on shared borders, rising to 1.

    Colours depend on more than the ground under them, so new ones would not meet the old.
    """
    return smoothstep(0.5, 0.1, blur(shared, _EASING_TILES * resolution)) * ~shared


def ease_layers(tile: Tile, layers: dict[str, Array], fresh: Array) -> dict[str, Array]:
    """Return the new layers, with the tile's old colours and type weights where `fresh` is low."""
    if fresh.min() == 1 or COLOR not in tile.mesh.attributes:
        return layers
    result = dict(layers)
    for name in sorted({*mesh_layers.list_layers(tile.mesh), *layers}):
        if not (channel := channel_of(name)).eases:
            continue
        new = result.pop(name, np.zeros_like(fresh))
        old = mesh_layers.read_base_layer(tile.mesh, name, new.shape)
        mixed = old + (fresh if new.ndim == 2 else fresh[..., None]) * (new - old)
        if channel.always or mixed.any():
            result[name] = mixed
    return result


def write_patch(
    stacks: Mapping[Tile, Stack], built: BuiltTiles, rect: TileRect, shared: Array
) -> dict[TileKey, Look]:
    """Write tiles without reading their neighbours, and return the looks that they got.

    `shared` vertices keep their normals and colours.
    """
    tiles, looks = {tile.key: tile for tile in stacks}, {}

    def shade_tiles(points: Tiles) -> dict[TileKey, Look]:
        fresh = compute_freshness(shared, rect.resolution)
        # Tiles meet only in the scene's space, since the user may have moved their origins.
        matrices = {key: get_matrix(tile.obj) for key, tile in tiles.items()}
        in_scene = tile_normals({key: transformed(matrices[key], points[key]) for key in tiles})
        for key, tile in tiles.items():
            normals, window = localize_normals(matrices[key], in_scene[key]), rect.window(key)
            if shared[window].any():
                normals[shared[window]] = meshes.read_normals(tile.mesh)[shared[window]]
            layers = built.compute_layers(key, normals)
            layers = ease_layers(tile, layers, fresh[window]) if built.painter else layers
            looks[key] = Look(normals, layers)
        return looks

    write_tiles(stacks, built.world.settings.tile_size, shade_tiles)
    return looks
