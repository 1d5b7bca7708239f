"""The baked colour of a rectangle of tiles, and the UVs that lead to it."""

import numpy as np

from ..geometry.tile_rect import TileRect
from ..numerics.arrays import Array
from ..query.tile_meshes import lattice
from ..steps import Steps
from .bake import bake
from .job import Job
from .mesh_data import ExportMaterial

MAX_TEXTURE = 8192


class ChunkTexture:
    """A chunk's colour texture.

    Its outermost pixels lie on the chunk's edges, so that neighbours show the same there.
    """

    def __init__(self, job: Job, rect: TileRect) -> None:
        self._job, self.rect = job, rect
        x, y = lattice(rect, job.source.world)
        size = job.source.world.settings.tile_size
        self._low, self._high = np.array([[x[0], -y[0]], [x[-1], -y[-1]]]) / size
        self._cell = 1 / (job.settings.texture or 2 * rect.resolution)
        wanted = (self._high - self._low) / self._cell
        self._size = np.clip(2 ** np.round(np.log2(wanted)), 4, MAX_TEXTURE).astype(int)

    def painted(self, name: str, level: int) -> Steps[ExportMaterial]:
        """Bake the export material of a level of detail. Each level halves the texture's sides."""
        counts = np.maximum(self._size >> level, 4)
        x, y = (np.linspace(*each) for each in zip(self._low, self._high, counts, strict=True))
        cell = max(self._cell, (self._high - self._low).max() / MAX_TEXTURE) * 2**level
        pixels = yield from bake(self._job.source, self.rect, x, y, cell)
        return ExportMaterial(name, pixels=pixels)

    def shares(self, places: Array) -> Array:
        """Convert places on the map, in tiles, to shares of the way east and south."""
        return (places - self._low) / (self._high - self._low)

    def uvs(self, places: Array, paint: ExportMaterial) -> Array:
        """Convert places on the map, in tiles, to UVs that end at the outer pixels' centres."""
        assert paint.pixels is not None
        counts = np.array(paint.pixels.shape[1::-1])
        return (self.shares(places) * (counts - 1) + 0.5) / counts
