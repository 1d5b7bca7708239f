"""What a terrain's record block stores of its features: their courses, and the last verdicts.

Both can be made again from the record, so a block that lacks them loses nothing.
"""

import json
from collections import deque
from collections.abc import Iterable, Mapping
from functools import lru_cache, partial
from typing import NamedTuple

from bpy.types import Text

from ...features.common.contract import Verdict
from ...features.common.course import Course, Courses
from ...features.common.course_json import decode_courses, encode_courses, restore_tuples
from ...files.migrations import COURSES_FORMAT
from ...memo import OwnedMemo
from ...numerics.arrays import TileKey
from ..data import journal

_COURSES, _VERDICTS = "tilegen_courses", "tilegen_verdicts"


class StoredCourses(NamedTuple):
    courses: Courses
    lagging: frozenset[TileKey]
    """Tiles that could not be graded when the courses changed."""


_RECENT = deque[tuple[str, StoredCourses]](maxlen=4)
"""The texts that were last read or written, with their courses. A course that stays is thus the
same object from one action to the next, and keeps all that was worked out for it."""
_TEXTS = OwnedMemo[str]()
_dump = partial(json.dumps, separators=(",", ":"))


def _parse_courses(text: str) -> StoredCourses:
    stored = json.loads(text)
    stored = COURSES_FORMAT.upgraded(stored, stored["format"], "This terrain's features")
    return StoredCourses(
        decode_courses(stored["courses"]), frozenset(restore_tuples(stored["lagging"]))
    )


def read_courses(block: Text) -> StoredCourses:
    if (text := block.get(_COURSES)) is None:
        return StoredCourses({}, frozenset())
    # Comparing megabytes is far quicker than hashing them.
    if not (known := next((each for each in _RECENT if each[0] == text), None)):
        _RECENT.appendleft(known := (text, _parse_courses(text)))
    return known[1]


def _encode_course(course: Course) -> str:
    return _TEXTS.recall(course, None, lambda: _dump(encode_courses([course])[0]))


def store_courses(block: Text, courses: Iterable[Course], lagging: Iterable[TileKey]) -> None:
    stored, text = StoredCourses({c.feature.name: c for c in courses}, frozenset(lagging)), None
    if any(stored):
        tables, keys = (
            ",".join(map(_encode_course, stored.courses.values())),
            sorted(stored.lagging),
        )
        text = f'{{"format":{COURSES_FORMAT.number},"courses":[{tables}],"lagging":{_dump(keys)}}}'
        _RECENT.appendleft((text, stored))
    journal.set_property(block, _COURSES, text)


def get_verdicts_text(block: Text) -> str:
    return str(block.get(_VERDICTS, "{}"))


def read_verdicts(block: Text) -> dict[str, Verdict]:
    """Return the verdict on each feature, as it was measured after the last action."""
    return dict(_parse_verdicts(get_verdicts_text(block)))


@lru_cache(maxsize=2)  # panels read them for every frame
def _parse_verdicts(text: str) -> dict[str, Verdict]:
    return {name: Verdict(*restore_tuples(fields)) for name, fields in json.loads(text).items()}


def store_verdicts(block: Text, verdicts: Mapping[str, Verdict]) -> None:
    journal.set_property(block, _VERDICTS, json.dumps(verdicts) if verdicts else None)


def copy_features(old: Text, new: Text) -> None:
    for name in (_COURSES, _VERDICTS):
        journal.set_property(new, name, old.get(name))
