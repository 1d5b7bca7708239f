"""Trees, bushes and cacti. All constants are our own, tuned by eye.

Foliage is cards with a picture of a twig, since leaves as meshes would take a hundred times the
triangles. The cards' normals are bent out from the crown, so that it is lit as a whole. A light
version, shown far from the camera, has the same skeleton with a few large cards.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from ..geometry.rays import UP, unit
from ..numerics.arrays import Array
from . import plant_pictures as cells
from .shape import (
    GOLDEN_ANGLE,
    Cell,
    ModelVariant,
    Shape,
    anywhere,
    curves,
    level,
    merged,
    ribbons,
    sheets,
    tubes,
)


class _Trunk:
    """A stem that flares at its foot and reaches 1 m into the ground."""

    def __init__(self, rng: Generator, height: float, girth: float, crooked: float) -> None:
        z = np.append([-1, 0, 0.02 * height], np.linspace(0.07, 1, 8) * height)
        drift = rng.normal(0, crooked, (len(z), 2)) * (z > 0.1 * height)[:, None]
        self.path = np.column_stack([drift.cumsum(axis=0), z])
        self.radii = girth * (1.03 - z.clip(0) / height) ** 0.8
        self.radii[:3] *= 1.9, 1.5, 1.12

    def at(self, heights: Array) -> Array:
        return np.stack([np.interp(heights, self.path[:, 2], own) for own in self.path.T], axis=-1)

    def shapes(self, bark: Cell) -> tuple[Shape, Shape]:
        few = [0, 3, 6, 10]
        return (
            tubes(self.path[None], self.radii, 10, bark, 2),
            tubes(self.path[None, few], self.radii[few], 4, bark),
        )


class Crown(NamedTuple):
    """A tree whose limbs each end in a lobe of foliage. Lengths are in metres."""

    height: float
    foot: float
    """The height of the lowest lobes."""
    radius: float
    """Out to the lobes' middles."""
    girth: float
    """The trunk's radius."""
    limbs: int
    rise: float
    """The limbs' gradient."""
    lobe: float
    card: float
    leaves: Cell
    mass: Cell
    bark: Cell
    droop: float = 0.15
    flat: float = 0.75
    """A lobe's height over its width."""
    cards: int = 7
    """On each of a limb's five twigs."""


def _foliage(kind: Crown, grids: Array, lobes: Array, cell: Cell) -> Shape:
    """Return cards lit as parts of their lobes and of the crown, and darker within it."""
    half = (kind.height - kind.foot) / 2
    radii = np.array([kind.radius, kind.radius, half]) + kind.lobe
    within = (grids - UP * (kind.foot + 0.8 * half)) / radii
    normals = unit(within) + 0.8 * unit(grids - lobes[:, None, None]) + 0.45 * UP
    shade = 0.45 + 0.6 * np.linalg.norm(within, axis=-1) + 0.12 * within[..., 2]
    return sheets(grids, cell, normals)._replace(shade=shade.clip(0, 1).ravel())


def _cards(start: Array, way: Array, facing: Array) -> Array:
    across = unit(np.cross(way, facing)) * np.linalg.norm(way, axis=-1, keepdims=True) / 2
    return ribbons(np.stack([start, start + way], axis=1), across[:, None])


def leafy(rng: Generator, kind: Crown) -> ModelVariant:
    """Return a tree or bush with a crown of lobes."""
    count, top = kind.limbs, kind.height - kind.lobe
    trunk = _Trunk(rng, top, kind.girth, 0.011 * kind.height)
    t = np.linspace(0, 1, count)
    out = level(GOLDEN_ANGLE * np.arange(count) + rng.normal(0, 0.3, count))
    reach = kind.radius * np.sqrt(1 - ((t - 0.3) / 0.705) ** 2) * rng.uniform(0.6, 1.1, count)
    heights = kind.foot + t * (top - kind.foot)
    lobes = trunk.at(heights) + out * reach[:, None]
    forks = np.maximum(heights - kind.rise * reach, kind.foot * (0.62 + 0.8 * t) * (t < 0.9))
    forks = trunk.at(np.minimum(forks, heights - 0.1 * kind.lobe))
    limbs = curves(forks, forks + (lobes - forks) * (0.6, 0.6, 0.35), lobes, 5)
    limbs[:, 1:-1] += rng.normal(0, 0.045, (count, 3, 3)) * reach[:, None, None]
    thick = 0.5 * np.interp(forks[:, 2], trunk.path[:, 2], trunk.radii)[:, None]
    thick = thick * np.linspace(1, 0.22, 5)

    starts, middles = limbs[:, [2, 3, 3, 4, 4]].reshape(-1, 3), lobes.repeat(5, axis=0)
    spread = unit(anywhere(rng, 5 * count) + 0.3 * out.repeat(5, axis=0)) * (1, 1, kind.flat)
    tips = middles + kind.lobe * spread * rng.uniform(0.5, 1, (5 * count, 1))
    twigs = np.stack([starts, tips], axis=1)
    own = np.arange(5 * count).repeat(kind.cards)
    roots = tips[own] + (starts - tips)[own] * rng.random((len(own), 1)) ** 2 * 0.55
    ways = unit((anywhere(rng, len(own)) + 0.6 * spread[own]) * (1, 1, kind.flat) - kind.droop * UP)
    ways *= kind.card * rng.uniform(0.75, 1.2, (len(own), 1))
    facing = 0.5 * UP + 0.6 * spread[own] + 0.8 * anywhere(rng, len(own))
    near = _foliage(kind, _cards(roots - 0.1 * ways, ways, facing), middles[own], kind.leaves)

    own = np.arange(count).repeat(3)
    aside = np.cross(out, UP)
    facing = np.stack([out + 0.5 * UP, aside + 0.2 * UP, UP - 0.5 * out], axis=1).reshape(-1, 3)
    facing = unit(facing + 0.3 * anywhere(rng, len(own)))
    ways = unit(np.cross(facing, np.cross(UP + 0.2 * anywhere(rng, len(own)), facing)))
    grids = _cards(-ways / 2, ways, facing) * (1.7 * kind.lobe + 1.4 * kind.card)
    grids = grids * (1, 1, kind.flat**0.5) + (lobes[own] + 0.2 * kind.lobe * facing)[:, None, None]
    far = _foliage(kind, grids, lobes[own] - 0.7 * kind.lobe * facing, kind.mass)
    far = far._replace(shade=0.85 * far.shade)  # few cards cast few shadows

    stem, pole = trunk.shapes(kind.bark)
    wood = tubes(limbs, thick, 5, kind.bark)
    sticks = tubes(twigs, np.array([0.022, 0.008]) * kind.lobe, 3, cells.ROUGH_BARK)
    low = tubes(limbs[:4, ::4], thick[:4, ::4], 3, kind.bark)
    return ModelVariant(merged([stem, wood, sticks, near]), merged([pole, low, far]))


class Spire(NamedTuple):
    """A spruce or fir. Lengths are in metres."""

    height: float
    foot: float
    """The height of the lowest living branches."""
    radius: float
    sag: float
    """The lowest branches' gradient downwards."""
    bough: Cell


def _boughs(paths: Array, aside: Array, widths: Array, hang: float) -> Array:
    """Return grids of three columns, whose sides hang from the paths like a roof's."""
    across, down = (aside * widths[:, None])[:, None], (hang * widths[:, None] * UP)[:, None]
    return np.stack([paths - across - down, paths, paths + across - down], axis=2)


def _needles(kind: Spire, grids: Array, cell: Cell) -> Shape:
    outward = grids * (1, 1, 0)
    room = kind.radius * (1 - (grids[..., 2] - kind.foot) / (kind.height - kind.foot)).clip(0, 1)
    shade = 0.45 + 0.7 * np.linalg.norm(outward, axis=-1) / (room + 0.2) + 0.3 / (1 + room)
    normals = unit(outward + 0.3 * unit(outward[:, -1:])) + 0.75 * UP
    return sheets(grids, cell, normals)._replace(shade=shade.clip(0, 1).ravel())


def spire(rng: Generator, kind: Spire) -> ModelVariant:
    """Return a spruce or fir."""
    count, trunk = 170, _Trunk(rng, kind.height - 0.3, 0.0135 * kind.height, 0.03)
    t = 1 - np.linspace(1, 0.004, count) ** 1.2
    out = level(GOLDEN_ANGLE * np.arange(count) + rng.normal(0, 0.35, count))
    length = kind.radius * (1 - t) ** 0.85 * np.minimum(0.75 + 2.5 * t, 1)
    length = length * rng.uniform(0.62, 1.15, count) + 0.4
    # Branches grow in whorls, which leaves gaps between their tiers.
    tiers = t + 0.009 * np.sin(t * 2 * np.pi * 15)
    starts = trunk.at(kind.foot + tiers * (kind.height - 0.7 - kind.foot))
    slope = (-kind.sag + (kind.sag + 0.75) * t**2.5 + rng.normal(0, 0.1, count))[:, None]
    tips = starts + unit(out + slope * UP) * length[:, None]
    paths = curves(starts, (starts + tips) / 2 - 0.17 * length[:, None] * UP, tips, 3)
    aside = np.cross(out, UP) + rng.normal(0, 0.22, (count, 1)) * UP
    left, top, width, height = kind.bough
    hanging = np.stack([paths, paths - (0.3 * length[:, None] * UP)[:, None]], axis=2)
    top_shoot = trunk.at(kind.height - np.array([1.6, 0])) + [[0], [0.3]] * UP
    crossed = ribbons(np.tile(top_shoot, (2, 1, 1)), 0.3 * np.eye(3)[:2, None])
    leader = sheets(crossed, kind.bough, np.broadcast_to(UP, crossed.shape))
    near = [
        _needles(kind, _boughs(paths, aside, 0.3 * length + 0.08, 0.45), kind.bough),
        _needles(kind, hanging, (left + width / 2, top, width / 2, height)),
    ]
    # Every third branch, turned anew, or they would form a spiral. Upright cards fill the middle.
    few = np.arange(0, count, 3)
    turned = unit(out[: len(few)] + (slope[few] - 0.1) * UP) * length[few, None]
    wide = np.stack([starts[few] - 0.15 * turned, starts[few] + turned], axis=1)
    wide = _boughs(wide, np.cross(out[: len(few)], UP), 0.42 * length[few] + 0.15, 0.9)
    axis = trunk.at(np.array([kind.foot - 0.15 * (kind.height - kind.foot), kind.height]))
    across = kind.radius * level(np.arange(3.0))[:, None] * [[0.8], [0.35]]
    upright = ribbons(np.tile(axis, (3, 1, 1)), across)
    core = sheets(upright, kind.bough, upright * (0.3, 0.3, 0) + UP)
    core = core._replace(shade=np.full(12, 0.65))

    dead = trunk.at(rng.uniform(0.3, 1.1, 22) * kind.foot)
    ways = (level(rng.uniform(0, 7, 22)) - 0.2 * UP) * rng.uniform(0.1, 0.5, (22, 1)) * kind.radius
    bare = curves(dead, dead + ways * (0.5, 0.5, 0), dead + ways, 3)
    stubs = tubes(bare, np.array([0.03, 0.018, 0.005]), 3, cells.ROUGH_BARK)
    stem, pole = trunk.shapes(cells.ROUGH_BARK)
    far = _needles(kind, wide, kind.bough)
    return ModelVariant(merged([stem, stubs, leader, *near]), merged([pole, leader, core, far]))


def cactus(rng: Generator, height: float, arms: int) -> ModelVariant:
    """Return a saguaro."""
    dome, skin = np.array([1, 0.86, 0.55, 0.02]), (0, 0, 1, 1)
    z = np.append([-0.6, 0.3 * height, 0.6 * height], height - np.array([0.36, 0.17, 0.05, 0]))
    stem = (z[:, None] * UP + rng.normal(0, 0.012, 3) * z[:, None] * (1, 1, 0))[None]
    girth = 0.31 * np.append([0.8, 1.08, 1.1], dome)
    out = level(2.7 * np.arange(arms) + rng.normal(0, 0.3, arms)) * rng.uniform(0.8, 1.1, (arms, 1))
    starts = rng.uniform(0.3, 0.55, (arms, 1)) * height * UP
    elbows = curves(starts, starts + out - 0.1 * UP, starts + out + 0.85 * UP, 5)
    ends = rng.uniform(0.08, 0.28, (arms, 1)) * height + np.array([0, 0.13, 0.21, 0.25])
    paths = np.hstack([elbows, elbows[:, -1:] + ends[..., None] * UP])
    radii = 0.23 * np.append([0.55, 0.75, 0.92, 1, 1.03], dome)
    few = [0, 2, 4, 6, 8]
    full = tubes(stem, girth, 28, skin, 14, 0.14), tubes(paths, radii, 20, skin, 10, 0.14)
    light = tubes(stem[:, ::2], girth[::2], 5, skin), tubes(paths[:, few], radii[few], 4, skin)
    return ModelVariant(merged(full), merged(light))


_PINE = cells.PINE, cells.PINE_MASS, cells.PALE_BARK
_OAK, _BEECH = ((leaves, cells.DARK_MASS, cells.ROUGH_BARK) for leaves in (cells.OAK, cells.BEECH))
_BIRCH = cells.BIRCH, cells.PALE_MASS, cells.PALE_BARK
_HAZEL = cells.BIRCH, cells.PALE_MASS, cells.ROUGH_BARK
_SAGE = cells.SAGE, cells.SAGE, cells.ROUGH_BARK
CONIFERS: tuple[Spire | Crown, ...] = (
    Spire(19, 2.4, 4.2, 0.4, cells.SPRUCE),
    Spire(14, 1.2, 3.6, 0.15, cells.FIR),
    Spire(24, 6.5, 4.2, 0.5, cells.SPRUCE),
    Crown(19, 9.5, 3.5, 0.3, 15, 0.3, 1.35, 1.3, *_PINE, droop=-0.2, flat=0.33),
)
BROADLEAVES = (
    Crown(14, 4.6, 4.8, 0.45, 22, 0.6, 1.6, 1.5, *_OAK),
    Crown(18, 5.5, 4.0, 0.36, 24, 1.0, 1.55, 1.5, *_BEECH, flat=0.6),
    Crown(15, 5.0, 2.4, 0.17, 18, 1.3, 1.15, 1.3, *_BIRCH, droop=0.9, flat=1.1),
    Crown(19, 4.2, 1.7, 0.3, 22, 2.2, 1.1, 1.25, *_BEECH, droop=-0.6, flat=1.3, cards=6),
)
"""Oak, beech, birch and poplar."""
BUSHES = (
    Crown(2.1, 0.45, 0.85, 0.04, 8, 1, 0.5, 0.7, *_BEECH, droop=-0.2, cards=4),
    Crown(1.4, 0.3, 0.9, 0.04, 8, 1, 0.45, 0.65, *_SAGE, droop=-0.5, cards=4),
    Crown(2.6, 0.55, 0.8, 0.04, 8, 1.5, 0.55, 0.8, *_HAZEL, droop=-0.2, cards=4),
)
WILLOWS = (
    Crown(11, 4.2, 3.6, 0.45, 16, 0.9, 1.4, 2.0, *_HAZEL, droop=2.4, flat=1.2, cards=6),
    Crown(7, 2.2, 2.6, 0.3, 12, 1.4, 1.1, 1.3, *_HAZEL, droop=-0.4, cards=6),
)
"""One that weeps, and a crack willow."""
OLIVES = (
    Crown(6.5, 2.3, 2.4, 0.34, 13, 0.7, 1.0, 1.1, *_SAGE),
    Crown(9, 3.0, 3.4, 0.42, 16, 0.6, 1.25, 1.35, *_SAGE),
)
ACACIAS = (
    Crown(7.5, 5.6, 4.6, 0.22, 15, 0.75, 1.3, 1.2, *_SAGE, droop=-0.1, flat=0.22),
    Crown(5, 3.4, 3.0, 0.15, 11, 0.8, 1.0, 1.0, *_SAGE, droop=-0.1, flat=0.25),
)
_SCALES = cells.PINE_MASS, cells.PINE_MASS, cells.ROUGH_BARK
CYPRESSES = (
    Crown(16, 1.2, 0.55, 0.22, 30, 3, 0.5, 1.0, *_SCALES, droop=-2, flat=1.7, cards=3),
    Crown(11, 0.9, 0.5, 0.18, 22, 3, 0.45, 0.9, *_SCALES, droop=-2, flat=1.7, cards=3),
)
JUNIPERS = (Crown(2.4, 0.3, 0.45, 0.04, 8, 2, 0.35, 0.6, *_SCALES, droop=-1, flat=1.3, cards=2),)
PARASOLS = (
    Crown(15, 11.3, 4.8, 0.38, 22, 0.7, 1.6, 1.6, *_PINE, droop=-0.3, flat=0.4),
    Crown(11, 8, 3.6, 0.3, 16, 0.7, 1.35, 1.45, *_PINE, droop=-0.3, flat=0.4),
)
_GLOSSY = cells.GLOSSY, cells.GLOSSY_MASS, cells.PALE_BARK
KAPOKS = (
    Crown(25, 16, 6.5, 0.6, 20, 0.55, 2.4, 2.3, *_GLOSSY, flat=0.5),
    Crown(13, 4.2, 4.0, 0.3, 20, 0.7, 1.7, 1.8, *_GLOSSY, droop=0.4),
)
