"""Measuring the promises about play across regions, of which only a few are in memory at once."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import numpy as np

from ..features.checking import check_play, list_broken_promises
from ..features.common.course import Courses
from ..maps.tile_counts import fits_scene
from ..numerics.arrays import Array, TileKey
from ..playtest.field import PlayField
from ..playtest.plates import Plates, TilePlates
from ..playtest.solids import NO_BOXES
from ..project.playtest_settings import PlaytestSettings
from ..steps import Progress, Steps
from .regions import RegionLayout

_KEPT_REGIONS = 4


class _TooWide(Exception):
    """A promise needs more of the map at once than a scene could hold."""


@dataclass(frozen=True, eq=False, kw_only=True)
class _RegionsField(PlayField):
    """It passes each question on to the field of a region, which knows one more tile all round."""

    region_side: int
    read_holder: Callable[[TileKey], PlayField]
    """Returns the field of the region that a tile is in."""

    def _read_under(self, place: complex) -> PlayField:
        return self.read_holder(self.find_tiles(np.array([place]))[0])

    def _read_plates(self, key: TileKey) -> TilePlates | None:
        if key not in self._tiles:
            self._tiles[key] = self.read_holder(key)._read_plates(key)
        return self._tiles[key]

    def read_plates(self, keys: Iterable[TileKey]) -> Plates:
        keys = sorted(keys, key=lambda key: [each // self.region_side for each in key])
        if not fits_scene(len(keys), 1, self.world.settings):
            raise _TooWide
        for key in keys:  # one region after another, so that none is made twice
            self._read_plates(key)
        return super().read_plates(keys)

    def find_floor(self, place: complex, z: float = math.nan) -> float:
        return self._read_under(place).find_floor(place, z)

    def cast(self, start: Array, end: Array) -> float:
        count = int(2 * np.linalg.norm((end - start)[:2]) / self.world.settings.tile_size) + 1
        for done, (near, far) in enumerate(pairwise(np.linspace(start, end, count + 1))):
            if (share := self._read_under(complex(*near[:2])).cast(near, far)) <= 1:
                return (done + share) / count
        return math.inf


def list_broken_play(
    layout: RegionLayout, courses: Courses, read_region: Callable[[TileKey], PlayField]
) -> Steps[list[str]]:
    """Return a warning for each promise about play that is broken, or too wide to be measured."""
    read_region, side = lru_cache(_KEPT_REGIONS)(read_region), layout.side

    def read_holder(key: TileKey) -> PlayField:
        return read_region((key[0] // side, key[1] // side))

    field = _RegionsField(
        layout.world,
        PlaytestSettings.from_keys(layout.world.settings.tools).slope,
        lambda key: read_holder(key).read_piece(key),
        lambda key: NO_BOXES,
        {},
        np.empty((0, 3)),
        region_side=side,
        read_holder=read_holder,
    )
    played = {name: each for name, each in courses.items() if each.feature.syntax.is_play}
    warnings = []
    for done, (name, course) in enumerate(played.items()):
        yield Progress("Checking play", done / len(played))
        try:
            warnings += list_broken_promises(check_play({name: course}, lambda: field))
        except _TooWide:
            warnings.append(
                f'The {course.kind} "{name}" is not measured, since that takes more tiles at once '
                "than a scene can hold. Draw it in smaller parts"
            )
    return warnings
