"""Built-in models that need no file. In metres, with the origin on the ground, facing -Y.

Each reaches below its origin, so that no gap shows on a slope.
"""

from collections.abc import Callable
from functools import cache

import numpy as np

from ..project.colors import Color
from .solids import Solid, block, lump, prism, together, tube

_BARK, STONE, TIMBER, GLASS = (88, 66, 48), (128, 122, 112), (78, 54, 38), (44, 56, 70)
HOUSES = (
    (9.0, 5.6, 1, (226, 216, 192), (160, 78, 54)),
    (8.2, 6.2, 2, (222, 196, 146), (134, 66, 50)),
    (9.4, 5.2, 1, (204, 198, 184), (92, 96, 106)),
    (8.0, 5.8, 1, (190, 160, 124), (168, 140, 84)),
)
"""Length, depth, storeys, and the colours of wall and roof."""
CHAPEL = (206, 198, 180), (84, 88, 100)


def _conifer(variant: int) -> Solid:
    height, width, tiers = ((15, 3.1, 5), (12, 3.3, 4), (18, 2.8, 6))[variant]
    green = ((58, 98, 58), (70, 108, 56), (50, 90, 62))[variant]
    boughs = []
    for tier in range(tiers):
        foot, radius = height * (0.14 + 0.74 * tier / tiers), width * (1 - 0.8 * tier / tiers)
        top = min(foot + 1.9 * height / tiers, height)
        outline = [(0, foot + 0.5, 0), (0, foot, radius), (0, top, 0)]
        cone = tube(outline, 10, green, star=0.27).dented(0.06 * radius, 9 * variant + tier)
        boughs.append(cone.moved(degrees=47 * tier).shaded(0.6))
    trunk = tube([(0, -1, 0.42), (0, 0.3 * height, 0.22)], 5, _BARK)
    return trunk + together(boughs).shaded(0.75, 0)


def _crown(color: Color, seed: int, lumps: int, radius: float, rise: float) -> Solid:
    """Return a tree's crown: a ring of lumps round a larger one that stands `rise` higher."""
    parts = [lump(color, seed, sides=7).moved((0, 0, rise), radius)]
    for n in range(lumps):
        size, lift = radius * (0.78 - 0.13 * (n % 3)), rise * 0.45 * (n % 2)
        side = lump(color, seed + n + 1).moved((0.85 * radius, 0, lift), (size, size, 0.85 * size))
        parts.append(side.moved(degrees=360 * n / lumps + 23 * (n % 2)))
    return together(parts).shaded(0.45)


def _broadleaf(variant: int) -> Solid:
    forms = (5.4, 3.0, 5, 2.2), (6.2, 2.4, 4, 3.0), (4.4, 2.6, 4, 1.6)
    stem, radius, lumps, rise = forms[variant]
    green = ((96, 138, 58), (118, 148, 60), (80, 126, 58))[variant]
    trunk = tube([(0, -1, 0.6), (0.1, 0.9, 0.36), (-0.1, stem + 1, 0.24)], 5, _BARK)
    limb = tube([(0, 0.45 * stem, 0.22), (1.9, stem, 0.12)], 4, _BARK)
    crown = _crown(green, 20 * variant, lumps, radius, rise).moved((0, 0, stem))
    return together([trunk, limb, limb.moved((0, 0, 0.4), degrees=150), crown])


def _bush(variant: int) -> Solid:
    green = ((92, 122, 56), (112, 128, 62), (76, 110, 58))[variant]
    return _crown(green, 70 + 9 * variant, 2 + variant % 2, 0.95, 0.35).moved((0, 0, 0.3))


def _cactus(variant: int) -> Solid:
    height, green = (5.6, 4.4, 6.4)[variant], (92, 128, 78)
    stem = [(0, -0.6, 0.38), (0, height - 0.5, 0.42), (0, height - 0.12, 0.28), (0, height, 0)]
    arm = [(0, 0, 0.24), (0.8, 0.08, 0.27), (1.2, 0.55, 0.29), (1.22, 1.7, 0.27), (1.22, 2, 0)]
    arms = (
        tube(arm, 6, green).moved((0, 0, height * (0.33 + 0.12 * n)), 1 - 0.12 * n, 155 * n)
        for n in range((2, 1, 3)[variant])
    )
    return together([tube(stem, 10, green, star=0.18), *arms]).shaded(0.7)


def _rock(variant: int) -> Solid:
    shape = ((1.3, 1.0, 0.85), (1.0, 0.9, 1.15), (1.5, 1.1, 0.6))[variant]
    rock = lump(STONE, 100 + variant, 0.22, 5).moved((0, 0, 0.2), shape)
    chip = lump(STONE, 110 + variant, 0.25, 4).moved((1.15, 0.6, 0.05), 0.45, 40)
    return (rock + chip).shaded(0.6)


def _windows(length: float, depth: float, sill: float, door: bool) -> list[Solid]:
    """Return a row of windows, as blocks that pass through the house to show on both walls."""
    parts, count, half = [], max(round(length / 2.7), 1), depth / 2
    for n, x in enumerate((np.arange(count) + 0.5) * length / count - length / 2):
        if door and n == count // 2:
            parts.append(block((x - 0.6, -half - 0.08, 0.3), (x + 0.6, -half, 2.4), TIMBER))
            parts.append(block((x - 0.9, -half - 0.7, -1), (x + 0.9, -half, 0.3), STONE))
            continue
        frame = (x - 0.75, -half - 0.05, sill), (x + 0.75, half + 0.05, sill + 1.15)
        pane = (x - 0.38, -half - 0.09, sill + 0.08), (x + 0.38, half + 0.09, sill + 1.07)
        parts += [block(*frame, TIMBER), block(*pane, GLASS)]
    return parts


def _wing(length: float, depth: float, storeys: int, wall: Color, roof: Color, door: bool) -> Solid:
    half, eaves = depth / 2, 0.5 + 2.6 * storeys
    ridge = eaves + 0.85 * half
    walls = [(-half, 0.5), (half, 0.5), (half, eaves), (0, ridge), (-half, eaves)]
    slab = [(half + 0.5, eaves - 0.42), (half + 0.5, eaves - 0.12), (0, ridge + 0.3), (0, ridge)]
    slope = prism(slab, length + 0.9, roof).shaded(0.75, 0.04)
    base = (length / 2 + 0.1, half + 0.1)
    parts = [block((-base[0], -base[1], -2), (*base, 0.5), STONE), prism(walls, length, wall)]
    parts += [slope, slope.moved(degrees=180)]
    for storey in range(storeys):
        sill = 1.35 + 2.6 * storey
        parts += _windows(length, depth, sill, door and not storey)
        parts += [each.moved(degrees=90) for each in _windows(2.5, length, sill, False)]
        if storey:
            beam = sill - 0.95
            parts.append(block((-base[0], -base[1], beam), (*base, beam + 0.25), TIMBER))
    return together(parts)


def _house(variant: int) -> Solid:
    length, depth, storeys, wall, roof = HOUSES[variant]
    ridge = 0.5 + 2.6 * storeys + 0.425 * depth
    chimney = block((length / 4, 0.3, ridge - 1.5), (length / 4 + 0.8, 1.1, ridge + 0.9), STONE)
    house = _wing(length, depth, storeys, wall, roof, True) + chimney
    if variant == 2:
        house += _wing(4.6, 4, 1, wall, roof, False).moved((-2.4, 2.6, 0), degrees=90)
    return house


def _chapel(variant: int) -> Solid:
    wall, roof = CHAPEL
    nave = _wing(9, 5.4, 2, wall, roof, False).moved((0, 1.2, 0), degrees=90)
    tower = [
        block((-1.8, -1.8, -2), (1.8, 1.8, 13), wall),
        block((-0.7, -1.9, 0), (0.7, 0, 2.8), TIMBER),
        block((-0.45, -1.86, 10.2), (0.45, 1.86, 12), GLASS),
        block((-1.86, -0.45, 10.2), (1.86, 0.45, 12), GLASS),
        tube([(0, 12.9, 0), (0, 13, 3), (0, 14.4, 1.8), (0, 20, 0)], 4, roof).moved(degrees=45),
    ]
    return nave + together(tower).moved((0, -4.2, 0))


_MAKERS: dict[str, tuple[Callable[[int], Solid], int]] = {
    "conifer": (_conifer, 3),
    "broadleaf": (_broadleaf, 3),
    "bush": (_bush, 3),
    "cactus": (_cactus, 3),
    "rock": (_rock, 3),
    "house": (_house, 4),
    "chapel": (_chapel, 1),
}


@cache
def stand_ins(model: str) -> list[Solid]:
    """Return all variants of the built-in model with this name."""
    make, variants = _MAKERS[model]
    return [make(variant) for variant in range(variants)]
