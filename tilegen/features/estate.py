"""An estate, which nobody draws: the fields and the farm of one part of the farmland.

Estates are the Voronoi cells of a jittered lattice that depends on the seed alone. So a change lays
out only those that it touches again, and their borders follow no tile's.
"""

from collections.abc import Sequence
from dataclasses import replace
from random import Random

import numpy as np

from ..geometry.drawn import drawn
from ..maps.world import World
from ..numerics.arrays import Array
from ..numerics.filters import blur, measure_gradient
from ..numerics.noise import derive_seed, point_random
from ..project.feature_settings import Feature
from ..steps import Progress, Steps
from . import village
from .common.course import Course, enclose_line
from .common.outlines import spread_probes
from .common.site import Site, Surroundings
from .settlements.choosing import Catalogue, describe_rules
from .settlements.fields import FARM_CROPS, ROAD_METRES, STEP_METRES, Fields, measure_land
from .settlements.frontage import Frontage, Plots
from .settlements.things import Thing, measure_outside, pack_things
from .settlements.tract import MOST_ROOM, Tract, measure_original

MOST_ESTATES = 400
_ESTATE_METRES, _PROBE_METRES = 520, 65
_FARM_METRES, _FARM_SITES = 30, 12


def _find_seeds(cells: Array, seed: int) -> Array:
    """Return the place of each lattice cell's seed. Cells are column + i row."""
    names = (cells.real * 100_003 + cells.imag).astype(np.int64)
    x, y = (0.2 + 0.6 * point_random(names, derive_seed(seed, 81, n)) for n in (0, 1))
    return np.conj(cells + x + 1j * y) * _ESTATE_METRES


def _list_around(cells: Array) -> Array:
    return cells[..., None] + (np.arange(-1, 2) + 1j * np.arange(-1, 2)[:, None]).ravel()


def _probe_farmland(world: World) -> tuple[Array, Array]:
    """Return places that are spread over all farmland and just round it, and each one's type."""
    size, is_farmed = world.settings.tile_size, [kind.is_farmed for kind in world.types]
    rows, columns = np.nonzero(world.per_tile(is_farmed) & (world.level > world.sea))
    steps = np.linspace(-0.1, 1.1, min(int(size / _PROBE_METRES) + 2, 200))
    within = (steps - 1j * steps[:, None]).ravel()
    found = [
        (((columns - 1j * rows)[:, None] + within) * size, world.type_index[rows, columns, None])
    ]
    for area in (e for e in drawn(world, "area") if e["type"] and is_farmed[world.area_type(e)]):
        places = np.append(spread_probes(area.line, _PROBE_METRES), area.line)
        found.append((places, np.array(world.area_type(area))))
    pairs = [[each.ravel() for each in np.broadcast_arrays(*pair)] for pair in found]
    return np.concatenate([e[0] for e in pairs]), np.concatenate([e[1] for e in pairs])


def list_estates(world: World) -> list[Feature]:
    """Return the estates of the part that symmetry repeats."""
    if world.direct or not world.settings.scatter:
        return []
    places, kinds = _probe_farmland(world)
    is_own, seed = measure_original(world, places) > 0, world.settings.seed
    places, kinds = places[is_own], kinds[is_own]
    near = _list_around(places.real // _ESTATE_METRES + 1j * (-places.imag // _ESTATE_METRES))
    cells = near[np.arange(len(near)), np.abs(_find_seeds(near, seed) - places[:, None]).argmin(1)]
    estates, (unique, counts) = [], np.unique(cells, return_counts=True)
    for cell in np.sort(unique[np.argsort(-counts, kind="stable")[:MOST_ESTATES]]).tolist():
        own, kind = places[cells == cell], world.types[np.bincount(kinds[cells == cell]).argmax()]
        values = {
            "type": kind.name,
            "rules": describe_rules(kind),
            "fields": kind.fields,
            "cell": (int(cell.real), int(cell.imag)),
            "box": tuple(enclose_line(own, 1.2 * _PROBE_METRES).round(2).tolist()),
            "seed": seed,
        }
        name, point = f"estate {cell.real + 0:.0f}-{cell.imag + 0:.0f}", (own[0].real, own[0].imag)
        estates.append(Feature(name, "estate", (tuple(map(float, point)),), (*values.items(),)))
    return estates


def _measure_borders(feature: Feature, tract: Tract) -> tuple[Array, Array]:
    """Return how far places lie within the estate, and within the borders that others enclose."""
    seeds = _find_seeds(_list_around(np.array(complex(*feature["cell"]))), feature["seed"])
    own, others = seeds[4], np.delete(seeds, 4)[:, None, None]
    middles, ways = (own + others) / 2, (others - own) / np.abs(others - own)
    within = (middles.real - tract.x) * ways.real + (middles.imag - tract.y[:, None]) * ways.imag
    return within.min(axis=0), within[:4].min(axis=0)


def _add_farm(tract: Tract, within: Array, catalogue: Catalogue, seed: int) -> list[Thing]:
    """Return a farmstead on gentle ground, beside a road if there is one, as often as is asked."""
    random, hectares = Random(seed), (within > 0).sum() * tract.step**2 / 10_000
    if random.random() > catalogue.density * hectares:
        return []
    down, across = np.gradient(tract.from_roads)
    by_road = np.abs(tract.from_roads - ROAD_METRES - 2) < tract.step / 2
    costs = 60 * measure_gradient(blur(tract.heights, 3)) / tract.step - 9 * by_road
    costs += np.random.default_rng(seed).random(costs.shape)
    costs[(within < 0) | ~by_road & (within < 0.6 * MOST_ROOM)] = np.inf
    tract.is_own = within > 0
    for at in np.argsort(costs, axis=None, kind="stable")[: 5 * _FARM_SITES : 5].tolist():
        inward = complex(across.flat[at], -down.flat[at]) or complex(np.exp(6j * random.random()))
        place, way = complex(tract.places.flat[at]), -1j * inward / abs(inward)
        line, ones = place + way * np.array([-0.6, 0, 2]) * _FARM_METRES, np.ones(3)
        frontage = Frontage(line, tract.heights.flat[at] * ones, 0 * ones, ones)
        plots = Plots(tract, catalogue, seed, place, 1, is_farm=True)
        if np.isfinite(costs.flat[at]) and plots.try_home(frontage, 0):
            return plots.things
    return []


def grow(
    feature: Feature, site: Site, earlier: Sequence[Course], around: Surroundings
) -> Steps[list[Course]]:
    yield Progress("Laying out fields", 1)
    tract = Tract(site, np.array(feature["box"]), STEP_METRES)
    for course in earlier:
        tract.avoid(course, MOST_ROOM)
    own, of_others = _measure_borders(feature, tract)
    within = np.minimum(measure_land(tract, lambda kind: kind.is_farmed, around.held), own)
    seed = derive_seed(feature["seed"], *feature["cell"])
    farm = _add_farm(tract, within, Catalogue(site.world, feature, around), seed)
    is_others = of_others < 0.75 * STEP_METRES
    for plot in farm[:1]:
        within = np.minimum(within, beyond := measure_outside(plot.points, tract.places) - 1.5)
        is_others |= beyond < STEP_METRES
    fields = Fields(tract, Random(seed + 1), feature["fields"] * 10_000, FARM_CROPS)
    fields.lay_out(within, is_others)
    return [pack_things(feature, site, farm + fields.things)]


KIND = replace(
    village.KIND, name="estate", list_features=list_estates, grow=grow, most=MOST_ESTATES
)
