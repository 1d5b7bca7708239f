"""Making grids symmetric about their middle. The west or north part is the original."""

from collections.abc import Sequence

import numpy as np

from .arrays import Array, smoothstep

Flip = tuple[bool, bool]
"""Whether east and west are swapped, and whether north and south are."""

NO_FLIP = False, False
FLIPS: dict[str, list[Flip]] = {
    "none": [],
    "east_west": [(True, False)],
    "north_south": [(False, True)],
    "both": [(True, False), (False, True), (True, True)],
    "rotate": [(True, True)],
}
"""For each symmetry, the flips that give the images. The third follows from the first two."""


def flipped(values: Array, flip: Flip) -> Array:
    return values[:: -1 if flip[1] else 1, :: -1 if flip[0] else 1]


def copied(values: Array, flips: Sequence[Flip]) -> Array:
    """Return the grid with its original part copied over the images."""
    for flip in flips[:2]:
        source, values = flipped(values, flip), values.copy()
        rows, columns = values.shape[:2]
        east = np.s_[(columns + 1) // 2 :]
        at = np.s_[(rows + 1) // 2 :, :] if flip[1] else np.s_[:, east]
        values[at] = source[at]
        if all(flip) and rows % 2:
            values[rows // 2, east] = source[rows // 2, east]
    return values


def image_share(east: Array, south: Array, flip: Flip, band: float) -> Array:
    """Return the weight of a flip's image, from 0 to 1, at these offsets from the middle.

    It is one half on the axis, so the mix has no slope across a mirror, and so no crease.
    """
    return smoothstep(-band, band, south[:, None] if flip[1] else east[None]).astype(np.float32)


def evened(values: Array, flips: Sequence[Flip], band: float) -> Array:
    """Return the grid made symmetric, by fading into its images within `band` cells of an axis."""
    south, east = (np.arange(count) - (count - 1) / 2 for count in values.shape[:2])
    for flip in flips[:2]:
        share = image_share(east, south, flip, band)[(..., *[None] * (values.ndim - 2))]
        values = values + share * (flipped(values, flip) - values)
    return copied(values, flips)


def rounded(values: Array, flips: Sequence[Flip], deviation: float) -> Array:
    """Return the grid blurred across each mirror's axis, so that no straight crest lies on it."""
    reach = int(3 * deviation) + 1
    taps = np.arange(-reach, reach + 1)
    bell = np.exp(-0.5 * (taps / deviation) ** 2).astype(np.float32)
    for flip in (each for each in flips if not all(each)):
        rows = (values if flip[1] else values.T).copy()
        last = len(rows) - 1
        near = last // 2 + taps[np.abs(taps) <= last // 2]
        around = rows[(near[:, None] + taps).clip(0, last)]
        blurred = np.einsum("t,rtc->rc", bell / bell.sum(), around)
        share = smoothstep(reach, 0, np.abs(near - last / 2))[:, None]
        rows[near] += share * (blurred - rows[near])
        values = np.ascontiguousarray(rows if flip[1] else rows.T)
    return values
