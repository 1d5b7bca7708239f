"""`window_manager.tilegen_brush`: the brush's settings. On the scene, Undo would change them."""

import math

from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, StringProperty
from bpy.types import PropertyGroup, Scene

from ..blender.paint.canvas import Canvas
from ..blender.project.panel_settings import read_panel
from ..blender.project.panel_types import read_panel_types
from ..files.limits import MAX_METRES
from ..maps.brush import Brush
from ..numerics.arrays import TileKey
from ..project.settings import OPTIONS
from ..surfaces.catalogue import SURFACES
from ..surfaces.paint import HOLE, NO_HOLE, SurfaceBrush
from .layout import title


def _metres(name: str, description: str, default: float, low: float = 0) -> object:
    limits = {"min": low, "max": MAX_METRES, "default": default}
    return FloatProperty(
        name=name, description=description, subtype="DISTANCE", step=100, precision=4, **limits
    )


class TILEGEN_PG_brush(PropertyGroup):
    map: EnumProperty(
        name="Map",
        description="What the brush paints",
        items=[
            ("TYPE", "Type", "Paint the terrain map: what each tile is"),
            ("LEVEL", "Level", "Paint the height map: how high each tile lies"),
            ("DISPERSION", "Dispersion", "Paint how far each tile's ground strays from its level"),
            ("SURFACE", "Surface", "Paint what the ground is made of, as a hand edit"),
        ],
    )
    way: EnumProperty(
        name="Level",
        description="How the brush changes the level",
        items=[
            ("RAISE", "Raise", "Raise by one step for each stroke, and less towards the rim"),
            ("LOWER", "Lower", "Lower by one step for each stroke, and less towards the rim"),
            ("SMOOTH", "Smooth", "Move each level towards its neighbours'"),
            ("SET", "Set", "Give every tile the same level"),
            ("PICK", "Pick", "Take the level to set from the tile that you click"),
        ],
    )
    size: IntProperty(name="Size", description="Its width in tiles", default=3, min=1, max=64)
    fill: BoolProperty(
        name="Fill", description="Paint all connected tiles that have the clicked one's value"
    )
    type: StringProperty(name="Type", description="The type that it paints", default="plains")
    level: _metres("Level", "The level that it sets", 120, -MAX_METRES)
    step: FloatProperty(
        name="Step",
        description="How far one stroke goes, as a share of the height scale",
        subtype="PERCENTAGE",
        default=8,
        min=0.1,
        max=100,
        precision=1,
    )
    below: _metres("Below", "How far the ground may lie below the level", 20)
    above: _metres("Above", "How far the ground may lie above the level", 40)
    use_default: BoolProperty(
        name="The Type's Own", description="Give tiles their type's dispersion back"
    )
    fit_to_sea: BoolProperty(
        name="Fit to the Sea",
        description="Lift land that is painted on the sea, sink water that is painted beside it, "
        "and make land of sea that is raised",
        default=True,
    )
    surface: EnumProperty(
        name="Surface",
        description="The surface that it paints",
        items=[
            *((name.upper(), title(name), f"Paint {title(name).lower()}") for name in SURFACES),
            ("ERASE", "Erase", "Give the ground its own surfaces back, and close painted holes"),
            ("HOLE", "Hole", "Leave the ground out. With Ctrl, close it again"),
        ],
        default="SAND",
    )
    width: _metres("Width", "Its width when it paints a surface. It covers two quads at least", 40)
    strength: FloatProperty(
        name="Strength",
        description="How much of the ground one stroke covers",
        subtype="FACTOR",
        default=1,
        min=0.02,
        max=1,
    )

    def grow(self, steps: int) -> None:
        if self.map == "SURFACE":
            self.width = max(self.width, 0.01) * 1.25**steps
        else:
            self.size += steps

    def for_surfaces(self, erase: bool) -> SurfaceBrush:
        if self.surface == "HOLE":
            return SurfaceBrush(NO_HOLE if erase else HOLE, self.width)
        surface = None if erase or self.surface == "ERASE" else self.surface.lower()
        return SurfaceBrush(surface, self.width, self.strength)

    @property
    def is_picking(self) -> bool:
        return (self.map, self.way) == ("LEVEL", "PICK")

    def type_in(self, scene: Scene) -> str:
        """Return the type to paint, or the first if this terrain's dictionary lacks it."""
        types = read_panel_types(scene)
        return self.type if self.type in types else next(iter(types))

    def step_in(self, scene: Scene) -> float:
        """Return the step in metres."""
        scale = OPTIONS["grid.height_scale"]
        return self.step / 100 * read_panel(scene).get(scale.key, scale.default)

    def chosen(self, scene: Scene) -> Brush:
        spread = (math.nan,) * 2 if self.use_default else (self.below, self.above)
        return Brush(
            self.way if self.map == "LEVEL" else self.map,
            1 if self.is_picking else self.size,
            self.fill and not self.is_picking,
            self.type_in(scene),
            self.level,
            self.step_in(scene),
            (round(spread[0], 3), round(spread[1], 3)),
            self.fit_to_sea,
        )

    def pick(self, canvas: Canvas, key: TileKey) -> None:
        """Take a tile's value in the map that is being painted."""
        world, pixel = canvas.world, key[::-1]
        if self.map == "TYPE":
            self.type = world.type_of(key).name
        elif self.map == "LEVEL":
            self.level, self.way = canvas.easel.values["level"][pixel], "SET"
        else:
            self.below, self.above, self.use_default = world.below[pixel], world.above[pixel], False
