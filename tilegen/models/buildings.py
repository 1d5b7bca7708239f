"""The stand-in buildings, with a picture of plaster, stone, timber and roofing."""

import numpy as np

from ..geometry.rays import dot, face_normals, unit
from ..numerics.arrays import Array
from ..project.colors import linear
from ..scatter.placeholders import CHAPEL, GLASS, HOUSES, STONE, TIMBER
from ..scatter.solids import Solid
from ..surfaces.patterns import clouds
from .shape import ModelVariant, Shape

_SIDE, _METRES = 256, 11.0
"""The side of each of the picture's eight cells."""
_WHITE, _OCHRE, _RUBBLE, _PLANKS, _TILES, _SLATES, _THATCH, _WINDOW = range(8)
_CELLS = {STONE: _RUBBLE, TIMBER: _PLANKS, GLASS: _WINDOW, CHAPEL[0]: _RUBBLE, CHAPEL[1]: _SLATES}
_CELLS |= zip((each[3] for each in HOUSES), (_WHITE, _OCHRE, _WHITE, _RUBBLE), strict=True)
_CELLS |= zip((each[4] for each in HOUSES), (_TILES, _TILES, _SLATES, _THATCH), strict=True)


def building_picture() -> Array:
    rng = np.random.default_rng(4)
    stains, grain = (clouds(rng, *band)[:_SIDE, :_SIDE] for band in ((96, 8), (8, 1)))
    streaks = clouds(rng, 8, 1)[: _SIDE // 16, :_SIDE].repeat(16, axis=0)
    y, x = np.ogrid[:_SIDE, :_SIDE]
    chance = rng.standard_normal((_SIDE, _SIDE), np.float32)

    def courses(wide: int, high: int, uneven: float, joint: float) -> Array:
        row = y // high
        column, within = np.divmod(x + row * row * 3 % wide, wide)
        blocks = 1 + uneven * chance[row, column]
        return blocks - joint * (y % high == high - 1) - joint / 2 * (within == 0)

    plaster = 1 + 0.03 * stains + 0.012 * (grain + streaks) - 0.2 * (y / _SIDE) ** 8
    bars = (abs(x - 128) < 9) | (abs(x - 128) > 108) | (abs(y - 128) > 114) | (abs(y - 110) < 6)
    cells = (
        (plaster, (196, 190, 174)),
        (plaster, (178, 162, 132)),
        (courses(11, 6, 0.09, 0.24) + 0.04 * (stains + grain), (138, 131, 118)),
        (courses(4, _SIDE, 0.1, 0.6) + 0.05 * streaks, (82, 64, 48)),
        (courses(5, 6, 0.08, 0.35) + 0.06 * stains, (122, 86, 70)),
        (courses(6, 5, 0.07, 0.25) + 0.05 * stains, (86, 88, 94)),
        (1 + 0.07 * (streaks + stains) + 0.05 * grain - 0.12 * (y % 22 / 22), (126, 110, 80)),
        (1 + 3.2 * bars + 0.3 * (1 - y / _SIDE) * ~bars, (36, 39, 42)),
    )
    pixels = np.empty((2, _SIDE, 4, _SIDE, 3), np.uint8)
    for number, (shade, color) in enumerate(cells):
        tones = (np.arange(320)[:, None] / 64 * color).clip(0, 255).astype(np.uint8)
        pixels[number // 4, :, number % 4] = tones.take((shade * 64).astype(int), 0, mode="clip")
    return pixels.reshape(2 * _SIDE, 4 * _SIDE, 3)


def building(solid: Solid) -> ModelVariant:
    """Return the solid with each face showing what its colour stands for, at true scale."""
    corners, hues = solid.triangles, unit(np.array([linear(each)[:3] for each in _CELLS]))
    cell = np.array(list(_CELLS.values()))[(solid.colors[:, 0] @ hues.T).argmax(axis=1)]
    facing = unit(face_normals(corners))
    across = unit(np.cross((0, 1e-4, 1), facing))
    axes = across, np.cross(facing, across)
    places = np.stack([dot(corners, axis[:, None]) for axis in axes], axis=-1)
    # Faces that look the same way share one sheet, but each pane has the whole window.
    own = np.where(cell == _WINDOW, np.arange(len(cell)), -1)
    keys = np.column_stack([np.rint(facing * 20) + 0.0, cell, own])
    sheet = np.unique(keys, axis=0, return_inverse=True)[1].ravel()
    low, high = np.full((len(cell), 2), np.inf), np.full((len(cell), 2), -np.inf)
    np.minimum.at(low, sheet, places.min(axis=1))
    np.maximum.at(high, sheet, places.max(axis=1))
    span = np.maximum((high - low)[sheet], np.where(own < 0, _METRES, 1e-3)[:, None])
    within = 0.01 + 0.98 * (places - low[sheet, None]) / span[:, None]
    uvs = (within * (1, -1) + np.stack([cell % 4, cell // 4 + 1], axis=-1)[:, None]) / (4, 2)
    points = corners.reshape(-1, 3)
    faces = np.arange(len(points)).reshape(-1, 3)
    return ModelVariant(Shape(points, faces, uvs, None, np.ones(len(points))))
