"""What covers the meshes of features, for the scene and for exports alike."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from ..numerics.arrays import Array
from ..project.colors import Color
from . import building_pictures as building
from . import field_pictures as field
from . import road_pictures as road

ROADS, BRIDGES, TUNNELS, WALLS, ROWS = "Roads", "Bridges", "Tunnels", "Walls", "Rows"
YARDS, FIELDS = "Yards", "Fields"
VERGE = road.VERGE


class Covering(NamedTuple):
    name: str
    picture: Callable[[], Array]
    """Returns linear RGB, top row first."""
    spans: tuple[float, float] = (1, 1)
    """How much of the mesh's u and v one picture covers."""
    is_unpaved: bool = False
    """Whether the realistic look shows the ground's road surface in it, and crumbles its verges."""
    is_solid: bool = True
    """Whether an engine collides with it."""
    roughness: float = 0.95
    relief: float = 1
    """How strongly its picture also shows as bumps."""


GRAVEL = Covering("Gravel", road.draw_gravel, (1, 5), is_unpaved=True)
TRAIL = Covering("Trail", road.draw_trail, (1, 5), is_unpaved=True)
ASPHALT = Covering("Asphalt", road.draw_asphalt, (1, 3), roughness=0.8, relief=0.1)
COBBLES = Covering("Cobbles", road.draw_cobbles, (1, 1.25), roughness=0.8)
MASONRY = Covering("Masonry", building.draw_masonry)
DRY_STONE = Covering("Dry Stone", building.draw_dry_stone)
PAVING = Covering("Paving", building.draw_paving)
TIMBER = Covering("Timber", building.draw_timber, relief=0.3)
HEDGE = Covering("Hedge", building.draw_hedge, relief=2)
CONCRETE = Covering("Concrete", partial(building.draw_plain, (160, 158, 150), 0.06), relief=0.1)
PANELS = Covering("Cast Panels", building.draw_cast_panels, relief=0.2)
STEEL = Covering(
    "Steel", partial(building.draw_plain, (158, 162, 166), 0.04), roughness=0.45, relief=0
)
IRON = Covering("Iron", partial(building.draw_plain, (44, 48, 48), 0.08), roughness=0.55, relief=0)
LAMP_GLASS = Covering(
    "Lamp Glass", partial(building.draw_plain, (244, 232, 196), 0), roughness=0.3, relief=0
)
# An engine's characters catch on steps, so they walk on the ramp under those.
TREADS = TRAIL._replace(name="Treads", is_solid=False)
LOGS = TIMBER._replace(name="Logs", is_solid=False)
SETTS = Covering("Setts", field.draw_setts, roughness=0.8)
EARTH = Covering("Earth", field.draw_earth, is_solid=False, relief=0.3)


def _sow(name: str, plants: Color, earth: Color, rows: int, cover: float) -> Covering:
    """Return a crop, whose UVs are metres. What is dense shows wheel tracks."""
    picture = partial(field.draw_crop, plants, earth, rows, cover, cover > 0.7)
    return Covering(name, picture, (field.CROP_METRES,) * 2, is_solid=False, relief=1.5)


FURROWS = _sow("Furrows", (114, 94, 72), (72, 58, 46), 16, 0.55)
CROP_COVERINGS = {
    "furrows": FURROWS,
    "wheat": _sow("Wheat", (176, 150, 86), (132, 110, 66), 32, 0.85),
    "rape": _sow("Rape", (176, 164, 54), (102, 114, 52), 24, 0.75),
    "greens": _sow("Greens", (78, 110, 52), (100, 84, 64), 12, 0.55),
    "hay": _sow("Hay", (160, 150, 96), (134, 134, 78), 4, 0.4),
}
_ALL = GRAVEL, TRAIL, ASPHALT, COBBLES, MASONRY, DRY_STONE, PAVING, TIMBER, HEDGE, CONCRETE
_MORE = PANELS, STEEL, IRON, LAMP_GLASS, TREADS, LOGS, SETTS, EARTH, *CROP_COVERINGS.values()
COVERINGS = {each.name: each for each in (*_ALL, *_MORE)}


def name_paint(covering: Covering, material: str = "") -> str:
    """Return one of `Strips.paints`: a covering, or the user's material where that can be had."""
    return f"{covering.name}:{material}" if material else covering.name


def split_paint(paint: str, usual: Covering) -> tuple[Covering, str]:
    """Return a paint's covering, and the name of any material of the user's that replaces it."""
    name, _, material = paint.partition(":")
    return COVERINGS.get(name, usual), material
