"""One export under way: its settings and folder, and what it has to report."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..errors import listed
from ..geometry.tile_rect import TileRect, tile_name
from ..numerics.arrays import Array, TileKey
from ..project.export_settings import ExportSettings
from .folder import Folder
from .source import Source

_NEIGHBOURS = {"north": (0, -1), "east": (1, 0), "south": (0, 1), "west": (-1, 0)}
_TILES_LISTED = 12


@dataclass
class Job:
    source: Source
    settings: ExportSettings
    folder: Folder
    manifest: dict[str, Any] = field(default_factory=dict)
    instructions: list[str] = field(default_factory=list)
    appendix: list[str] = field(default_factory=list)
    """Long lists, which come after the warnings."""
    warnings: list[str] = field(default_factory=list)
    summary: str = ""
    size: int = 0
    """The bytes of all its files, once they are written."""
    pictures: dict[str, str] = field(default_factory=dict)
    """The names of the texture files written so far, by the names of their export materials."""

    @property
    def shared_stem(self) -> str:
        """What the names of the models and textures begin with. All regions share those."""
        return self.source.models_stem or self.folder.stem

    def set_chunks(self, chunks: Mapping[TileKey, dict[str, Any]]) -> None:
        """Put the chunks in the manifest, with their neighbours and their overall bounds.

        They are keyed by column and row, and each must have a name and bounds.
        """
        for (x, y), chunk in chunks.items():
            near = {side: chunks.get((x + dx, y + dy)) for side, (dx, dy) in _NEIGHBOURS.items()}
            chunk["column"], chunk["row"] = x, y
            chunk["neighbours"] = {side: other and other["name"] for side, other in near.items()}
        corners = [corner for chunk in chunks.values() for corner in chunk["bounds"].values()]
        self.manifest |= {"bounds": bounds(np.array(corners)), "chunks": list(chunks.values())}


def bounds(points: Array) -> dict[str, list[float]]:
    """Return the bounding box of the points, in the manifest's form."""
    low, high = points.min(axis=0), points.max(axis=0)
    return {"min": low.round(4).tolist(), "max": high.round(4).tolist()}


def tile_names(keys: Iterable[TileKey]) -> str:
    return listed([tile_name(key) for key in sorted(keys)], _TILES_LISTED)


def rect_entry(rect: TileRect) -> dict[str, int]:
    """Return a rectangle of tiles in the manifest's form."""
    return {"x": rect.x, "y": rect.y, "columns": rect.columns, "rows": rect.rows}


def typed(*numbers: float | Sequence[float] | Array) -> str:
    """Format numbers as one would type them: to six decimals at most, with commas between."""
    return ", ".join(f"{round(each, 6) + 0.0:.10g}" for each in np.hstack(numbers).tolist())
