"""A world's drawn features, with their mirror images, and the lines that they follow."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from itertools import compress
from typing import NamedTuple

import numpy as np

from ..maps.world import World
from ..numerics.arrays import Array
from ..numerics.filters import bilinear_at
from ..numerics.mirror import Flip
from ..numerics.polylines import along, divisions, smoothed, spaced
from ..project.feature_settings import FEATURES, Feature, move_feature
from .symmetry import flips

_MOST_STEPS = 40_000
_UPHILL_METRES = 2  # by which its mouth must lie above its source, for a river to be turned round


class Traced(NamedTuple):
    """Points close together along a feature, and their fractional indices into its own."""

    line: Array
    position: Array


def flipped(world: World, line: Array, flip: Flip) -> Array:
    width, depth = np.multiply(world.extent, world.settings.tile_size)
    x, y = line.real, line.imag
    return (width - x if flip[0] else x) + 1j * (-depth - y if flip[1] else y)


def own_flip(world: World, line: Array) -> Flip | None:
    """Return the flip that takes a line onto itself, end for end, if there is one."""
    own = (f for f in flips(world) if np.allclose(flipped(world, line, f), line[::-1], 0, 0.02))
    return next(own, None)


def images_of(world: World, feature: Feature) -> list[tuple[Feature, Flip]]:
    """Return a feature's images, less those that lie on itself or on each other."""
    found, lines = [], [feature.line]
    for flip in flips(world):
        line = flipped(world, feature.line, flip)
        if not any(np.allclose(np.sort(line), np.sort(each), 0, 0.02) for each in lines):
            # In a mirror, a feature's left is on its right.
            backwards = feature.syntax.is_one_sided and flip[0] != flip[1]
            name = f"{feature.name} (image {len(lines)})"
            found.append((move_feature(feature, name, line, backwards), flip))
            lines.append(line)
    return found


@lru_cache(maxsize=16)
def drawn(world: World, *kinds: str) -> list[Feature]:
    """Return the features of these kinds, each followed by its images."""
    own = (each for each in world.features if each.kind in kinds)
    return [one for each in own for one in (each, *(pair[0] for pair in images_of(world, each)))]


def mark_touching(boxes: Array, box: Array) -> Array:
    """Return a mask of the boxes that meet another. Each is west, east, south and north."""
    west, east, south, north = boxes.reshape(-1, 4).T
    return (west <= box[1]) & (east >= box[0]) & (south <= box[3]) & (north >= box[2])


@lru_cache(maxsize=16)
def _enclose_drawn(world: World, find_reach: Callable[[Feature], float], *kinds: str) -> Array:
    features = drawn(world, *kinds)
    reaches = np.outer([find_reach(each) for each in features], (-1, 1, -1, 1))
    return np.reshape([each.box for each in features], (-1, 4)) + reaches


def find_half_width(feature: Feature) -> float:
    return float(np.max(feature["width"])) / 2


def drawn_near(
    world: World,
    axes: tuple[Array, Array],
    kinds: tuple[str, ...],
    margin: float = 0,
    find_reach: Callable[[Feature], float] = lambda feature: 0,
) -> list[Feature]:
    """Return those of `drawn` that may be within their reach plus `margin` metres of a grid."""
    if not (features := drawn(world, *kinds)):
        return []
    x, y = axes
    box = np.array([x.min() - margin, x.max() + margin, y.min() - margin, y.max() + margin])
    return list(compress(features, mark_touching(_enclose_drawn(world, find_reach, *kinds), box)))


def remove_features(world: World, *kinds: str) -> World:
    """Return the world without its features of these kinds."""
    names = {FEATURES + each.name for each in world.features if each.kind in kinds}
    changes = {k: v for k, v in world.settings.changes.items() if k.rpartition(".")[0] not in names}
    return replace(world, settings=replace(world.settings, changes=changes))


def traced(line: Array, step: float, rounding: float) -> Traced:
    """Return points at most `step` apart, with the corners rounded over `rounding` metres.

    Moving one of the line's points leaves the result as it was away from it.
    """
    lengths = np.abs(np.diff(line))
    step = max(step, lengths.sum() / _MOST_STEPS)
    index = spaced(line, step) if np.median(lengths) < 0.7 * step else divisions(line, step)
    return Traced(smoothed(along(line, index), rounding / step), index)


def fixed_heights(feature: Feature, position: Array) -> Array:
    """Return the heights that the feature's points fix, at the nearest traced points; else NaN."""
    found, own = np.full(len(position), np.nan), np.flatnonzero(np.isfinite(feature.heights))
    nearest = np.rint(np.interp(own, position, np.arange(len(position)))).astype(int)
    found[nearest] = feature.heights[own]
    return found


def run_downhill(world: World, river: Feature) -> Feature:
    """Return a river from its source to its mouth, whichever way it was drawn.

    Its ends are judged by any heights that they fix, and else by the maps.
    """
    ends = river.line[[0, -1]] / world.settings.tile_size
    levels = np.pad(np.maximum(world.level, world.sea), (0, 1), "edge").astype(np.float32)
    painted = bilinear_at(levels, ends.real - 0.5, -ends.imag - 0.5)
    fixed = np.array(river.heights, float)[[0, -1]]
    first, last = fixed if np.isfinite(fixed).all() else painted
    is_uphill = last - first > _UPHILL_METRES * world.settings.landscape_scale
    return move_feature(river, river.name, river.line, True) if is_uphill else river
