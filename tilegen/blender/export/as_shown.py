"""What constraints, and the modifiers of joined tiles, add to the ground that is exported."""

from collections.abc import Iterable

import bpy
import numpy as np

from ...export.job import tile_names
from ...geometry.tile_rect import tile_centre
from ...numerics.arrays import Array, TileKey, translation
from ...query.tile_meshes import TileMesh
from ..data.mesh import write_points
from ..data.outcome import list_names
from ..data.transforms import get_matrix, get_shown_matrix, is_same_place, place
from ..terrain.evaluated_mesh import cut_into_pieces, is_modified
from ..terrain.reader import TerrainReader


def find_constrained_frame(
    reader: TerrainReader, keys: Iterable[TileKey]
) -> tuple[Array, list[str]]:
    """Return the terrain's frame as its tiles' own constraints move it, if they agree."""
    frame, holders = reader.terrain.frame, list({reader.holders[key] for key in keys})
    moves = np.array([get_shown_matrix(obj) @ np.linalg.pinv(get_matrix(obj)) for obj in holders])
    moved = [obj for obj in holders if not is_same_place(get_shown_matrix(obj), get_matrix(obj))]
    if not moved:
        return frame, []
    if np.allclose(moves, moves[0], atol=1e-2):
        return moves[0] @ frame, []
    return frame, [f"Constraints move {list_names(moved)} apart, and the export leaves them out"]


class ModifiedParts:
    """Reads the tiles, each joined one under the modifiers that it had as a tile."""

    def __init__(self, reader: TerrainReader) -> None:
        self._reader = reader
        self._modified = {k: t.obj for k, t in reader.terrain.parked.items() if is_modified(t.obj)}
        self._pieces: dict[TileKey, TileMesh | None] = {}

    def _evaluate_tile(self, key: TileKey) -> TileMesh | None:
        terrain, copy = self._reader.terrain, self._modified[key].copy()
        copy.data, centre = copy.data.copy(), tile_centre(key, terrain.settings.tile_size)
        try:
            write_points(copy.data, self._reader.read_points(key) - centre)
            place(copy, terrain.frame @ translation(centre))
            return cut_into_pieces(copy, [key], terrain).get(key)
        finally:
            bpy.data.batch_remove([copy, copy.data])

    def read_piece(self, key: TileKey) -> TileMesh | None:
        piece = self._reader.read_piece(key)
        if not (piece and piece.is_grid and key in self._modified):
            return piece
        if key not in self._pieces:
            self._pieces[key] = self._evaluate_tile(key)
        return self._pieces[key]

    def list_warnings(self, keys: Iterable[TileKey]) -> list[str]:
        """Name the tiles whose modifiers cannot be applied, since their join was remodelled."""
        left = [key for key in keys if key in self._modified and key not in self._pieces]
        reason = "Joined and remodelled, so without their own modifiers"
        return [f"{reason}: {tile_names(left)}"] if left else []
