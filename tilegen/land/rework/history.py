"""The list of variants that each tile has been through, from which its ground can be made again.

A variant is always made from the tile's base, which is its ground before any variant. Regenerate
works on a group of touching tiles. The selected ones are the group's core. If their borders are
regenerated too, the tiles around them join the group as its fringe.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from ...numerics.arrays import TileKey, connected_groups
from ...numerics.noise import derive_seed
from ...project.overrides import overridden, tile_setting
from ...project.settings import Settings


class Wish(NamedTuple):
    """What a user asks of the next variant. The fields mean what `Variant`'s do."""

    shape: str = "any"
    strength: float = 1.0
    skipped: int = 0


class Variant(NamedTuple):
    """One Regenerate of one group of touching tiles, as recorded on one of those tiles."""

    number: int
    x: int
    y: int
    """With `x`, the key of the first tile of the group's core."""
    size: int
    """The number of tiles in the group, fringe included."""
    fringe: bool = False
    """Whether this tile was in the fringe, so that only a band along the core changed."""
    baked: bool = False
    """Whether an Update has made it part of this tile's base, so that it cannot be taken back."""
    shape: str = "any"
    strength: float = 1.0
    skipped: int = 0
    """How many numbers before this one were passed over, and so never stood on the tile."""

    @property
    def identity(self) -> "Variant":
        """The variant with only the fields that are the same on every tile of the group."""
        return self._replace(fringe=False, baked=False)

    @property
    def wish(self) -> Wish:
        return Wish(self.shape, self.strength, self.skipped)

    def make_seed(self, settings: Settings) -> int:
        """Return the seed of this variant's noise, which is the same on all tiles of its group."""
        return derive_seed(settings.seed, self.number, self.x, self.y)


History = tuple[Variant, ...]
"""A tile's variants, oldest first. A run of single-tile ones with one wish lists only its last."""
Histories = Mapping[TileKey, History]


class Regeneration(NamedTuple):
    """A variant together with the group of tiles that it is for."""

    variant: Variant
    tiles: list[TileKey]
    core: list[TileKey]
    """The tiles without the fringe."""


def _find_last_number(history: History) -> int:
    """Return the number of the tile's newest variant, or 0 if it has none."""
    return history[-1].number if history else 0


def find_shown_number(history: History) -> int:
    """Return the variant number that the user sees: the last that was not a fringe, or 0."""
    return _find_last_number(tuple(variant for variant in history if not variant.fringe))


def plan_regeneration(
    histories: Histories, core: Collection[TileKey], wish: Wish
) -> tuple[Regeneration, dict[TileKey, History]]:
    """Return the next variant for the tiles in `histories`, and their histories once it is made."""
    number = max(map(_find_last_number, histories.values())) + 1 + wish.skipped
    variant = Variant(number, *min(core), len(histories), **wish._asdict())
    new_histories = {}
    for key, history in histories.items():
        in_a_run = history and variant.size == history[-1].size == 1 and not history[-1].baked
        in_a_run = in_a_run and history[-1].wish == wish and not wish.skipped
        earlier = history[:-1] if in_a_run else history
        new_histories[key] = (*earlier, variant._replace(fringe=key not in core))
    return Regeneration(variant, sorted(histories), sorted(core)), new_histories


def undo_last_variant(history: History) -> History:
    """Return the history as it was one variant earlier. It must not be empty."""
    earlier, last = history[:-1], history[-1]
    ends_a_run = last.size == 1 and last.number - 1 > _find_last_number(earlier)
    if ends_a_run and not last.skipped:
        return (*earlier, last._replace(number=last.number - 1))
    return earlier


def mark_baked(history: History, state: bool = True) -> History:
    """Return the history with every variant's `baked` flag set to `state`."""
    return tuple(variant._replace(baked=state) for variant in history)


def list_regenerations(histories: Histories) -> list[Regeneration]:
    """Return the regenerations to repeat, in order, to turn the tiles' base into their ground.

    Variants that are baked, or wholly overwritten by the next, are left out.
    """
    in_fringe: dict[Variant, dict[TileKey, bool]] = defaultdict(dict)
    for key, history in histories.items():
        for variant in history:
            if not variant.baked:
                in_fringe[variant.identity][key] = variant.fringe
    needed: list[Regeneration] = []
    for variant, is_fringe in sorted(in_fringe.items(), reverse=True):
        for group in connected_groups(is_fringe):
            core = [key for key in group if not is_fringe[key]]
            following = next((later for later in needed if set(later.tiles) & set(group)), None)
            if core and not (following and set(following.core) >= set(group)):
                needed.insert(0, Regeneration(variant, group, core))
    return needed


def make_project_keys(key: TileKey, variant: Variant) -> dict[str, object]:
    """Return the settings with which a project file asks for this variant of a single tile."""
    wished = {name: getattr(variant, name) for name in ("shape", "strength")}
    unusual = {name: value for name, value in wished.items() if value != getattr(Wish(), name)}
    stated = {"variant": variant.number} | unusual
    return {tile_setting(key, name): value for name, value in stated.items()}


def read_project_histories(settings: Settings) -> dict[TileKey, History]:
    """Return the histories that a project's `variant`, `shape` and `strength` keys ask for."""
    wishes: dict[TileKey, dict[str, Any]] = defaultdict(dict)
    for name in ("shape", "strength"):
        for key, value in overridden(settings.changes, name).items():
            wishes[key][name] = value
    numbers = dict.fromkeys(wishes, 1) | overridden(settings.changes, "variant")
    return {key: (Variant(n, *key, 1, **wishes[key]),) if n else () for key, n in numbers.items()}
