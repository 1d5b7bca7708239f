"""The variants that some tiles could get, made without changing the tiles."""

from dataclasses import dataclass

from ...geometry.seams import Tiles
from ...geometry.tile_rect import assemble
from ...maps.world import World
from ...steps import finish
from ..landscape import Land
from ..stage import Stage
from .history import Histories, Wish, next_round
from .variants import vary, vary_loose

_OFFERED = ("peak", "ridge", "saddle", "hollow", "flat", "any")


@dataclass(frozen=True)
class Previews:
    """One group of touching tiles, with all that Regenerate reads of them."""

    world: World
    stage: Stage
    base: Land
    standing: Tiles
    histories: Histories

    @property
    def has_shapes(self) -> bool:
        return self.stage != Stage.DETAIL

    @property
    def limits(self) -> tuple[float, float]:
        """The lowest and highest ground before any variant."""
        heights = self.base.heights[self.base.rect.cover(self.standing)]
        return float(heights.min()), float(heights.max())

    def number(self, wish: Wish) -> int:
        return next_round(self.histories, list(self.histories), wish)[0].variant.number

    def wishes(self, page: int = 0, shape: str = "any", strength: float = 1.0) -> list[Wish]:
        """Return a page of six variants to offer: of the shape, or else one of each."""
        shapes = _OFFERED if shape == "any" and self.has_shapes else (shape,) * len(_OFFERED)
        return [Wish(each, strength, page * len(shapes) + n) for n, each in enumerate(shapes)]

    def land(self, wish: Wish) -> Land:
        """Return exactly the land that Regenerate would give for this wish."""
        turn, _ = next_round(self.histories, list(self.histories), wish)
        if self.stage != Stage.DETAIL:
            return finish(vary(self.world, self.stage, self.base, self.standing, turn))
        loose = finish(vary_loose(self.world, turn))
        return Land(self.base.rect, assemble(loose, self.base.rect), {})
