"""The surfaces' weights and tint at some vertices, for Blender, baking and engines alike.

Each vertex's result follows from its own attributes and normal alone, so no neighbour is read, and
tiles agree wherever those do. Weights and colours are rounded, which lets a file compress them to a
third. All constants are our own, tuned by eye.
"""

from collections.abc import Callable
from functools import lru_cache, reduce
from typing import Any

import numpy as np

from ..erosion import sediment
from ..look import channels
from ..look.channels import COLOR, SURFACE_PREFIX, TINT, TYPE_PREFIX
from ..look.ground_colors import BEACH, SNOW_SLIDES_AT
from ..look.sizes import look_height
from ..look.vertex_layers import rgba, slope_of
from ..maps.world import World
from ..numerics.arrays import Array, coarsened, in_steps, smoothstep
from ..project.climates import WINTER
from ..project.colors import Color, linear
from ..project.dictionary import TerrainType, has_own_color
from .blend import DAMP, mean_colors
from .catalogue import SURFACES
from .chosen import main_surface
from .paint import PAINT_LAYERS

Reader = Callable[[str], Array | None]
"""Returns a layer by name as (n,), or (n, 4) for a colour; None if it is missing."""
Shares = list[tuple[TerrainType, Any]]
_STEPS = 64
_MIXES = {
    "grass": {"grass": 0.8, "soil": 0.2},
    "forest_floor": {"forest_floor": 0.62, "grass": 0.38},
    "soil": {"soil": 0.48, "gravel": 0.26, "sand": 0.26},
    "gravel": {"gravel": 0.56, "scree": 0.44},
    "mud": {"mud": 0.46, "grass": 0.54},
}
"""What a type's ground is made of, by its `surface`."""
_GREEN = "grass", "forest_floor", "mud"
_UNTINTED = "rock", "scree", "snow"
_PALER, _DARKER = np.array([(0.14, 0.055, 0.03), (0.36, 0.2, 0.36)], np.float32)[..., None]
_RIPE = np.array([[2.7], [1.9], [2]], np.float32)


def ground_style(world: World) -> str | None:
    """Return the style that the ground is drawn in. A direct terrain has none, and no surfaces."""
    return None if world.direct else world.settings.look


@lru_cache(maxsize=256)
def _tint(surface: str, ground: Color) -> Array:
    """Return the factor on a type's own surfaces, and then that on what lies over them."""
    own = (linear(ground) / linear(SURFACES[surface].usual))[:3].clip(0.05, 6)
    return np.concatenate([own, own ** (0 if surface in _GREEN else 0.6)]).astype(np.float32)


class _Layering:
    """Lays surfaces from the top down. Each takes its share of what those over it have left."""

    def __init__(self, count: int) -> None:
        self.left, self.weights = np.ones(count, np.float32), dict[str, Array]()

    def add(self, name: str, weight: Array) -> None:
        self.weights[name] = self.weights[name] + weight if name in self.weights else weight

    def lay(self, share: Array | None, **parts: Any) -> None:
        if share is not None and share.any():
            taken = self.left * share
            self.left = self.left - taken
            for name, part in parts.items():
                self.add(name, taken * part)


def _step(start: float, end: float, values: Array | None) -> Array | None:
    return None if values is None else smoothstep(start, end, values)


def _greatest(*layers: Array | None) -> Array | None:
    own = [each for each in layers if each is not None]
    return reduce(np.maximum, own) if own else None


def _type_shares(world: World, read: Reader, mottle: Array) -> Shares:
    """Return the types that are present, and their shares, which add up to 1."""
    found = ((index, read(TYPE_PREFIX + kind.name)) for index, kind in enumerate(world.types))
    weights = {index: weight for index, weight in found if weight is not None}
    if len(weights) < 2:
        return [(world.types[next(iter(weights), 0)], np.float32(1))]
    # Mottling breaks a smooth fade between types into tongues.
    more = [1 / (grown := np.exp(mottle)), 1, grown]
    shares = {
        index: (weight * weight) * (0.005 if world.types[index].is_water else more[index % 3])
        for index, weight in weights.items()
    }
    total = reduce(np.add, shares.values()) + np.float32(1e-12)
    return [(world.types[index], share / total) for index, share in shares.items()]


def _own_ground(world: World, shares: Shares, ground: _Layering) -> Array:
    """Give what is left to the types' own surfaces. Return their `_tint`, as (6, n) or (6, 1)."""
    tint, left = np.zeros((6, 1), np.float32), ground.left if ground.left.any() else None
    for kind, share in shares:
        surface = main_surface(kind)
        plain = surface in world.textures and not has_own_color(kind, "ground")
        color = SURFACES[surface].usual if kind.is_water or plain else kind.ground
        tint = tint + _tint(surface, color)[:, None] * share
        if left is not None:
            for name, part in _MIXES.get(surface, {surface: 1}).items():
                ground.add(name, left * (share * part))
    return tint


def _measure_frost(world: World, shares: Shares) -> Array | None:
    """Return the share of the ground that winter makes white, or None if there is none."""
    if world.settings.season != WINTER:
        return None
    return np.asarray(sum(share * world.dress_of(kind).climate.snow for kind, share in shares))


def _measure_snow(shares: Shares, snowy: Array) -> Array:
    """Return the share of the ground that is white all year, by its type or by its height."""
    by_type = sum(share for kind, share in shares if main_surface(kind) == "snow")
    return np.maximum(smoothstep(0.3, 0.7, snowy), by_type)


def _lay_worked_ground(ground: _Layering, read: Reader, snow: Array) -> Array | None:
    """Lay pads, yards and fields, as far as they show through snow. Return the ripe share."""
    trodden = 1 - 0.85 * snow
    if (pad := _step(0.3, 0.8, read(channels.PAD))) is not None:
        ground.lay(pad * trodden, road=0.45, soil=0.3, grass=0.25)
    if (yard := read(channels.YARD)) is not None:
        ground.lay(yard * trodden, road=0.25, soil=0.33, grass=0.42)
    if (tilled := read(channels.TILLED)) is not None:
        ground.lay(tilled * (1 - snow), soil=1)
    if (ripe := read(channels.RIPE)) is not None:
        ground.lay(ripe := ripe * (1 - snow), grass=1)
    return ripe


def _weather(world: World, shares: Shares, ground: _Layering, moist: Array) -> Array | None:
    """Bare the green ground as its climates ask. Return their factor on its colour, if any."""
    dresses = [(world.dress_of(kind), share) for kind, share in shares]
    usual = SURFACES["grass"]
    if all(dress.grass == usual.mean and not dress.climate.bare for dress, _ in dresses):
        return None
    green = {name: ground.weights[name] for name in _GREEN[:2] if name in ground.weights}
    factor, parched = np.zeros((3, 1), np.float32), smoothstep(0.7, 0.15, moist)
    for dress, share in dresses:
        climate, shift = dress.climate, (linear(dress.grass)[:3] / usual.color - 1)[:, None]
        factor = factor + share * (1 + shift * (1 - climate.drought * (1 - parched)))
        for name, weight in green.items():
            # Litter and ferns go first, and none stand in snow.
            bare = climate.bare if name == "grass" else max(3 * climate.bare, dress.is_snowy)
            if bare:
                lost = weight * share * np.minimum(bare * (1 if dress.is_snowy else parched), 1)
                ground.add(name, -lost)
                ground.add("soil" if dress.is_snowy else climate.bare_surface, lost)
    return factor


def _wetness(world: World, read: Reader, over_sea: Array, river: Array | None) -> Array | None:
    """Return 0 on dry ground, `DAMP` on banks and shores, and 1 in Erode's puddles."""
    washed = 0.003 * look_height(world)
    shore = smoothstep(washed, 0.35 * washed, over_sea) if over_sea.min() < washed else None
    damp = _greatest(shore, _step(0.15, 0.45, river), _step(0.22, 0.5, read(channels.LAKESIDE)))
    damp = _greatest(damp, _step(0, sediment.FILM, read(channels.RUNOFF)))
    puddle = _step(*sediment.WATER_SHOWS, read(channels.EROSION_WATER))
    if puddle is not None and (pad := read(channels.PAD)) is not None:
        puddle *= smoothstep(0.5, 0.2, pad)
    return _greatest(None if damp is None else DAMP * damp, puddle)


def surface_layers(world: World, read: Reader, heights: Array, normals: Array) -> dict[str, Array]:
    """Return the weights that are not 0, the tint and the colour of (n,) vertices, by name."""
    zeros, size = np.zeros(len(heights), np.float32), world.settings.tile_size
    ground, slope = _Layering(len(heights)), slope_of(normals)
    mottle, ridge, moist, talus = (
        zeros if (own := read(name)) is None else own
        for name in (channels.MOTTLE, channels.CURVATURE, channels.MOISTURE, channels.TALUS)
    )
    soil, rock = read(channels.SOIL), read(channels.ROCK)
    assert soil is not None
    assert rock is not None
    steeper, snowy = slope - 90 * rock[:, 3], soil[:, 3]
    river = _greatest(read(channels.RIVER), read(channels.DRAWN_RIVER))
    over_sea = heights - np.float32(world.sea)
    wet = _wetness(world, read, over_sea, river)

    found = ((name, read(PAINT_LAYERS[name])) for name in SURFACES)
    if paint := {name: each.clip(0, 1) for name, each in found if each is not None}:
        total = sum(paint.values(), zeros + np.float32(1e-12))
        ground.lay(np.minimum(total, 1), **{name: each / total for name, each in paint.items()})
    ground.lay(_step(0.3, 0.62, read(channels.LANE)), road=1)
    shares = _type_shares(world, read, mottle)
    if (frost := _measure_frost(world, shares)) is not None and frost.any():
        # It is blown off crests first, slides off cliffs, and melts where water reaches it.
        drifted = frost + (1 - frost) * (frost > 0) * 0.5 * (0.5 * mottle - ridge)
        drifted = drifted.clip(0, 1) * smoothstep(9, -9, steeper - 2)
        ground.lay(drifted if wet is None else drifted * smoothstep(DAMP, 0.2 * DAMP, wet), snow=1)
    ground.lay(_step(0.5, 0.92, read(channels.ROAD)), road=0.75, soil=0.25)
    ripe = _lay_worked_ground(ground, read, _measure_snow(shares, snowy))
    if ripe is not None and frost is not None:
        ripe = ripe * (1 - frost)
    ground.lay(_step(DAMP, 1, wet), mud=1)
    shows = [(a * size, b * size) for a, b in (sediment.SAND_SHOWS, sediment.ROCK_SHOWS)]
    ground.lay(_step(*shows[0], read(channels.EROSION_SAND)), sand=0.72, soil=0.28)
    ground.lay(_step(*shows[1], read(channels.EROSION_ROCK)), rock=0.6, scree=0.4)
    if snowy.max() > 0.3:
        lying = smoothstep(0.3, 0.7, snowy) * smoothstep(12, -12, slope - SNOW_SLIDES_AT + 4)
        ground.lay(lying, snow=1)
    if is_steep := steeper.max() > -16:
        ground.lay(smoothstep(-11, 11, steeper), rock=1)
    ground.lay(_step(0.08, 0.45, river), gravel=0.6, mud=0.4)
    reach = over_sea / np.float32(look_height(world)) + 0.0012 * mottle + slope / 4000
    if reach.max() < -0.01:  # the open sea's bed, for which the next case would give the same
        ground.lay(zeros + 1, sand=1)
    elif reach.min() < 1.3 * BEACH:
        stony = smoothstep(8, 24, slope + 3 * mottle) * smoothstep(-0.01, 0, reach)
        ground.lay(smoothstep(1.3 * BEACH, 0.003, reach), sand=1 - stony, gravel=stony)
    ground.lay(_step(0.1, 0.45, read(channels.LAKESIDE)), gravel=0.5, mud=0.5)
    if (is_open := ground.left.any()) and (is_steep or talus.any() or snowy.max() > 0.05):
        fallen = 0.75 * talus * smoothstep(8, 24, slope) + 0.3 * smoothstep(-16, 0, steeper)
        ground.lay(np.minimum(fallen + smoothstep(0.05, 0.5, snowy), 0.9), scree=1)
    if is_open:
        bare = mottle * 0.5 + ridge + slope / 40 - 2 * moist
        ground.lay(0.22 * smoothstep(0.3, 2.2, bare), soil=1)
    laid = sum(ground.weights.get(name, 0) for name in _UNTINTED)
    tints = _own_ground(world, shares, ground)
    weathered = _weather(world, shares, ground, moist)

    weights = {name: in_steps(each, _STEPS) for name, each in ground.weights.items()}
    weights = {name: weights[name] for name in SURFACES if name in weights and weights[name].any()}
    untinted = sum(ground.weights.get(name, 0) for name in _UNTINTED)
    # Of the surfaces that take the tint, this share is the types' own ground.
    own = ((ground.left - (untinted - laid)) / (1.0001 - untinted)).clip(0, 1)
    # Plants are paler on crests, and lush where water gathers.
    grown = sum(ground.weights.get(name, 0) for name in _GREEN[:2]) / (1.0001 - untinted)
    dry, lush = (0.3 + 0.7 * grown) * (mottle + 1.5 * ridge), grown * moist
    tint = np.empty((4, len(heights)), np.float32)
    factor = _PALER * dry
    factor += 1
    factor -= _DARKER * lush
    if weathered is not None:
        factor *= 1 + (weathered - 1) * smoothstep(0.1, 0.7, zeros + grown)
    if ripe is not None:  # so that the blades of grass which follow the camera are its stalks
        factor += (_RIPE - factor) * ripe
    np.multiply(tints[3:] + own * (tints[:3] - tints[3:]), factor, out=tint[:3])
    tint[3] = 0 if wet is None else wet
    color = mean_colors(world, ground.weights, tint.T, rock).T
    layers = {SURFACE_PREFIX + name: each for name, each in weights.items()}
    layers[TINT] = coarsened(rgba(tint[:3], tint[3], zeros.shape), 5)
    layers[COLOR] = coarsened(rgba(color, 1, zeros.shape))
    return layers
