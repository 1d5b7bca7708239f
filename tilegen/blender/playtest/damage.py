"""What a test drive does to the ground, held so that it can be kept or discarded."""

import bpy
from bpy.types import Mesh, Object

from ...playtest.drive import Strike
from ...project.playtest_settings import PlaytestSettings
from ...steps import Steps
from ..data import journal
from ..data.outcome import Outcome, count
from ..data.tile import Tile, list_parked
from ..data.transforms import get_unit
from ..terrain.reader import TerrainReader
from ..terrain.refining import get_kept_grids
from ..terrain.terrain import SceneTerrain
from .impact import dent_ground


class Damage:
    """The hits of one test drive, applied to copies of the meshes.

    The original meshes are kept to go back to, since a drive is too long to keep a journal open.
    """

    def __init__(self, terrain: SceneTerrain, settings: PlaytestSettings) -> None:
        self.terrain, self._settings = terrain, settings
        self.ground = TerrainReader(terrain).read_metric_ground()
        self.hits = 0
        self._originals: dict[Object, Mesh] = {}

    def _set_mesh_aside(self, obj: Object) -> None:
        if obj not in self._originals:
            self._originals[obj], obj.data = obj.data, obj.data.copy()

    def strike(self, strike: Strike) -> None:
        """Apply a hit in metres to the meshes, and update the ground that the tank drives on."""
        strike = strike._replace(point=strike.point / get_unit())
        changed = dent_ground(self.terrain, strike, self._settings, self._set_mesh_aside)
        self.hits += bool(changed)
        reader = TerrainReader(self.terrain)
        for obj in changed:
            for tile in [single] if (single := Tile.of(obj)) else list_parked(obj):
                if piece := reader.read_piece(tile.key):
                    self.ground.put(tile.key, piece)

    def discard(self) -> None:
        """Put the original meshes back, and delete the damaged copies."""
        copies = [obj.data for obj in self._originals]
        for obj, original in self._originals.items():
            obj.data = original
        grids = get_kept_grids(copies) - get_kept_grids(self._originals.values())
        bpy.data.batch_remove([*copies, *grids])
        self._originals = {}

    def keep(self) -> Steps[Outcome]:
        """Make the damage permanent. Run it inside `action`, which then renews the scatter."""
        yield from ()
        for obj, original in self._originals.items():
            journal.note_reshaped(obj.data)
            if not original.users:
                name = original.name
                journal.remove([original])
                obj.data.name = name
        journal.on_commit(self._originals.clear)
        return Outcome(f"Kept the damage of {count(self.hits, 'hit')}")
