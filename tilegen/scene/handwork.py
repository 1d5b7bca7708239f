"""What the user did to a terrain by hand, in a form that can be carried onto a new one."""

from dataclasses import dataclass, field

import numpy as np

from ..arrays import Array, Key
from ..grids import bilinear
from ..maps.settings import Settings
from ..maps.world import World
from ..surface.seams import MEETING_DISTANCE, Tiles
from ..surface.stages import Stage
from ..surface.variants import History
from .terrain import SceneTerrain


@dataclass
class Handwork:
    level: Array
    """The new world's levels, with those that the user set in a blockout."""
    edits: Tiles = field(default_factory=dict)
    histories: dict[Key, History] = field(default_factory=dict)


def _blockout_edits(old: SceneTerrain, key: Key) -> tuple[float, Array]:
    """How far the tile was raised, as an object or in Edit Mode, and what else was done to it."""
    edits = old.edits(key)
    shift = np.median(edits, axis=(0, 1))
    whole = np.abs(edits - shift).max() < MEETING_DISTANCE
    if whole:
        return float(shift[2]), np.zeros_like(edits)
    return (0.0, edits) if old.move(old.tiles[key]) is None else (float(shift[2]), edits - shift)


def _grey(level: Array, settings: Settings) -> Array:
    return (level - settings.height_offset) / max(settings.height_scale, 1e-9)


def gather_handwork(old: SceneTerrain | None, world: World) -> Handwork:
    handwork = Handwork(world.level.copy())
    if old is None:
        return handwork
    record, new = old.record, world.settings
    lifted = record.world.level - record.painted_level
    steps = np.linspace(0, old.settings.resolution, new.resolution + 1)
    for key, tile in old.tiles.items():
        if record.stage == Stage.BLOCKOUT:
            rise, edits = _blockout_edits(old, key)
            lifted[key[::-1]] += rise
        else:
            edits = old.edits(key)
        if edits.any():
            handwork.edits[key] = bilinear(edits, steps, steps)
        # Under another seed a variant's number would mean another tile.
        if new.seed == old.settings.seed:
            handwork.histories[key] = tile.history
    both = np.s_[: min(world.rows, len(lifted)), : min(world.columns, lifted.shape[1])]
    # Repainting a pixel is the later word on its level.
    as_painted = (
        np.abs(_grey(world.level, new)[both] - _grey(record.painted_level, old.settings)[both])
        < 1e-6
    )
    handwork.level[both] += np.where(as_painted, lifted[both], 0)
    return handwork
