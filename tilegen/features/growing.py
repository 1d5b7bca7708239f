"""Growing villages and estates again, where anything that they depend on has changed."""

import re
from collections import Counter
from collections.abc import Mapping, Set
from functools import lru_cache

import numpy as np

from ..geometry.drawn import mark_touching
from ..maps.world import World
from ..numerics.arrays import TileKey, key_mask
from ..project.feature_settings import Feature
from ..steps import Steps
from . import GROWN_KINDS
from .common.course import Course, Courses, is_grown, select_touching
from .common.footprints import find_box_tiles, find_course_tiles, list_changed_boxes
from .common.mirroring import add_course
from .common.site import Site, Surroundings
from .grading import add_works
from .settlements.choosing import measure_own
from .settlements.things import What
from .settlements.tract import MOST_ROOM

_SEEN_BEYOND = MOST_ROOM * np.array([-1, 1, -1, 1])
"""What is added to a box for the courses whose distances count within it."""
_UNDER_WORKS, _UNDER_FIELDS = 0.25, 2
"""Metres by which the ground may move under a village that stays. Fields and hedges follow it."""
_NAME = re.compile(r"(.*?)(?: street (\d+))?(?: \(image (\d+)\))?", re.DOTALL)


@lru_cache(maxsize=4)
def list_grown(world: World) -> list[Feature]:
    """Return the villages and estates in the order of laying, without their images."""
    names = {each.name for each in world.features}
    features = (each for kind in GROWN_KINDS.values() for each in kind.list_features(world))
    return sorted((each for each in features if each.name not in names), key=_rank_feature)


def list_limits_reached(world: World) -> list[str]:
    """Return a warning for each kind of which the world has as many as it may."""
    counts = Counter(each.kind for each in list_grown(world))
    return [
        f"Only the {kind.most} largest {kind.name}s are laid out, which is a world's limit. "
        "Paint fewer towns or less farmland to choose which"
        for kind in GROWN_KINDS.values()
        if counts[kind.name] >= kind.most
    ]


def _rank_feature(feature: Feature) -> tuple[bool, str]:
    return feature.kind == "estate", feature.name


def _split_name(course: Course) -> tuple[str, float, int]:
    """Return the name of the feature that grew it, its number as a street, and that as an image."""
    match = _NAME.fullmatch(course.feature.name)
    assert match
    return match[1], float(match[2] or "inf"), int(match[3] or 0)


def rank_grown(course: Course) -> tuple[object, ...]:
    """Return a key for the order of laying that needs no world. It is least if it was drawn."""
    return (course.kind == "estate", *_split_name(course)) if is_grown(course) else ()


def _is_same(one: Course, other: Course) -> bool:
    names = other.columns.keys()
    is_alike = one.feature == other.feature and np.array_equal(one.line, other.line)
    return is_alike and all(np.array_equal(one.get_column(name), other[name]) for name in names)


def is_outgrown(world: World, course: Course, around: Surroundings) -> bool:
    """Return whether the user's buildings have other sizes than its plots were cut for."""
    sizes = measure_own(world, course.feature, around)
    return sizes > 0 and abs(sizes - course.get_column("sizes")[0]) > 0.05


def _has_lost_ground(site: Site, feature: Feature, family: Courses, rebuilt: Set[TileKey]) -> bool:
    """Return whether these tiles, which are rebuilt and near it, call for another layout.

    A village stays if they only graze its outskirts, and it has nothing there at any water.
    """
    if not rebuilt or feature.kind != "village" or rebuilt & set(feature["tiles"]):
        return bool(rebuilt)
    is_rebuilt, size = key_mask(rebuilt, site.world.level.shape), site.world.settings.tile_size
    for course in family.values():
        places, what = site.clip(course.line) / size, course.get_column("what")
        rows = (-places.imag).astype(int).clip(max=len(is_rebuilt) - 1)
        columns = places.real.astype(int).clip(max=is_rebuilt.shape[1] - 1)
        ground, water = site.read_ground_and_water(course.line)
        most = np.where(np.isin(what, (What.FIELD, What.BOUNDARY)), _UNDER_FIELDS, _UNDER_WORKS)
        is_lost = (np.abs(ground - course["ground"]) > most) | (water > -np.inf)
        is_lost |= np.isin(what, (What.QUAY, What.JETTY)) | (course.get_column("wet") > 0)
        if (is_lost & is_rebuilt[rows, columns] & (what != What.OBJECT)).any():
            return True
    return False


def regrow(
    site: Site,
    drawn: Courses,
    standing: Mapping[str, Course],
    rebuilt: Set[TileKey],
    around: Surroundings,
) -> Steps[Courses]:
    """Return the drawn courses, followed by those that grow on the land as they leave it.

    One that is `standing` stays if no course has changed near its box, and the `rebuilt` tiles
    leave it its ground. It also stays on a held tile, whose houses could not follow its streets.
    """
    world, courses = site.world, dict(drawn)
    families: dict[str, Courses] = {}
    for name, course in ((k, each) for k, each in standing.items() if is_grown(each)):
        families.setdefault(_split_name(course)[0], {})[name] = course
    wanted = {each.name: each for each in list_grown(world)}
    if not (wanted or families):
        return courses
    changed = [list_changed_boxes({k: e for k, e in standing.items() if not is_grown(e)}, drawn)]
    graded = add_works(site, (each for each in drawn.values() if each.kind != "road"))
    held = {k for k, own in families.items() if _is_held(world, own, around.held)}
    for name in held:
        courses |= families[name]
    for name in families.keys() - wanted.keys() - held:
        changed.append(list_changed_boxes(families[name], {}))
    for name, feature in ((k, each) for k, each in wanted.items() if k not in held):
        old, box, new = families.get(name, {}), np.array(feature["box"]), Courses()
        if (
            name in old
            and old[name].feature == feature
            and not is_outgrown(world, old[name], around)
            and not _has_lost_ground(site, feature, old, rebuilt & find_box_tiles(world, box))
            and not mark_touching(np.concatenate(changed), box + _SEEN_BEYOND).any()
        ):
            courses |= old
            continue
        earlier, sizes = select_touching(courses.values(), box), measure_own(world, feature, around)
        for course in (yield from GROWN_KINDS[feature.kind].grow(feature, graded, earlier, around)):
            noted = {"sizes": np.full(len(course.line), sizes)} if course.kind != "road" else {}
            add_course(world, new, course.change(**noted))
        new = {k: old[k] if k in old and _is_same(old[k], v) else v for k, v in new.items()}
        if feature.kind == "village":  # whose streets part fields, while no estate sees another
            changed.append(list_changed_boxes(old, new))
        courses |= {k: each for k, each in new.items() if k not in drawn}
    return {each.feature.name: each for each in sorted(courses.values(), key=rank_grown)}


def _is_held(world: World, family: Courses, held: Set[TileKey]) -> bool:
    """Return whether any of a village's or an estate's things lies on one of these tiles."""
    size = world.settings.tile_size
    places = (each.line for each in family.values() if held & find_course_tiles(world, each))
    tiles = (np.unique(np.c_[e.real, -e.imag] // size, axis=0).astype(int).tolist() for e in places)
    return any(tuple(key) in held for own in tiles for key in own)
