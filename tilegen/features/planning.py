"""Planning the courses of all of a world's features, for the scene, scripts and regions alike."""

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import replace
from itertools import compress

import numpy as np

from ..geometry.drawn import images_of, mark_touching
from ..maps.world import World
from ..numerics.arrays import Array, TileKey
from ..project.feature_settings import Feature
from ..steps import Progress, Steps
from . import KINDS
from .common.course import STREET, Course, Courses, enclose_line, is_grown, select_touching
from .common.footprints import NEGLIGIBLE, find_changed_tiles, find_course_tiles
from .common.mirroring import add_course
from .common.site import Site, Surroundings
from .grading import add_works
from .growing import list_grown, rank_grown, regrow
from .town_links import link_towns

_NEIGHBOUR_CELLS, _NEIGHBOUR_METRES = 10, 100
"""A feature's plan sees the earlier courses within the sum of these two from its points."""


def list_features(world: World) -> list[Feature]:
    """Return the drawn features and the town links in the order of laying, without their images."""
    names, kinds = {each.name for each in world.features}, list(KINDS)
    features = [*world.features, *(each for each in link_towns(world) if each.name not in names)]
    return sorted(features, key=lambda each: (kinds.index(each.kind), KINDS[each.kind].rank(each)))


def has_features(world: World) -> bool:
    return bool(list_features(world) or list_grown(world))


def _add_images(world: World, features: Iterable[Feature]) -> dict[str, Feature]:
    """Return the features and their mirror images, by name."""
    return {
        each.name: each
        for feature in features
        for each in (feature, *(image for image, _ in images_of(world, feature)))
    }


def sort_courses(world: World, courses: Iterable[Course]) -> Courses:
    """Return the courses in the order of laying. Any that the world lacks come after its own."""
    order = {name: n for n, name in enumerate(_add_images(world, list_features(world)))}
    ranked = sorted(courses, key=lambda c: (rank_grown(c), order.get(c.feature.name, len(order))))
    return {course.feature.name: course for course in ranked}


def find_redrawn(world: World, courses: Courses) -> set[str]:
    """Return the names of the features that were added, changed or removed since these courses."""
    old = {name: each.feature for name, each in courses.items() if STREET not in each.columns}
    new = _add_images(world, [*list_features(world), *list_grown(world)])
    return {name for name in old.keys() | new.keys() if old.get(name) != new.get(name)}


def _find_neighbourhood(feature: Feature, site: Site) -> Array:
    """Return the west, east, south and north within which a feature may meet another."""
    if KINDS[feature.kind].is_routed(feature.table):
        return site.box
    return enclose_line(feature.line, _NEIGHBOUR_CELLS * site.cell + _NEIGHBOUR_METRES)


def _is_outdated(site: Site, course: Course, changed: Set[TileKey], rebuilt: Set[TileKey]) -> bool:
    """Return whether an earlier course has `changed` near it, or the base has moved under it."""
    tiles = find_course_tiles(site.world, course) if changed or rebuilt else set()
    if tiles & changed or not tiles & rebuilt:
        return bool(tiles & changed)
    return bool(np.abs(site.read_ground(course.line) - course["ground"]).max() > NEGLIGIBLE)


def _select_connected(courses: Courses, seeds: Iterable[Course]) -> Courses:
    """Return the courses that a chain of touching boxes leads to from any of the seeds."""
    boxes = np.array([each.box for each in courses.values()])
    found, waiting = np.zeros(len(courses), bool), [each.box for each in seeds]
    while waiting:
        new = mark_touching(boxes, waiting.pop()) & ~found
        found |= new
        waiting.extend(boxes[new] if new.any() else ())
    return dict(compress(courses.items(), found))


def _join_kind(
    site: Site, features: Sequence[Feature], courses: Courses, old: Mapping[str, Course]
) -> Steps[None]:
    """Fit the courses of one kind to each other, as far as a new or removed one may reach."""
    kind = KINDS[features[0].kind]
    assert kind.join
    own, before = (
        {k: v for k, v in each.items() if v.kind == kind.name} for each in (courses, old)
    )
    seeds = (v for k, v in [*own.items(), *before.items()] if own.get(k) is not before.get(k))
    if network := _select_connected(own, seeds):
        names = [each.name for each in features if each.name in network]
        earlier = [each for each in courses.values() if each.kind != kind.name]
        for course in kind.join(network, names, site, earlier):
            add_course(site.world, network, course)
            yield Progress("Laying features", 1)
        courses |= network


def plan_courses(
    site: Site,
    standing: Mapping[str, Course] | None = None,
    rebuilt: Set[TileKey] = frozenset(),
    around: Surroundings | None = None,
) -> Steps[Courses]:
    """Return the courses of the world's features and of their images.

    A `standing` course is kept unless its feature, an earlier one that it meets, or its base
    in the `rebuilt` tiles has changed. In the last two cases a road keeps its route.
    """
    world, standing, courses = site.world, standing or {}, Courses()
    old = {name: each for name, each in standing.items() if not is_grown(each)}
    features = list_features(world)
    wanted, changed = _add_images(world, features), set[TileKey]()

    def note_changes(names: Iterable[str]) -> None:
        if old:
            before, now = ({k: each[k] for k in names if k in each} for each in (old, courses))
            changed.update(find_changed_tiles(world, before, now))

    for name, kind in KINDS.items():
        own = [each for each in features if each.kind == name]
        own_site = add_works(site, courses.values()) if own and kind.sees_works else site
        removed = [k for k, each in old.items() if each.kind == name and k not in wanted]
        nameless = {replace(old[each].feature, name=""): old[each] for each in removed}
        note_changes(() if kind.join else removed)
        for feature in own:
            names = list(_add_images(world, [feature]))
            before = old.get(feature.name)
            kept = before if before and before.feature == feature else None
            if not kept and (renamed := nameless.get(replace(feature, name=""))):
                kept = replace(renamed, feature=feature)
            if kept and not _is_outdated(site, kept, changed, rebuilt):
                add_course(world, courses, kept)
                courses |= {each: old[each] for each in names if each in old and kept is before}
            else:
                yield Progress("Laying features", len(courses) / len(wanted))
                earlier = select_touching(courses.values(), _find_neighbourhood(feature, site))
                planned = kind.plan(feature, own_site, earlier, kept)
                course = planned if isinstance(planned, Course) else (yield from planned)
                add_course(world, courses, course)
            note_changes(() if kind.join else names)
        if kind.join:  # its courses were planned alone, so none of them outdates another
            if own:
                yield from _join_kind(site, own, courses, old)
            note_changes([*removed, *_add_images(world, own)])
    return (yield from regrow(site, courses, standing, rebuilt, around or Surroundings()))
