"""Where the maps come from: their files, or what Blender holds in place of those."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ..files.text import read_text
from ..project.dictionary import TerrainType
from ..project.settings import Settings
from . import reduce
from .formats import file_format, limited, read_raster
from .formats.raster import Raster, SizeCheck
from .formats.sidecars import with_sidecars
from .texture_folder import OwnTextures


@dataclass(frozen=True)
class Readers:
    """The functions that read map files. Blender's also see unsaved painting and typing."""

    unsaved: Callable[[Path], Raster | None] = lambda path: None
    unsaved_text: Callable[[Path], str | None] = lambda path: None
    in_regions: bool = False
    """Whether the world is never all in memory, and so may be larger."""
    built_textures: Callable[[str], OwnTextures | None] = lambda folder: None
    """Returns the textures that a standing terrain has from this folder, if one uses it."""
    built_types: Callable[[Settings], tuple[TerrainType, ...] | None] = lambda settings: None
    """Returns a standing terrain's types, if they stand in for a dictionary that is gone."""

    built_size: Callable[[Settings], reduce.Size | None] = lambda settings: None
    """Returns the columns and rows of a standing terrain that has a tile for each pixel."""

    def text(self, path: Path) -> str:
        """Return a map's unsaved text if it has any, and else its file's."""
        return read_text(path) if (text := self.unsaved_text(path)) is None else text

    def is_text(self, path: Path) -> bool:
        """Return whether a height or terrain map is to be read as text, and not as a picture."""
        return not self.unsaved(path) and (not path.is_file() or file_format(path) == "text")

    def raster(
        self,
        path: Path,
        settings: Settings,
        check_size: SizeCheck | None = None,
        is_types: bool = False,
    ) -> Raster:
        """Return a map's unsaved pixels or numbers if it has any, and else decode its file."""
        if raster := self.unsaved(path):
            limited(path, check_size, settings)(*raster.pixels)
            return with_sidecars(raster, path)
        return read_raster(path, settings, check_size, self.unsaved_text(path), is_types)
