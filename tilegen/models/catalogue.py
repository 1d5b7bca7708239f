"""The built-in models by their names. Each is made when first wanted."""

import zlib
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from ..numerics.arrays import Array
from ..scatter.placeholders import build_faceted
from ..scatter.solids import Solid
from ..surfaces.catalogue import SURFACES
from ..surfaces.textures import drawn_texture
from . import plant_pictures, stones, trees
from .building_picture import draw_building_picture
from .buildings import DESIGNS, build_building
from .ground_cover import cover_picture
from .props import PROPS
from .shape import ModelVariant


class Picture(NamedTuple):
    name: str
    pixels: Callable[[], Array]
    """Returns sRGB bytes, top row first. They have alpha only if it cuts leaves out."""


NEEDLES = Picture("needles", cache(plant_pictures.needles))
LEAVES = Picture("leaves", cache(plant_pictures.leaves))
FOLIAGE = NEEDLES, LEAVES
STONE = Picture("stone", lambda: drawn_texture(SURFACES["rock"]).color[..., :3])
COVER = Picture("ground_cover", cover_picture)
BUILT = Picture("village", cache(draw_building_picture))
PICTURES = {
    "conifer": NEEDLES,
    "broadleaf": LEAVES,
    "bush": LEAVES,
    "cactus": Picture("cactus", cache(plant_pictures.cactus_skin)),
    "rock": STONE,
    "outcrop": STONE,
    **dict.fromkeys([*DESIGNS, *PROPS], BUILT),
}
_PLANTS: dict[str, tuple[trees.Spire | trees.Crown, ...]] = {
    "conifer": trees.CONIFERS,
    "broadleaf": trees.BROADLEAVES,
    "bush": trees.BUSHES,
}


@cache
def variants(model: str) -> list[ModelVariant]:
    """Return a realistic model's variants, which are the same in every run."""
    rng = np.random.default_rng(zlib.crc32(model.encode()))
    if model in _PLANTS:
        return [
            trees.spire(rng, kind) if isinstance(kind, trees.Spire) else trees.leafy(rng, kind)
            for kind in _PLANTS[model]
        ]
    if model == "cactus":
        return [trees.cactus(rng, *each) for each in ((5.6, 2), (4.4, 1), (6.4, 3))]
    if model == "rock":
        return [stones.boulder(rng, e) for e in ((1.3, 1, 0.85), (1, 0.9, 1.1), (1.5, 1.1, 0.6))]
    if model == "outcrop":
        return [stones.outcrop(rng, *each) for each in ((7, 6), (5, 5), (8, 8))]
    if model in PROPS:
        return [ModelVariant(PROPS[model]().to_shape())]
    return [
        ModelVariant(*(build_building(design, is_full).to_shape() for is_full in (True, False)))
        for design in DESIGNS[model]
    ]


@cache
def stand_ins(model: str) -> list[Solid]:
    """Return a model's variants in the stylized look."""
    if model in PROPS:
        return [PROPS[model]().to_solid()]
    if model in DESIGNS:
        return [build_building(design, False).to_solid() for design in DESIGNS[model]]
    return build_faceted(model)
