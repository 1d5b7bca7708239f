"""The one table of the attributes that tilegen keeps on a tile's vertices.

The names are stored in users' files and read by their shaders, so none may change.
"""

from typing import NamedTuple

BASE, GENERATED, ERODED = ".tilegen_base", ".tilegen_generated", ".tilegen_eroded"
COLOR, SOIL, ROCK = "ground_color", "soil_color", "rock_color"
FLOW, SLOPE, RIVER, LAKE_DEPTH, LANE = "flow", "slope", "river", "lake_depth", "lane"
RIVER_DEPTH = "river_depth"
EROSION_SAND, EROSION_ROCK = "erosion_sand", "erosion_rock"
EROSION_WATER, EROSION_MUD = "erosion_water", "erosion_mud"
RUNOFF = ".tilegen_runoff"
FEATURE_RISE, CLEARED = ".tilegen_features", ".tilegen_cleared"
ROAD, PAD, DRAWN_RIVER, DRAWN_DEPTH = "road", "pad", "drawn_river", "drawn_river_depth"
HOLLOWED, CUT, PAINTED_HOLE = ".tilegen_hollowed", ".tilegen_cut", "paint_hole"
OPENING, YARD, TILLED, RIPE = ".tilegen_opening", "yard", "tilled", "ripe"
FEATURE_LAYERS = ROAD, PAD, DRAWN_RIVER, DRAWN_DEPTH, CLEARED, HOLLOWED, OPENING, YARD, TILLED, RIPE
CLEARANCE = 20.0
"""The value of `CLEARED` on a feature's edge. It falls by one for each metre away."""
MOTTLE, CURVATURE, TALUS = "mottle", "curvature", "talus"
MOISTURE, LAKESIDE = "moisture", "lakeside"
WATER_DEPTH, WATER_COLOR, CURRENT = "depth", "water_color", "current"
"""On water, and not on tiles: metres, a colour, and metres a second east, north and up."""
BARE_ROCK, DARKNESS = "bare_rock", "darkness"
"""On insets, and not on tiles: the shares of `geometry/insets.py`."""
BEFORE_VARIANTS = ".tilegen_base_"
"""With the name of a channel that varies, its values before any variant."""
BEDS, LIFTED = ".tilegen_beds", ".tilegen_lifted"
WATER = FLOW, RIVER, LAKE_DEPTH, RIVER_DEPTH
AS_CARVED = ".tilegen_carved_"
"""With the name of a layer of water, its values on the carved ground, if it was relaid since."""
EDITS = "edits"
"""No attribute, but a stored layer: the metres east, north and up that a vertex was moved."""
HAND_COLOR = ".tilegen_hand_color"
"""What was painted on `COLOR` by hand: the colour to add, and the share of tilegen's to hide."""
TINT, SURFACE_PREFIX = "surface_tint", "surface_"
TYPE_PREFIX = "type_"
"""With a type's name, its weight. All weights share this one row of the table."""


class Channel(NamedTuple):
    width: int = 1
    """1 for a number, 4 for a linear colour and its alpha."""
    always: bool = False
    """A tile has it even where it is all zero."""
    varies: bool = False
    """A variant changes it, so a varied tile keeps its first values to step back to."""
    eases: bool = False
    """New values fade in from a border with a tile that is not rewritten."""
    shown: bool = False
    """The material reads it, so the coarse view must carry it."""

    @property
    def data_type(self) -> str:
        return "FLOAT_COLOR" if self.width == 4 else "FLOAT"


_COLOR = Channel(4, always=True, varies=True, eases=True, shown=True)
_SETTING = Channel(varies=True, eases=True)
CHANNELS = {
    # The height stack, in metres. Hand edits are what the vertices differ from the last four by.
    BASE: Channel(always=True),  # before any variant
    GENERATED: Channel(always=True),
    ERODED: Channel(),  # how far Erode raised the generated ground
    FEATURE_RISE: Channel(),  # and how far drawn features raise that
    BEDS: Channel(),  # and how far rivers that had to leave their courses have cut into it all
    # What drawn features leave.
    LIFTED: Channel(),  # metres of the base that ridges and cliffs drawn on standing land add
    ROAD: Channel(shown=True),  # over one half on a road and its verges
    PAD: Channel(shown=True),  # over one half on a pad
    DRAWN_RIVER: Channel(shown=True),  # as RIVER
    DRAWN_DEPTH: Channel(),  # metres
    CLEARED: Channel(),
    YARD: Channel(),  # 1 on the trodden ground round a building, and less in its garden
    TILLED: Channel(),  # 1 in a field in which no grass grows
    RIPE: Channel(),  # and in one whose crop stands golden
    HOLLOWED: Channel(),  # 1 where a cave, a tunnel or a drawn hole may cut the ground
    OPENING: Channel(),  # 1 where they were planned to, which water keeps out of
    CUT: Channel(),  # 1 where they do cut it, or a painted hole. It follows the finished ground.
    # What the painter gives.
    COLOR: _COLOR,  # the whole look, for Solid view and programs that cannot run the material
    SOIL: _COLOR,  # under rock, snow and rivers; its alpha is one half on the snow line
    ROCK: _COLOR,  # its alpha is the slope from which rock shows, as a share of a right angle
    FLOW: Channel(always=True, varies=True),  # square metres that drain through the vertex
    SLOPE: Channel(always=True, varies=True),  # degrees
    LAKE_DEPTH: Channel(varies=True),  # metres
    RIVER_DEPTH: Channel(),  # metres
    RIVER: Channel(shown=True),  # over one half in a river
    LANE: Channel(shown=True),  # over one half on a lane of a village that 0.1 or 0.2 saved
    TYPE_PREFIX: Channel(eases=True),
    # What it adds for the surfaces.
    MOTTLE: _SETTING,  # noise of deviation 1
    CURVATURE: _SETTING,  # from -1 in gullies to 1 on crests
    MOISTURE: _SETTING,
    LAKESIDE: _SETTING,
    TALUS: _SETTING,  # 1 just under steep rock
    # The surfaces, which follow from all the rest whenever the ground changes.
    SURFACE_PREFIX: Channel(),
    TINT: Channel(4, shown=True),  # multiplies all but rock and snow; its alpha is the wetness
    # What Erode leaves, in metres.
    EROSION_SAND: Channel(shown=True),
    EROSION_ROCK: Channel(shown=True),
    EROSION_WATER: Channel(shown=True),
    EROSION_MUD: Channel(shown=True),
    RUNOFF: Channel(),  # its water beyond a film, from which streams and ponds are laid
}


def channel_of(name: str) -> Channel:
    return CHANNELS.get(name) or CHANNELS[name[: name.index("_") + 1]]
