"""What a terrain's record block stores of its features: their courses, and the last verdicts.

Both can be made again from the record, so a block that lacks them loses nothing.
"""

import json
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple

from bpy.types import Text

from ...features.contract import Verdict
from ...features.course import Course, Courses
from ...features.course_json import decode_courses, encode_courses, restore_tuples
from ...files.migrations import COURSES_FORMAT
from ...numerics.arrays import TileKey
from ..data import journal

_COURSES, _VERDICTS = "tilegen_courses", "tilegen_verdicts"


class StoredCourses(NamedTuple):
    courses: Courses
    lagging: frozenset[TileKey]
    """Tiles that could not be graded when the courses changed."""


@lru_cache(maxsize=4)
def _parse_courses(text: str) -> StoredCourses:
    stored = json.loads(text)
    stored = COURSES_FORMAT.upgraded(stored, stored["format"], "This terrain's features")
    return StoredCourses(
        decode_courses(stored["courses"]), frozenset(restore_tuples(stored["lagging"]))
    )


def read_courses(block: Text) -> StoredCourses:
    return _parse_courses(block[_COURSES]) if _COURSES in block else StoredCourses({}, frozenset())


def store_courses(block: Text, courses: Iterable[Course], lagging: Iterable[TileKey]) -> None:
    tables = encode_courses(courses)
    stored = {"format": COURSES_FORMAT.number, "courses": tables, "lagging": sorted(lagging)}
    text = json.dumps(stored, separators=(",", ":")) if tables or stored["lagging"] else None
    journal.set_property(block, _COURSES, text)


def read_verdicts(block: Text) -> dict[str, Verdict]:
    """Return the verdict on each feature, as it was measured after the last action."""
    stored = json.loads(block.get(_VERDICTS, "{}"))
    return {name: Verdict(*restore_tuples(fields)) for name, fields in stored.items()}


def store_verdicts(block: Text, verdicts: Mapping[str, Verdict]) -> None:
    journal.set_property(block, _VERDICTS, json.dumps(verdicts) if verdicts else None)


def copy_features(old: Text, new: Text) -> None:
    for name in (_COURSES, _VERDICTS):
        journal.set_property(new, name, old.get(name))
