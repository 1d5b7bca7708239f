"""What the tiles themselves say about a promise: their layers, and why they were not graded."""

from collections.abc import Callable, Container, Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from ...geometry.tile_rect import tile_name
from ...look.channels import EDITS
from ...maps.world import World
from ...numerics.arrays import Array, TileKey
from ...numerics.polylines import encloses
from .course import Course, Courses, enclose_line, select_touching

DROP_EDITS = "Drop the hand edits"
_EDITED_METRES, _NEAR_CELLS = 0.01, 3


@dataclass(frozen=True)
class Inspection:
    world: World
    find_grids: Callable[[Iterable[TileKey]], Mapping[TileKey, Mapping[str, Array]]]
    """Returns the layers of those of some tiles that are there, and are still grids."""
    locked: Container[TileKey]
    courses: Courses

    def _locate(self, places: Array) -> tuple[Array, Array]:
        """Return the (n, 2) key of each place's tile, and its nearest vertex's column and row."""
        settings = self.world.settings
        tiles = np.column_stack([places.real, -places.imag]) / settings.tile_size
        tiles = tiles.clip(0, np.subtract(self.world.extent, 1e-9))
        return tiles.astype(int), np.rint(tiles % 1 * settings.resolution).astype(int)

    def read_layer(self, name: str, places: Array) -> Array:
        """Return a layer at the nearest vertices; NaN on tiles that are no grids, or not there."""
        (keys, vertices), values = self._locate(places), np.full(len(places), np.nan)
        for key, layers in self.find_grids({*map(tuple, keys.tolist())}).items():
            columns, rows = vertices[own := (keys == key).all(axis=1)].T
            values[own] = layers[name][rows, columns] if name in layers else 0
        return values

    def _find_neighbour(self, course: Course, place: complex, cell: float) -> Course | None:
        """Return the nearest other road, pad or river whose level ground reaches the place."""
        away, at = {}, np.array([place])
        for other in select_touching(self.courses.values(), enclose_line(at, 0)):
            if other.feature != course.feature and other.kind in ("road", "pad", "river"):
                edge = np.abs(other.line - place) - other.get_column("half")
                away[other] = (
                    0 if other.kind == "pad" and encloses(other.feature.line, at)[0] else edge.min()
                )
        reach = _NEAR_CELLS * cell + course.get_column("half").max()
        return min(
            (each for each in away if away[each] < reach), key=away.__getitem__, default=None
        )

    def find_remedy(self, course: Course, place: complex) -> str | None:
        """Return what to do about any lock, hand edit or other feature in a course's way."""
        cell = self.world.settings.tile_size / self.world.settings.resolution
        steps = np.arange(-_NEAR_CELLS, _NEAR_CELLS + 1) * cell
        around = (steps + 1j * steps[:, None]).ravel()
        keys, vertices = self._locate(place + around[np.argsort(np.abs(around))])
        for key in dict.fromkeys(map(tuple, keys.tolist())):
            if key in self.locked:
                return f"Unlock {tile_name(key)}"
            if (layers := self.find_grids([key]).get(key)) is None:
                return f"Lead it round {tile_name(key)}, which is remodelled, or regenerate that"
            columns, rows = vertices[(keys == key).all(axis=1)].T
            edits = layers.get(EDITS)
            if edits is not None and np.abs(edits[rows, columns]).max() > _EDITED_METRES:
                return f"{DROP_EDITS} of {tile_name(key)}"
        if course.kind != "area" and (other := self._find_neighbour(course, place, cell)):
            return f'Give it more room from the {other.kind} "{other.feature.name}"'
        return None
