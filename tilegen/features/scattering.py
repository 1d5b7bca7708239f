"""What features do to scattered items: roads keep them clear, and rows add their own."""

from collections.abc import Collection, Iterable, Mapping, Sequence

import numpy as np

from ..look.channels import CLEARANCE
from ..maps.world import World
from ..models.dressing import StandIn, list_stand_ins
from ..numerics.arrays import Array, TileKey, key_mask
from ..numerics.polylines import along
from ..project.names import BUILDINGS
from ..project.scatter_rules import Rule
from ..project.settings import REALISTIC
from ..scatter.habitat import Habitat
from ..scatter.item_edits import ItemEdits, apply_clearings
from ..scatter.items import Models, joined, list_extents
from ..scatter.points import close_pairs
from .common.course import Course, enclose_line, list_open_parts, select_kind, select_touching
from .common.dress import find_dress
from .common.footprints import find_course_tiles
from .common.nearness import find_places_beside
from .common.row_lines import BUILT, Row
from .common.stand import Stand
from .meshes import list_rows, list_stands
from .planted import list_planted
from .rows.items import place_row_items
from .rows.stands import place_stand

_SORTING_METRES, _PROBES = 32, np.array([(0, 0), (1, 0), (0, 1), (-1, 0), (0, -1)])
_WALLS = 0.6
"""The share of a building's radius that is surely within its walls."""
PlantedRows = Sequence[tuple[Row | Stand, list[Course]]]


def list_planted_rows(
    world: World,
    courses: Mapping[str, Course],
    keys: Iterable[TileKey],
    edits: Mapping[TileKey, ItemEdits],
) -> PlantedRows:
    """Return the rows and stands that may reach these tiles, with the courses in their way.

    They include what the `edits` have planted.
    """
    keys = set(keys)
    near = [each for each in courses.values() if keys & find_course_tiles(world, each)]
    names = {each.feature.name for each in near}
    rows = (e for e in list_rows(courses.values()) if e[0].name in names and not e[0].is_built)
    stands = [
        *(each for course in near for each in list_stands(course)),
        *list_planted(world, edits),
    ]
    return [*rows, *((each, []) for each in stands)]


def choose_stand_ins(
    world: World, user: Rule | Row | Stand, courses: Mapping[str, Course]
) -> dict[StandIn, float]:
    """Return the built-in models of a rule, a stand or a row.

    The climate replaces no plant of a row, and has had its say on those planted by hand.
    """
    own = None if isinstance(user, Row) else user.dress
    dress, model = own or find_dress(world, courses[user.name]), user.model
    is_exact = isinstance(user, Row) or (isinstance(user, Stand) and bool(own))
    is_realistic = world.settings.look == REALISTIC
    return list_stand_ins("bush" if model in BUILT else model, dress, is_realistic, is_exact)


def _measure_reach(items: Array, models: Iterable[Models]) -> Array:
    """Return how far each item reaches from its place, seen from above, as it leans."""
    extents = list_extents(items, models)
    lean = np.sqrt(1 - np.square(np.cos(items["rotation"][:, :2]).prod(axis=1)))
    return extents.radius + extents.height * lean


def clear_roads(
    items: Array, courses: Iterable[Course], habitat: Habitat, models: Iterable[Models]
) -> Array:
    """Return the items of which no part reaches within a road's clearance."""
    roads = [part for each in select_kind(courses, "road") for part in list_open_parts(each)]
    if not (roads and len(items)):
        return items
    reach, places = _measure_reach(items, models), items["place"] @ (1, -1j) * habitat.tile_size
    widest = max(each.feature["clearance"] for each in roads)
    # The ground knows which of them are near any feature, but only so far.
    is_near = habitat.at(habitat.cleared, items["place"]) > 0
    at = np.flatnonzero(is_near | (reach + widest > CLEARANCE - habitat.cell))
    if not len(at):
        return items
    at = at[np.lexsort((places[at].real, places[at].imag // _SORTING_METRES))]
    margin, is_clear = float(reach[at].max() + widest), np.ones(len(items), bool)
    roads = select_touching(roads, enclose_line(places[at], margin))
    for road, own, near in find_places_beside(places[at], roads, margin):
        room = near.distance - along(road["half"], near.position) - road.feature["clearance"]
        is_clear[at[own]] &= room > reach[at[own]]
    return items.compress(is_clear)


def _select_standing(items: Array, ground: Habitat) -> Array:
    """Return those that no water has reached since they were laid out, and no painted hole."""
    is_lost, reach = (
        (ground.wet | ground.cut).astype(np.float32),
        items["radius"] / ground.tile_size,
    )
    steps = (0.5 * reach * items["is_building"])[:, None, None] * _PROBES
    probes = (items["place"][:, None] + steps).reshape(-1, 2)
    return items.compress(ground.at(is_lost, probes).reshape(-1, len(_PROBES)).max(axis=1) < 0.75)


def _is_building(world: World, stand: Stand) -> bool:
    if not stand.object:
        return stand.model in BUILDINGS
    return any(rule.lanes and rule.object == stand.object for _, rule in world.rules.values())


def _make_room(items: Array, buildings: Array, tile_size: float) -> Array:
    """Return the items that do not stand within these buildings."""
    if not (len(items) and len(buildings)):
        return items
    reach = (buildings["radius"] + items["radius"].max()) / tile_size
    one, other = close_pairs(items["place"], buildings["place"], reach)
    apart = np.hypot(*(items["place"][one] - buildings["place"][other]).T) * tile_size
    least = buildings["radius"][other] + items["radius"][one] * items["is_building"][one]
    return np.delete(items, one[apart < _WALLS * least])


def plant_rows(
    world: World,
    rows: PlantedRows,
    models: Mapping[Row | Stand, Models],
    ground: Habitat,
    keys: Collection[TileKey],
    edits: Collection[ItemEdits],
) -> Array:
    """Return the rows' items on these tiles, less any cleared. The `ground` is wider."""
    size = world.settings.tile_size

    def measure(places: Array) -> Array:
        return ground.at(ground.heights, np.column_stack([places.real, -places.imag]) / size)

    placed, grown, by_hand, built = (list[Array]() for _ in range(4))
    for row, others in (each for each in rows if each[0] in models):
        if isinstance(row, Row):
            placed.append(place_row_items(world, row, others, models[row], measure))
        elif row.dress:
            by_hand.append(own := place_stand(world, row, models[row], measure))
            if _is_building(world, row):
                own["is_building"] = True
                built.append(own)
        else:
            grown.append(place_stand(world, row, models[row], measure))
    placed += [_select_standing(joined(grown), ground)] if grown else []
    items = _make_room(apply_clearings(joined(placed), edits), joined(built), size)
    items = joined([items, *by_hand])
    items = items.compress(((items["place"] >= 0) & (items["place"] < world.extent)).all(axis=1))
    x, y = items["place"].astype(int).T
    return items.compress(key_mask(keys, world.level.shape)[y, x])
