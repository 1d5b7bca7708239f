"""The ground of some tiles while features are graded into it, and the banks that they all use."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from ...look.channels import CLEARANCE, CLEARED
from ...numerics.arrays import Array, clamped, smoothstep, soft_max, soft_min
from ...numerics.polylines import Beside, along, find_window, keep_nearest, nowhere, sweep
from .course import Course

QUAD_DIAGONAL = 1.45
"""In cells, rounded up. A flat bed must be this much wider than what lies on it."""
FAR, NO_FILL = 1e6, 1e4
"""Metres that stand for infinity in sums: a distance out of reach, and a bank far underground."""
_KNEE, _KNEE_GAP = 0.25, 30
"""A bank's top and toe are rounded over this share of the gap between its floor and its ceiling.
The rounding grows more slowly once that gap is about so many metres.
"""


@dataclass(frozen=True)
class Works:
    """Grids over the vertices, which are changed in place. x rises, and y falls."""

    x: Array
    y: Array
    cell: float
    """A quad's side in metres."""
    seed: int
    heights: Array
    variant_rise: Array
    """The metres by which variants have raised the base."""
    eroded: Array
    """The metres by which Erode has raised that."""
    water: Array
    """The water's height at the vertex or at one beside it; -inf elsewhere."""
    firm: Array
    """A mask of what an earlier feature needs to stay exactly as it is."""
    layers: dict[str, Array]
    """The vertex attributes that features write, by name."""

    def crop(self, box: Array) -> Self:
        """Return a view of the part that lies in a box of west, east, south and north."""
        at = find_window(self.x, self.y, box)
        names = "heights", "variant_rise", "eroded", "water", "firm"
        grids: dict[str, Any] = {name: getattr(self, name)[at] for name in names}
        layers = {name: each[at] for name, each in self.layers.items()}
        return replace(self, x=self.x[at[1]], y=self.y[at[0]], layers=layers, **grids)

    @property
    def places(self) -> Array:
        return self.x + 1j * self.y[:, None]

    def shape_ground(self, heights: Array) -> None:
        """Take these heights, except where the ground is firm or holds water."""
        np.copyto(self.heights, heights, "unsafe", where=~self.firm & (self.water == -np.inf))

    def fix_ground(self, where: Array, heights: Array | float) -> None:
        """Give the marked vertices these heights and make them firm, unless they are already."""
        np.copyto(self.heights, heights, "unsafe", where=where & ~self.firm)
        self.firm[where] = True

    def mark_layer(self, name: str, values: Array) -> None:
        """Raise a layer to these values, wherever it is lower."""
        np.maximum(self.layers[name], values, out=self.layers[name], casting="unsafe")

    def clear_scatter(self, beyond: Array) -> None:
        """Keep scatter off a shape, given each vertex's distance outside its edge."""
        self.mark_layer(CLEARED, np.minimum(CLEARANCE - beyond, CLEARANCE + 2 * self.cell))

    def undo_variants(self, share_of_reach: Array) -> Array:
        """Return the heights without the variants near a feature, and with them at its reach.

        Otherwise a variant would leave a road in a deep cutting, or a pad on a tower. What is taken
        out here is not taken out again by the next feature.
        """
        return self._undo(self.variant_rise, share_of_reach)

    def undo_erosion(self, share_of_reach: Array) -> Array:
        """Return the heights without what Erode did near a feature, as `undo_variants` does."""
        return self._undo(self.eroded, share_of_reach)

    def _undo(self, rise: Array, share_of_reach: Array) -> Array:
        undone = rise * smoothstep(1, 0.1, np.minimum(share_of_reach, 1))
        np.subtract(rise, undone, out=rise, casting="unsafe")
        return self.heights - undone

    def keep_cover(self, near: Beside, top: Array, half: Array, reach: Array) -> None:
        """Keep variants from sinking the ground over a line below `top`, or banks beside that."""
        top, half, reach = (along(each, near.position) for each in (top, half, reach))
        cover = top - compute_bank_rise(np.minimum(near.distance, FAR) - half, reach - half, 0.7)
        kept = np.maximum(self.heights, np.minimum(self.heights - self.variant_rise, cover))
        np.add(self.variant_rise, kept - self.heights, out=self.variant_rise, casting="unsafe")
        self.shape_ground(kept)


def compute_bank_rise(distance: Array, reach: Any, slope: float) -> Array:
    """Return how far a bank has risen at this distance. It steepens to end within its reach."""
    distance = clamped(distance, 0, 0.9999 * reach)
    return slope * distance / (1 - np.square(np.square(distance / reach)))


def cut_and_fill(heights: Array, floor: Array, ceiling: Array) -> Array:
    """Return the heights filled up to a floor and cut down to a ceiling, with rounded edges."""
    floor, ceiling = np.maximum(floor, heights - NO_FILL), np.minimum(ceiling, heights + NO_FILL)
    gap = np.maximum(ceiling - floor, 0)
    knee = _KNEE * gap / (1 + gap / _KNEE_GAP)
    graded = soft_min(soft_max(heights, floor, knee), ceiling, knee)
    untouched = (heights > floor + knee) & (heights < ceiling - knee)
    return np.where(untouched, heights, np.where(gap > 0, graded, (floor + ceiling) / 2))


def compute_banks(
    works: Works,
    course: Course,
    half: Array,
    tops: tuple[Array, Array],
    slopes: tuple[Array | float, Array | float],
    tilt: Array | float = 0,
) -> tuple[Beside, Array, Array]:
    """Return where the vertices lie beside a course, and the lowest and highest ground it allows.

    Both banks start `half` metres from the line. The fill falls from the first of the `tops` at the
    first of the `slopes`, and the cut rises from the second at the second. Between the banks, both
    tops rise to the left by `tilt`.
    """
    shape, reach = works.heights.shape, course["reach"]
    nearest, floor, ceiling = nowhere(shape), np.full(shape, -np.inf), np.full(shape, np.inf)
    columns = np.array(np.broadcast_arrays(half, reach - half, *tops, *slopes, tilt), np.float32)
    columns = columns[..., None, None]
    for at, near, run in sweep(works.x, works.y, course.line, reach):
        keep_nearest(nearest, at, near)
        share = near.position - np.arange(run.start, run.start + len(near.position))[:, None, None]
        interpolated = np.diff(columns[:, run], axis=1) * share.astype(np.float32)
        interpolated += columns[:, run][:, :-1]
        edge, room, fill_top, cut_foot, fill_slope, cut_slope, own_tilt = interpolated
        if np.any(tilt):
            lean = own_tilt * np.clip(near.offset, -edge, edge)
            fill_top, cut_foot = fill_top + lean, cut_foot + lean
        rise = compute_bank_rise(near.distance - edge, room, 1)
        rise[np.isinf(near.distance)] = np.inf
        floor[at] = np.maximum(floor[at], (fill_top - fill_slope * rise).max(axis=0))
        ceiling[at] = np.minimum(ceiling[at], (cut_foot + cut_slope * rise).min(axis=0))
    return nearest, floor, ceiling
