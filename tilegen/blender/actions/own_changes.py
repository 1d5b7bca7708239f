"""Laying a terrain's unsaved changes over a project that someone else has changed meanwhile."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from bpy.types import ID

from ...errors import InputError, listed
from ...maps.readers import Readers
from ...maps.reading import read_painted
from ...maps.text_editing import are_close
from ...maps.writing import MAP_NAMES, MAP_VALUES, is_unfiled, map_contents
from ...project.comparing import describe_project, list_differences, name_part
from ...project.feature_settings import FEATURES
from ...project.settings import PROJECT_FILE, SAVED_LAND, Settings
from ...steps import Steps
from ...stored.encoding import Files
from ...stored.land import StoredLand
from ...stored.projects import decode_and_mend
from ...stored.work import Work, is_same_work
from ..data import journal
from ..project.keeping import keep_maps
from ..project.open_maps import read_maps, read_texts
from ..project.saved_state import SavedState, compute_digests

Values = Mapping[str, Any]


def keep_own_values(ours: Values, theirs: Values, last: Values) -> tuple[dict[str, Any], list[str]]:
    """Return the project's values with what we set, changed or removed since the `last` ones.

    Also return the names of that. The land that is kept was made for those values. Of a feature
    that both changed, the project's counts, and loading hides the other.
    """
    folder = Path(theirs[PROJECT_FILE]).parent
    mine, other = (describe_project(each, folder) for each in (ours, theirs))
    own = list_differences(mine, other) & list_differences(mine, dict(last))
    own -= {name for name in list_differences(other, dict(last)) if name.startswith(FEATURES)}
    own -= {*MAP_NAMES, SAVED_LAND}
    values = {key: value for key, value in theirs.items() if name_part(key) not in own}
    values |= {key: value for key, value in ours.items() if name_part(key) in own}
    return values, sorted(own)


def carry_painting(owner: ID, ours: Values, theirs: Values, last: Values) -> dict[str, Any]:
    """Repeat our painting on the maps that we began without a file, and the project now has too.

    Return the project's values, which name any map that had to be replaced for that.
    """
    project = Path(theirs[PROJECT_FILE])
    keys = [
        k for k in MAP_NAMES if is_unfiled(ours.get(k, "")) and not is_unfiled(theirs.get(k, ""))
    ]
    if not (keys and last and ours.get(PROJECT_FILE) == theirs[PROJECT_FILE]):
        return dict(theirs)
    before = {key: str(project.parent / last[key]) if last.get(key) else "" for key in keys}
    settings, own = Settings.from_keys(theirs), Settings.from_keys(ours)
    base, mine = (read_maps(owner, Settings.from_keys({**ours, **each})) for each in (before, {}))
    other = read_painted(settings, Readers())
    numbers = {kind.name: number for number, kind in enumerate(other.types)}
    if other.level.shape != mine.level.shape or any(k.name not in numbers for k in mine.types):
        raise InputError(
            f"{project}: its maps have another size or other types than your painting, so the two "
            "cannot be joined. Save yours under another name, and load this one without them."
        )
    old_types, types = (each.find_types(own) for each in (base, mine))
    renumbered = np.array([numbers[kind.name] for kind in mine.types])[types]
    is_same_spread = are_close(mine.dispersion, base.dispersion).all(axis=-1, keepdims=True)
    both = replace(
        other,
        level=np.where(are_close(mine.level, base.level), other.level, mine.level),
        type_index=np.where(types == old_types, other.find_types(settings), renumbered),
        dispersion=np.where(is_same_spread, other.dispersion, mine.dispersion),
    )
    names = [MAP_VALUES[key] for key in keys]
    return keep_maps(
        owner, theirs, map_contents(both, settings, names, read_texts(owner, settings))
    )


def choose_own_files(changed: set[str], work: Work, theirs: Files, state: SavedState) -> set[str]:
    """Return those of our `changed` files that are to replace the project's.

    Where both changed a tile, ours yields unless we worked on it. It may only have followed the
    pixels that came with their version, and our own pixels are followed again.
    """
    digests = compute_digests(theirs)
    tiles = (name for name in changed & theirs.keys() if name.startswith("tile_"))
    clashes = {name for name in tiles if digests[name] != state.files.get(name)}
    rebuilt = {n for n in clashes if is_same_work(work.get(n, ()), state.work.get(n, ()))}
    if worked := sorted(name.removesuffix(".gz") for name in clashes - rebuilt):
        journal.warn(f"Changed in the project too, and kept as you have them: {listed(worked, 5)}")
    return changed - rebuilt


def merge_land(ours: Files, kept: set[str], theirs: Files, path: Path) -> Steps[StoredLand]:
    """Return the project's land with our `kept` files in place of its own."""
    try:
        return (yield from decode_and_mend(ours | theirs | {n: ours[n] for n in kept}, path, []))
    except InputError:
        raise refuse_joining(path) from None


def refuse_joining(path: Path) -> InputError:
    return InputError(
        f"{path}: its land has another seed, size or resolution than your changes, so the two "
        "cannot be joined. Save yours under another name, and load this one without them."
    )
