"""Colour that was painted by hand, told apart from what tilegen gave the vertices."""

import numpy as np

from ..erosion import sediment
from ..look import channels
from ..look.vertex_layers import grey_layers
from ..maps.world import World
from ..numerics.arrays import Array, smoothstep
from ..project.colors import to_srgb
from ..query.tile_meshes import TileMesh
from ..surfaces.blend import mean_colors
from ..surfaces.catalogue import SURFACES

_SHOWS = 0.02, 0.06
"""The differences in sRGB over which paint takes over. Smaller ones are only rounding."""


def _unpainted(world: World, piece: TileMesh) -> Array | None:
    """Return the (n, 3) colours that follow from the tile's other attributes, if any do."""
    count = len(piece.vertices)

    def read(name: str) -> Array:
        values, width = piece.layer(name), channels.channel_of(name).width
        if values is None or values.shape[1] != width:
            values = np.zeros((count, width))
        return (values if width > 1 else values[:, 0]).astype(np.float32)

    if (tint := read(channels.TINT)).any():
        weights = {name: read(channels.SURFACE_PREFIX + name) for name in SURFACES}
        return mean_colors(world, weights, tint, read(channels.ROCK))
    if not world.direct:
        return None
    grey = grey_layers(world, piece.vertices[:, 2], np.ones((count, 3)))[channels.COLOR]
    depths = np.column_stack([np.zeros(count), *map(read, sediment.ATTRIBUTES.values())])
    rock = np.broadcast_to(sediment.BARE_ROCK, grey.shape)
    return sediment.eroded_color(grey, rock, depths, world.settings.tile_size)[:, :3]


def painting(world: World, piece: TileMesh, name: str) -> Array | None:
    """Return (n, 4): a colour attribute times the share that is the user's, and that share.

    The rest of the tile so keeps the material's fine detail, and matches its neighbours.
    """
    if (shown := piece.layer(name)) is None or shown.shape[1] != 4:
        return None
    color = np.insert(shown[:, :3], 3, 1, axis=1)
    if (unpainted := _unpainted(world, piece)) is None:  # the bake has nothing finer either
        return color
    apart = np.abs(to_srgb(shown[:, :3]) - to_srgb(unpainted)).max(axis=1)
    return color * smoothstep(*_SHOWS, apart)[:, None]
