"""The built-in models by their names. Each is made when first wanted."""

import zlib
from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from ..numerics.arrays import Array
from ..project.climates import SUMMER
from ..surfaces.catalogue import SURFACES
from ..surfaces.textures import drawn_texture
from . import faceted, plant_pictures, rosettes, stones, trees
from .building_picture import draw_building_picture
from .buildings import DESIGNS, build_building
from .dead_wood import DEAD_WOOD
from .ground_cover import cover_picture
from .kit import Kit
from .props import PROPS
from .shape import ModelVariant
from .solids import Solid


class Picture(NamedTuple):
    name: str
    pixels: Callable[[], Array]
    """Returns sRGB bytes, top row first. They have alpha only if it cuts leaves out."""
    is_foliage: bool = False


@cache
def find_foliage(name: str, season: str) -> Picture:
    """Return the picture of needles, leaves or fronds in a season."""
    draw = cache(partial(getattr(plant_pictures, name), season))
    return Picture(name if season == SUMMER else f"{name}_{season}", draw, True)


NEEDLES, LEAVES, FRONDS = (find_foliage(name, SUMMER) for name in ("needles", "leaves", "fronds"))
STONE = Picture("stone", lambda: drawn_texture(SURFACES["rock"]).color[..., :3])
COVER = Picture("ground_cover", cover_picture)
BUILT = Picture("village", cache(draw_building_picture))
Plant = trees.Spire | trees.Crown | rosettes.Rosette
_PLANTS: dict[str, tuple[Picture, tuple[Plant, ...]]] = {
    "conifer": (NEEDLES, trees.CONIFERS),
    "cypress": (NEEDLES, trees.CYPRESSES),
    "juniper": (NEEDLES, trees.JUNIPERS),
    "parasol": (NEEDLES, trees.PARASOLS),
    "broadleaf": (LEAVES, trees.BROADLEAVES),
    "bush": (LEAVES, trees.BUSHES),
    "willow": (LEAVES, trees.WILLOWS),
    "olive": (LEAVES, trees.OLIVES),
    "acacia": (LEAVES, trees.ACACIAS),
    "kapok": (FRONDS, trees.KAPOKS),
    "palm": (FRONDS, rosettes.PALMS),
    "cycad": (FRONDS, rosettes.CYCADS),
    "banana": (FRONDS, rosettes.BANANAS),
    "agave": (FRONDS, rosettes.AGAVES),
    "reeds": (FRONDS, rosettes.REEDS),
}
PICTURES = {
    **{model: picture for model, (picture, _) in _PLANTS.items()},
    "cactus": Picture("cactus", cache(plant_pictures.cactus_skin)),
    "rock": STONE,
    "outcrop": STONE,
    **dict.fromkeys([*DESIGNS, *PROPS, *DEAD_WOOD], BUILT),
}


@cache
def list_kits(model: str) -> list[tuple[Kit, ...]]:
    """Return each variant of a model that is `BUILT`: in full, and then any light version."""
    if model in DESIGNS:
        return [(build_building(e, True), build_building(e, False)) for e in DESIGNS[model]]
    return [(build(),) for build in DEAD_WOOD.get(model) or [PROPS[model]]]


def _grow(rng: np.random.Generator, kind: Plant) -> ModelVariant:
    if isinstance(kind, rosettes.Rosette):
        return rosettes.build_rosette(rng, kind)
    return trees.spire(rng, kind) if isinstance(kind, trees.Spire) else trees.leafy(rng, kind)


@cache
def variants(model: str) -> list[ModelVariant]:
    """Return a realistic model's variants, which are the same in every run."""
    rng = np.random.default_rng(zlib.crc32(model.encode()))
    if model in _PLANTS:
        return [_grow(rng, kind) for kind in _PLANTS[model][1]]
    if model == "cactus":
        return [trees.cactus(rng, *each) for each in ((5.6, 2), (4.4, 1), (6.4, 3))]
    if model == "rock":
        return [stones.boulder(rng, e) for e in ((1.3, 1, 0.85), (1, 0.9, 1.1), (1.5, 1.1, 0.6))]
    if model == "outcrop":
        return [stones.outcrop(rng, *each) for each in ((7, 6), (5, 5), (8, 8))]
    return [ModelVariant(*(kit.to_shape() for kit in kits)) for kits in list_kits(model)]


@cache
def stand_ins(model: str) -> list[Solid]:
    """Return a model's variants in the stylized look."""
    if model in DESIGNS:
        return [build_building(design, False).to_solid() for design in DESIGNS[model]]
    if PICTURES[model] is BUILT:
        return [kits[-1].to_solid() for kits in list_kits(model)]
    if model in faceted.MAKERS:
        return [faceted.MAKERS[model](variant) for variant in range(3)]
    kinds = (each for each in _PLANTS[model][1] if not isinstance(each, trees.Spire))
    return [faceted.facet_plant(model, kind, number) for number, kind in enumerate(kinds)]


def count_variants(model: str, is_realistic: bool) -> int:
    if PICTURES[model] is BUILT:
        return len(DESIGNS.get(model) or DEAD_WOOD.get(model) or [model])
    return len(variants(model) if is_realistic else stand_ins(model))
