"""Plants and rocks of the stylized look. In metres, with the origin on the ground, facing -Y.

Each reaches below its origin, so that no gap shows on a slope.
"""

from collections.abc import Callable

import numpy as np

from ..geometry.rays import UP, face_normals, unit
from ..geometry.triangles import grid_quads, halves
from ..look.ground_colors import SNOW
from ..numerics.arrays import Array
from ..numerics.noise import point_random
from ..project.climates import AUTUMN, WINTER
from ..project.colors import Color
from .rosettes import Rosette, spread_leaves, trace_stem
from .shape import level
from .solids import Solid, lump, skin, together, tube
from .trees import Crown

_BARK, STONE = (88, 66, 48), (128, 122, 112)
_FRESH = 84, 134, 56
_GREENS: dict[str, Color] = {
    **dict.fromkeys(("olive", "acacia"), (112, 132, 84)),
    **dict.fromkeys(("parasol", "kapok"), (58, 106, 52)),
    **dict.fromkeys(("cypress", "juniper"), (48, 88, 54)),
    "agave": (104, 140, 116),
}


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


MAKERS: dict[str, Callable[[int], Solid]] = {
    "conifer": _conifer,
    "broadleaf": _broadleaf,
    "bush": _bush,
    "cactus": _cactus,
    "rock": _rock,
}
"""Each has three variants. Other plants are cut from their realistic measures."""


def _facet_rosette(kind: Rosette, green: Color, seed: int) -> Solid:
    rng, few = np.random.default_rng(seed), kind._replace(leaves=min(kind.leaves, 13))
    grids = spread_leaves(
        rng, few, 4, np.array([0.15, 0.65, 0.55, 0]) / (1 + 4 * bool(kind.spread))
    )
    quads = grids.reshape(few.leaves, -1, 3)[:, grid_quads(grids.shape[1:3])].reshape(-1, 4, 3)
    crown = Solid.of(halves(quads), green).shaded(0.7)
    path, radii = trace_stem(kind, 5)
    return crown + tube(np.c_[path[:, ::2], 1.3 * radii], 5, _BARK) if kind.stem else crown


def facet_plant(model: str, kind: Crown | Rosette, seed: int) -> Solid:
    green = _GREENS.get(model, _FRESH)
    if isinstance(kind, Rosette):
        return _facet_rosette(kind, green, seed)
    crown = _crown(green, 30 + 9 * seed, 4, 1, 0.5)
    low, high = crown.triangles.min(axis=(0, 1)), crown.triangles.max(axis=(0, 1))
    foot, wide = kind.foot - kind.lobe * kind.flat / 2, (kind.radius + kind.lobe) / high[0]
    tall = (kind.height - foot) / (high - low)[2]
    trunk = tube(
        [(0, -1, 1.5 * kind.girth), (0, (foot + kind.height) / 2, kind.girth / 2)], 5, _BARK
    )
    return trunk + crown.moved((0, 0, foot - low[2] * tall), (wide, wide, tall))


def _strip_leaves(solid: Solid, is_leaf: Array) -> Solid:
    """Return the wood, with branches to where some of the leaves were."""
    leaves = solid.triangles[is_leaf].mean(axis=1)
    tips, (foot, top) = leaves[:: len(leaves) // 24 + 1], np.quantile(leaves[:, 2], (0, 1))
    forks = (0.6 * foot + 0.35 * (tips[:, 2:] - foot)) * UP
    ring = 0.014 * top * level(np.arange(3) * np.pi * 2 / 3)
    rings = np.stack([forks[:, None] + ring, tips[:, None] + 0 * ring], axis=1)
    wood = Solid(solid.triangles[~is_leaf], solid.colors[~is_leaf])
    return together([wood, *(skin(each, _BARK) for each in rings)])


def turn_season(solid: Solid, season: str, is_deciduous: bool) -> Solid:
    """Return a plant with autumn's colours, or winter's snow or bare branches."""
    red, green, _ = solid.colors[:, 0].T
    is_leaf = green > 1.1 * red
    if season == AUTUMN:
        turned = np.where(is_leaf[:, None, None], solid.colors * (3.6, 0.95, 0.6), solid.colors)
        return Solid(solid.triangles, turned.clip(0, 1))
    if season != WINTER:
        return solid
    if is_deciduous:
        return _strip_leaves(solid, is_leaf)
    upward = unit(face_normals(solid.triangles))[:, 2]
    is_white = (
        is_leaf & (upward > 0.15) & (point_random(np.arange(len(upward)), 9) < 0.4 + upward / 2)
    )
    return Solid(solid.triangles, np.where(is_white[:, None, None], SNOW[:3], solid.colors))
