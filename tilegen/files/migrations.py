"""The format number of each thing that users store, and the steps from older formats.

To change a format, add a function from the old form to the new to its `steps`. That raises its
number. A step never changes once it is released, and it must not move any land. What
takes more than a stored table to migrate, such as meshes and materials, is in `blender/migration/`.
"""

import hashlib
import json
from collections.abc import Callable
from typing import Any, NamedTuple

from ..errors import InputError

Stored = dict[str, Any]


class NewerRelease(InputError):
    """What was stored is from a newer tilegen."""


def from_newer_release(where: str, what: str) -> InputError:
    return NewerRelease(f"{where}: {what} is from a newer tilegen. Install the newer version.")


class Format(NamedTuple):
    steps: tuple[Callable[[Stored], Stored], ...] = ()
    """The first leads from format 1 to 2, and so on."""

    @property
    def number(self) -> int:
        return len(self.steps) + 1

    def upgraded(self, stored: Stored, number: object, where: str) -> Stored:
        """Return what was stored in format `number` as today's format has it."""
        if type(number) is not int or number < 1:
            raise InputError(f"{where}: format is {number!r}. Set it to {self.number}.")
        if number > self.number:
            raise from_newer_release(where, f"format {number} (this one reads {self.number})")
        for step in self.steps[number - 1 :]:
            stored = step(stored)
        return stored


def _with_id_and_revisions(record: Stored) -> Stored:
    # From its contents, so that it is the same at every opening until the record is saved again.
    own = hashlib.sha256(json.dumps(record).encode()).hexdigest()[:32]
    return record | {"id": own, "land": 1, "material": 1}


def _with_one_look(settings: Stored) -> Stored:
    """Replace the styles that are gone. The classic one had the stylized one's water and models."""
    style = str(settings.get("look.style", "auto")).strip().lower()
    if style == "auto":
        style = "classic" if settings.get("land") == 1 else "realistic"
    return settings | {"look.style": "stylized" if style == "classic" else style}


def _without_land(settings: Stored) -> Stored:
    return {key: value for key, value in settings.items() if key != "land"}


def _with_any_jpeg(settings: Stored) -> Stored:
    """A JPEG terrain map was read however blurred it was."""
    is_jpeg = str(settings.get("maps.terrain")).lower().endswith((".jpg", ".jpeg"))
    return settings | {"maps.unknown_colors": "nearest"} if is_jpeg else settings


def _project_for_one_engine(settings: Stored) -> Stored:
    """A project stores no ground, so it gets today's land, and today's look unless it names one."""
    settings = _without_land(settings)
    return _with_one_look(settings) if "look.style" in settings else settings


def read_maps_as_before(settings: Stored, number: object) -> Stored:
    """Return a project file's values so that its maps still open. Overrides are held to today's."""
    return _with_any_jpeg(settings) if number == 1 else settings


def _scene_for_one_engine(settings: Stored) -> Stored:
    """Keep a standing terrain's look. Land 1 never linked towns, whatever the setting said."""
    settings = {"land": 1, "grid.horizon": 0.0} | settings  # a horizon might bury its scenery
    links = {"roads.link_towns": False} if settings["land"] == 1 else {}
    return _without_land(_with_any_jpeg(_with_one_look(settings)) | links)


def _panel_for_one_engine(panel: Stored) -> Stored:
    return panel | {"settings": _scene_for_one_engine(panel["settings"])}


def _record_for_one_engine(record: Stored) -> Stored:
    settings = _scene_for_one_engine(record["settings"] | {"land": record["land"]})
    added: Stored = {"kept_sea": None, "textures": {}, "as_carved": False, "discoloured": []}
    added |= {"old_towns": [], "old_links": {}}
    return added | record | {"settings": settings}


PROJECT_FORMAT = Format((_project_for_one_engine,))
"""A project's values, by dotted key."""
DICTIONARY_FORMAT = Format()
RECORD_FORMAT = Format((_with_id_and_revisions, _record_for_one_engine))
"""A terrain in a .blend."""
PANEL_FORMAT = Format((dict, _panel_for_one_engine))
"""The panel's settings in a .blend. From format 2 on, they may also name their project file."""
COURSES_FORMAT = Format()
"""The planned courses of a terrain's drawn features, in a .blend."""


LAND_FORMAT = Format()
"""The index of saved land, which speaks for all of its files."""
