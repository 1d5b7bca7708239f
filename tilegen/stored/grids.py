"""A tile's layers as bytes that deflate well, and are the same on any machine.

Each grid becomes 32-bit integers. Each of those is replaced by its difference from the plane
through its three neighbours to the north and west, with the sign moved to the lowest bit. The
bytes are then sorted by significance, so that the high ones make long runs of zeros. Drained areas
are not smooth, but repeat a few values, and so deflate best as they are.

Heights and water keep every bit. Layers that only colour the ground are rounded, in such a way that
rounding them again changes nothing.
"""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from ..erosion.sediment import ATTRIBUTES
from ..files.limits import MAX_METRES, MAX_TYPES
from ..look.channels import (
    BASE,
    BEFORE_VARIANTS,
    EDITS,
    FLOW,
    GENERATED,
    HAND_COLOR,
    LAKE_DEPTH,
    TYPE_PREFIX,
)
from ..numerics.arrays import Array
from .land import Layers

_MOST_METRES = 100 * MAX_METRES
"""No level or place is greater, unless it is damaged. A vertex may be wherever it was moved."""
_MOST_LAYERS = MAX_TYPES + 64
_COMPONENTS = {EDITS: 3, HAND_COLOR: 4}
"""The numbers at each vertex, where they are more than one."""
_SHARE_STEPS = 1024  # of a type's weight
_DEPTH_STEPS = 2**18  # to a tile's side, of erosion's depths: about a millimetre
_UNLESS_SAME_AS = {BASE: GENERATED} | {BEFORE_VARIANTS + name: name for name in (FLOW, LAKE_DEPTH)}


def _find_step(name: str, tile_size: float) -> float | None:
    """Return the step to which a layer is rounded, if it is."""
    if name.startswith(TYPE_PREFIX):
        return 1 / _SHARE_STEPS
    return tile_size / _DEPTH_STEPS if name in ATTRIBUTES.values() else None


def _convert_to_integers(name: str, grid: Array, tile_size: float) -> Array:
    if step := _find_step(name, tile_size):
        return np.rint(grid.astype(float) / step).astype(np.int32)
    return (np.ascontiguousarray(grid, np.float32) + np.float32(0)).view(np.int32)  # no -0


def _convert_to_floats(name: str, numbers: Array, tile_size: float) -> Array:
    if step := _find_step(name, tile_size):
        return (numbers * step).astype(np.float32)
    return numbers.view(np.float32)


def pack_grid(name: str, numbers: Array) -> bytes:
    if name.endswith(FLOW):
        return numbers.astype("<i4").tobytes()
    zero = np.int32(0)
    errors = np.diff(np.diff(numbers, axis=0, prepend=zero), axis=1, prepend=zero)
    folded = (errors << 1 ^ errors >> 31).astype("<i4", order="C")
    return folded.reshape(-1, 1).view(np.uint8).T.tobytes()


def unpack_grid(name: str, data: Array, shape: tuple[int, ...]) -> Array:
    if name.endswith(FLOW):
        return data.view("<i4").reshape(shape).astype(np.int32)
    folded = data.reshape(4, -1).T.copy().view("<u4").reshape(shape)
    errors = (folded >> 1).view(np.int32) ^ -(folded & 1).view(np.int32)
    return errors.cumsum(axis=0, dtype=np.int32).cumsum(axis=1, dtype=np.int32)


def pack_layers(layers: Layers, tile_size: float) -> Iterator[tuple[str, bytes]]:
    """Yield each layer's name and bytes, but for those that are zero or the same as another."""
    numbers = {name: _convert_to_integers(name, layers[name], tile_size) for name in sorted(layers)}
    for name, grid in numbers.items():
        usual = numbers.get(_UNLESS_SAME_AS.get(name, ""), 0)
        if name == GENERATED or (grid != usual).any():
            yield name, pack_grid(name, grid)


def check_numbers(values: ArrayLike, most: float = _MOST_METRES) -> Array:
    """Return stored numbers as an array. Raise ValueError if any is none, or beyond ±`most`."""
    numbers = np.asarray(values)
    if numbers.dtype.kind not in "fi" or not ((-most <= numbers) & (numbers <= most)).all():
        raise ValueError("a number is out of range")
    return numbers


def count_layer_bytes(names: list[str], side: int) -> int:
    if len(names) > _MOST_LAYERS:
        raise ValueError("no tile has so many layers")
    return 4 * side**2 * sum(_COMPONENTS.get(name, 1) for name in names)


def unpack_layers(names: list[str], data: bytes, side: int, tile_size: float) -> dict[str, Array]:
    """Return the layers of a tile with `side` vertices. Raise ValueError for other bytes."""
    layers, start = {}, 0
    for name in names:
        shape = (side, side, _COMPONENTS[name]) if name in _COMPONENTS else (side, side)
        own = np.frombuffer(data, np.uint8, 4 * math.prod(shape), start)
        layers[name] = _convert_to_floats(name, unpack_grid(name, own, shape), tile_size)
        start += own.size
    if start != len(data) or not all(np.isfinite(grid).all() for grid in layers.values()):
        raise ValueError("the grids are not whole")
    return {BASE: layers[GENERATED]} | layers
