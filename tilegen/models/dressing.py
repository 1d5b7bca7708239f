"""Which built-in models stand for a rule's or a row's, in a climate and a season."""

import zlib
from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

from ..project.climates import AUTUMN, SUMMER, WINTER, Dress
from ..project.names import BUILDINGS, OUTCROP
from .catalogue import (
    BUILT,
    PICTURES,
    Picture,
    count_variants,
    find_foliage,
    list_kits,
    stand_ins,
    variants,
)
from .faceted import turn_season
from .kit import Kit
from .shape import ModelVariant
from .solids import Solid

Niche = tuple[float, float, float]
"""How much a plant likes wet ground, sunny slopes, and the height of the tree line; -1 to 1."""
_SPECIES = {
    "oak": ("broadleaf", (0,)),
    "beech": ("broadleaf", (1,)),
    "birch": ("broadleaf", (2,)),
    "poplar": ("broadleaf", (3,)),
    "spruce": ("conifer", (0, 2)),
    "fir": ("conifer", (1,)),
    "pine": ("conifer", (3,)),
    "sage": ("bush", (1,)),
    "hazel": ("bush", (2,)),
}
"""The plants that are some of a model's variants."""
_NICHES: dict[str, tuple[Niche, ...]] = {
    "conifer": ((0.2, -0.5, 0.5), (0.3, -0.4, 0), (0.2, -0.5, -0.3), (-0.4, 0.8, 0.3)),
    "broadleaf": ((-0.1, 0.6, -0.6), (0, -0.5, -0.2), (0.2, 0, 0.9), (1, 0, -0.8)),
    "bush": ((0, 0, 0), (-0.5, 0.7, 0.3), (0.5, -0.3, 0)),
    "cactus": ((-1, 0.5, 0),),
    "agave": ((-0.8, 0.5, 0),),
    "acacia": ((-0.2, 0, 0),),
    "olive": ((-0.4, 0.5, -0.3),),
    "parasol": ((-0.2, 0, 0.3),),
    "juniper": ((-0.3, 0.3, 0.8),),
    "palm": ((0.3, 0.3, -0.8),),
    "banana": ((0.8, 0, -0.4),),
    "kapok": ((0.2, -0.3, 0.2),),
}
"""By variant, or one for all."""
_DECIDUOUS = "broadleaf", "bush", "willow", "reeds"


class StandIn(NamedTuple):
    """One variant of a built-in model, as it is dressed."""

    model: str
    number: int
    season: str = SUMMER
    """Only if that shows on it."""
    swaps: tuple[tuple[str, str], ...] = ()
    climate: str = ""
    """The name of that which swaps its materials."""

    @property
    def name(self) -> str:
        words = self.model, str(self.number + 1), self.climate, self.season.removeprefix(SUMMER)
        return "_".join(filter(None, words))

    @property
    def mark(self) -> str:
        """What tells it from any other of its look, though a climate's table may change."""
        return f"{self.name} {zlib.crc32(repr(self.swaps).encode())}" if self.swaps else self.name

    @property
    def picture(self) -> Picture:
        usual = PICTURES[self.model]
        return find_foliage(usual.name, self.season) if usual.is_foliage else usual

    @property
    def niche(self) -> Niche:
        own = _NICHES.get(self.model, ((0, 0, 0),))
        return own[self.number % len(own)]

    def build_shapes(self) -> ModelVariant:
        """Return it in the realistic look."""
        return _shape_kits(self) if self.picture is BUILT else variants(self.model)[self.number]

    def build_solid(self) -> Solid:
        """Return it in the stylized look."""
        if self.picture is BUILT:
            return _dress_kits(self)[-1].to_solid()
        return turn_season(
            stand_ins(self.model)[self.number], self.season, self.model in _DECIDUOUS
        )


@lru_cache(maxsize=256)
def _shape_kits(stand_in: StandIn) -> ModelVariant:
    return ModelVariant(*(kit.to_shape() for kit in _dress_kits(stand_in)))


def _dress_kits(stand_in: StandIn) -> list[Kit]:
    swaps, is_snowy = dict(stand_in.swaps), stand_in.season == WINTER
    return [e.swap_materials(swaps, is_snowy) for e in list_kits(stand_in.model)[stand_in.number]]


def _dress(model: str, number: int, dress: Dress) -> StandIn:
    picture, season = PICTURES[model], SUMMER
    if dress.is_snowy and (picture.is_foliage or picture is BUILT):
        season = WINTER
    elif dress.season != SUMMER and model in _DECIDUOUS:
        season = AUTUMN
    if model in BUILDINGS and dress.climate.houses:
        return StandIn(model, number, season, dress.climate.houses, dress.climate.name)
    return StandIn(model, number, season)


def list_stand_ins(
    name: str, dress: Dress, is_realistic: bool, is_exact: bool = False
) -> dict[StandIn, float]:
    """Return the variants that stand for a model or a plant, each with its weight.

    Unless `is_exact`, the climate may put other plants in its place.
    """
    name = "rock" if name == OUTCROP and not is_realistic else name
    mix = {} if is_exact else dict(dress.climate.plants)
    weights = defaultdict[StandIn, float](float)
    for plant, weight in mix.get(name, [(name, 1.0)]):
        model, numbers = _SPECIES.get(plant, (plant, ()))
        count = count_variants(model, is_realistic)
        for number in numbers or range(count):
            weights[_dress(model, number % count, dress)] += weight / (len(numbers) or count)
    return dict(weights)
