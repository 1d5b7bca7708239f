"""Which variants a tile has been through, so that any of them can be made again."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from ...numerics.arrays import TileKey, connected_groups
from ...numerics.noise import derive_seed
from ...project.overrides import overridden, tile_setting
from ...project.settings import Settings


class Wish(NamedTuple):
    """What a user asks of the next variant."""

    shape: str = "any"
    strength: float = 1.0
    skipped: int = 0


class Variant(NamedTuple):
    """One Regenerate of one group of touching tiles, as recorded on one of those tiles."""

    number: int
    x: int
    y: int
    """With `x`, the key of the group's first tile."""
    size: int
    """The number of tiles in the group, fringe included."""
    fringe: bool = False
    """Only a band of this tile changed, beside a tile that was regenerated with its borders."""
    baked: bool = False
    """An Update has made it part of this tile's base, so there is no way back past it."""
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

    def seed(self, settings: Settings) -> int:
        return derive_seed(settings.seed, self.number, self.x, self.y)


History = tuple[Variant, ...]
"""A tile's variants, oldest first. Of a run of like single-tile ones, only the last is listed."""
Histories = Mapping[TileKey, History]


class Round(NamedTuple):
    """A variant with the tiles that it was for."""

    variant: Variant
    tiles: list[TileKey]
    core: list[TileKey]
    """The tiles without the fringe."""


def _number(history: History) -> int:
    return history[-1].number if history else 0


def shown_number(history: History) -> int:
    """Return the variant number that the user sees: the last that was not a fringe, or 0."""
    return _number(tuple(each for each in history if not each.fringe))


def next_round(
    histories: Histories, core: Collection[TileKey], wish: Wish
) -> tuple[Round, dict[TileKey, History]]:
    """Return the next variant for a group of tiles, and their histories once it is applied."""
    number = max(map(_number, histories.values())) + 1 + wish.skipped
    variant = Variant(number, *min(core), len(histories), **wish._asdict())
    later = {}
    for key, history in histories.items():
        in_a_run = history and variant.size == history[-1].size == 1 and not history[-1].baked
        in_a_run = in_a_run and history[-1].wish == wish and not wish.skipped
        later[key] = (
            *history[: -1 if in_a_run else None],
            variant._replace(fringe=key not in core),
        )
    return Round(variant, sorted(histories), sorted(core)), later


def stepped_back(history: History) -> History:
    """Return the history one variant earlier. It must not be empty."""
    *earlier, last = history
    if last.size == 1 and not last.skipped and last.number - 1 > _number(tuple(earlier)):
        earlier.append(last._replace(number=last.number - 1))
    return tuple(earlier)


def baked(history: History, state: bool = True) -> History:
    """Return the history with every variant's `baked` flag set to `state`."""
    return tuple(each._replace(baked=state) for each in history)


def rounds(histories: Histories) -> list[Round]:
    """Return the rounds to replay, in order, to turn the base into these tiles.

    Variants that are baked, or wholly overwritten by the next, are left out.
    """
    members: dict[Variant, dict[TileKey, bool]] = defaultdict(dict)
    for key, history in histories.items():
        for each in history:
            if not each.baked:
                members[each.identity][key] = each.fringe
    needed: list[Round] = []
    for identity, is_fringe in sorted(members.items(), reverse=True):
        for group in connected_groups(is_fringe):
            core = [key for key in group if not is_fringe[key]]
            following = next((r for r in reversed(needed) if set(r.tiles) & set(group)), None)
            if core and not (following and set(following.core) >= set(group)):
                needed.append(Round(identity, group, core))
    return needed[::-1]


def project_keys(key: TileKey, variant: Variant) -> dict[str, object]:
    """Return the keys with which a project asks for a single tile's variant."""
    wished = {name: getattr(variant, name) for name in ("shape", "strength")}
    stated = {name: value for name, value in wished.items() if value != getattr(Wish(), name)}
    return {
        tile_setting(key, name): v for name, v in ({"variant": variant.number} | stated).items()
    }


def project_histories(settings: Settings) -> dict[TileKey, History]:
    """Return the histories that a project's `variant`, `shape` and `strength` keys ask for."""
    wishes: dict[TileKey, dict[str, Any]] = defaultdict(dict)
    for name in ("shape", "strength"):
        for key, value in overridden(settings.changes, name).items():
            wishes[key][name] = value
    numbers = dict.fromkeys(wishes, 1) | overridden(settings.changes, "variant")
    return {key: (Variant(n, *key, 1, **wishes[key]),) if n else () for key, n in numbers.items()}
