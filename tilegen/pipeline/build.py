"""`build`, the one entry that makes finished land. It is all done before a scene is touched."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from ..geometry.normals import height_normals
from ..geometry.seams import Tiles
from ..geometry.symmetry import own_flips, shared_by_images
from ..geometry.tile_rect import TileRect, filled_out
from ..land.blend.blending import DetailSeed
from ..land.blend.uncarved import make_loose_tiles, make_uncarved_land
from ..land.drainage.carve import Boundary, carve_land
from ..land.drainage.surveyed import SurveyedGround
from ..land.landscape import Land
from ..land.rework.history import Histories
from ..land.rework.locks import LockedTiles, bend_to_locks
from ..land.rework.variants import apply_variants, list_repeatable, make_loose_variant
from ..land.stage import Stage
from ..look.vertex_layers import Painter, grey_layers, plain_layers
from ..maps.world import World
from ..numerics.arrays import Array, TileKey, in_steps
from ..steps import Steps

NORMAL_STEPS = 1024
"""Rounding normals to this many steps, about 0.03°, halves the room that they take in a file."""
_STRIP_VERTICES = 34_000
_NO_LOCKS = LockedTiles(), LockedTiles()


@dataclass(frozen=True)
class BuiltTiles:
    """Tiles' heights, from which their normals and vertex layers are computed on demand."""

    world: World
    tiles: Tiles
    land: Land | None = None
    """The same heights as one grid, from Stitch on."""
    is_finished: bool = False

    @classmethod
    def of(cls, world: World, stage: Stage, land: Land) -> "BuiltTiles":
        """Return the tiles of stitched land, as views of its heights."""
        tiles = {key: land.heights[land.rect.window(key)] for key in land.rect.keys}
        return cls(world, tiles, land, stage == Stage.BLUR)

    @cached_property
    def painter(self) -> Painter | None:
        """The painter of finished land, made on first use. None if unfinished or direct."""
        is_painted = self.is_finished and not self.world.direct
        return Painter(self.world, self.land) if self.land and is_painted else None

    def forget_painter(self) -> None:
        """Free the painter's grids, which are as large as the land's own."""
        vars(self).pop("painter", None)

    def _compute_rect_normals(self, part: TileRect) -> Array:
        """Return a rectangle's normals, using one more ring of heights where the land has it."""
        assert self.land
        cell = self.world.settings.tile_size / part.resolution
        rows, columns = self.land.rect.window(part)
        top, left = min(rows.start, 1), min(columns.start, 1)
        on_map = self.land.heights[: self.world.shape[0], : self.world.shape[1]]
        wider = on_map[rows.start - top : rows.stop + 1, columns.start - left : columns.stop + 1]
        inner = np.s_[top : top + part.shape[0], left : left + part.shape[1]]
        normals = height_normals(wider, cell, inner)
        is_rounded = self.is_finished and not self.world.direct
        return in_steps(normals, NORMAL_STEPS) if is_rounded else normals

    def compute_normals(self, key: TileKey) -> Array:
        settings = self.world.settings
        if self.land is None:
            return height_normals(self.tiles[key], settings.tile_size / settings.resolution)
        normals = self._compute_rect_normals(self.land.rect.tile(key))
        return filled_out(normals, settings.resolution + 1)

    def compute_layers(self, key: TileKey, normals: Array) -> dict[str, Array]:
        """Return a tile's point attributes by name."""
        if self.world.direct:
            return grey_layers(self.world, self.tiles[key], normals)
        if not self.painter:
            return plain_layers(self.world, key)
        return self.painter.layers(self.painter.land.rect.tile(key), normals)[key]

    def compute_looks(self) -> Iterator[tuple[TileKey, Array, dict[str, Array]]]:
        """Yield every tile's key, normals and layers."""
        if not (self.painter and self.land):
            for key in self.world.keys:
                yield key, (normals := self.compute_normals(key)), self.compute_layers(key, normals)
            return
        whole = self.land.rect
        step = max(_STRIP_VERTICES // whole.resolution**2, 1)
        # In a strip from north to south, each tile's values lie together in memory.
        for x, y in product(range(whole.columns), range(0, whole.rows, step)):
            rows = min(step, whole.rows - y)
            strip = TileRect(whole.x + x, whole.y + y, 1, rows, whole.resolution)
            normals = self._compute_rect_normals(strip)
            for key, layers in self.painter.layers(strip, normals).items():
                yield key, normals[strip.window(key)], layers


@dataclass(frozen=True)
class BuildResult:
    """The tiles of a build, without and with their variants."""

    base: BuiltTiles
    generated: BuiltTiles
    """The base with the variants fitted in."""

    @property
    def land(self) -> Land:
        """The generated tiles as one grid. They must have reached the Stitch stage."""
        assert self.generated.land
        return self.generated.land


def _build_loose_tiles(world: World, stage: Stage, histories: Histories) -> Steps[BuildResult]:
    """Build the Blockout or Detail stage, whose tiles do not meet yet."""
    base = yield from make_loose_tiles(world, TileRect.of(world), stage, world.settings.seed)
    generated = dict(base)
    for regeneration in list_repeatable(world, histories) if stage == Stage.DETAIL else ():
        generated |= yield from make_loose_variant(world, regeneration)
    return BuildResult(BuiltTiles(world, base), BuiltTiles(world, generated))


def _build_base_land(world: World, stage: Stage, rect: TileRect, boundary: Boundary) -> Steps[Land]:
    """Return the land before locks and variants: a direct map's, carved or uncarved."""
    if world.direct:
        assert world.direct.heights is not None
        return Land(rect, world.direct.heights, {})
    if stage == Stage.BLUR and world.settings.drainage:
        boundary = SurveyedGround(boundary) if world.survey else boundary
        return (yield from carve_land(world, rect, boundary, own_flips(world, rect)))
    return (yield from make_uncarved_land(world, rect, stage, DetailSeed(world.settings.seed)))


def bend_build(
    built: BuildResult, stage: Stage, locks: tuple[LockedTiles, LockedTiles]
) -> Steps[BuildResult]:
    """Return land that was made earlier, bent so that its base and its variants meet the locks."""
    if not (built.base.land and locks[0].keys):
        return built
    world = built.base.world
    base = yield from bend_to_locks(world, stage, built.base.land, locks[0])
    land = base if built.base is built.generated else built.land
    land = yield from bend_to_locks(world, stage, land, locks[1])
    return BuildResult(BuiltTiles.of(world, stage, base), BuiltTiles.of(world, stage, land))


def build(
    world: World,
    stage: Stage = Stage.BLUR,
    histories: Histories | None = None,
    locks: tuple[LockedTiles, LockedTiles] = _NO_LOCKS,
    part: tuple[TileRect, Boundary | None] | None = None,
) -> Steps[BuildResult]:
    """Make a world's land up to a stage, for Generate, `tilegen.build` and batch regions alike.

    `histories` are the tiles' variants. `locks` are what the base and the generated heights must
    meet. `part` is a rectangle of tiles and its boundary, to build in place of the whole map.
    """
    histories = shared_by_images(world, histories or {})
    if stage < Stage.STITCH:
        return (yield from _build_loose_tiles(world, stage, histories))
    rect, boundary = part or (TileRect.of(world), None)
    base_land = yield from _build_base_land(world, stage, rect, boundary or Boundary())
    base_land = base_land.make_symmetric(own_flips(world, rect))
    base_land = yield from bend_to_locks(world, stage, base_land, locks[0])
    land = yield from apply_variants(world, stage, base_land, histories)
    land = yield from bend_to_locks(world, stage, land, locks[1])
    base = BuiltTiles.of(world, stage, base_land)
    return BuildResult(base, base if land is base_land else BuiltTiles.of(world, stage, land))
