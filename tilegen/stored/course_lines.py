"""A feature's course as lines of text: one for the feature, and then one for each point.

A long road crosses the tiles of several people. Each changes only the points on their own, and git
merges those line by line. So each line has its own CRC-32, and the file has none.
"""

import json
import zlib

import numpy as np

from ..features.common.course import Course
from ..features.common.course_json import decode_courses, encode_courses
from ..project.feature_settings import features_of
from .grids import check_numbers


def dump_json(value: object) -> bytes:
    """Return JSON in the one spelling that the land's checksums are taken of."""
    return json.dumps(value, separators=(",", ":")).encode()


def _encode_line(value: object) -> bytes:
    text = dump_json(value)
    return b"%s %08x\n" % (text, zlib.crc32(text))


def encode_course(course: Course, is_drawn: bool) -> bytes:
    [table] = encode_courses([course])
    columns = table.pop("columns")
    rows = list(zip(table.pop("x"), table.pop("y"), *columns.values(), strict=True))
    heading = table | {"drawn": is_drawn, "points": len(rows), "columns": list(columns)}
    return b"".join(map(_encode_line, [heading, *rows]))


def check_lines(data: bytes) -> list[bytes]:
    """Return each line's JSON. Raise ValueError if any is changed or missing."""
    lines = [line.rpartition(b" ") for line in data.splitlines()]
    if any(b"%08x" % zlib.crc32(text) != checksum for text, _, checksum in lines):
        raise ValueError("it was changed")
    if not lines or json.loads(lines[0][0])["points"] != len(lines) - 1:
        raise ValueError("it is cut short, or has more")
    return [text for text, _, _ in lines]


def _check_course(course: Course, is_drawn: bool) -> None:
    """Raise ValueError, LookupError or InputError unless tilegen could have planned it."""
    for name, values in course.columns.items():
        if not name.isidentifier() or values.ndim != 1 or values.dtype.kind not in "fib":
            raise ValueError("a column is not of numbers")
    check_numbers([course.line.real, course.line.imag, course["reach"]])
    check_numbers(np.nan_to_num([course["z"], course["ground"]]))
    check_numbers([each for point in course.feature.points for each in point])
    if is_drawn:
        features_of(course.feature.to_keys(), "")


def decode_course(data: bytes) -> tuple[Course, bool]:
    """Return the course, and whether it was drawn. Raise ValueError if the file is damaged."""
    heading, *rows = map(json.loads, check_lines(data))
    x, y, *values = zip(*rows, strict=True)
    columns = dict(zip(heading["columns"], values, strict=True))
    [course] = decode_courses([heading | {"x": x, "y": y, "columns": columns}]).values()
    _check_course(course, is_drawn := bool(heading["drawn"]))
    return course, is_drawn
