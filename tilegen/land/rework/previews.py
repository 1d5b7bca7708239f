"""The variants that some tiles could get, made for the user to choose from. No tile is changed."""

from dataclasses import dataclass

from ...geometry.seams import Tiles
from ...geometry.tile_rect import assemble
from ...maps.world import World
from ...steps import finish
from ..landscape import Land
from ..stage import Stage
from .history import Histories, Wish, plan_regeneration
from .variants import make_loose_variant, make_variant

_OFFERED_SHAPES = ("peak", "ridge", "saddle", "hollow", "flat", "any")


@dataclass(frozen=True)
class Previews:
    """One group of touching tiles, with all that Regenerate reads of them."""

    world: World
    stage: Stage
    base: Land  # before any variant
    standing: Tiles  # their heights now
    histories: Histories

    @property
    def has_shapes(self) -> bool:
        """Whether a shape can be asked for. Tiles that are not stitched have no rim for one."""
        return self.stage != Stage.DETAIL

    @property
    def limits(self) -> tuple[float, float]:
        """The lowest and highest ground before any variant, to draw all pictures at one scale."""
        heights = self.base.heights[self.base.rect.cover(self.standing)]
        return float(heights.min()), float(heights.max())

    def find_number(self, wish: Wish) -> int:
        """Return the number that the variant for this wish would have."""
        return plan_regeneration(self.histories, list(self.histories), wish)[0].variant.number

    def list_wishes(self, page: int = 0, shape: str = "any", strength: float = 1.0) -> list[Wish]:
        """Return a page of six variants to offer: all of this shape, or for "any", one of each."""
        count = len(_OFFERED_SHAPES)
        shapes = _OFFERED_SHAPES if shape == "any" and self.has_shapes else (shape,) * count
        return [Wish(name, strength, page * count + n) for n, name in enumerate(shapes)]

    def measure_rises(self, land: Land) -> Tiles:
        """Return how far each tile would move, if it became this land."""
        return {key: land.heights[land.rect.window(key)] - e for key, e in self.standing.items()}

    def make_land(self, wish: Wish) -> Land:
        """Return exactly the land that Regenerate would give for this wish."""
        world, base = self.world, self.base
        regeneration, _ = plan_regeneration(self.histories, list(self.histories), wish)
        if self.stage != Stage.DETAIL:
            return finish(make_variant(world, self.stage, base, self.standing, regeneration))
        loose = finish(make_loose_variant(world, regeneration))
        return Land(base.rect, assemble(loose, base.rect), {})
