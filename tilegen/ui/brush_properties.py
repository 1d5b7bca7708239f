"""`window_manager.tilegen_brush`: the brush's settings. On the scene, Undo would change them."""

import math

from bpy.props import (
    BoolProperty,
    EnumProperty,
    FloatProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)
from bpy.types import Context, Object, PropertyGroup, Scene

from ..blender.data.models import find_whole_model
from ..blender.data.transforms import get_unit
from ..blender.paint.canvas import Canvas
from ..blender.project.panel_settings import read_panel
from ..blender.project.panel_types import read_panel_types, scatter_object
from ..errors import InputError
from ..files.limits import MAX_METRES
from ..geometry.round_brush import RoundBrush
from ..land.rework.shaping import FLATTEN, LOWER, RAISE, RAMP, SMOOTH, ShapeBrush
from ..maps.brush import Brush
from ..numerics.arrays import TileKey
from ..project.settings import OPTIONS
from ..scatter.planting import ADD, DELETE, ERASE, MOVE, THIN, ItemBrush
from ..surfaces.catalogue import SURFACES
from ..surfaces.paint import HOLE, NO_HOLE, SurfaceBrush
from . import watch
from .declared import describe_length
from .layout import title

_INVERSES = {RAISE: LOWER, LOWER: RAISE, ADD: ERASE, MOVE: DELETE}
_POINTER_METRES = 4


def _list_rules(brush: PropertyGroup, context: Context, typed: str) -> list[str]:
    types = read_panel_types(context.scene).values()
    return [f"{kind.name}.{rule.name}" for kind in types for rule in kind.scatter]


def _scatter_picked(brush: PropertyGroup, context: Context) -> None:
    if obj := brush.picked:
        brush.picked = None
        try:  # a click lands on a part, but means the whole
            scatter_object(context.scene, find_whole_model(obj).name)
        except InputError as error:  # a property cannot report
            watch.memory.status.error = str(error)


def _metres(name: str, description: str, default: float, low: float = 0) -> object:
    """Return a property that is kept in metres, and is read and set in the scene's units."""

    def write(brush: PropertyGroup, length: float) -> None:
        brush[name] = min(max(length * get_unit(), low), MAX_METRES)

    return FloatProperty(
        name=name,
        description=description,
        default=default,
        get=lambda brush: brush.get(name, default) / get_unit(),
        set=write,
        **describe_length(low, MAX_METRES),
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
            ("SHAPE", "Shape", "Raise, flatten or smooth the ground itself, as a hand edit"),
            ("ITEMS", "Items", "Add, thin, erase or move trees and the like, as a hand edit"),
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
    shaping: EnumProperty(
        name="Shape",
        description="How the brush changes the ground",
        items=[
            (RAISE, "Raise", "Raise it by the height for each stroke. With Ctrl, lower it"),
            (LOWER, "Lower", "Lower it by the height for each stroke. With Ctrl, raise it"),
            (FLATTEN, "Flatten", "Level it at the height where the stroke begins"),
            (SMOOTH, "Smooth", "Even out what is smaller than the brush"),
            (RAMP, "Ramp", "Lay an even slope, straight from where the stroke begins to its end"),
        ],
    )
    height: _metres("Height", "How far one stroke raises or lowers the ground", 2)
    planting: EnumProperty(
        name="Items",
        description="What the brush does to items",
        items=[
            (ADD, "Add", "Plant a rule's items where there is room. With Ctrl, erase them"),
            (THIN, "Thin", "Take up to half of them with each stroke"),
            (ERASE, "Erase", "Take them all"),
            (MOVE, "Move", "Drag one item by its foot. With Ctrl, delete it"),
            (DELETE, "Delete", "Click at the foot of one item"),
        ],
    )
    rule: StringProperty(
        name="Rule",
        description="The type and the rule whose items it adds or takes. If empty, it takes all",
        search=_list_rules,
        search_options=set(),
    )
    width: _metres("Width", "Its width. On the ground it covers two quads at least", 40)
    strength: FloatProperty(
        name="Strength",
        description="How much of the ground one stroke covers",
        subtype="FACTOR",
        default=1,
        min=0.02,
        max=1,
    )

    picked: PointerProperty(
        type=Object,
        name="Pick",
        description="Pick an object of yours with the eyedropper, for the rule on show to scatter",
        update=_scatter_picked,
    )

    def grow(self, steps: int) -> None:
        if self.is_round:
            self.width = max(self.width, 0.01) * 1.25**steps
        else:
            self.size += steps

    @property
    def is_round(self) -> bool:
        """Whether it is measured in metres, and not in tiles."""
        return self.map in ("SURFACE", "SHAPE", "ITEMS")

    def make_round(self, is_inverted: bool) -> RoundBrush:
        way = self.shaping if self.map == "SHAPE" else self.planting
        way = _INVERSES.get(way, way) if is_inverted else way
        width, height = self.width * get_unit(), self.height * get_unit()
        if self.map == "SHAPE":
            strength = 1 if way in _INVERSES else self.strength
            return ShapeBrush(way, width, strength, height)
        if self.map == "ITEMS":
            width = _POINTER_METRES if way in (MOVE, DELETE) else width
            return ItemBrush(way, width, self.strength, self.rule)
        if self.surface == "HOLE":
            return SurfaceBrush(NO_HOLE if is_inverted else HOLE, width)
        surface = None if is_inverted or self.surface == "ERASE" else self.surface.lower()
        return SurfaceBrush(surface, width, self.strength)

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
        unit = get_unit()
        spread = (math.nan,) * 2 if self.use_default else (self.below * unit, self.above * unit)
        return Brush(
            self.way if self.map == "LEVEL" else self.map,
            1 if self.is_picking else self.size,
            self.fill and not self.is_picking,
            self.type_in(scene),
            self.level * unit,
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
            self.level, self.way = canvas.easel.values["level"][pixel] / get_unit(), "SET"
        else:
            self.below, self.above = (e[pixel] / get_unit() for e in (world.below, world.above))
            self.use_default = False
