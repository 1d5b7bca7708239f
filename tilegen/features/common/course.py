"""A feature's course: the line and the heights that were planned for it."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np

from ...geometry.drawn import mark_touching
from ...memo import OwnedMemo
from ...numerics.arrays import Array
from ...numerics.polylines import runs
from ...project.feature_settings import Feature

STREET = "street"
"""The column that marks a road which a village has grown."""
STORED_DECIMALS = 4
"""A course is rounded to a tenth of a millimetre, so that it is the same once it is stored."""
_FEW_POINTS = 50
"""Under which Python is quicker than numpy, as it is for each of a village's things."""


def enclose_line(line: Array, reach: Array | float) -> Array:
    """Return the west, east, south and north of all that is within reach of a line's points."""
    x, y = line.real, line.imag
    if len(line) < _FEW_POINTS and not isinstance(reach, np.ndarray):
        x, y = x.tolist(), y.tolist()
        return np.array([min(x) - reach, max(x) + reach, min(y) - reach, max(y) + reach])
    return np.array([(x - reach).min(), (x + reach).max(), (y - reach).min(), (y + reach).max()])


@dataclass(frozen=True, eq=False)
class Course:
    """Points close together along a feature's line or outline, and values for each."""

    feature: Feature
    line: Array
    columns: Mapping[str, Array]
    """All kinds have "z", the finished height; "ground", the base under the point; and "reach",
    the metres from it within which they may change anything. Some have "half", half their width.
    Those that count to the left, such as "tilt", change sign in a mirror image.
    """

    def __getitem__(self, name: str) -> Array:
        return self.columns[name]

    def get_column(self, name: str) -> Array:
        """Return a column, or zeros if the course was stored before there was such a one."""
        return self.columns[name] if name in self.columns else np.zeros(len(self.line))

    @property
    def kind(self) -> str:
        return self.feature.kind

    @property
    def is_loop(self) -> bool:
        return len(self.line) > 3 and bool(self.line[0] == self.line[-1])

    def change(self, **columns: Array | float) -> "Course":
        """Return it with these columns added or replaced."""
        new = make_course(self.feature, self.line, **columns)
        return Course(self.feature, new.line, {**self.columns, **new.columns})

    @property
    def points(self) -> Array:
        """The finished line, as (n, 3)."""
        return np.column_stack([self.line.real, self.line.imag, self["z"]])

    def select_points(self, which: Array | slice) -> "Course":
        columns = {name: values[which] for name, values in self.columns.items()}
        return Course(self.feature, self.line[which], columns)

    @cached_property
    def box(self) -> Array:
        """West, east, south and north of all that it may change."""
        return enclose_line(self.line, self["reach"])


_OPEN_PARTS = OwnedMemo[list[Course]]()
Courses = dict[str, Course]
"""By the feature's name, in the order in which they are laid."""


def make_course(feature: Feature, line: Array, **columns: Array | float) -> Course:
    """Return a rounded course. A column that is given as one number has it at every point."""
    rounded = {
        name: np.broadcast_to(values, line.shape).astype(float).round(STORED_DECIMALS)
        for name, values in columns.items()
    }
    return Course(feature, line.round(STORED_DECIMALS), rounded)


def select_touching(courses: Collection[Course], box: Array) -> list[Course]:
    """Return the courses whose boxes meet one of west, east, south and north."""
    return list(compress(courses, mark_touching(np.array([each.box for each in courses]), box)))


def list_open_parts(course: Course) -> list[Course]:
    """Return a road's stretches that are not under the ground; or any other course whole."""
    if not (is_hollow := course.get_column("hollow") > 0).any() or course.kind != "road":
        return [course]
    parts = (course.select_points(run) for run in runs(~is_hollow) if run.stop - run.start > 1)
    return _OPEN_PARTS.recall(course, None, lambda: list(parts))


def is_grown(course: Course) -> bool:
    """Return whether it is a village's or an estate's own, or a street that a village has grown."""
    return STREET in course.columns or not course.feature.syntax.is_drawn


def select_kind(courses: Iterable[Course], kind: str) -> list[Course]:
    return [course for course in courses if course.kind == kind]
