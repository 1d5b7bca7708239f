"""Drawing land that is not built yet over the scene, which it leaves as it is.

Generate's progress carries a `sight`: first the new record, then each grid as it is solved. It is
made into a draft only if a user is watching, so the core knows nothing of the window, and a script
pays nothing.
"""

import gpu

from ..blender.data.record import TerrainRecord
from ..blender.paint.canvas import place_in_scene
from ..geometry.triangles import grid_quads, halves
from ..land.drainage.carve import RoughGround
from ..land.stage import Stage
from ..look.draft import Draft, whole_draft
from ..numerics.arrays import Array
from .drawing import Plain, Tinted, among_the_scene


def draft_batch(draft: Draft, points: Array) -> Tinted:
    quads = grid_quads(draft.heights.shape)
    quads = quads[draft.colors[..., 3].ravel()[quads].any(axis=1)]
    return Tinted(points, draft.colors, halves(quads))


def draw_in_place_of_ground(batch: Plain | Tinted) -> None:
    with among_the_scene(is_solid=True):
        # Its depth first replaces the old ground's, which may be higher.
        gpu.state.color_mask_set(False, False, False, False)
        for test in ("ALWAYS", "LESS_EQUAL"):
            gpu.state.depth_test_set(test)
            batch.draw()
        gpu.state.color_mask_set(True, True, True, True)
        gpu.state.blend_set("ALPHA")
        batch.draw()


class ComingLand:
    """The picture of what Generate is building."""

    def __init__(self) -> None:
        self._record: TerrainRecord | None = None
        self._shown: tuple[Draft, Array] | None = None
        self._batch: Tinted | None = None

    def take_in(self, sight: object) -> bool:
        """Follow the `sight` of a build's progress. Return whether the picture changed."""
        if isinstance(sight, TerrainRecord):
            is_shaped = sight.stage == Stage.BLUR and not sight.world.direct
            self._record, rough = sight if is_shaped else None, None
        elif isinstance(sight, RoughGround):
            rough = sight
        else:
            return False
        if not (record := self._record) or (rough and not _covers(rough, record)):
            return False
        if not (draft := whole_draft(record.world, rough)):
            return False
        points = place_in_scene(record.world, record.frame, draft.rect, draft.heights)
        self._shown, self._batch = (draft, points), None
        return True

    def draw(self) -> None:
        if self._shown:
            self._batch = self._batch or draft_batch(*self._shown)
            draw_in_place_of_ground(self._batch)


def _covers(rough: RoughGround, record: TerrainRecord) -> bool:
    """Return whether it is of the whole map. Variants and locks carve patches afterwards."""
    grid, world = rough.domain.grid, record.world
    return bool(
        max(grid.x[0], grid.y[0]) <= 0 and grid.x[-1] >= world.columns and grid.y[-1] >= world.rows
    )
