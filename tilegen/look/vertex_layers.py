"""What a tile carries beside its shape: colours, type weights, flow and slope.

Lengths are shares of the tile size or of those in `sizes.py`. While they are mixed, colours are
(channel, row, column), which numpy works through fastest.
"""

from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from ..geometry.symmetry import flips, symmetric
from ..geometry.tile_rect import TileRect
from ..land.blend.kernel import find_share
from ..land.landscape import Land
from ..maps.world import World
from ..numerics.arrays import (
    Array,
    TileKey,
    Window,
    coarsened,
    in_steps,
    saturated,
    smoothstep,
    strips,
)
from ..numerics.filters import blur
from ..numerics.mirror import NO_FLIP, flipped
from ..numerics.noise import derive_seed, fractal
from ..project.colors import linear, to_linear
from . import channels
from .channels import COLOR, ROCK, SLOPE, SOIL, TALUS, TYPE_PREFIX, channel_of
from .ground_colors import BEACH, BED, SAND, mix
from .sizes import look_height, look_size

# What dry patches and wet ground add to a colour, as shares of it.
_DRY, _WET = np.array([[0.16, 0.06, 0.02], [-0.5, -0.34, -0.48]], np.float32)[..., None, None]


def plain_layers(world: World, key: TileKey) -> dict[str, Array]:
    """Return the layers of an unfinished tile, which has its type's colour in the terrain map."""
    kind, ones = world.type_of(key), np.ones((world.settings.resolution + 1,) * 2, np.float32)
    color = ones[..., None] * linear(kind.color)
    soil = color.copy()
    soil[..., 3] = 0
    return {COLOR: color, SOIL: soil, ROCK: color, TYPE_PREFIX + kind.name: ones}


def grey_layers(world: World, heights: Array, normals: Array) -> dict[str, Array]:
    """Return a direct tile's layers: dark at the map's lowest point, white at its highest."""
    low, high = world.height_range
    grey = to_linear(0.15 + 0.85 * np.clip((heights - low) / max(high - low, 1e-9), 0, 1))
    return {COLOR: rgba(np.array([grey] * 3), 1, grey.shape), SLOPE: slope_of(normals)}


def slope_of(normals: Array) -> Array:
    """Return the slope in degrees. A rounded normal's z alone would be 1 on all gentle ground."""
    x, y, z = np.moveaxis(normals, -1, 0)
    return np.degrees(np.arctan2(np.sqrt(x * x + y * y), z))


def rgba(color: Array, alpha: Array | float, shape: tuple[int, ...]) -> Array:
    result = np.empty((*shape, 4), np.float32)
    result[..., 0], result[..., 1], result[..., 2], result[..., 3] = *color, alpha
    return result


def _has_any(weight: Array) -> bool:
    """Return whether any value is not 0. Two corners are tried first, for speed."""
    return bool(weight[0, 0] or weight[-1, -1] or weight.any())


def _cut_out(layers: dict[str, Array], tile: Window) -> dict[str, Array]:
    """Return a tile's part of the layers, leaving out any weight or water that is zero on it."""
    parts = {name: each[tile] for name, each in layers.items()}
    return {name: each for name, each in parts.items() if channel_of(name).always or _has_any(each)}


class _Here(NamedTuple):
    """Compact copies of the part of the land's grids that is being painted."""

    window: Window
    heights: Array
    mottle: Array
    ridge: Array
    """From -1 in gullies to 1 on crests."""
    slope: Array


class Painter:
    """Computes the vertex layers of finished land.

    The fields that reach across tiles are worked out once; colours are then mixed per tile.
    """

    def __init__(self, world: World, land: Land) -> None:
        self.world, self.land, self.settings = world, land, world.settings
        grid, self.height = land.rect.grid, look_height(world)
        seed = derive_seed(world.settings.seed, 31)
        self.mottle = symmetric(world, grid, lambda at: fractal(at, seed, 1.3, 5, 0.8))
        self.smoothed = self._blur(land.heights, 0.035 / grid.cell)
        self.palette = [
            np.array(
                [*linear(kind.ground)[:3], *linear(kind.rock)[:3], kind.rock_slope], np.float32
            )
            for kind in world.types
        ]
        """For each type: its soil and rock colours, and the slope from which rock shows."""
        self._columns_with = {i: each.max(axis=0) > 0 for i, each in land.weights.items()}
        self.wetness: Array | None = None
        self.lakeside: Array | None = None
        if water := land.water:
            stretch = self.settings.tile_size / look_size(world)
            # On tiny tiles, the blurs must still end within the next one.
            area, cell = water.area * stretch**2, grid.cell * max(stretch, 0.25)
            streams = np.sqrt(np.minimum(area, 6)) * smoothstep(0.01, 0.06, area)
            self.wetness = 1 - np.exp(self._blur(streams, 0.03 / cell) * (-0.085 / cell))
            if water.lake_depth.any():
                self.lakeside = self._blur(water.lake_depth > 0, 0.02 / cell)

    @cached_property
    def _talus(self) -> Array:
        """How much steep ground stands close above. Talus is complete from 0.16."""
        heights, cell = self.land.heights, self.land.rect.grid.cell
        step = cell * self.settings.tile_size
        steep = np.empty_like(heights)
        for rows in strips(heights.shape):
            top = max(rows.start - 1, 0)
            down, across = np.gradient(heights[top : rows.stop + 1])
            squared = (down * down + across * across)[rows.start - top : rows.stop - top]
            steep[rows] = smoothstep(0.6, 1.1, squared / (step * step))
        reach = min(0.04 * look_size(self.world) / step, 0.1 / cell)
        near = self._blur(steep, reach)
        above: Array = self._blur(steep * heights, reach) - near * heights
        return above / (reach * step)

    def _setting(self, here: _Here) -> dict[str, Array]:
        """Return what the surfaces need to know of the land around each vertex."""
        whole = {channels.MOISTURE: self.wetness, channels.LAKESIDE: self.lakeside}
        found = {name: each[here.window] for name, each in whole.items() if each is not None}
        found[TALUS] = smoothstep(0, 0.16, self._talus[here.window])
        found |= {channels.MOTTLE: here.mottle, channels.CURVATURE: here.ridge}
        return {name: in_steps(each, 256 if name == TALUS else 16) for name, each in found.items()}

    def _blur(self, values: Array, deviation: float) -> Array:
        """Return a blur that favours no image. A wide one works on blocks from the north-west."""
        if not (own := flips(self.world)):
            return blur(values, deviation)
        each = [flipped(blur(flipped(values, flip), deviation), flip) for flip in (NO_FLIP, *own)]
        # In single precision, the order of the sum would show in the last bit.
        return np.mean(each, axis=0, dtype=np.float64).astype(np.float32)

    def _weights(self, window: Window) -> dict[int, Array]:
        """Return the weights of the types in the window, or {} if some of it has no weight."""
        parts = {
            index: np.ascontiguousarray(self.land.weights[index][window])
            for index, columns in self._columns_with.items()
            if columns[window[1]].any()
        }
        parts = {index: each for index, each in parts.items() if _has_any(each)}
        return parts if parts and np.all(sum(each[::8, ::8] for each in parts.values())) else {}

    def _submerged(self, part: TileRect) -> Array | float:
        """Return the share, 0 to 1, of painted water with a surface, so with no blue ground."""
        if self.land.water or not self.world.inland_water.any():
            return 1.0
        return 1 - find_share(self.world.inland_water, self.world.painted_water, part.grid)

    def _type_colors(self, part: TileRect, mottle: Array, weights: dict[int, Array]) -> Array:
        """Return the palette's seven channels, mixed by the squares of the type weights.

        The shape is (7, rows, columns), or (7, 1, 1) if there is only one entry to mix.
        """
        palette, shares, submerged = [], [], self._submerged(part)
        more = np.exp(mottle) if len(weights) > 1 else None
        for index, weight in weights.items():
            share = np.ones((1, 1), np.float32) if more is None else weight * weight
            # Mottling breaks a smooth fade between types into natural tongues.
            if more is not None and index % 3 != 1:
                share = share * more if index % 3 else share / more
            if self.world.types[index].is_water:
                # Its bed is sand, but up from the water's edge the land beside it takes over.
                palette.append(np.concatenate([SAND[:3], self.palette[index][3:]]))
                shares.append(share * (0.005 * submerged))
                if isinstance(submerged, float):
                    continue
                share = share * (1 - submerged)
            palette.append(self.palette[index])
            shares.append(share)
        if len(palette) == 1:
            return palette[0][:, None, None]
        stacked = np.array(shares, np.float32)
        stacked /= stacked.sum(axis=0)
        return np.einsum("ct,tyx->cyx", np.array(palette).T.copy(), stacked)

    def _beach(self, here: _Here) -> Array | None:
        """Return the cover of sand beside the sea, 0 to 1, or None if there is none."""
        if self.settings.sea_level is None:
            return None
        reach = (here.heights - self.world.sea) / self.height
        reach += 0.0012 * here.mottle + here.slope / 4000
        return smoothstep(BEACH, 0.004, reach) if reach.min() < BEACH else None

    def _lake_bed(self, here: _Here) -> Array | None:
        """Return the cover of lakes' beds and shores, 0 to 1, or None if there is none."""
        if self.lakeside is None or (lakeside := self.lakeside[here.window]).max() <= 0:
            return None
        return smoothstep(0.2, 0.45, lakeside + 0.05 * here.mottle)

    def _soil(self, here: _Here, color: Array) -> Array:
        """Return the soil's colour: paler on crests, darker where wet, and bare on shores."""
        beach, bed = self._beach(here), self._lake_bed(here)
        if beach is not None and beach.min() == 1:
            return SAND[:3, None, None]
        plants = 0.3 + 0.7 * smoothstep(0.9, 1.2, color[1] / (color[0] + 1e-6))
        soil = _DRY * (plants * (here.mottle + 1.5 * here.ridge))
        soil += 1
        soil *= color
        if self.wetness is not None:
            soil *= 1 + _WET * (plants * self.wetness[here.window])
        soil = soil if bed is None else mix(soil, BED, bed)
        return soil if beach is None else mix(soil, SAND, beach)

    def _rock(self, here: _Here, color: Array, weights: dict[int, Array]) -> Array:
        """Return the rock's colour: mottled, lighter on crests, and banded by any strata."""
        rock = -0.3 * _DRY * here.mottle
        rock += 1
        rock *= 1 + 0.33 * here.ridge
        rock *= color
        for index, weight in weights.items():
            if thickness := self.world.types[index].strata:
                phase = here.heights * (2 * np.pi / thickness)
                band = weight * (np.sin(0.37 * phase) + np.sin(0.61 * phase + 1))
                rock *= 1 + band * np.array([0.16, 0.26, 0.3], np.float32)[:, None, None]
        return rock

    def _snow(self, here: _Here, normals: Array) -> Array | None:
        """Return the cover of snow, 0 to 1, or None if the ground is far below the snow level.

        Snow reaches lower in gullies and on slopes that face north.
        """
        line, size = self.settings.snow_level, self.height
        # By more than mottling, facing and gullies can make up.
        if line is None or here.heights.max() < line - 0.5 * size:
            return None
        above = (here.heights - line) / size
        shade = 0 if any(flip[1] for flip in flips(self.world)) else 0.06
        above += 0.025 * here.mottle + shade * normals[..., 1] - 0.08 * here.ridge
        return smoothstep(-0.2, 0.2, above)

    def layers(self, part: TileRect, normals: Array) -> dict[TileKey, dict[str, Array]]:
        """Return each tile's point attributes by name. Several at once spare numpy's overhead."""
        window = self.land.rect.window(part)
        weights = self._weights(window)
        if not weights and len(part.keys) == 1:
            own = int(self.world.type_index[part.y, part.x])
            weights = {own: np.ones_like(self.mottle[window])}
        if weights:
            layers = self._painted(part, normals, weights)
            return {key: _cut_out(layers, part.window(key)) for key in part.keys}
        return {
            key: self.layers(part.tile(key), normals[part.window(key)])[key] for key in part.keys
        }

    def _painted(
        self, part: TileRect, normals: Array, weights: dict[int, Array]
    ) -> dict[str, Array]:
        """Return all layers over the rectangle.

        The soil layer's alpha holds the snow, and the rock layer's the slope from which rock shows,
        as a share of 90 degrees. The colour is the soil's, until the surfaces are laid over it.
        """
        window, slope = self.land.rect.window(part), slope_of(normals)
        heights, size = self.land.heights[window].copy(), self.settings.tile_size
        ridge = saturated((heights - self.smoothed[window]) / np.float32(0.008 * size))
        here = _Here(window, heights, self.mottle[window].clip(-4, 4), ridge, slope)
        types = self._type_colors(part, here.mottle, weights)
        soil, rock = self._soil(here, types[:3]), self._rock(here, types[3:6], weights)
        # Soil washes off crests and gathers in gullies.
        held = 1 - 0.22 * here.ridge
        if self.wetness is not None:
            held = held + 0.25 * self.wetness[window]
        rock_slope, snow = types[6] * held, self._snow(here, normals)
        layers = {
            COLOR: coarsened(rgba(soil, 1, slope.shape)),
            SOIL: coarsened(rgba(soil, 0 if snow is None else snow, slope.shape)),
            ROCK: coarsened(rgba(rock, rock_slope / 90, slope.shape)),
        }
        before: Array | float = 0.0
        for index, total in zip(weights, accumulate(weights.values()), strict=True):
            total = in_steps(total, 256)  # the running sum, so that they still add up to 1
            layers[TYPE_PREFIX + self.world.types[index].name], before = total - before, total
        layers[SLOPE] = coarsened(slope)
        if self.land.water:
            water = self.land.water.part(window)
            layers[channels.FLOW] = water.area * np.float32(size**2)
            layers |= {channels.RIVER: water.river, channels.LAKE_DEPTH: water.lake_depth}
            layers[channels.RIVER_DEPTH] = water.river_depth
        return layers | self._setting(here)
