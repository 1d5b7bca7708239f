"""One stroke of the brush that paints a surface on the vertices."""

from bpy.types import Context

from ...errors import InputError
from ...look.channels import TINT
from ...steps import Steps
from ...surfaces.paint import HOLE, NO_HOLE, SurfaceBrush
from ..data.outcome import Outcome, count
from ..terrain.finding import require_terrain
from ..terrain.surface_paint import paint_tiles
from .round_stroke import RoundStroke, add_images


class SurfaceStroke(RoundStroke):
    def __init__(self, context: Context, brush: SurfaceBrush) -> None:
        super().__init__(context, brush)
        self.brush = brush
        tiles = () if brush.surface in (HOLE, NO_HOLE) else require_terrain(context).placed.values()
        if tiles and not any(TINT in tile.mesh.attributes for tile in tiles):
            raise InputError("This terrain's material shows no surfaces. Choose another style.")

    def finish(self, context: Context) -> Steps[Outcome]:
        yield from ()
        surface = self.brush.surface
        changed = paint_tiles(
            require_terrain(context), add_images(self.world, self.shares), surface
        )
        verbs = {None: "Erased paint", HOLE: "Opened the ground", NO_HOLE: "Closed the ground"}
        verb = verbs.get(surface, f"Painted {surface}".replace("_", " "))
        return Outcome(f"{verb} on {count(len(changed))}", self.warnings)
