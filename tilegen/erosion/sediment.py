"""What Erode leaves on the ground, as a grid of six depths in metres, and how that looks."""

import numpy as np

from ..land.rework.rim_fit import ease_towards
from ..look.channels import ERODED, EROSION_MUD, EROSION_ROCK, EROSION_SAND, EROSION_WATER, RUNOFF
from ..numerics.arrays import Array, smoothstep
from ..numerics.filters import blur, cones, grow
from ..project.colors import linear

DEPTHS = 6
RISE, SAND, ROCK, WATER, MUD, GATHERED = range(DEPTHS)
"""How far the ground rose; sand laid down; rock worn away; water that is a colour; mud suspended
in all water; water that has gathered, and is laid as streams and ponds."""
ATTRIBUTES = {SAND: EROSION_SAND, ROCK: EROSION_ROCK, WATER: EROSION_WATER, MUD: EROSION_MUD}
LAYERS = ERODED, *ATTRIBUTES.values(), RUNOFF
"""The name under which each depth is stored."""

SEDIMENT, BARE_ROCK = linear((194, 182, 134)), linear((119, 112, 106))
CLEAR_WATER, MUDDY_WATER = linear((44, 92, 116)), linear((118, 80, 50))
FRESH_ROCK = 0.55
"""The brightness of freshly worn rock, as a share of that of weathered rock."""
# Where each begins to show and covers all: in tile sides, in metres, and as mud / water depth.
SAND_SHOWS, ROCK_SHOWS = (0.001, 0.0045), (0.006, 0.02)
WATER_SHOWS = (0.075, 0.105)
MUD_SHOWS = (0.5, 8.0)
FILM = 0.06
"""Metres of water that never show, with room for rounding. What is deeper has gathered."""
_RIM_BAND = 0.3
"""Tiles over which erosion fades towards ground that may not move."""


def eroded_color(color: Array, rock: Array, sediment: Array, tile_size: float) -> Array:
    """Return the RGBA colour overlaid with dark rock, light sand, then blue or red-brown water."""
    sand, worn, water, mud = (sediment[..., channel, None] for channel in ATTRIBUTES)
    muddy = smoothstep(*MUD_SHOWS, mud / (water + 1e-3))
    for over, share in (
        (rock * FRESH_ROCK, smoothstep(*ROCK_SHOWS, worn / tile_size)),
        (SEDIMENT / 2 + rock, smoothstep(*SAND_SHOWS, sand / tile_size)),
        (CLEAR_WATER + (MUDDY_WATER - CLEAR_WATER) * muddy, smoothstep(*WATER_SHOWS, water)),
    ):
        color = color + (over - color) * (share * np.array([1, 1, 1, 0], np.float32))
    return color


def show_gathered(sediment: Array) -> Array:
    """Return the sediment with all its water as a colour, for a run that is still going on."""
    shown = sediment.copy()
    shown[..., WATER] += shown[..., GATHERED]
    shown[..., GATHERED] = 0
    return shown


def freedom(held: Array, resolution: int, wander: Array) -> Array:
    """Return how freely each vertex may erode: 0 where held, rising to 1 well away from there.

    `wander` is noise that varies the width of the band between, so that it forms no square.
    """
    if not held.any():
        return np.ones(held.shape, np.float32)
    nearness = blur(grow(held, max(resolution // 24, 1)), _RIM_BAND * resolution / 2.4)
    free = smoothstep(0.5, 0.04, nearness * np.exp(0.35 * wander, dtype=np.float32))
    return free * smoothstep(0.45, 0.05, blur(held, max(resolution / 32, 0.8))) * ~held


def removed(sediment: Array, kept: Array, resolution: int) -> Array:
    """Return what stays when erosion is removed: a narrow band along the `kept` ground's rim.

    The band lies only where that rim has sediment, and fades over about a twelfth of a tile.
    """
    rim = kept & sediment.any(axis=-1)
    width = max(resolution // 12, 1)
    nearness = cones(grow(rim).astype(np.float32), 1 / width, width)  # a ring more, for normals
    return sediment * smoothstep(0, 1, nearness)[..., None]


def met(sediment: Array, wanted: Array, held: Array) -> Array:
    """Return the sediment eased towards the wanted depths, which it equals where held."""
    eased = [ease_towards(sediment[..., n], wanted[..., n], held, 1.5) for n in range(DEPTHS)]
    result = np.where(held[..., None], wanted, np.stack(eased, axis=-1))
    np.maximum(result[..., SAND:], 0, out=result[..., SAND:])
    return result


def dried(sediment: Array, moved: Array, tile_size: float) -> Array:
    """Return the sediment without water and mud where the ground has `moved`, in metres.

    They fade out between moves of 0.5% and 2% of the tile size.
    """
    result = sediment.copy()
    result[..., WATER:] *= smoothstep(0.02, 0.005, np.abs(moved) / tile_size)[..., None]
    return result
