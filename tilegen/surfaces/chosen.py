"""A world's surfaces and their textures: the user's where `look.textures` has them, else ours."""

from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..maps.texture_folder import read_map
from ..maps.world import World
from ..numerics.arrays import Array
from ..project.dictionary import TerrainType, has_own_color
from .catalogue import SURFACES, Surface
from .textures import TextureSet, drawn_texture, packed, slopes_of

_MOST_PIXELS = 2048
"""Along a side. A larger texture is reduced, since all are packed into the .blend."""
_HEIGHT_CHANNELS = {"height": 0, "ord": 2, "dpr": 0, "bump": 0}
_ROUGHNESS_CHANNELS = {"roughness": 0, "ord": 1, "orm": 1, "dpr": 1, "gloss": 0}
_TELLING = 0.1  # a correlation


def main_surface(kind: TerrainType) -> str:
    """Return what a type's gentle ground is made of: as it says, or else by its colour."""
    if kind.surface != "auto":
        return kind.surface
    red, green, blue = kind.ground
    if kind.is_water:
        return "sand"
    if green > max(red, blue + 10):
        return "grass"
    if red - blue < 25:
        return "snow" if green > 200 else "gravel"
    return "sand" if green > 150 else "soil"


def surfaces_of(world: World) -> Mapping[str, Surface]:
    """Return the ten surfaces with this world's sizes and mean colours. It reads no file."""
    surfaces = dict(SURFACES)
    for name, own in world.textures.items():
        usual = SURFACES[name]
        kinds = (kind for kind in world.types if usual.stony or main_surface(kind) == name)
        asked = any(has_own_color(k, "rock" if usual.stony else "ground") for k in kinds)
        size = own.size or usual.size
        surfaces[name] = usual._replace(
            size=size,
            relief=usual.relief * size / usual.size,
            mean=own.mean,
            tinted=usual.tinted and asked,
            own=own,
        )
    return surfaces


def squared(values: Array, side: int) -> Array:
    """Repeat (channels, rows, columns) until it is about square, and average it to this side."""
    longer = max(values.shape[1:])
    for axis in (1, 2):
        count = values.shape[axis] * round(longer / values.shape[axis])
        if count != values.shape[axis]:
            values = values.take(np.arange(count), axis, mode="wrap")
        if count != side:
            starts = np.arange(side) * count // side
            counts = np.maximum(np.diff(starts, append=count), 1).astype(np.float32)
            values = np.add.reduceat(values, starts, axis) / np.expand_dims(counts, 2 - axis)
    return values


def _correlate(one: Array, other: Array) -> float:
    one, other = one - one.mean(), other - other.mean()
    return float((one * other).mean() / (one.std() * other.std() + 1e-12))


def _is_green_down(right: Array, down: Array, by_height: Array) -> bool:
    """Return whether slopes that were read from a normal map with green up are DirectX's.

    A height map tells. Without one, the slopes of any real relief do: going right and then down
    must lead as high as going down and then right.
    """
    if abs(agreement := _correlate(down, by_height)) > _TELLING:
        return agreement < 0
    one, other = np.gradient(right, axis=0), np.gradient(down, axis=1)
    return _correlate(one, other) < -_TELLING


@lru_cache(maxsize=1)
def _own_texture(surface: Surface) -> TextureSet:
    assert surface.own
    paths = {role: Path(name) for role, name in surface.own.files}
    color = read_map(paths["color"], is_color=True)
    side = min(max(color.shape[1:]), _MOST_PIXELS)

    def read(role: str) -> Array:
        return np.broadcast_to(squared(read_map(paths[role]), side), (3, side, side))

    height, roughness = (np.full((side, side), e, np.float32) for e in (0.5, surface.roughness))
    if role := next((each for each in _HEIGHT_CHANNELS if each in paths), ""):
        # Makers scale heights as they please, and blending needs all about one half.
        raw = read(role)[_HEIGHT_CHANNELS[role]]
        height = (0.5 + (raw - raw.mean()) * (0.15 / max(raw.std(), 0.004))).clip(0, 1)
    if role := next((each for each in _ROUGHNESS_CHANNELS if each in paths), ""):
        raw = read(role)[_ROUGHNESS_CHANNELS[role]]
        roughness = 1 - raw if role == "gloss" else raw
    slopes = slopes_of(height, surface)
    if role := next((each for each in paths if each.startswith("normal")), ""):
        x, y, z = read(role) - np.float32(0.5)
        if max(abs(x.mean()), abs(y.mean())) > 0.25 or z.mean() < 0.1:
            raise InputError(
                f"{paths[role]}: this is not a tangent-space normal map, which is mostly light "
                "blue. Export it as one, or move it out."
            )
        right, down = -x / (z := np.maximum(z, 0.02)), y / z
        is_down = role == "normal_dx" or (
            role == "normal" and _is_green_down(right, down, slopes[1])
        )
        slopes = right, -down if is_down else down
    return packed(np.broadcast_to(squared(color, side), (3, side, side)), height, slopes, roughness)


def texture_set(surface: Surface) -> TextureSet:
    """Return the square pictures of one of `surfaces_of` a world. The user's must be readable."""
    return _own_texture(surface) if surface.own else drawn_texture(surface)
