"""What features do to scattered items: roads keep them clear, and rows add their own."""

from collections.abc import Collection, Iterable, Mapping, Sequence

import numpy as np

from ..look.channels import CLEARANCE
from ..maps.world import World
from ..models.dressing import StandIn, list_stand_ins
from ..numerics.arrays import Array, TileKey, key_mask
from ..numerics.polylines import along
from ..project.scatter_rules import Rule
from ..project.settings import REALISTIC
from ..scatter.habitat import Habitat
from ..scatter.items import Models, joined
from .common.course import Course, enclose_line, list_open_parts, select_kind, select_touching
from .common.dress import find_dress
from .common.footprints import find_course_tiles
from .common.nearness import find_places_beside
from .common.row_lines import BUILT, Row
from .common.stand import Stand
from .meshes import list_rows, list_stands
from .rows.items import place_row_items
from .rows.stands import place_stand

_SORTING_METRES, _PROBES = 32, np.array([(0, 0), (1, 0), (0, 1), (-1, 0), (0, -1)])
PlantedRows = Sequence[tuple[Row | Stand, list[Course]]]


def list_planted_rows(
    world: World, courses: Mapping[str, Course], keys: Iterable[TileKey]
) -> PlantedRows:
    """Return the rows and stands that may reach these tiles, with the courses in their way."""
    keys = set(keys)
    near = [each for each in courses.values() if keys & find_course_tiles(world, each)]
    names = {each.feature.name for each in near}
    rows = (e for e in list_rows(courses.values()) if e[0].name in names and not e[0].is_built)
    return [*rows, *((each, []) for course in near for each in list_stands(course))]


def choose_stand_ins(
    world: World, user: Rule | Row | Stand, courses: Mapping[str, Course]
) -> dict[StandIn, float]:
    """Return the built-in models of a rule, a stand or a row. A row keeps the plant it names."""
    dress = user.dress if isinstance(user, Rule) else find_dress(world, courses[user.name])
    assert dress
    model = "bush" if user.model in BUILT else user.model
    return list_stand_ins(model, dress, world.settings.look == REALISTIC, isinstance(user, Row))


def _measure_reach(items: Array, models: Iterable[Models]) -> Array:
    """Return how far each item reaches from its place, seen from above, as it leans."""
    extents = {n: e for each in models for n, e in zip(each.numbers, each.extents, strict=True)}
    sizes = np.zeros((max(extents) + 1, 2))
    sizes[list(extents)] = [(each.radius, each.height) for each in extents.values()]
    radius, height = sizes[items["model"]].T
    lean = np.sqrt(1 - np.square(np.cos(items["rotation"][:, :2]).prod(axis=1)))
    return items["size"] * (radius + height * lean)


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


def plant_rows(
    world: World,
    rows: PlantedRows,
    models: Mapping[Row | Stand, Models],
    ground: Habitat,
    keys: Collection[TileKey],
) -> Array:
    """Return the rows' items on these tiles. The `ground` reaches round them."""
    size = world.settings.tile_size

    def measure(places: Array) -> Array:
        return ground.at(ground.heights, np.column_stack([places.real, -places.imag]) / size)

    items = joined(
        [
            _select_standing(place_stand(world, each, models[each], measure), ground)
            if isinstance(each, Stand)
            else place_row_items(world, each, others, models[each], measure)
            for each, others in rows
            if each in models
        ]
    )
    items = items.compress(((items["place"] >= 0) & (items["place"] < world.extent)).all(axis=1))
    x, y = items["place"].astype(int).T
    return items.compress(key_mask(keys, world.level.shape)[y, x])
