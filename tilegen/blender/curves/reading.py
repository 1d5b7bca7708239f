"""The features that a scene's curves describe."""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from functools import cached_property, partial
from itertools import compress
from typing import Any

import bpy
import numpy as np
from bpy.types import Object, Scene, Text

from ...errors import InputError
from ...features import KINDS
from ...features.common.course import enclose_line
from ...files.limits import MAX_FEATURES
from ...geometry.drawn import mark_touching
from ...memo import Memo
from ...numerics.arrays import Array
from ...numerics.polylines import encloses
from ...project.feature_settings import Feature, parse_feature, sort_features
from ..data.feature_curve import FEATURE, mark_fixed_points, read_keys
from ..data.record import read_record
from ..data.tile import get_block
from ..data.transforms import get_shown_matrix
from ..terrain.census import find_feature_curves
from ..terrain.selection import find_member, index_terrains
from ..terrain.terrain import SceneTerrain
from . import splines
from .radii import NOTE, read_radius_unit

_OTHER_REMEDY = "Or hide the curve, or click Remove Feature in the Draw panel."
_ROUNDING = 0.02
"""Metres by which a curve's points may seem to move when it is moved with its terrain."""
_TINY = 0.5
"""Metres across, below which a curve was probably imported and never scaled."""
_READ = Memo[tuple[Feature, ...]](4 * MAX_FEATURES)


def read_name(obj: Object) -> str:
    """Return the feature's name: the object's, unless Blender could not give it the one wanted."""
    keys = obj[FEATURE]
    return str(keys.get("name", obj.name) if keys.get("named") == obj.name else obj.name)


def _read_widths(keys: Mapping[str, Any], radii: Array, where: str) -> Any:
    """Return the curve's width times each point's radius."""
    option = (kind := KINDS[keys["kind"]]).options_by_key["width"]
    width = option.check(keys.get("width", kind.find_defaults(keys)["width"]), where)
    if (np.abs(radii - 1) < 1e-5).all() and "widths" not in keys:
        return width
    widths, exact = width * radii, keys.get("widths", ())
    if len(exact) == len(widths) and np.allclose(exact, widths, rtol=1e-5, atol=0):
        return list(exact)  # a radius has too few digits for a project's own numbers
    if widths.max() > option.high * (1 + 1e-6):
        raise InputError(
            f"{where}: a point's radius of {radii.max():.4g} makes it wider than {option.high:g} "
            "m. In Edit Mode, select the points and use Set Curve Radius."
        )
    return widths.round(3).clip(option.low).tolist()


def _read_tilts(radians: Array) -> list[float]:
    """Return degrees. Quarter turns do not count, since one lays an extruded curve flat."""
    degrees = np.degrees(radians)
    return list((degrees - 90 * np.rint(degrees / 90)).tolist())


def _turn_heading(keys: Mapping[str, Any], matrix: Array, where: str) -> float:
    """Return the curve's `heading`, turned as its object is on the terrain."""
    option = KINDS[keys["kind"]].options_by_key["heading"]
    own = np.radians(heading := option.check(keys.get("heading", option.default), where))
    x, y = matrix[:2, :2] @ (np.cos(own), np.sin(own))
    turn = round(float(np.angle(complex(x, y) / np.exp(1j * own), deg=True)), 2)
    return round((heading + turn) % 360, 2) if turn else heading


def _cut_holes(lines: dict[int, Array]) -> dict[int, Array]:
    """Return outlines with each that lies within another added to that one, as its hole."""
    rings = {
        n: line if (line[0] == line[-1]).all() else np.vstack([line, line[:1]])
        for n, line in lines.items()
        if len(line) > 2 and np.isfinite(line).all()
    }
    places = {n: ring[:, 0] + 1j * ring[:, 1] for n, ring in rings.items()}
    boxes = np.array([enclose_line(each, 0) for each in places.values()])
    around = {
        n: [
            k
            for k in compress(places, mark_touching(boxes, enclose_line(own, 0)))
            if k != n and encloses(places[k], own).all()
        ]
        for n, own in places.items()
    }
    lines = dict(lines)
    for n in (n for n in rings if len(around[n]) % 2):
        outer = max(around[n], key=lambda k: len(around[k]))
        if len(around[outer]) % 2 == 0:
            lines[outer] = rings[outer] = np.vstack([rings[outer], rings[n]])
            del lines[n]
    return lines


def _parse_line(name: str, keys: Mapping[str, Any], line: Array, where: str) -> Feature:
    """Return the feature of one spline's line, or raise an InputError that names the curve."""
    kind = KINDS[keys["kind"]]
    if not np.isfinite(line).all():
        raise InputError(f"{where}: a point's position is not a number. Delete that point.")
    if kind.shape.is_closed and len(line) > 1 and (line[0] == line[-1]).all():
        line = line[:-1]
    is_fixed = mark_fixed_points(keys.get("heights"), line[:, splines.WEIGHT])
    table = {key: keys[key] for key in kind.options_by_key if key in keys}
    if "width" in kind.options_by_key:
        table["width"] = _read_widths(keys, line[:, splines.RADIUS], where)
    if "tilt" in kind.options_by_key:
        table["tilt"] = _read_tilts(line[:, splines.TILT])
    points = [row[: 2 + fixed] for row, fixed in zip(line.tolist(), is_fixed, strict=True)]
    try:
        return parse_feature(name, table | {"kind": kind.name, "points": points}, where)
    except InputError as error:
        reason = str(error).removeprefix(f'{where}, feature "{name}"')
        if len(line) > 2 and 0 < np.ptp(line[:, :2], axis=0).max() < _TINY:
            reason = ": it is too small. Scale it up to the terrain's size."
        raise InputError(where + reason) from None


def _compute_stamp(obj: Object) -> Hashable:
    """Return all that a curve's features depend on, but for the terrain's frame and its `NOTE`."""
    shapes = map(splines.compute_stamp, obj.data.splines) if obj.type == "CURVE" else ()
    keys = {key: value for key, value in read_keys(obj).items() if key != NOTE}
    return obj.name, repr(keys), get_shown_matrix(obj).tobytes(), *shapes


def read_features(obj: Object, frame: Array, name: str | None = None) -> tuple[Feature, ...]:
    """Return a feature for each spline but a hole, in the space of `frame`, or raise InputError.

    The curve is looked at each time, since a script can change it without any sign from Blender.
    It is only sampled and checked if it is another than before.
    """
    key = _compute_stamp(obj), repr(read_keys(obj).get(NOTE)), frame.tobytes(), name
    return _READ.recall(key, partial(_parse_curve, obj, frame, name))


def _parse_curve(obj: Object, frame: Array, name: str | None) -> tuple[Feature, ...]:
    keys, where, name = read_keys(obj), f'The curve "{obj.name}"', name or read_name(obj)
    if obj.type != "CURVE":
        raise InputError(f"{where} is a curve no longer. Use Object > Convert > Curve.")
    if not isinstance(keys.get("kind"), str) or keys["kind"] not in KINDS:
        raise InputError(f"{where} has the unknown kind {keys.get('kind')!r}. Choose another.")
    if not obj.data.splines:
        raise InputError(f"{where} has no points. Add some in Edit Mode.")
    matrix = np.linalg.pinv(frame) @ get_shown_matrix(obj)
    kind, with_heights = KINDS[keys["kind"]], keys.get("heights", "ground") != "ground"
    if "heading" in kind.options_by_key:
        keys = {**keys, "heading": _turn_heading(keys, matrix, where)}
    is_by_controls = kind.is_routed(keys) or kind.shape.most_points <= 2
    ways = is_by_controls, with_heights, "tilt" in kind.options_by_key
    numbered = enumerate(obj.data.splines, start=1)
    lines = {number: splines.sample_spline(spline, matrix, *ways) for number, spline in numbered}
    unit = read_radius_unit(obj)
    for line in lines.values():
        line[:, splines.RADIUS] /= unit
    lines = _cut_holes(lines) if kind.shape.is_closed and len(lines) > 1 else lines
    if len(lines) == 1:
        return (_parse_line(name, keys, lines.popitem()[1], where),)
    return tuple(
        _parse_line(f"{name}_{number}", keys, line, f"{where}, spline {number}")
        for number, line in lines.items()
    )


def read_control_points(obj: Object, frame: Array) -> Array:
    """Return the (n, 3) points of all of a curve's splines, in the space of `frame`."""
    matrix = np.linalg.pinv(frame) @ get_shown_matrix(obj)
    lines = (splines.sample_spline(each, matrix, True) for each in obj.data.splines)
    return np.vstack([np.empty((0, 3)), *(line[:, :3] for line in lines)])


class SceneCurves:
    """A snapshot of the curves of one terrain, or of the next one if `block` is None."""

    def __init__(self, scene: Scene, block: Text | None) -> None:
        self.scene, self.block = scene, block
        self.objects = find_feature_curves(scene) if bpy.data.curves else []
        if any(obj[FEATURE].get("terrain") != self.id for obj in self.objects):
            others = index_terrains(scene).keys() - {self.id}
            self.objects = [o for o in self.objects if o[FEATURE].get("terrain") not in others]

    @classmethod
    def active(cls, scene: Scene) -> "SceneCurves":
        return cls(scene, get_block(find_member(scene)))

    @cached_property
    def id(self) -> str | None:
        return read_record(self.block).id if self.block else None

    @cached_property
    def terrain(self) -> SceneTerrain | None:
        return SceneTerrain(self.scene, self.block) if self.block else None

    @property
    def frame(self) -> Array:
        return self.terrain.frame if self.terrain else np.eye(4)

    @cached_property
    def shown(self) -> list[Object]:
        """The curves that count. Local View and hidden collections only clear the view."""
        context = bpy.context
        layer = context.view_layer if context.scene == self.scene else self.scene.view_layers[0]
        return [o for o in self.objects if not (o.hide_viewport or o.hide_get(view_layer=layer))]

    @property
    def hidden(self) -> list[Object]:
        return list(set(self.objects).difference(self.shown))

    @cached_property
    def _built(self) -> dict[str, Feature]:
        """The features as they were built, if the terrain has been moved."""
        is_moved = not np.array_equal(self.frame, np.eye(4))
        features = read_record(self.block).world.features if self.block and is_moved else ()
        return {feature.name: feature for feature in features}

    def _match_built(self, feature: Feature) -> Feature:
        """Return the feature as it was built, if only moving the whole terrain has rounded it."""
        if not (built := self._built.get(feature.name)):
            return feature
        if replace(feature, points=built.points) != built or len(built.line) != len(feature.line):
            return feature
        pairs = (built.line, feature.line), (built.heights, feature.heights)
        is_near = all(np.allclose(*pair, rtol=0, atol=_ROUNDING, equal_nan=True) for pair in pairs)
        return built if is_near else feature

    def read(self, strict: bool = True) -> dict[str, tuple[Object, Feature]]:
        """Return each feature and its curve, by name. Unless `strict`, skip malformed curves."""
        found: dict[str, tuple[Object, Feature]] = {}
        for obj in sorted(self.shown, key=lambda obj: (read_name(obj) != obj.name, obj.name)):
            try:
                name = obj.name if read_name(obj) in found else None
                features = [
                    self._match_built(each) for each in read_features(obj, self.frame, name)
                ]
                if twin := next((each.name for each in features if each.name in found), None):
                    raise InputError(f'The curve "{obj.name}" gives a second "{twin}". Rename it.')
                found |= {each.name: (obj, each) for each in features}
            except InputError as error:
                if strict:
                    raise InputError(f"{error} {_OTHER_REMEDY}") from None
        if strict and len(found) > MAX_FEATURES:
            raise InputError(
                f"The curves make {len(found):,} features, one for each spline, and "
                f"{MAX_FEATURES:,} is the most. Hide or delete some."
            )
        return found

    def to_keys(self) -> dict[str, Any]:
        """Return the features by dotted key."""
        features = sort_features(feature for _, feature in self.read().values())
        return {key: value for each in features for key, value in each.to_keys().items()}

    def compute_stamp(self) -> object:
        """Return a value that changes when a curve does, and is quick to get."""
        return [_compute_stamp(obj) for obj in self.shown]
