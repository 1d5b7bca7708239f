"""A variant's landform: the large shape that its ground must have, before valleys are carved in it.

Carving alone would return each time to the one slope that the rim implies, so all variants would
look alike. Instead `room.py` finds how far the old ground may move, `shapes.py` sets a peak, a
hollow or another shape into that room, and this module joins the shapes of a group's tiles.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...geometry.tile_rect import TileRect
from ...maps.world import World
from ...numerics.arrays import Array, smoothstep
from ...numerics.biharmonic import laplacian
from ...numerics.filters import blur, distances
from ...numerics.mirror import Flip
from ...numerics.noise import derive_seed
from ...numerics.sample_grid import SampleGrid
from ...numerics.splines import spline
from ..blend.blended_maps import BlendedMaps
from ..blend.bounds import find_carvable
from ..blend.drawn_land import find_drawn_lift
from ..drainage.hillslopes import WELL_CARVED
from ..patterns import Noise
from .history import Regeneration
from .room import Site, measure_room
from .shapes import build_shape, place_shape, raise_summit

_DETAIL_TILES = 0.08  # the landform decides what is wider than this, and carving what is narrower
_FLATTENED_SHARE = 0.97  # of the detail, which a flat loses
_LEAST_MEAN_SHARE = 0.3  # of the ground, that must take a landform for there to be one
_LEAST_SHARE = 0.05  # a point that takes less of it is held
_DRAWN_LIFT_SHARE = 0.1  # of the range: ground that drawn ridges and cliffs raise by more is held
_BOLDNESS_EXPONENT = 0.7  # of the variant's strength
_ASKED_BOLDNESS = {"flat": 1.5, "hollow": 1.2}  # these must overcome a broad slope
_WARP, _WARP_TILES = Noise(92, wavelength=0.45), 0.03
_ORDER_SEED, _PLACING_SEED = 91, 93
_SHAPE_CORE = 0.4  # the radius within which a shape outweighs others, as a share of its size
_SHAPE_FADE = 1, 0.75  # the radii at which it has ended, and at which it is still whole
_FREEING_TILES = 0.06  # from held ground, over which the change fades in
_RIBS_LOST_SHARE = 0.1  # of the range: ground that moves this far loses its old detail
_SHAPES_IN_TURN = (
    *("peak", "hollow", "ridge", "spur", "peak", "hollow"),
    *("saddle", "hollow", "peak", "spur", "ridge", "hollow"),
)
"""What "any" gives. High and low take turns, so that each press of Regenerate shows."""


def remove_detail(heights: Array, cell: float) -> Array:
    """Return only the large shape of the heights. One blur alone would also lower summits."""
    blurred = blur(heights, _DETAIL_TILES / cell)
    return blurred + blur(heights - blurred, _DETAIL_TILES / cell)


class Landform(NamedTuple):
    """What a variant's ground should be like, as grids over its vertices."""

    heights: Array
    share: Array  # 0 to 1: how fully the ground follows those heights
    flatness: Array  # 0 to 1: how far it must stay free of gullies

    def impose_shape(self, heights: Array, wanted: Array, cell: float) -> Array:
        """Return the heights with their own detail, and the large shape of the `wanted` ones."""
        return heights + self.share * remove_detail(wanted - heights, cell)

    def flatten(self, heights: Array, wanted: Array) -> Array:
        """Return the heights, moved nearly all the way to the `wanted` ones on a flat."""
        return heights + _FLATTENED_SHARE * self.flatness * (wanted - heights)


def _enlarge(values: Array, coarse: SampleGrid, fine: SampleGrid) -> Array:
    """Return coarse values on the fine grid. They are sharpened first, since the spline blurs."""
    padded = np.pad(values, 2, "reflect", reflect_type="odd")
    return spline(padded - laplacian(padded) / 6, *fine.indices_in(coarse), (-2, -2))


def _choose_shapes(
    world: World, rect: TileRect, regeneration: Regeneration
) -> list[tuple[str, complex, float]]:
    """Return each shape's name, its middle as x + iy, and its size, both in tiles.

    A shape that was asked for spans the whole group. Otherwise each tile gets its own.
    """
    variant, _, core = regeneration
    middles = [complex(x + 0.5, y + 0.5) for x, y in core]
    if variant.shape != "any":
        middle = sum(middles) / len(middles)
        if (math.floor(middle.real), math.floor(middle.imag)) not in core:
            middle = min(middles, key=lambda place: abs(place - middle))
        return [(variant.shape, middle, min(math.sqrt(len(middles)), rect.columns, rect.rows))]
    starts = (derive_seed(world.settings.seed, _ORDER_SEED, *key) for key in core)
    names = (_SHAPES_IN_TURN[(start + variant.number) % len(_SHAPES_IN_TURN)] for start in starts)
    return [(name, middle, 1.0) for name, middle in zip(names, middles, strict=True)]


def find_landform_share(
    world: World, grid: SampleGrid, maps: BlendedMaps, shape: str
) -> Array | None:
    """Return how fully each point takes a landform, or None if too little of the ground does.

    Unless a shape is asked for, types with a form of their own, such as dunes and mesas, take none.
    """
    takes_one = [
        not kind.is_water
        and (shape != "any" or (kind.drainage > WELL_CARVED and not kind.generator.has_edges))
        for kind in world.types
    ]
    share = maps.mix(takes_one) * find_carvable(world, grid)
    return share if shape != "any" or share.mean() > _LEAST_MEAN_SHARE else None


def make_landform(
    world: World,
    regeneration: Regeneration,
    maps: BlendedMaps,
    share: Array,
    site: Site,
    axes: Sequence[Flip],
) -> Landform:
    """Return the variant's landform, which equals the old ground where that is held.

    `share` comes from `find_landform_share`, and `axes` are the symmetries that the site has.
    """
    rect, variant = site.rect, regeneration.variant
    seed, span, fine = variant.make_seed(world.settings), maps.below + maps.above, rect.grid
    held = site.held | (share < _LEAST_SHARE)
    if (lift := find_drawn_lift(world, fine)) is not None:
        held = held | (lift > _DRAWN_LIFT_SHARE * span)
    boldness = max(variant.strength, 1) ** _BOLDNESS_EXPONENT
    boldness *= _ASKED_BOLDNESS.get(variant.shape, 1)
    grid, room = measure_room(world, site._replace(held=held), span, boldness, seed)
    warp = _WARP_TILES * (_WARP.sample(grid, seed, 0) + 1j * _WARP.sample(grid, seed, 1))
    change, flatness, weights = (np.zeros(grid.shape, np.float32) for _ in range(3))
    for number, (name, middle, size) in enumerate(_choose_shapes(world, rect, regeneration)):
        rows, columns = (
            slice(*np.searchsorted(axis, (position - size, position + size)))
            for axis, position in ((grid.y, middle.imag), (grid.x, middle.real))
        )
        near = room.crop(window := (rows, columns))
        placing_seed = derive_seed(seed, _PLACING_SEED, number)
        centre, turn = place_shape(near, name, middle, size, placing_seed, axes)
        heights, flat = build_shape(near, name, centre, turn, warp[window])
        if name in ("peak", "ridge", "saddle"):
            heights = raise_summit(near, heights, near.find_summit(middle, size)[1])
        # Where shapes overlap, the one whose centre is nearest counts most.
        weight = np.exp(-np.minimum((np.abs(near.places - centre) / (_SHAPE_CORE * size)) ** 3, 40))
        fade = smoothstep(*_SHAPE_FADE, np.abs(near.places - middle) / size)
        change[window] += weight * fade * (heights - near.ground)
        flatness[window] += weight * flat
        weights[window] += weight
    weights += 1e-12
    change, flatness = (_enlarge(sums / weights, grid, fine) for sums in (change, flatness))
    from_held = distances(held, rect.resolution // 16 + 1) / rect.resolution
    freedom = smoothstep(0, _FREEING_TILES, from_held)
    freedom *= share * min(variant.strength, 1)
    flatness = freedom * flatness.clip(0, 1)
    # The old ground's ribs and gullies would be carved again, on a slope that they do not suit.
    ribs = site.heights - _enlarge(room.ground, grid, fine)
    moved = freedom * smoothstep(0, _RIBS_LOST_SHARE, np.abs(change) / (span + 1e-3))
    heights = site.heights + freedom * change - np.maximum(flatness, moved) * ribs
    return Landform(heights, share, flatness)
