"""Drawn features as a project states them: `features.NAME.kind`, `.points` and each kind's keys."""

import json
import math
import pickle
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from ..errors import InputError, suggestion
from ..files.limits import MAX_FEATURES, MAX_METRES, MAX_POINTS
from ..memo import Memo
from ..numerics.arrays import Array
from ..option import Option, key_options

FEATURES = "features."
PER_POINT = "width", "tilt"
PICTURE = "picture"
"""The one key of a feature that names a file."""
_COORDINATE = Option("a point's number", float, None, "", "m", -10 * MAX_METRES, 10 * MAX_METRES)


class Shape(NamedTuple):
    """What a kind's points describe."""

    fewest_points: int
    is_closed: bool = False
    is_smooth: bool = False
    """Whether the mouse draws it as a Bézier curve. Otherwise it keeps its corners."""
    most_points: int = MAX_POINTS


SMOOTH_LINE, CORNERED_LINE, OUTLINE = Shape(2, is_smooth=True), Shape(2), Shape(3, is_closed=True)
ONE_POINT, TWO_POINTS = Shape(1, most_points=1), Shape(2, most_points=2)


@dataclass(frozen=True, kw_only=True)
class KindSyntax:
    """What is needed to read a kind's features. `features/common/contract.py` has the rest."""

    name: str
    shape: Shape
    options: tuple[Option, ...] = ()
    """Its keys. Some names mean the same in every kind: a `width` or `tilt` may vary from point to
    point, a `type` names a terrain type, a `level` is a height above zero, and `closed` leads a
    line back to its start.
    """
    added_keys: tuple[str, ...] = ()
    """The keys that it got after it was released. A feature holds one only if it is not the
    default, so that features which users have stored stay equal to those that are read today.
    """
    vary_defaults: Callable[[Mapping[str, Any]], Mapping[str, Any]] = lambda table: {}
    """Returns the defaults that are others than usual, given a feature's keys."""
    is_drawn: bool = True
    """Whether a project may state one."""
    is_play: bool = False
    """Whether it is a promise about play, which changes nothing on the land."""
    is_one_sided: bool = False
    """Whether its left differs from its right, so that its mirror image must run backwards."""

    @cached_property
    def options_by_key(self) -> dict[str, Option]:
        return key_options(*self.options)

    def find_defaults(self, table: Mapping[str, Any]) -> dict[str, Any]:
        return {each.key: each.default for each in self.options} | dict(self.vary_defaults(table))


KIND_SYNTAX: dict[str, KindSyntax] = {}
"""Every kind by name, in the order in which features are laid.

`features/__init__.py` fills it when tilegen is imported. It cannot be imported from there, because
the kinds use the land, and the land is made from the project.
"""


def metres_option(key: str, default: float | None, help: str, low: float, high: float) -> Option:
    return Option(key, float, default, help, "m", low, high, label=key.title())


def width_option(default: float, high: float, help: str) -> Option:
    return metres_option("width", default, help, 0.2, high)


CLOSED = Option("closed", bool, False, "Whether it leads back to its first point", label="Closed")


def is_picture_key(dotted: str) -> bool:
    return dotted.startswith(FEATURES) and dotted.endswith(f".{PICTURE}")


def list_feature_keys() -> set[str]:
    """Return the keys that a feature of some kind may have."""
    return {"kind", "points"}.union(*(kind.options_by_key for kind in KIND_SYNTAX.values()))


@dataclass(frozen=True)
class Feature:
    """A line or an outline with a kind. It is hashable, and equal to one that builds the same."""

    name: str
    kind: str
    points: tuple[tuple[float, ...], ...]
    """Each is (x, y) or (x, y, z), in metres in the terrain's space."""
    values: tuple[tuple[str, Any], ...]
    """Its kind's keys. One of `PER_POINT` is a number, or a tuple with one for each point."""

    def __getitem__(self, key: str) -> Any:
        return self.table[key]

    @cached_property
    def table(self) -> dict[str, Any]:
        """All of its kind's keys, with the defaults of those that it does not hold."""
        return self.syntax.find_defaults(own := dict(self.values)) | own

    @property
    def syntax(self) -> KindSyntax:
        return KIND_SYNTAX[self.kind]

    @cached_property
    def line(self) -> Array:
        """The points as x + iy."""
        return np.array([complex(*point[:2]) for point in self.points])

    @cached_property
    def box(self) -> tuple[float, float, float, float]:
        """The west, east, south and north of its points."""
        x, y = self.line.real, self.line.imag
        return x.min(), x.max(), y.min(), y.max()

    @property
    def heights(self) -> Array:
        """The points' fixed heights; NaN where they have none."""
        return np.array([(*point, math.nan)[2] for point in self.points])

    def spread(self, key: str) -> Array:
        """Return a key's value at each point."""
        return np.broadcast_to(np.array(self[key], float), self.line.shape)

    @property
    def widths(self) -> Array:
        return self.spread("width")

    def to_keys(self) -> dict[str, Any]:
        """Return it by dotted key, less the values that are its kind's defaults."""
        return dict(self._keys)

    @cached_property
    def _keys(self) -> dict[str, Any]:
        defaults = self.syntax.find_defaults(self.table)
        table = {"kind": self.kind, "points": [list(point) for point in self.points]}
        for key, value in self.values:
            if value != defaults[key]:
                table[key] = list(value) if isinstance(value, tuple) else value
        return {f"{FEATURES}{self.name}.{key}": value for key, value in table.items()}


def _convert_to_list(value: Any) -> Any:
    """Return a list for any sequence, and for one written as text, as `--set` gives it."""
    if isinstance(value, str) and value.lstrip().startswith("["):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    if isinstance(value, np.ndarray):
        return value.tolist()
    return [_convert_to_list(each) for each in value] if isinstance(value, list | tuple) else value


def check_feature_setting(dotted: str, value: object, where: str) -> tuple[str, Any]:
    """Check that a key is some kind's. Return it in the usual spelling, with a plain value."""
    name, _, key = dotted.removeprefix(FEATURES).rpartition(".")
    if not name.strip():
        raise InputError(f'{where}: cannot read "{dotted}". Name it, as in features.NAME.{key}.')
    if (key := key.lower()) not in list_feature_keys():
        hint = suggestion(key, sorted(list_feature_keys()))
        raise InputError(f'{where}, feature "{name}": there is no key "{key}". {hint}')
    return f"{FEATURES}{name}.{key}", _convert_to_list(value)


def check_point_count(count: int, where: str) -> None:
    if count > MAX_POINTS:
        raise InputError(
            f"{where}: it has {count:,} points, and {MAX_POINTS:,} is the most. "
            "Simplify it, or split it in two."
        )


def check_feature_count(count: int, where: str) -> None:
    if count > MAX_FEATURES:
        raise InputError(
            f"{where}: there are {count:,} features, and {MAX_FEATURES:,} is the most. Remove some."
        )


def _parse_points(given: Any, where: str) -> list[tuple[float, ...]]:
    """Return checked points, rounded to the centimetre so that a curve in Blender can hold them."""
    example = "Write them as in points = [[200, -1700], [1700, -400]]."
    if not isinstance(given, list):
        raise InputError(f"{where}: its points are missing or no list. {example}")
    check_point_count(len(given), where)
    for number, point in enumerate(given, start=1):
        if not isinstance(point, list) or len(point) not in (2, 3):
            raise InputError(f"{where}: point {number} is not [x, y] or [x, y, z]. {example}")
    return [
        tuple(round(_COORDINATE.check(each, f"{where}, point {number}"), 2) + 0.0 for each in point)
        for number, point in enumerate(given, start=1)
    ]


def _parse_list(given: list[Any], option: Option, count: int, where: str) -> tuple[float, ...]:
    if len(given) != count:
        raise InputError(
            f"{where}: it has {len(given)} {option.key}s for {count} points. "
            "Give one, or one for each."
        )
    return tuple(option.check(each, where) for each in given)


def parse_feature(name: str, table: Mapping[str, Any], where: str) -> Feature:
    """Return the feature that a table describes, or raise InputError."""
    where = f'{where}, feature "{name}"'
    drawn = (name for name, kind in KIND_SYNTAX.items() if kind.is_drawn)
    kind_option = Option("kind", str, None, "", choices=tuple(drawn))
    if table.get("kind") is None:
        raise InputError(f"{where}: it has no kind. Set kind to {kind_option.allowed}.")
    kind = kind_option.check(table["kind"], where)
    syntax = KIND_SYNTAX[kind]
    options, shape = syntax.options_by_key, syntax.shape
    points = _parse_points(_convert_to_list(table.get("points")), where)
    values: dict[str, Any] = {}
    for key in table.keys() - {"kind", "points"}:
        if key not in options:
            raise InputError(f'{where}: a {kind} has no "{key}". It has {", ".join(options)}.')
        if key in PER_POINT and isinstance(given := _convert_to_list(table[key]), list):
            values[key] = _parse_list(given, options[key], len(points), where)
        elif table[key] is not None:
            values[key] = options[key].check(table[key], where)
    # A point that repeats the one before it says nothing, and would give a line no direction.
    before = [points[-1] if shape.is_closed and points else (), *points]
    kept = [n for n, point in enumerate(points) if point[:2] != before[n][:2]]
    for key in (key for key in PER_POINT if isinstance(values.get(key), tuple)):
        values[key] = tuple(values[key][n] for n in kept)
    if "tilt" in values:  # so that a curve in Blender can hold it
        values["tilt"] = tuple((np.round(np.ravel(values["tilt"]), 2) + 0.0).tolist())
    for key in (key for key in PER_POINT if isinstance(values.get(key), tuple)):
        values[key] = values[key][0] if len(set(values[key])) == 1 else values[key]
    defaults = syntax.find_defaults(values)
    values = {
        key: value
        for key, value in (defaults | values).items()
        if key not in syntax.added_keys or value != defaults[key]
    }
    feature = Feature(name, kind, tuple(points[n] for n in kept), tuple(values.items()))
    has_too_few = len(kept) < shape.fewest_points
    if has_too_few and not shape.is_closed:
        wanted = "two different points" if shape.fewest_points > 1 else "a point"
        raise InputError(f"{where}: a {kind} needs {wanted}. Add one.")
    if len(kept) > shape.most_points:
        raise InputError(
            f"{where}: it has {len(kept)} points, and a {kind} takes {shape.most_points}. "
            "Remove the others."
        )
    if values.get("closed") and len(set(feature.line.tolist())) < 3:
        raise InputError(f"{where}: a closed {kind} needs three different points. Add one.")
    if shape.is_closed and (has_too_few or _is_straight(feature.line)):
        raise InputError(f"{where}: its outline encloses nothing. Give it three corners or more.")
    return feature


def _is_straight(line: Array) -> bool:
    return bool(np.abs(((line - line[0]) / (line[1] - line[0])).imag).max() < 1e-9)


_PARSED = Memo[Feature](4 * MAX_FEATURES)


def _recall_feature(name: str, table: Mapping[str, Any], where: str) -> Feature:
    """Parse a table only once. An action makes several worlds, each with all the features."""
    try:
        content = pickle.dumps(table)  # quick, and unlike `==` it tells true from 1
    except (pickle.PicklingError, TypeError, AttributeError, RecursionError):
        return parse_feature(name, table, where)  # which says what is wrong with it
    return _PARSED.recall((name, content), partial(parse_feature, name, table, where))


def features_of(values: Mapping[str, Any], where: str) -> tuple[Feature, ...]:
    """Return the features among dotted keys, in the order in which they are laid."""
    tables: dict[str, dict[str, Any]] = {}
    for dotted in (key for key in values if key.startswith(FEATURES)):
        name, _, key = dotted.removeprefix(FEATURES).rpartition(".")
        tables.setdefault(name, {})[key] = values[dotted]
    check_feature_count(len(tables), where)
    return sort_features(_recall_feature(name, table, where) for name, table in tables.items())


def sort_features(features: Iterable[Feature]) -> tuple[Feature, ...]:
    """Return the features in the order in which they are laid: by kind, and then by name."""
    kinds = list(KIND_SYNTAX)
    return tuple(sorted(features, key=lambda each: (kinds.index(each.kind), each.name)))


def without_features(values: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if not key.startswith(FEATURES)}


def close_line(feature: Feature) -> Feature:
    """Return a feature that is `closed` with its first point once more at its end."""
    if not feature["closed"] or feature.line[0] == feature.line[-1]:
        return feature
    values = tuple((key, (*v, v[0]) if isinstance(v, tuple) else v) for key, v in feature.values)
    return replace(feature, points=(*feature.points, feature.points[0]), values=values)


def set_value(feature: Feature, key: str, value: object) -> Feature:
    return replace(feature, values=tuple((dict(feature.values) | {key: value}).items()))


def move_feature(feature: Feature, name: str, line: Array, backwards: bool) -> Feature:
    """Return a copy on other points, and in the opposite direction if `backwards`."""
    step = -1 if backwards else 1
    pairs = zip(line.tolist(), feature.points, strict=True)
    points = tuple((place.real, place.imag, *point[2:]) for place, point in pairs)[::step]
    values = tuple((key, v[::step] if isinstance(v, tuple) else v) for key, v in feature.values)
    return replace(feature, name=name, points=points, values=values)
