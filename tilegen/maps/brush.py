"""What a stroke of the viewport's brush does to the three maps.

Places are in tiles east and south of the map's north-west corner.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ..errors import InputError, suggestion
from ..numerics.arrays import Array, marked_keys
from ..numerics.mirror import FLIPS, copied, flipped
from ..project.dispersion_cell import format_cell
from ..project.overrides import overridden, tile_setting
from ..project.settings import Settings
from .filling import flood_by_sides
from .painted import PaintedMaps, is_paintable
from .painted_water import mark_broad
from .sea import shelf_depth

Place = tuple[float, float]
_WEIGHT_AT_THE_RIM = 0.25
_SHORE, _SEA_BED = 4, -7.5
"""In shelves above the sea: the lowest that fitted land may reach, and a fitted sea's level."""


@dataclass(frozen=True)
class Brush:
    """What to paint. Heights are in metres."""

    mode: str
    """TYPE, DISPERSION, or for the level RAISE, LOWER, SET or SMOOTH."""
    size: int = 1
    """The diameter in tiles."""
    fill: bool = False
    type: str = ""
    level: float = 0
    step: float = 0
    dispersion: tuple[float, float] = (math.nan, math.nan)
    fit_to_sea: bool = True

    @property
    def paints(self) -> str:
        """The name of the value that it paints: "type", "level" or "dispersion"."""
        return self.mode.lower() if self.mode in ("TYPE", "DISPERSION") else "level"


def _smoothed(level: Array) -> Array:
    for _ in range(2):
        wider = np.pad(level, ((1, 1), (0, 0)), "edge")
        level = ((wider[:-2] + 2 * level + wider[2:]) / 4).T
    return level


def _differs(one: Array, other: Array) -> Array:
    same = np.isclose(one, other, rtol=0, atol=1e-6, equal_nan=True)
    return ~same.reshape(*one.shape[:2], -1).all(axis=-1)


@dataclass(frozen=True)
class Painting:
    """The maps after a stroke."""

    maps: PaintedMaps
    settings: Settings
    """Without the overrides that were painted over, or with new ones if the maps take no paint."""
    touched: dict[str, Array]
    """A mask of the tiles that changed, for each of "type", "level" and "dispersion" that did."""
    out_of_range: bool
    """Whether a level was held at black or white."""


class Easel:
    """The maps as a stroke finds them. Its values are those that show, overrides included."""

    def __init__(self, maps: PaintedMaps, settings: Settings, sea: float) -> None:
        self.maps, self.settings, self.sea = maps, settings, sea
        self._flips, own = FLIPS[settings.symmetry], maps.with_overrides(settings)
        self.values = {
            "type": maps.world(settings).type_index,
            "level": copied(own.level, self._flips),
            "dispersion": copied(own.dispersion, self._flips),
        }
        greys = 255 * (maps.level - settings.height_offset) / max(settings.height_scale, 1e-9)
        # A map of 8 bits stays so, since every paint program can edit those.
        whites = 255 if np.abs(greys - np.rint(greys)).max() < 1e-3 else 65535
        self._grey = max(settings.height_scale, 1e-9) / whites * is_paintable(maps, settings)

    def weights(self, brush: Brush, start: Place, end: Place) -> Array:
        """Return how strongly a straight drag covers each tile, images included, from 0 to 1.

        The brush is centred on a tile if its size is odd, and else on a corner.
        """
        rows, columns = self.maps.level.shape
        south, east = np.ogrid[:rows, :columns]
        if brush.fill:
            pressed = (east == math.floor(start[0])) & (south == math.floor(start[1]))
            values = self.values[brush.paints]
            own = flood_by_sides(pressed, ~_differs(values, values[pressed].sum(axis=0))) * 1.0
        else:
            way = np.linspace(start, end, 2 * math.ceil(math.dist(start, end)) + 1)
            middles = np.floor(way) if brush.size % 2 else np.rint(way) - 0.5
            x, y = np.unique(middles, axis=0).T[..., None, None]
            out = ((east - x) ** 2 + (south - y) ** 2).min(axis=0) / (brush.size / 2) ** 2
            own = (out <= 1) * (1 - (1 - _WEIGHT_AT_THE_RIM) * out * (brush.size > 2))
        return np.maximum.reduce([own, *(flipped(own, flip) for flip in self._flips)])

    def _type_index(self, name: str) -> int:
        if name not in (names := [kind.name for kind in self.maps.types]):
            raise InputError(f'There is no type "{name}" to paint. {suggestion(name, names)}')
        return names.index(name)

    def _wanted(self, brush: Brush, weights: Array) -> Array:
        level = self.values["level"]
        if brush.mode in ("RAISE", "LOWER"):
            rise = np.maximum(brush.step * weights, self._grey)
            return level + (rise if brush.mode == "RAISE" else -rise)
        if brush.mode == "SMOOTH":
            return _smoothed(level)
        if brush.mode == "TYPE":
            return np.array(self._type_index(brush.type))
        return np.array(brush.level if brush.mode == "SET" else brush.dispersion)

    def _fitted(self, brush: Brush, under: Array, new: dict[str, Array]) -> dict[str, Array]:
        """Return the values that keep type and level on the same side of the sea's surface."""
        types, level = self.maps.types, new["level"]
        water = np.array([kind.is_water for kind in types])[new["type"]]
        sunken = self.values["level"] <= self.sea
        if brush.paints == "level" and self.maps.type_index is not None:
            dry = next((n for n, kind in enumerate(types) if not kind.is_water), 0)
            return {"type": np.where(water & sunken & (level > self.sea), dry, new["type"])}
        if brush.paints != "type":
            return {}
        shelf, kind = shelf_depth(self.settings.tile_size), types[self._type_index(brush.type)]
        if kind.is_water:  # the map's edge is open sea, and a line of single pixels is a river
            sea = np.pad(sunken, 1, constant_values=True)
            broad = under & (mark_broad(under | sunken) | (under.sum() < 3))
            joined = flood_by_sides(sea, sea | np.pad(broad, 1))[1:-1, 1:-1]
            return {"level": np.where(joined & ~sunken, self.sea + _SEA_BED * shelf, level)}
        below = np.nan_to_num(new["dispersion"][..., 0], nan=kind.dispersion[0])
        is_retyped = new["type"] != self.values["type"]
        flooded = under & (level - below <= self.sea) & (sunken | is_retyped)
        return {"level": np.where(flooded, self.sea + below + _SHORE * shelf, level)}

    def _override(self, new: dict[str, Array]) -> Painting:
        """Return the stroke as overrides, which leave a large map's pixels as they are."""
        touched = {name: at for name in new if (at := _differs(new[name], self.values[name])).any()}
        spell: dict[str, Callable[[Array], object]] = {
            "type": lambda index: self.maps.types[index].name,
            "level": lambda metres: round(float(metres), 2),
            "dispersion": lambda pair: None if np.isnan(pair).all() else format_cell(*pair),
        }
        changes = dict(self.settings.changes) | {
            tile_setting((x, y), name): spell[name](new[name][y, x])
            for name, mask in touched.items()
            for x, y in marked_keys(mask)
        }
        changes = {key: value for key, value in changes.items() if value is not None}
        return Painting(self.maps, replace(self.settings, changes=changes), touched, False)

    def painted(self, brush: Brush, weights: Array) -> Painting:
        """Return the maps after a stroke with these `weights`. It acts on each tile once."""
        under, old, settings = weights > 0, self.values, self.settings
        at = under[..., None] if brush.paints == "dispersion" else under
        new = old | {brush.paints: np.where(at, self._wanted(brush, weights), old[brush.paints])}
        if brush.fit_to_sea and math.isfinite(self.sea):
            new |= self._fitted(brush, under, new)
        if not is_paintable(self.maps, settings):
            return self._override(new)
        asked = new["level"] - settings.height_offset
        moved, held = _differs(new["level"], old["level"]), asked.clip(0, settings.height_scale)
        in_greys = settings.height_offset + np.rint(held / self._grey) * self._grey
        new["level"] = np.where(moved, in_greys, old["level"])
        touched = {name: mask for name in new if (mask := _differs(new[name], old[name])).any()}
        maps = self.maps
        if "level" in touched:
            maps = replace(maps, level=np.where(touched["level"], new["level"], maps.level))
        if "type" in touched:
            kinds = old["type"] if maps.type_index is None else maps.type_index
            maps = replace(maps, type_index=np.where(touched["type"], new["type"], kinds))
        if "dispersion" in touched:
            at = touched["dispersion"][..., None]
            maps = replace(maps, dispersion=np.where(at, new["dispersion"], maps.dispersion))
        covered = {
            tile_setting((x, y), name)
            for name, mask in touched.items()
            for x, y in overridden(settings.changes, name)
            if mask[y : y + 1, x : x + 1].any()
        }
        changes = {key: value for key, value in settings.changes.items() if key not in covered}
        out_of_range = bool((moved & (np.abs(held - asked) > self._grey)).any())
        return Painting(maps, replace(settings, changes=changes), touched, out_of_range)
