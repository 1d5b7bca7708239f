"""Colour that was painted on vertices by hand, kept apart so that it can lie over new colours.

    shown = tilegen's colour * (1 - share) + added

A bold stroke has a share of 1, and so keeps its colour on any ground. A faint one is only added, or
the old ground would show as a halo around it.
"""

import numpy as np

from ..numerics.arrays import Array, clamp_to_unit, smoothstep

_STEPS, _SHIFTS = 1023, np.array([0, 10, 20], np.int32)
_UNPAINTED, _OPAQUE = 0.004, 0.25  # differences between the roots of two linear colours


def pack_colors(colors: Array) -> Array:
    """Return (n, 4) linear colours as one integer each: ten bits of each root, and no alpha."""
    red, green, blue = (np.sqrt(clamp_to_unit(colors.T[:3].copy())) * _STEPS + 0.5).astype(np.int32)
    return red | green << 10 | blue << 20


def unpack_colors(packed: Array) -> Array:
    roots = (packed[:, None] >> _SHIFTS & _STEPS) / _STEPS
    return np.insert(roots**2, 3, 1, axis=1).astype(np.float32)


def lay_over(colors: Array, painted: Array) -> Array:
    """Return (n, 4) colours with painting on top, which is the added colour and then its share."""
    shown = colors.copy()
    shown[:, :3] = np.maximum(colors[:, :3] * (1 - painted[:, 3:]) + painted[:, :3], 0)
    return shown


def find_painting(colors: Array, earlier: Array, shown: Array) -> Array:
    """Return all painting that `shown` has over tilegen's colours, given the `earlier` part."""
    expected, now = lay_over(colors, earlier)[:, :3].clip(0), shown[:, :3].clip(0)
    difference = np.abs(np.sqrt(now) - np.sqrt(expected)).max(axis=1, keepdims=True)
    left = 1 - smoothstep(0, _OPAQUE, difference)
    both = np.hstack([now + left * (earlier[:, :3] - expected), 1 - left * (1 - earlier[:, 3:])])
    return np.where(difference > _UNPAINTED, both, earlier).astype(np.float32)
