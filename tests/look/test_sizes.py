"""The look counts in metres, whatever the size of the tiles."""

import numpy as np
import pytest
from samples import make_world

from tilegen.geometry.normals import height_normals
from tilegen.geometry.tile_rect import TileRect
from tilegen.land.landscape import Land
from tilegen.look.vertex_layers import Painter
from tilegen.surfaces.weights import surface_layers


def ramp(low, high, **settings):
    """The heights and linear colours of plains that rise evenly to the east."""
    world = make_world([[0] * 4] * 2, "plains", resolution=32, **settings)
    rect = TileRect.of(world)
    heights = np.tile(np.linspace(low, high, 129, dtype=np.float32), (65, 1))
    weights = {int(world.type_index[0, 0]): np.ones_like(heights)}
    normals = height_normals(heights, world.settings.tile_size / 32)
    tiles = Painter(world, Land(rect, heights, weights, None)).layers(rect, normals)
    colors = []
    for key, layers in tiles.items():
        flat = {name: each.reshape(33 * 33, *each.shape[2:]) for name, each in layers.items()}
        ground = heights[rect.window(key)].ravel(), normals[rect.window(key)].reshape(-1, 3)
        colors.append(surface_layers(world, flat.get, *ground)["ground_color"])
    return np.concatenate([heights[rect.window(k)].ravel() for k in tiles]), np.concatenate(colors)


@pytest.mark.parametrize("seed", [1, 2, 3])
@pytest.mark.parametrize("size", [256, 2500])
def test_a_beach_is_as_high_on_huge_tiles(seed, size):
    top = 2.3
    heights, colors = ramp(-1, 40, seed=seed, tile_size=size, sea_level=0.0)
    sandy = colors[..., 0] > colors[..., 1]
    assert sandy[heights < 0.25 * top].all()
    assert not sandy[heights > 1.3 * top].any()


@pytest.mark.parametrize("seed", [1, 2, 3])
@pytest.mark.parametrize(("size", "relief"), [(8, 16), (2500, 3000)])
def test_snow_keeps_to_its_line_on_tiny_and_huge_maps(seed, size, relief):
    settings = {"tile_size": size, "height_scale": relief, "snow_level": relief / 2}
    heights, colors = ramp(0, relief, seed=seed, **settings)
    margin, white = min(relief / 10, 50), colors[..., 2] > 0.6
    assert white[heights > relief / 2 + margin].all()
    assert not white[heights < relief / 2 - margin].any()
