"""Which tiles two readings of the maps disagree on."""

from dataclasses import dataclass, replace

import numpy as np

from ...generators.volcano import VOLCANO
from ...geometry.drawn import drawn
from ...geometry.tile_rect import TileRect
from ...maps.world import World
from ...numerics.arrays import Array, TileKey, connected_groups, marked_keys
from ...numerics.filters import edge_mask
from ...project.dictionary import TerrainType
from ..blend.drawn_land import NATURAL, footprint
from ..drainage.flow import Flow

_PROBES = 4
"""Points along a tile at which drawn features are compared."""


@dataclass(frozen=True)
class Changes:
    """The tiles that differ between two worlds, by the kind of change."""

    reshaped: frozenset[TileKey]
    """Tiles with another level, dispersion or landform, and new ones."""
    recoloured: frozenset[TileKey]
    removed: frozenset[TileKey]


def _shape(kind: TerrainType) -> object:
    """Return the properties of a type that affect heights, for comparison."""
    own = kind.influence, kind.drainage, kind.softness, kind.strata
    laws = kind.law.name, kind.valley_spacing, kind.rivers, kind.edge
    return kind.name, kind.generator.name, dict(kind.parameters), own, laws


def _look(kind: TerrainType) -> object:
    """Return the properties of a type that affect only colour, material and scatter."""
    own = kind.material, kind.library, kind.texture, kind.texture_size
    return kind.color, kind.ground, kind.rock, kind.rock_slope, kind.surface, own, kind.scatter


def _dress(world: World) -> object:
    textures = {name: own.mark for name, own in world.textures.items()}
    return world.settings.scatter, world.settings.look, textures


def _common(before: World, after: World) -> tuple[slice, slice]:
    return slice(min(before.rows, after.rows)), slice(min(before.columns, after.columns))


def differ_everywhere(before: World, after: World) -> bool:
    """Return whether two worlds differ in something that all of their ground depends on."""
    old, new = (
        (each.direct is None, each.settings.tile_size, each.sea) for each in (before, after)
    )
    # An axis lies in the map's middle, and so moves when the map grows.
    was, now = (
        each.settings.symmetry != "none" and (each.settings.symmetry, each.level.shape)
        for each in (before, after)
    )
    return old != new or was != now


def _redrawn(before: World, after: World) -> Array:
    """Return a mask of the tiles that the two worlds' natural features shape differently."""
    grid = replace(TileRect.of(after), resolution=_PROBES).grid
    apart = np.abs(footprint(before, grid) - footprint(after, grid)).max(axis=0) > 0.1
    return apart[:-1, :-1].reshape(after.rows, _PROBES, -1, _PROBES).any(axis=(1, 3))


def compare(before: World, after: World) -> Changes:
    """Return the tiles that were reshaped, only recoloured, or removed between two worlds."""
    both = _common(before, after)
    shape, look = (
        np.array([[of(old) != of(new) for new in after.types] for old in before.types])[
            before.type_index[both], after.type_index[both]
        ]
        for of in (_shape, _look)
    )
    # A level that was written back to a 16-bit map returns within half a step.
    step = max(0.51 * after.settings.height_scale / 65535, 1e-9)
    reshaped = np.ones(after.level.shape, bool)
    reshaped[both] = shape | (np.abs(after.level[both] - before.level[both]) > step)
    for old, new in ((before.below, after.below), (before.above, after.above)):
        reshaped[both] |= np.abs(old[both] - new[both]) > 1e-6
    tilted = np.abs(after.ramps.corners[both] - before.ramps.corners[both]) > step
    reshaped[both] |= tilted.any(axis=(2, 3))
    if not after.direct and drawn(before, *NATURAL) != drawn(after, *NATURAL):
        reshaped |= _redrawn(before, after)
    if before.direct and after.direct:
        reshaped[both] |= before.direct.checksums[both] != after.direct.checksums[both]
        look = np.full_like(look, before.settings.texture != after.settings.texture)
    elif _dress(before) != _dress(after):
        look[...] = True
    if differ_everywhere(before, after):
        reshaped[...] = True
    removed = np.ones(before.level.shape, bool)
    removed[both] = False
    return Changes(
        *(frozenset(marked_keys(mask)) for mask in (reshaped, look & ~reshaped[both], removed))
    )


def _lake_depths(world: World) -> Array:
    """Return each tile's lake depth in metres, estimated from the painted levels alone."""
    level = world.level.astype(np.float32)
    outlets = edge_mask(level.shape) | (level <= world.sea)
    if outlets.all():
        return np.zeros_like(level)
    return Flow.over(level, outlets, np.full_like(level, 0.5)).highest_downstream(level) - level


def _cones(world: World) -> set[frozenset[TileKey]]:
    """Return the tiles of each painted volcano."""
    masks = (
        world.type_index == n for n, kind in enumerate(world.types) if kind.generator == VOLCANO
    )
    return {frozenset(group) for mask in masks for group in connected_groups(marked_keys(mask))}


def left_for_generate(before: World, after: World, patched: set[TileKey]) -> list[str]:
    """Name the features ("a lake", "a crater") that would change beyond the patched tiles.

    Only a full Generate brings those up to date.
    """
    found, both = [], _common(before, after)
    if after.settings.drainage:
        apart = np.abs(_lake_depths(before)[both] - _lake_depths(after)[both])
        if set(marked_keys(apart > 0.2 * after.below[both] + 1e-3)) - patched:
            found.append("a lake")
    if any(cone - patched for cone in _cones(after) - _cones(before)):
        found.append("a crater")
    return found
