"""A village, which nobody draws: it grows in each town, from the roads that lead there.

Its streets are courses of their own, and roads like any other. Its own course holds all the rest,
as `settlements/things.py` describes. It is laid out from the ground alone, never from an earlier
layout, so taking a pad or a road out again gives back the village that was there.
"""

import math
from collections.abc import Sequence
from itertools import product
from random import Random

import numpy as np

from ..geometry.drawn import mark_touching
from ..geometry.symmetry import with_images
from ..look.coverings import FIELDS, FURROWS, SETTS, YARDS
from ..maps.world import World
from ..numerics.arrays import Array
from ..numerics.filters import blur, edge_mask
from ..numerics.filters import grow as grow_mask
from ..numerics.noise import derive_seed
from ..numerics.polylines import distances, encloses_grid
from ..project.feature_settings import OUTLINE, Feature
from ..project.overrides import overridden
from ..steps import Progress, Steps
from .common.contract import GrownKind
from .common.course import STREET, Course, enclose_line
from .common.site import Site, Surroundings
from .roads.design import compute_lift
from .settlements.choosing import Catalogue, describe_rules, read_rules
from .settlements.crofts import plan_crofts
from .settlements.draping import drape
from .settlements.frontage import Frontage, Plots
from .settlements.harbour import plan_harbour
from .settlements.stands import list_stands
from .settlements.streets import Streets
from .settlements.terraces import grade
from .settlements.things import pack_things
from .settlements.tract import Tract, measure_original
from .towns import Town, find_heart, list_towns

MOST_VILLAGES, MOST_HOMES, _FARTHEST = 256, 1500, 1000
"""The last is metres east, west, north or south of its heart."""
_STEP_METRES, _FRINGE_TILES, _SHORE_METRES, _PLOT_STEPS = 1.5, 0.25, 40, 20
_PAINTED_WEIGHT = 0.2
"""Of its type, from which its own tiles are built on, since borders are warped."""
_FEWEST_HOMES, _STREET_METRES = 6, 15
"""The second is of street for each home."""
_INN_FROM, _CHAPEL_FROM, _COBBLED_FROM = 5, 14, 40
_GROWING = Progress("Growing villages", 1)


def _describe(world: World, town: Town, others: Sequence[Town]) -> Feature:
    size, heart = world.settings.tile_size, find_heart(world, town, in_original=True)
    layouts = overridden(world.settings.changes, "layout")
    share = float(np.mean(measure_original(world, town.places) > 0))
    corners = np.array(town.tiles) @ (1, -1j) * size
    box = enclose_line(corners + size * (0.5 - 0.5j), size * (0.5 + _FRINGE_TILES))
    box = enclose_line(town.outline.line, 0) if town.outline else box
    near = enclose_line(np.array([heart]), _FARTHEST)
    box = np.clip(
        box + _SHORE_METRES * np.array([-1, 1, -1, 1]), near[[0, 0, 2, 2]], near[[1, 1, 3, 3]]
    )
    values = {
        "type": town.kind.name,
        "rules": describe_rules(town.kind),
        "tiles": town.tiles,
        "outline": town.outline.points if town.outline else (),
        "others": tuple(e.outline.points for e in others if e.outline and _meets(e.outline, box)),
        "hectares": round(share * town.area / 10_000, 3),
        "box": tuple(box.round(2).tolist()),
        "seed": world.settings.seed,
        "layout": max(layouts.get(key, 0) for key in with_images(world, town.tiles) or town.tiles),
    }
    return Feature(
        f"village {town.name}", "village", ((heart.real, heart.imag),), (*values.items(),)
    )


def _meets(area: Feature, box: Array) -> bool:
    return bool(mark_touching(np.array(area.box), box)[0])


def list_villages(world: World) -> list[Feature]:
    """Return the villages of the part that symmetry repeats. An area wins over what is painted."""
    towns = list_towns(world) if world.settings.scatter else []
    wanted = [
        (town, towns[n + 1 :])
        for n, town in enumerate(towns)
        if (measure_original(world, town.places) > 0).any()
        if town.outline or not world.old_towns.tiles.intersection(town.tiles)
    ]
    return [_describe(world, *each) for each in wanted[:MOST_VILLAGES]]


def _is_drawn(road: Course) -> bool:
    return STREET not in road.columns and not road.feature.name.startswith("town link ")


def _survey(feature: Feature, site: Site, earlier: Sequence[Course], around: Surroundings) -> Tract:
    tract = Tract(site, np.array(feature["box"]), _STEP_METRES)

    def mark(points: Sequence[Sequence[float]]) -> Array:
        return encloses_grid(np.array([complex(*each[:2]) for each in points]), tract.x, tract.y)

    least = np.where(tract.mark_tiles(set(feature["tiles"])), _PAINTED_WEIGHT, 0.5)
    is_own = (tract.weigh(lambda kind: kind.is_village) > least) | bool(feature["outline"])
    for road in (each for each in earlier if each.kind == "road" and _is_drawn(each)):
        is_street = np.zeros_like(is_own)  # which has room for plots on both its sides
        is_street[tract.locate(road.line)] = True
        is_own |= grow_mask(is_street & is_own & ~edge_mask(is_own.shape), _PLOT_STEPS)
    is_own &= (tract.measure_allowed(around.held) > 0) & ~edge_mask(is_own.shape)
    if feature["outline"]:
        is_own &= mark(feature["outline"])
    else:
        is_own &= tract.mark_tiles(set(feature["tiles"]), _FRINGE_TILES)
    for outline in feature["others"]:
        is_own &= ~mark(outline)
    tract.is_own = is_own
    for course in (each for each in earlier if each.kind != "road"):
        tract.avoid(course, 4)
    return tract


def _find_start(tract: Tract, heart: complex) -> tuple[complex, complex] | None:
    """Return gentle, dry ground near the heart, and the way in which a street would run there."""
    every = np.s_[::4, ::4]
    places, own = tract.places[every], tract.is_own[every]
    is_free = own & ~tract.is_shore[every] & (tract.from_works[every] > 3)
    if min(places.shape) < 2 or not is_free.any():
        return None
    down, across = np.gradient(blur(tract.heights[every], 1), 4 * tract.step)
    rise, costs = across - 1j * down, np.abs(places - heart) + 200 * blur(~is_free, 2)
    at = np.where(is_free, costs + 400 * np.abs(rise), np.inf).argmin()
    if abs(rise.flat[at]) > 0.03:
        return complex(places.flat[at]), complex(1j * rise.flat[at] / abs(rise.flat[at]))
    spread = ((places[own] - places[own].mean()) ** 2).sum()
    return complex(places.flat[at]), complex(np.exp(0.5j * np.angle(spread)))


def _lay_high_street(
    tract: Tract, streets: Streets, heart: complex, radius: float, surface: str, random: Random
) -> None:
    """Lead on a town link that ends at the heart, or lay a street through it if no road is near."""
    ends = [
        (road.line[end], road.line[end] - road.line[3 if end == 0 else -4])
        for road in streets.roads
        for end in (0, -1)
        if len(road.line) > 4 and abs(road.line[end] - heart) < 1 and streets.mark_level(road)[end]
    ]
    if ends:
        way = complex(sum(way / abs(way) for _, way in ends))
        if abs(way) > 0.7:
            streets.try_branch(heart, way / abs(way), 1.2 * radius, 5, surface, random)
    elif not streets.measure_length(heart, radius) and (found := _find_start(tract, heart)):
        start, way = found[0], found[1] * np.exp(1j * random.uniform(-0.4, 0.4))
        for reach, turn in product(radius * np.array([1.2, 0.6, 0.25]), (1, 1j**0.5, 1j)):
            back, on = (streets.walk(start, e * way * turn, reach, random) for e in (-1, 1))
            line = np.append(back[:0:-1], on)
            if distances(line)[-1] > 25 and streets.lay(line, 5, surface):
                return


def _branch_out(
    streets: Streets, plots: Plots, homes: int, paved: str, random: Random
) -> Steps[None]:
    """Add side streets, from the middle outwards, until there are enough for the homes."""
    middle, radius = plots.middle, plots.radius
    for reach in (0.5, 0.8, 1.1, 1.4):
        for start, way in streets.list_branches(middle, reach * radius, random):
            lacking = _STREET_METRES * homes - streets.measure_length(middle, 1.4 * radius)
            if lacking < 20:
                return
            if streets.is_clear(start, way):
                is_inner = abs(start - middle) < 0.4 * radius
                length = min(random.uniform(0.5, 1) * radius, max(lacking, 50))
                width, surface = (4, paved) if is_inner else (3.2, "gravel")
                streets.try_branch(start, way, length, width, surface, random)
                yield _GROWING


def _list_frontages(streets: Streets, cell: float) -> list[Frontage]:
    frontages = []
    for road in streets.roads:
        if len(at := np.flatnonzero(is_level := streets.mark_level(road))) < 3:
            continue
        for way in (1, -1):
            own = np.arange(at[0], at[-1] + 1)[::way]
            z, half = road["z"][own] - compute_lift(cell), road["half"][own]
            frontages.append(
                Frontage(road.line[own], z, half, 1.0 * is_level[own], _is_drawn(road))
            )
    return frontages


def grow(
    feature: Feature, site: Site, earlier: Sequence[Course], around: Surroundings
) -> Steps[list[Course]]:
    yield _GROWING
    world, heart = site.world, complex(feature.line[0])
    catalogue, tract = (
        Catalogue(world, feature, around),
        _survey(feature, site, earlier, around),
    )
    seed = derive_seed(feature["seed"], feature["layout"], round(heart.real), round(-heart.imag))
    homes = min(max(round(catalogue.density * feature["hectares"]), _FEWEST_HOMES), MOST_HOMES)
    widest = max(rule.spacing for rule in read_rules(feature))
    random, radius = Random(seed), (15 * math.sqrt(homes) + 20) * max(widest / 20, 1)
    paved, streets = (
        "cobbles" if homes >= _COBBLED_FROM else "gravel",
        Streets(feature.name, tract, earlier),
    )
    yield _GROWING
    _lay_high_street(tract, streets, heart, radius, paved, random)
    heart = complex(next(iter(streets.list_nearest(heart)), heart))
    streets.join_strays(heart, paved)
    plots = Plots(tract, catalogue, seed, heart, radius)
    plots.things += (harbour := plan_harbour(tract, streets, heart, paved, random))
    for thing in harbour[:1]:
        plots.keep_free(thing.points, 3)
    yield from _branch_out(streets, plots, homes, paved, random)
    frontages = _list_frontages(streets, site.cell)
    frontages = plots.add_square(frontages, homes) + frontages
    for model, fewest in ("chapel", _CHAPEL_FROM), ("inn", _INN_FROM):
        if homes >= fewest and (building := catalogue.choose_special(model, random)):
            sites = plots.list_sites(
                frontages, building.footprint.length + 4 + 9 * (model == "chapel")
            )
            any(plots.try_home(frontage, start, building) for frontage, start in sites)
    for frontage in frontages:
        plots.line_with_homes(frontage)
        yield _GROWING
    near = [*earlier, *streets.grown]
    crofts = plan_crofts(plots, near, around.held, Random(seed + 1)) if plots.count else []
    return [*streets.grown, pack_things(feature, site, plots.things + crofts)]


KIND = GrownKind(
    name="village",
    shape=OUTLINE,
    list_features=list_villages,
    grow=grow,
    most=MOST_VILLAGES,
    grade=grade,
    list_stands=list_stands,
    drape=drape,
    coverings={YARDS: SETTS, FIELDS: FURROWS},
)
