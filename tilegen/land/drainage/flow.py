"""Where water goes on a grid of heights, and sums along its paths."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial

import numpy as np

from ...numerics.arrays import Array
from ...numerics.filters import grow
from ...numerics.mirror import Flip, flipped
from ...numerics.noise import derive_seed, lattice_random
from ...numerics.sample_grid import SampleGrid
from .paths import Paths, number_cells
from .routing import choose_steps, convert_to_offsets, find_spills, reverse_paths

_JITTER_SEED = 11


class Catchment:
    """The cells that flow paths can touch, as a flat list.

    If a fifth or more of the grid is outlets, as with open sea, those not beside land are left out,
    which saves much work.
    """

    def __init__(self, outlets: Array) -> None:
        self.outlets, self.shape = outlets, outlets.shape
        self._listed: Array | None = None
        if np.count_nonzero(outlets) < 0.2 * outlets.size:
            self.cells = np.arange(outlets.size)
        else:
            self._listed = grow(~outlets).ravel()
            self.cells = np.flatnonzero(self._listed)
        self.is_outlet = self.pack(outlets)

    def pack(self, grid: Array) -> Array:
        """Return a grid's values at the listed cells."""
        return grid.ravel() if self._listed is None else grid.ravel()[self._listed]

    def unpack(self, values: Array, elsewhere: Array | None = None) -> Array:
        """Return listed values as a grid. Unlisted cells are taken from `elsewhere`, or are 0."""
        if self._listed is None:
            return values.reshape(self.shape)
        grid = np.zeros(self.shape, values.dtype) if elsewhere is None else elsewhere
        grid = grid.astype(values.dtype, order="C", copy=elsewhere is not None)
        grid.reshape(-1)[self._listed] = values
        return grid

    def make_locator(self) -> Callable[[Array], Array]:
        """Return a function from flat grid indices to positions in the list.

        Its table is twice the size of a grid of heights, so the catchment does not keep it.
        """
        if self._listed is None:
            return np.asarray
        return partial(number_cells(self.cells, self.outlets.size).take, mode="wrap")

    def find_paths(self, heights: Array, jitter: Array) -> Paths:
        """Route every cell to an outlet: downhill, and out of hollows over their lowest saddles.

        `jitter` is a fixed random number for each cell, from 0 to below 1.
        """
        onward = convert_to_offsets(
            self.pack(choose_steps(heights, self.outlets, jitter)), self.shape[1]
        )
        locate = self.make_locator()
        paths = Paths(receiver := locate(self.cells + onward))
        if not (pits := np.flatnonzero((onward == 0) & ~self.is_outlet)).size:
            return paths
        basin = np.zeros(len(receiver), np.int32)  # all that reaches an outlet is basin 0
        basin[pits] = np.arange(1, len(pits) + 1)
        basin = self.unpack(paths.take_at_outlet(basin))
        del paths  # before the next are made
        for cells, into in find_spills(heights, basin, len(pits) + 1):
            reverse_paths(receiver, locate(cells), locate(into))
        return Paths(receiver)

    def measure_steps(self, paths: Paths) -> Array:
        """Return each cell's distance to its receiver, in cells: 1, sqrt(2), or 0 at an outlet."""
        cells = self.cells.astype(np.int32)
        apart = np.abs(cells.take(paths.receiver, mode="wrap") - cells)
        diagonal = (apart > 1) & (apart != self.shape[1])
        return (apart > 0) + diagonal * np.float32(2**0.5 - 1)


class Flow:
    """The operations of `Paths`, taking and returning 2D grids instead of flat lists."""

    def __init__(self, catchment: Catchment, paths: Paths) -> None:
        self._catchment, self._paths, self.outlets = catchment, paths, catchment.outlets

    @classmethod
    def over(cls, heights: Array, outlets: Array, jitter: Array) -> "Flow":
        """Route water over these heights to the outlets."""
        catchment = Catchment(outlets)
        return cls(catchment, catchment.find_paths(heights, jitter))

    @classmethod
    def along(cls, receiver: Array, outlets: Array) -> "Flow":
        """Wrap receivers that are already known, given as flat grid indices."""
        catchment = Catchment(outlets)
        return cls(catchment, Paths(catchment.make_locator()(catchment.pack(receiver))))

    @cached_property
    def receiver(self) -> Array:
        """The flat grid index of the cell that each cell drains to, as a flat array."""
        receiver, cells = np.arange(self.outlets.size), self._catchment.cells
        receiver[cells] = cells.take(self._paths.receiver)
        return receiver

    @cached_property
    def step(self) -> Array:
        """Each cell's distance to its receiver, in cells."""
        return self._catchment.unpack(self._catchment.measure_steps(self._paths))

    def _run_on_grid(self, work: Callable[[Array], Array], values: Array) -> Array:
        return self._catchment.unpack(work(self._catchment.pack(values)), values)

    def take_at_outlet(self, values: Array) -> Array:
        return self._run_on_grid(self._paths.take_at_outlet, values)

    def sum_from_outlet(self, values: Array) -> Array:
        return self._catchment.unpack(self._paths.sum_from_outlet(self._catchment.pack(values)))

    def find_highest_downstream(self, values: Array) -> Array:
        return self._run_on_grid(self._paths.find_highest_downstream, values)

    def end_at(self, ends: Array) -> "Flow":
        """Return the flow with these cells as outlets too."""
        receiver = np.where(ends.ravel(), np.arange(ends.size), self.receiver)
        return Flow.along(receiver, self.outlets | ends)

    def accumulate(self, values: Array) -> Array:
        return self._run_on_grid(self._paths.accumulate, values)

    def restrict_to(self, marked: Array) -> tuple[Array, Paths]:
        """Return the flat grid indices of the marked cells, and the paths within them."""
        listed = np.flatnonzero(self._catchment.pack(marked))
        return self._catchment.cells[listed], self._paths.restrict_to(listed)

    def find_lowest_upstream(self, values: Array, among: Array) -> Array:
        """Replace each marked cell's value by the least on the marked paths that lead to it.

        Other cells keep their values. `among` should mark few cells, since this is slow.
        """
        lowest, (cells, paths) = values.copy(), self.restrict_to(among)
        lowest.put(cells, paths.find_lowest_upstream(values.take(cells)))
        return lowest


def make_jitter(grid: SampleGrid, seed: int) -> Array:
    """Return a random number from 0 to below 1 for each cell, fixed by its world position."""
    columns, rows = (np.rint(axis / grid.cell).astype(np.int64) for axis in (grid.x, grid.y))
    return (lattice_random(columns, rows, derive_seed(seed, _JITTER_SEED)) + 1) * np.float32(0.4999)


def route_water(heights: Array, outlets: Array, grid: SampleGrid, seed: int) -> Flow:
    """Route water over the heights to the outlets. Grids that overlap route it alike."""
    return Flow.over(heights, outlets, make_jitter(grid, seed))


def make_flow_symmetric(flow: Flow, flips: Sequence[Flip]) -> Flow:
    """Return the flow in which each cell drains as the one of its images with the most water does.

    That amount grows with every step, so no path closes on itself. Water on a mirror's axis leaves
    it on the original's side, which is the one that is kept.
    """
    if not flips:
        return flow
    shape, cells = flow.outlets.shape, np.arange(flow.outlets.size)
    rank = flow.accumulate(np.ones(shape)).ravel().astype(np.int64) * len(cells) - cells
    best, receiver = rank, flow.receiver
    images = [flipped(cells.reshape(shape), flip).ravel() for flip in flips]
    for image in images:
        receiver = np.where(rank[image] > best, image[flow.receiver[image]], receiver)
        best = np.maximum(best, rank[image])
    for image in images:
        receiver = np.where(image == cells, np.minimum(receiver, image[receiver]), receiver)
    return Flow.along(np.where(flow.outlets.ravel(), cells, receiver), flow.outlets)


def silt_up(flow: Flow | Paths, heights: Array, rise: Array, dams: Array, silts: Array) -> Array:
    """Fill hollows: return heights raised until each cell is `rise` above its receiver.

    With c the sum of `rise` from the outlet, cell i needs the height c[i] + max(heights[j] - c[j]),
    over the cells j, from i downstream, where `dams` > 0.5. It is raised by the share `silts` (0 to
    1) of what it lacks, and never lowered.
    """
    climb = flow.sum_from_outlet(rise)
    needed = flow.find_highest_downstream(np.where(dams > 0.5, heights - climb, -np.inf)) + climb
    return heights + silts * np.maximum(needed - heights, 0)


def mark_hollows(spill: Array, is_hollow: Array, wanted: Array) -> Array:
    """Return a mask of the hollows that have a cell that is `wanted`.

    All cells of a hollow have exactly the same spill height, so that identifies it.
    """
    marked = is_hollow & wanted
    if (spills := np.unique(spill[marked])).size:
        own = spill[is_hollow]
        marked[is_hollow] = spills.take(spills.searchsorted(own), mode="clip") == own
    return marked


def fill_hollows(flow: Flow, heights: Array, wanted: Array) -> Array:
    """Return how deep each hollow fills, if it has a cell that is `wanted`; else 0."""
    spill = flow.find_highest_downstream(heights)
    return np.where(mark_hollows(spill, spill > heights, wanted), spill - heights, 0)
