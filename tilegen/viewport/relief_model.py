"""A small picture of a variant: a block seen at a slant, tinted by height. It needs no bpy."""

import math
from typing import NamedTuple

import numpy as np

from ..geometry.triangles import halves
from ..land.landscape import Land
from ..land.rework.previews import Previews
from ..numerics.arrays import Array

_MOST_CELLS = 96
_PITCH = math.radians(44)
_HEIGHTS = (-0.1, 0.3, 0.62, 0.95, 1.4)
_TINTS = ((62, 116, 74), (124, 160, 88), (206, 192, 124), (176, 128, 92), (250, 246, 240))
_WATER, _SIDES = (70, 130, 200), (66, 58, 52)


class Model(NamedTuple):
    """Coloured triangles in a square from -1 to 1, the farthest first."""

    points: Array
    colors: Array
    triangles: Array


def relief_model(previews: Previews, land: Land, heading: float) -> Model:
    """Return a coming variant, seen from a view that is turned left of north by `heading`.

    All pictures of the same tiles have one scale and one tint for each height. Gentle land is drawn
    steeper than it is, or its pictures would look alike.
    """
    low, high = previews.limits
    rect, sea, tile_size = land.rect, previews.world.sea, previews.world.settings.tile_size
    inside = rect.cover(previews.standing)
    y, x = (np.linspace(0, n - 1, min(n, _MOST_CELLS)).round().astype(int) for n in rect.shape)
    at, side = np.ix_(y, x), max(rect.columns, rect.rows)
    shares, inside = (np.maximum(land.heights[at], sea) - low) / max(high - low, 1e-3), inside[at]
    rise = min(max((high - low) / (side * tile_size), 0.25 / side), 0.5)
    east, south = ((each - each[-1] / 2) / (side * rect.resolution) for each in (x, y))
    places = (east - 1j * south[:, None]) * np.exp(-1j * heading)
    down, across = np.gradient(rise * shares, south, east)
    tilt = (across - 1j * down) * np.exp(-1j * heading)
    # The light comes from the viewer's left, whichever way they look.
    light = (0.62 + 1.1 * tilt.real + 0.2 * tilt.imag) / np.sqrt(1 + np.abs(tilt) ** 2)
    colors = np.stack([np.interp(shares, _HEIGHTS, each) for each in np.array(_TINTS).T], axis=-1)
    colors *= (0.42 + 0.75 * np.maximum(light, 0))[..., None]
    depth = land.water.depth[at] if land.water else 0
    colors[(depth > 0) | (land.heights[at] < sea)] = _WATER
    # Two more rings make the block's sides: one at the rim, and one at the foot.
    colors = np.pad(colors, ((2, 2), (2, 2), (0, 0)))
    colors[~np.pad(inside, 2)] = _SIDES
    places, heights = np.pad(places, 2, "edge"), np.pad(inside * rise * (shares + 0.15), 1, "edge")
    heights = np.pad(heights, 1) - 0.6 * rise
    up = places.imag * math.sin(_PITCH) + heights * math.cos(_PITCH)
    number = np.arange(places.size).reshape(places.shape)
    quads = np.stack([number[:-1, :-1], number[:-1, 1:], number[1:, 1:], number[1:, :-1]], -1)
    quads = quads.reshape(-1, 4)
    quads = quads[np.argsort(-places.imag.ravel()[quads].sum(axis=1))]
    points = np.stack([places.real, up], axis=-1).reshape(-1, 2) * 1.36
    return Model(points, (colors.reshape(-1, 3) / 255).clip(0, 1), halves(quads))
