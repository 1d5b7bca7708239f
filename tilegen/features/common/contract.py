"""What a kind of drawn feature declares, and the verdict that its check returns."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ...geometry.strips import Strips
from ...look.coverings import Covering
from ...maps.world import World
from ...numerics.arrays import Array
from ...playtest.field import PlayField
from ...project.feature_settings import Feature, KindSyntax
from ...query.terrain import Terrain
from ...steps import Steps
from .course import Course, Courses
from .hollows import Hollow
from .inspection import Inspection
from .row_lines import Row
from .site import Site, Surroundings
from .stand import Stand
from .works import Works

MOVE_CROSSING = "Move what crosses it"
Measure = Callable[[Array], Array]
"""Returns the ground's heights at some places; NaN where there is none."""
MeshBuilder = Callable[
    [Course, Sequence[Course], Sequence[Course], float], Mapping[str, Sequence[Strips]]
]


class Verdict(NamedTuple):
    """Whether a feature keeps its promise, in a sentence, and where it breaks it worst."""

    kind: str
    met: bool
    report: str
    place: tuple[float, float, float] | None = None
    blames_ground: bool = False
    """Whether the ground is not as it was graded, so that a lock or a hand edit may be why."""
    path: tuple[tuple[float, ...], ...] = ()
    """The (x, y, z) points of what a promise about play has found, such as a way."""
    stamp: int = 0
    """In a scene, a checksum of the walker and the movable items that it was measured with."""


class Relief(NamedTuple):
    """How far a feature may take the ground beyond the maps' heights, in metres."""

    rise: float = 0
    drop: float = 0
    bed_width: float = 0
    """The width of a bed that is cut and filled, whose banks go both up and down."""


@dataclass(frozen=True, kw_only=True)
class BuiltKind(KindSyntax):
    """What the courses of one kind build. Its name, shape and keys are in `KindSyntax`."""

    grade: Callable[[Course, Works], None]
    """Shapes the ground. A vertex's result must not depend on how many tiles the works cover."""

    build_meshes: MeshBuilder | None = None
    """Takes a course, those near it that were laid before and after it, and a quad's side. Returns
    its parts of each mesh. They are kept until one of those courses changes.
    """
    coverings: Mapping[str, Covering] = field(default_factory=dict)
    """The usual picture on each of those meshes, by the name that its object has in the scene."""
    meshes_depend_on: tuple[str, ...] = ()
    """The other kinds whose courses `build_meshes` is given."""

    list_rows: Callable[[Course], Sequence[Row]] = lambda course: ()
    """Returns what stands along a course. That follows the finished ground, as scatter does."""

    list_stands: Callable[[Course], Sequence[Stand]] = lambda course: ()
    """Returns the items that it has placed one by one."""
    drape: Callable[[Course, Measure, float], Mapping[str, Sequence[Strips]]] | None = None
    """Takes a course, the finished ground's heights and a quad's side. Returns its parts of the
    meshes that lie on that ground.
    """

    list_hollows: Callable[[Course], Sequence[Hollow]] = lambda course: ()
    """Returns what it takes out of the finished ground, wherever `grade` has marked `HOLLOWED`."""

    has_heights: bool = True
    """False if it shapes no ground. It may then overlap the map's edge, and is checked
    even where there is no ground under its line.
    """
    estimate_relief: Callable[[Feature], Relief] = lambda feature: Relief()


@dataclass(frozen=True, kw_only=True)
class DrawnKind(BuiltKind):
    """What all kinds that users draw have."""

    label: str
    icon: str
    """The name of one of Blender's icons."""
    hint: str
    """How to draw it with the mouse."""
    main_keys: int | None = None
    """How many of its keys the panel shows at first, if not all."""
    promise: str
    """What `check` measures, in words for the manual."""

    plan: Callable[[Feature, Site, Sequence[Course], Course | None], Course | Steps[Course]]
    """Takes the courses laid before it, and its own old one if only the ground has changed.

    If that can take long, it works in steps.
    """
    join: Callable[[Courses, Sequence[str], Site, Sequence[Course]], Iterator[Course]] | None = None
    """Fits courses of this kind, each planned as if it were alone, to each other.

    Takes them all, the names of those that are no mirror images, and the courses of earlier kinds.
    Yields those that must change, and finds each of them and its images in place when it goes on.
    """

    sees_works: bool = False
    """Whether `plan` gets the ground as earlier kinds leave it. The base is then `site.base`."""
    rank: Callable[[Feature], Any] = lambda feature: 0
    """Among the features of this kind, those of lower rank are laid first."""
    is_routed: Callable[[Mapping[str, Any]], bool] = lambda keys: False
    """Whether a feature with these keys finds its own way between its points."""


@dataclass(frozen=True, kw_only=True)
class Kind(DrawnKind):
    """A kind that shapes the land, or builds on it."""

    check: Callable[[Course, Terrain], Verdict]
    """Measures the promise on the finished ground."""
    check_layers: Callable[[Course, Inspection], Verdict | None] = lambda course, tiles: None
    """Measures what the ground alone does not show. Returns a verdict only if that fails."""


@dataclass(frozen=True, kw_only=True)
class PlayKind(DrawnKind):
    """A kind that only makes a promise about play."""

    check: Callable[[Course, PlayField], Verdict]
    is_play: bool = True
    has_heights: bool = False
    grade: Callable[[Course, Works], None] = lambda course, works: None


@dataclass(frozen=True, kw_only=True)
class GrownKind(BuiltKind):
    """A kind whose features follow from the maps. They are laid last, and promise nothing."""

    is_drawn: bool = False
    list_features: Callable[[World], list[Feature]]
    """Each has a "box" of west, east, south and north, within which it looks at the land."""
    grow: Callable[[Feature, Site, Sequence[Course], Surroundings], Steps[list[Course]]]
    """Takes the courses laid before it. Returns any streets, and then its own."""
    most: int
    """How many a world may have. `list_features` gives the largest."""


def report_fault(
    course: Course, index: int | np.intp, fault: str, remedy: str, blames_ground: bool = False
) -> Verdict:
    """Return the verdict on a promise that fails at a course's point."""
    place = course.line[index].real, course.line[index].imag, course["z"][index]
    return report_fault_at(course.kind, np.array(place), fault, remedy, blames_ground)


def report_fault_at(
    kind: str, place: Array, fault: str, remedy: str, blames_ground: bool = False
) -> Verdict:
    """Return the verdict on a promise that fails at an x, y and z. A remedy is one sentence."""
    x, y, z = place.tolist()
    return Verdict(kind, False, f"{fault} at {x:.0f}, {y:.0f}. {remedy}", (x, y, z), blames_ground)


def measure_ground(terrain: Terrain, places: Array) -> Array:
    """Return the ground's height at the places; NaN where there is no ground."""
    return np.asarray(terrain.elevation(places.real, places.imag))


def measure_water(terrain: Terrain, places: Array) -> Array:
    """Return the water's height at the places; NaN where it is dry."""
    return np.asarray(terrain.water_level(places.real, places.imag))
