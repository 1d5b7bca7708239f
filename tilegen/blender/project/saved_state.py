"""What a terrain knows of its project's files from when it last loaded or saved them.

That tells its own changes from those that reached the files in another way, as from a teammate.
Neither kind may be overwritten by the other unasked.
"""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from bpy.types import ID

from ...stored.work import Work
from ..data import journal
from .panel_settings import PUT_BY, SAVED

Digests = dict[str, str]
_MOST_KNOWN = 500
_session: set[tuple[str, str]] = set()
"""The states that this session wrote. Undo takes a save out of the .blend, but not off the disk."""


def compute_digests(files: Mapping[str, bytes]) -> Digests:
    return {name: hashlib.sha256(data).hexdigest()[:12] for name, data in files.items()}


def compute_fingerprint(state: Mapping[str, Any]) -> str:
    return hashlib.sha256(json.dumps(state, sort_keys=True).encode()).hexdigest()[:12]


@dataclass(frozen=True)
class SavedState:
    values: dict[str, Any] = field(default_factory=dict)
    """The project file's settings, as `describe_project` gives them."""
    files: Digests = field(default_factory=dict)
    """The files of land."""
    own: Digests = field(default_factory=dict)
    """The terrain's own ground as files. It differs where loading followed changed pixels."""
    work: Work = field(default_factory=dict)
    """The work that the files hold, as `stored/work.py` measures it."""
    known: list[str] = field(default_factory=list)
    """The fingerprints of all earlier `values` and `files`, which the terrain has gone on from."""

    def has_seen(self, state: Mapping[str, Any], terrain_id: str) -> bool:
        fingerprint = compute_fingerprint(state)
        return fingerprint in self.known or (terrain_id, fingerprint) in _session


def read_saved_state(owner: ID) -> SavedState:
    return SavedState(**json.loads(owner.get(SAVED, "{}")))


def read_own_state(block: ID) -> SavedState:
    """Return the state of a terrain's own project, even if another was loaded since."""
    return SavedState(**json.loads(block.get(PUT_BY, block).get(SAVED, "{}")))


def store_saved_state(owner: ID, state: SavedState, terrain_id: str = "") -> None:
    """Store the state, as known from now on."""
    new = [compute_fingerprint(state.values), compute_fingerprint(state.files)]
    known = list(dict.fromkeys([*state.known, *new]))[-_MOST_KNOWN:]
    journal.set_property(owner, SAVED, json.dumps(asdict(replace(state, known=known))))
    journal.on_commit(lambda: _session.update((terrain_id, each) for each in new if terrain_id))


def forget_session() -> None:
    """Call it when another .blend is opened, which may be older than what was saved."""
    _session.clear()
