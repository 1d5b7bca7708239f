"""Every project setting, declared once for the project file, `--set`, the panel and the docs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

from ..errors import InputError, suggestion
from ..files.limits import MAX_METRES, MAX_SIDE, MAX_TILES
from ..option import Declared, Option, declared, key_options
from .climates import CLIMATES, SEASONS, TEMPERATE
from .erosion_settings import EROSION_OPTIONS
from .export_settings import EXPORT_OPTIONS
from .feature_settings import FEATURES
from .playtest_settings import PLAYTEST_OPTIONS

PROJECT_FILE = "project_file"
"""The key of `Settings.project_file` in a .blend. No project file holds it."""
REALISTIC, STYLIZED = "realistic", "stylized"
TEXTURES, SAVED_LAND, SNOW_LEVEL = "look.textures", "saved_land", "grid.snow_level"
HORIZON_KEY = "grid.horizon"


def _setting(key: str, kind: type, default: Any, label: str, help: str, **more: Any) -> Any:
    return declared(kind, default, label, help, key=key, **more)


def _path(key: str, label: str, help: str) -> Any:
    return _setting(key, str, "", label, help)


def _choice(key: str, label: str, help: str, choices: tuple[str, ...]) -> Any:
    """Return the field of a setting whose default is the first of its choices."""
    return _setting(key, str, choices[0], label, help, choices=choices)


def _metres(key: str, default: float | None, label: str, help: str, low: float) -> Any:
    return _setting(key, float, default, label, help, unit="m", low=low, high=MAX_METRES)


@dataclass(frozen=True)
class Settings(Declared):
    """A project's settings. `from_keys` and `to_keys` convert from and to dotted keys."""

    seed: int = _setting(
        "seed",
        int,
        1,
        "Seed",
        "Another seed carves other land from the same maps",
        low=-(2**31),
        high=2**32 - 1,
    )
    height_map: str = _path(
        "maps.height",
        "Height",
        "Greyscale picture or elevation data: each pixel is one tile's level",
    )
    dispersion_map: str = _path(
        "maps.dispersion",
        "Dispersion",
        "Text file of metres below/above each tile's level. Without it, the types' defaults apply",
    )
    terrain_map: str = _path(
        "maps.terrain",
        "Terrain",
        "Colour picture or grid of letters: each pixel is one tile's type. Without it, types "
        "follow from the level",
    )
    dictionary: str = _path(
        "maps.dictionary",
        "Dictionary",
        "TOML file that adds terrain types or changes the default ones",
    )
    unknown_colors: str = _choice(
        "maps.unknown_colors",
        "Unknown Colours",
        "Whether a colour that no type has is an error, or is read as the nearest type",
        ("error", "nearest"),
    )
    tiles: Sequence[int] | None = _setting(
        "maps.tiles",
        list,
        None,
        "Tiles",
        "Cut the maps into this many columns and rows of tiles. A 0 follows from the other",
        low=0,
        high=MAX_TILES,
    )
    direct: bool = _setting(
        "maps.direct", bool, False, "Direct", "One vertex for each pixel, and no generators"
    )
    scale: float | None = _metres(
        "maps.scale",
        None,
        "Map Scale",
        "Side of one pixel of the height map. It sets the tile size",
        1e-4,
    )
    smooth_terraces: bool = _setting(
        "maps.smooth_terraces",
        bool,
        False,
        "Smooth Terraces",
        "In direct mode, smooth the steps between greys. No height moves by over half a step",
    )
    texture: str = _path(
        "maps.texture", "Texture", "A picture to lay over a direct terrain, in place of grey"
    )
    channel: str = _choice(
        "maps.channel",
        "Channel",
        "How to read a height map that has colours",
        ("auto", "red", "green", "blue", "luminance", "terrain_rgb", "terrarium", "red_green"),
    )
    height_unit: str = _choice(
        "maps.height_unit",
        "Values Are",
        "Whether the height map's numbers are lengths, or greys that the height scale multiplies",
        ("auto", "metres", "grey", "feet", "decimetres", "centimetres", "millimetres"),
    )
    no_data: float | None = _setting(
        "maps.no_data",
        float,
        None,
        "No Data",
        "A stored value that marks missing heights, beside those that the file names",
        low=-1e6,
        high=1e6,
    )
    raw_size: Sequence[int] | None = _setting(
        "maps.raw_size",
        list,
        None,
        "RAW Size",
        "A RAW file's columns and rows",
        low=1,
        high=MAX_SIDE,
    )
    raw_depth: str = _choice(
        "maps.raw_depth",
        "RAW Depth",
        "A RAW file's samples: 8 or 16 bits of grey, signed 16-bit metres, or 32-bit floats",
        ("auto", "8", "16", "signed", "float"),
    )
    raw_order: str = _choice(
        "maps.raw_order",
        "RAW Order",
        "A RAW file's byte order: little as on Windows, or big",
        ("auto", "little", "big"),
    )
    tile_size: float = _metres(
        "grid.tile_size",
        256.0,
        "Tile Size",
        "Side of one tile. If it is not set, elevation data's own cell size is used",
        0.01,
    )
    resolution: int = _setting(
        "grid.resolution", int, 64, "Resolution", "Quads along a tile's side", low=2, high=512
    )
    height_scale: float = _metres(
        "grid.height_scale", 500.0, "Height Scale", "How far white lies above black", 0
    )
    height_offset: float = _metres(
        "grid.height_offset", 0.0, "Height Offset", "The level of black", -MAX_METRES
    )
    sea_level: float | None = _metres(
        "grid.sea_level", None, "Sea Level", "Height of the sea, if there is one", -MAX_METRES
    )
    snow_level: float | None = _metres(
        SNOW_LEVEL, None, "Snow Level", "Height from which snow lies, if any", -MAX_METRES
    )
    horizon: float = _metres(
        HORIZON_KEY, 20_000.0, "Horizon", "How far land or sea goes on past the map; 0 for none", 0
    )
    symmetry: str = _choice(
        "grid.symmetry",
        "Symmetry",
        "Mirror the terrain, or turn it by half a turn. The west or north part is the original",
        ("none", "east_west", "north_south", "both", "rotate"),
    )
    border_method: str = _choice(
        "borders.method",
        "Method",
        "Blend cross-fades neighbouring tiles; classic levels each towards its border",
        ("blend", "classic"),
    )
    blur: float = _setting(
        "borders.blur",
        float,
        100.0,
        "Blur",
        "How far towards a tile's centre its neighbours flow in. Less gives a stepped look",
        unit="%",
        low=0,
        high=100,
    )
    drainage: bool = _setting(
        "drainage.enabled",
        bool,
        True,
        "Drainage",
        "Carve valleys and ridges, and add rivers and lakes",
    )
    river_amount: float = _setting(
        "drainage.rivers",
        float,
        1.0,
        "Rivers",
        "How many rivers there are: 2 gives twice the usual number, and 0 only the painted ones",
        low=0,
        high=8,
    )
    landscape_scale: float = _setting(
        "drainage.scale",
        float,
        1.0,
        "Landscape Scale",
        "Size of valleys and rivers, where 1 is true to life. Less suits a compact game world",
        low=0.02,
        high=10,
    )
    link_towns: bool = _setting(
        "roads.link_towns", bool, True, "Link Towns", "Join painted towns by roads"
    )
    scatter: bool = _setting(
        "scatter.enabled", bool, True, "Scatter", "Add each type's trees, rocks and buildings"
    )
    look: str = _choice(
        "look.style",
        "Style",
        "Textured ground and leafy trees, or clean colours and facets",
        (REALISTIC, STYLIZED),
    )
    climate: str = _setting(
        "look.climate",
        str,
        TEMPERATE,
        "Climate",
        "It decides the plants, the grass, the water and the houses' materials: temperate, boreal, "
        "mediterranean, tropical, arid, or one of the project's own",
    )
    season: str = _choice(
        "look.season", "Season", "Autumn turns the leaves, and winter brings snow and ice", SEASONS
    )
    textures: str = _path(
        TEXTURES,
        "Textures",
        "A folder of your own PBR textures, with a sub-folder for each surface that they replace",
    )

    saved_land: str = _setting(
        SAVED_LAND,
        str,
        "",
        "Saved Land",
        "The folder of land that builds start from. Save Project writes and names it",
    )
    tile_size_is_set: bool = field(default=False, compare=False)
    changes: Mapping[str, Any] = field(default_factory=dict)
    """The keys of `CHANGE_TABLES`: what the project adds to its maps."""
    project_file: str = field(default="", compare=False)
    """The file that the settings were loaded from or last saved to, if that is known."""
    tools: Mapping[str, Any] = field(default_factory=dict, compare=False)
    """Those of the `TOOL_OPTIONS` that were set."""

    @classmethod
    def from_keys(cls, values: Mapping[str, Any]) -> "Settings":
        """Return the settings for checked values, given by dotted key."""
        changes = {key: value for key, value in values.items() if key.startswith(CHANGE_TABLES)}
        tools = {key: value for key, value in values.items() if key in TOOL_OPTIONS}
        keys = values.keys() - {*changes, *tools, PROJECT_FILE}
        own = {FIELD_NAMES[key]: values[key] for key in keys}
        return cls(
            **own,
            tile_size_is_set="grid.tile_size" in values and not own.get("scale"),
            changes=changes,
            project_file=values.get(PROJECT_FILE, ""),
            tools=tools,
        )

    @property
    def source(self) -> str:
        """What an error names as their origin."""
        return self.project_file or "This project"

    def to_keys(self) -> dict[str, Any]:
        """Return all settings by dotted key, including those of the tools."""
        return self.land_keys() | self.other_keys()

    def other_keys(self) -> dict[str, Any]:
        """Return the values that no build depends on."""
        return dict(self.tools) | ({PROJECT_FILE: self.project_file} if self.project_file else {})

    def land_keys(self) -> dict[str, Any]:
        """Return the settings that a build depends on, by dotted key."""
        values = {key: getattr(self, name) for key, name in FIELD_NAMES.items()}
        if not self.tile_size_is_set:
            del values["grid.tile_size"]
        return values | dict(self.changes)


OPTIONS = Settings.options()
FIELD_NAMES = {each.metadata["key"]: each.name for each in fields(Settings) if each.metadata}
VIEWPORT = Option(
    "scatter.viewport",
    float,
    100.0,
    "The share of the instances that the viewport shows. Renders and exports have all",
    "%",
    0,
    100,
    label="In Viewport",
)
COVER_REACH = Option(
    "scatter.cover",
    float,
    60.0,
    "How far from the camera the realistic look has grass, flowers and pebbles; 0 for none",
    "m",
    0,
    300,
    label="Ground Cover",
)
SCATTER_OPTIONS = key_options(VIEWPORT, COVER_REACH)
TOOL_OPTIONS = SCATTER_OPTIONS | EROSION_OPTIONS | EXPORT_OPTIONS | PLAYTEST_OPTIONS
"""The options of tools that work on a built terrain. Changing them rebuilds nothing."""
ALL_OPTIONS = OPTIONS | TOOL_OPTIONS
CHANGE_TABLES = ("tiles.", "types.", FEATURES, CLIMATES)
_LOOK_KEYS = SNOW_LEVEL, HORIZON_KEY, "scatter.enabled", "look."
UPDATED_KEYS = ("maps.", "roads.", SAVED_LAND, *_LOOK_KEYS, *CHANGE_TABLES)
"""The prefixes of the keys that Update applies."""
PATH_KEYS = ("maps.height", "maps.dispersion", "maps.terrain", "maps.dictionary", "maps.texture")


def check_setting(key: str, value: object, where: str) -> Any:
    """Return a setting's checked value. Raise InputError for an unknown key or a bad value."""
    if key not in ALL_OPTIONS:
        # A right name in the wrong table is the commonest slip.
        name = key.lower().rpartition(".")[2]
        meant = next((known for known in ALL_OPTIONS if known.rpartition(".")[2] == name), key)
        raise InputError(f'{where}: there is no setting "{key}". {suggestion(meant, ALL_OPTIONS)}')
    option = ALL_OPTIONS[key]
    if option.default is None and (value is None or str(value).lower() == "none"):
        return None
    return option.check(value, where)
