"""Lakes' outlines and natural rivers' centre lines, traced from the ground as it stands.

A tile stores no lines, so tracing them lets them follow any later edit. Shores are found by
marching squares. A river's vertex drains to the neighbour with the least `flow` above its own,
unless that one's water is higher.
"""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from ..geometry.tile_rect import TileRect
from ..land.drainage.paths import Paths
from ..land.drainage.stream_lines import StreamLines
from ..look.channels import FLOW, LAKE_DEPTH, RIVER
from ..look.water_surfaces import INLAND
from ..numerics.arrays import Array, TileKey
from ..numerics.contours import outlines
from ..numerics.filters import bilinear_at, grow
from ..numerics.polylines import encloses, lefts
from .source import HEIGHT, Source

_BENDS = 1.2
"""Cells over which a line is smoothed, as it was when its bed was cut."""
_SHORTEST = 4
"""Cells. A shorter branch is only a second thread within one bed."""
_LEVEL_METRES = 0.05
"""By which water may seem to rise from one vertex to the next."""


class Lake(NamedTuple):
    outline: Array
    """(n, 3) in the terrain's space, all at its level."""
    islands: list[Array]
    area: float


class River(NamedTuple):
    points: Array
    """(n, 3) on the water, from the spring down."""
    widths: Array


class Waters:
    """The inland water over some tiles. A line ends, and an outline is cut, where they do."""

    def __init__(self, source: Source, keys: Collection[TileKey]) -> None:
        self._source, world = source, source.world
        self._rect = rect = TileRect.enclosing(keys, world.settings.resolution)
        self._cell = world.settings.tile_size / rect.resolution
        self._ground = self._read(HEIGHT)
        rows, columns = shape = self._ground.shape  # a direct map can end within a tile
        self._own = rect.cover(key for key in keys if source.piece(key))[:rows, :columns]
        self._level = np.full(shape, -np.inf, np.float32)
        for sheet in (source.waters[name] for name in INLAND[::-1] if name in source.waters):
            at = np.rint(sheet.points[:, 1::-1] * (-1, 1) / self._cell).astype(int)
            at -= np.multiply((rect.y, rect.x), rect.resolution)
            within = ((at >= 0) & (at < shape)).all(axis=1)
            self._level[*at[within].T] = sheet.points[within, 2]
        self._lake = (self._read(LAKE_DEPTH) > 0) & (self._level > self._ground) & self._own

    def _read(self, name: str) -> Array:
        return self._source.layer(name, self._rect)[..., 0]

    def _placed(self, places: Array, heights: Array | float) -> Array:
        rect = self._rect
        at = (places + complex(rect.x, rect.y) * rect.resolution) * self._cell
        return np.column_stack([at.real, -at.imag, heights + 0 * at.real])

    def lakes(self) -> list[Lake]:
        """Return the lakes, largest first. A shore is where the ground rises through a level."""
        if not self._lake.any():
            return []
        depth = grow(np.where(self._lake, self._level, np.float32(-1e9))) - self._ground
        depth = np.where(self._lake, self._level - self._ground, -np.abs(depth))
        every = outlines(np.where(self._own, depth, -1e9))
        shores = sorted((each for each in every if each.area > 0), key=lambda each: each.area)
        holes, found = [each for each in every if each.area < 0], []
        for shore in shores:  # smallest first, so that a lake on an island takes its own
            starts = np.array([each.points[0] for each in holes], complex)
            x, y = shore.points.real, shore.points.imag
            own = abs(starts.real - x.mean()) < np.ptp(x)
            own &= abs(starts.imag - y.mean()) < np.ptp(y)
            if own.any():
                own[own] = encloses(shore.points, starts[own])
            islands = [holes[n] for n in np.flatnonzero(own)]
            holes = [holes[n] for n in np.flatnonzero(~own)]
            level = float(np.median(self._level.take(shore.inside)))
            outline, *rest = (self._placed(each.points, level) for each in (shore, *islands))
            area = sum(each.area for each in (shore, *islands)) * self._cell**2
            found.append(Lake(outline, rest, area))
        return found[::-1]

    def _streams(self, area: Array, running: Array, standing: Array) -> StreamLines:
        """Recover the flow: a cell drains to the neighbour with the least area above its own."""
        cells = np.flatnonzero(running | standing)
        cells = cells[np.lexsort((-self._ground.take(cells), area.take(cells)))]
        own, (row, column) = np.arange(len(cells)), np.divmod(cells, area.shape[1])
        number = np.full(np.add(area.shape, 2), -1, np.int32)
        number[row + 1, column + 1] = own
        down, across = np.indices((3, 3)).reshape(2, -1)
        near = number[row[:, None] + down, column[:, None] + across]
        is_larger, level = near > own[:, None], np.maximum(self._level, self._ground).take(cells)
        # Just above a confluence, the other river has the least. It is told by its higher water.
        falls = is_larger & (level[near] < level[:, None] + _LEVEL_METRES)
        may_receive = np.where(falls.any(axis=1, keepdims=True), falls, is_larger)
        onward = np.where(may_receive, near, len(cells)).min(axis=1)
        onward = np.where((onward == len(cells)) | standing.take(cells), own, onward)
        return StreamLines(cells, Paths(onward), area.take(cells), area.shape)

    def _widths(self, cover: Array, places: Array) -> Array:
        """Return the metres from bank to bank, measured square to the line."""
        steps = np.arange(0.125, max(self._rect.resolution / 2, 3), 0.25)
        at = places[:, None, None] + lefts(places)[:, None, None] * np.array([steps, -steps])
        wet = np.logical_and.accumulate(bilinear_at(cover, at.real, at.imag) >= 0.5, axis=-1)
        return np.maximum(wet.sum(axis=(1, 2)) / 4, 1) * self._cell

    def rivers(self) -> list[River]:
        """Return each river from its spring or lake to a larger one, standing water or the edge."""
        world, cover = self._source.world, self._read(RIVER)
        if not cover.any():
            return []
        area = self._read(FLOW) / np.float32(world.settings.tile_size**2)
        stream = (area > 0.999 * world.river_area) & self._own
        standing = stream & (self._lake | (self._ground < world.sea) & (cover < 0.5))
        if not (running := stream & ~standing & (cover > 0.3)).any():
            return []
        lines = self._streams(area, running, standing)
        own, onward = np.arange(len(lines.cells)), lines.paths.receiver
        places = lines.smooth(lines.places, _BENDS).astype(complex)
        # Where a river has no surface, its line lies on the ground.
        level = np.where(np.isfinite(self._level), self._level, self._ground).take(lines.cells)
        level = np.maximum(level, world.sea)
        last = Paths(np.where(lines.donor[onward] == own, onward, own)).take_at_outlet(own)
        order, found = np.argsort(-last, kind="stable"), []
        for branch in np.split(order, np.flatnonzero(np.diff(last[order])) + 1):
            joins = onward[branch[-1]] != branch[-1]
            if len(branch) >= _SHORTEST:
                widths = self._widths(cover, places[branch])
                line = np.append(branch, onward[branch[-1:]]) if joins else branch
                widths = np.append(widths, widths[-1:]) if joins else widths
                if standing.take(lines.cells[line[-1]]):  # which has no banks
                    widths[-1] = widths[-2]
                found.append(River(self._placed(places[line], level[line]), widths))
        return found
