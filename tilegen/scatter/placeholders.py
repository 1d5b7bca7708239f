"""Plants and rocks of the stylized look. In metres, with the origin on the ground, facing -Y.

Each reaches below its origin, so that no gap shows on a slope.
"""

from collections.abc import Callable
from functools import cache

from ..project.colors import Color
from .solids import Solid, lump, together, tube

_BARK, STONE = (88, 66, 48), (128, 122, 112)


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


_MAKERS: dict[str, tuple[Callable[[int], Solid], int]] = {
    "conifer": (_conifer, 3),
    "broadleaf": (_broadleaf, 3),
    "bush": (_bush, 3),
    "cactus": (_cactus, 3),
    "rock": (_rock, 3),
}


@cache
def build_faceted(model: str) -> list[Solid]:
    """Return all variants of the built-in model with this name."""
    make, variants = _MAKERS[model]
    return [make(variant) for variant in range(variants)]
