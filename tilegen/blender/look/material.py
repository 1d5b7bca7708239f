"""Which material each face of a tile has: tilegen's own, or one that its type names."""

import json
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import chain, compress
from pathlib import Path

import bpy
import numpy as np
from bpy.types import Image, Material, Mesh

from ...geometry.insets import INSETS
from ...horizon.building import HORIZON
from ...land.stage import Stage
from ...look.channels import TYPE_PREFIX
from ...look.coverings import Covering
from ...look.ground_colors import TEXTURE_SHOWS
from ...look.sizes import look_size
from ...look.waterfalls import FALLS
from ...maps.world import World
from ...numerics.arrays import Array
from ...numerics.threads import map_in_steps
from ...project.dictionary import TerrainType
from ...project.settings import REALISTIC, STYLIZED
from ...steps import Progress, Steps
from ...surfaces.chosen import surfaces_of
from ...surfaces.patterns import SIDE
from ...surfaces.textures import drawn_texture
from ...surfaces.water import find_water_shift
from ...surfaces.weights import ground_style
from ..data import attributes, journal
from ..data.marks import find_first_marked
from ..data.mesh import TYPE_MATERIALS
from ..data.named import find_named
from ..data.record import PROPERTY
from ..data.tile import get_overlay_name
from ..data.transfer import ensure_slot
from ..terrain.terrain import SceneTerrain
from .ground_shader import build_realistic, build_road, build_stylized
from .pictures import ensure_surface_images, has_surface_images
from .shaders import Texture, build_covering, build_plain, build_water
from .sky import add_haze
from .water_shader import build_clear_water, build_white_water

_TEXTURES_PER_MATERIAL = {REALISTIC: 2, STYLIZED: 12}
"""EEVEE reads 14 attributes. Each type's texture takes one, and the realistic ground 12."""
_SOLID_VIEW_GREEN, _SOLID_VIEW_BLUE = (0.2, 0.26, 0.08, 1), (0.02, 0.12, 0.22, 1)


def format_mark(name: str, recipe: object) -> str:
    """Return the text by which a material is found again."""
    return json.dumps([name, recipe])


def ensure_material(
    name: str, recipe: object, build: Callable[[Material], None], hazy: bool = False
) -> Material:
    """Return the material made earlier with this name and recipe, or build a new one.

    An earlier one keeps any changes by the user. `recipe` is whatever the material depends on, and
    must be serialisable as JSON. A `hazy` one fades with distance once the sky is set up.
    """
    mark = format_mark(name, recipe)
    if material := find_first_marked(bpy.data.materials, mark):
        return material
    material = bpy.data.materials.new(name)
    build(material)
    if hazy:
        add_haze(material)
    material[PROPERTY] = mark
    return material


def make_water_recipe(world: World) -> object:
    sizes = [world.settings.tile_size, look_size(world)]
    is_realistic = world.settings.look == REALISTIC
    recipe = [sizes, REALISTIC, world.settings.sea_level] if is_realistic else sizes
    if world.is_frozen or find_water_shift(world) != (1, 1, 1):
        colors = world.climate.shallows, world.climate.depths
        return [recipe, colors, world.is_frozen, world.settings.sea_level]
    return recipe


def ensure_water_material(world: World) -> Material:
    build_shader = build_clear_water if world.settings.look == REALISTIC else build_water

    def build(material: Material) -> None:
        build_shader(material, world)
        material.surface_render_method = "BLENDED"  # dithered shallows are grainy in EEVEE
        material.diffuse_color, material.roughness = _SOLID_VIEW_BLUE, 0.14

    return ensure_material("Water", make_water_recipe(world), build, hazy=True)


def make_ground_recipe(world: World, textured: Sequence[TerrainType]) -> object:
    pictures = [(kind.name, kind.texture, kind.texture_size) for kind in textured]
    if world.settings.look == STYLIZED:
        return [pictures, STYLIZED] if pictures else STYLIZED
    replaced = [[s.name, s.own.mark, s.tinted] for s in surfaces_of(world).values() if s.own]
    sizes = [world.settings.tile_size, look_size(world)]
    return [sizes, pictures, world.settings.sea_level, *replaced, REALISTIC]


def group_textures(world: World) -> list[list[TerrainType]]:
    """Return the types that have textures, in groups that fit into one material: one at least."""
    textured = [kind for kind in world.types if kind.texture]
    most = _TEXTURES_PER_MATERIAL[world.settings.look]
    return [textured[first : first + most] for first in range(0, len(textured) or 1, most)]


def ensure_overlay_material(world: World, name: str) -> Material:
    """Return the material of the water or the falls of this name."""
    if name == FALLS:
        return ensure_material("White Water", None, build_white_water, hazy=True)
    return ensure_water_material(world)


def ensure_covering_material(world: World, covering: Covering) -> Material:
    if covering.is_unpaved and world.settings.look == REALISTIC:
        road = surfaces_of(world)["road"]
        recipe = [REALISTIC, road.own and road.own.mark]
        build = partial(build_road, covering=covering, surface=road)
        return ensure_material(covering.name, recipe, build, True)
    return ensure_material(covering.name, None, partial(build_covering, covering=covering), True)


def set_material(mesh: Mesh, material: Material, slot: int = 0) -> None:
    """Put the material in a slot, or the next new one, unless the user has put their own there."""
    if slot >= len(mesh.materials):
        journal.on_rollback(mesh.materials.pop)
        mesh.materials.append(material)
        return
    # By its mark, since an appended terrain brings its own copy of the material.
    current = mesh.materials[slot]
    if current is None or current.get(PROPERTY) not in (None, material.get(PROPERTY)):
        if current:
            journal.assign(current, use_fake_user=True)  # the user may have worked on it
        journal.on_rollback(partial(mesh.materials.__setitem__, slot, current))
        mesh.materials[slot] = material


def load_texture(name: str) -> Image | None:
    """Load an image file, or return None if it cannot be read."""
    try:
        image = bpy.data.images.load(name, check_existing=True)
    except RuntimeError:
        return None
    return image if image.size[0] else None


def draw_textures(world: World, stage: Stage) -> Steps[None]:
    """Draw the ground's missing pictures, in steps so that Esc is heard."""
    if stage == Stage.BLUR and ground_style(world) == REALISTIC:
        drawn = [surface for surface in surfaces_of(world).values() if not surface.own]
        missing = [surface for surface in drawn if not has_surface_images(surface)]
        yield from map_in_steps("Drawing textures", SIDE**2, drawn_texture, missing)
        for done, surface in enumerate(drawn):
            yield Progress("Drawing textures", done / len(drawn))
            ensure_surface_images(surface)
        yield Progress("Drawing textures", 1)


def _find_face_maxima(values: Array) -> Array:
    """Return the greatest of each quad's four corner values, in the order of the faces."""
    rows = np.maximum(values[:-1], values[1:])
    return np.maximum(rows[:, :-1], rows[:, 1:]).ravel()


class Materials:
    """The materials of a world's tiles, with warnings about those that could not be loaded.

    `ground` has the first few types' textures. Faces that show any other get a copy of it with the
    textures that they need, so any number of types may have one.
    """

    def __init__(self, world: World, stage: Stage) -> None:
        self.warnings: list[str] = []
        self.by_layer: dict[str, Material] = {}
        self._world, self._groups = world, list[list[TerrainType]]()
        if world.direct:
            self.ground = self._ensure_plain(world.settings.texture, world.settings.tile_size)
            return
        if stage == Stage.BLUR:
            self._groups = group_textures(world)
            self.ground = self._ensure_ground(self._groups[0])
        else:
            build = partial(build_plain, image=None, tile_size=world.settings.tile_size)
            self.ground = ensure_material("Type Colours", None, build)
        used = (world.types[index] for index in world.types_within())
        named = ((kind, self._load_named_material(kind)) for kind in used if kind.material)
        self.by_layer = {TYPE_PREFIX + kind.name: material for kind, material in named if material}

    def _ensure_ground(self, textured: list[TerrainType], name: str = "Ground") -> Material:
        def build(material: Material) -> None:
            material.name = name
            if self._world.settings.look == REALISTIC:
                build_realistic(material, self._world, self._load_textures(textured))
            else:
                build_stylized(material, self._load_textures(textured))
            material.diffuse_color, material.roughness = _SOLID_VIEW_GREEN, 0.95

        recipe = make_ground_recipe(self._world, textured)
        return ensure_material("Ground", recipe, build, hazy=True)

    def _pick_other_grounds(self, layers: Mapping[str, Array]) -> list[tuple[Material, Array]]:
        """Return the materials for the textures that `ground` lacks, each with a mask of faces."""
        kinds = [kind for kind in chain(*self._groups) if TYPE_PREFIX + kind.name in layers]
        if all(kind in self._groups[0] for kind in kinds):
            return []
        weights = np.array([_find_face_maxima(layers[TYPE_PREFIX + kind.name]) for kind in kinds])
        second_most = np.sort(weights, axis=0)[-2:].min(axis=0)
        showing = (weights > TEXTURE_SHOWS[0]) & (weights >= second_most)
        grounds = []
        for pattern in np.unique(showing, axis=1).T:
            needed = list(compress(kinds, pattern))[:2]
            fitting = (group for group in self._groups if all(kind in group for kind in needed))
            if (textured := next(fitting, needed)) is not self._groups[0]:
                name = f"Ground ({', '.join(kind.name for kind in textured)})"
                faces = (pattern == showing.T).all(axis=1)
                grounds.append((self._ensure_ground(textured, name), faces))
        return grounds

    def _ensure_plain(self, texture: str, tile_size: float) -> Material:
        image = load_texture(texture) if texture else None
        if texture and not image:
            self.warnings.append(f"{texture}: cannot read this texture, so the terrain is grey")
        build = partial(build_plain, image=image, tile_size=tile_size)
        return ensure_material("Height Map", image and [texture, tile_size], build)

    def _load_textures(self, kinds: list[TerrainType]) -> list[Texture]:
        textures = []
        for kind in kinds:
            if image := load_texture(kind.texture or ""):
                textures.append(Texture(kind.name, image, kind.texture_size))
            else:
                self.warnings.append(f"{kind.texture}: cannot read this texture of [{kind.name}]")
        return textures

    def _load_named_material(self, kind: TerrainType) -> Material | None:
        """Return the material that a type names, from this file or its library, or warn."""
        is_missing = not find_named(bpy.data.materials, kind.material)
        if is_missing and kind.library and Path(kind.library).is_file():
            try:
                with bpy.data.libraries.load(kind.library) as (offered, taken):
                    taken.materials = [name for name in offered.materials if name == kind.material]
            except OSError:
                self.warnings.append(f"{kind.library}: cannot read this library of [{kind.name}]")
        if material := find_named(bpy.data.materials, kind.material):
            return material
        self.warnings.append(
            f'There is no material "{kind.material}" for [{kind.name}]. Add it to this file, or '
            "name its .blend as the type's library"
        )
        return None

    def restore(self, terrain: SceneTerrain) -> None:
        """Fill the slots that deleting one of tilegen's materials left empty, on any tile."""
        objects = terrain.overlays
        if journal.is_new(self.ground):
            objects = terrain.members + terrain.parked_objects
        for obj in objects:
            if obj.data.materials and obj.data.materials[0] is None:
                name, world = get_overlay_name(obj), terrain.record.world
                material = (
                    self.ground
                    if name in (None, INSETS, HORIZON)
                    else ensure_overlay_material(world, str(name))
                )
                set_material(obj.data, material)

    def assign(self, mesh: Mesh, layers: Mapping[str, Array]) -> None:
        """Give each face the ground material, or its type's where that type's weight is over half.

        Faces that the user gave a material by hand keep it.
        """
        set_material(mesh, self.ground)
        wanted = [
            (material, (layers[name][:-1, :-1] + layers[name][1:, 1:] > 1).ravel())
            for name, material in self.by_layer.items()
            if name in layers
        ]
        if PROPERTY in mesh.materials[0]:
            wanted += self._pick_other_grounds(layers)
        if not wanted and TYPE_MATERIALS not in mesh:
            return
        indices = np.zeros(len(mesh.polygons), np.int32)
        if "material_index" in mesh.attributes:
            indices = attributes.read(mesh, "material_index").ravel()
        earlier = list(mesh.get(TYPE_MATERIALS, {}).values())
        earlier_slots = [n for n, slot in enumerate(mesh.materials) if slot in earlier]
        indices[np.isin(indices, earlier_slots)] = 0
        for material, faces in wanted:
            indices[faces & (indices == 0)] = ensure_slot(mesh, material)
        attributes.write(mesh, "material_index", indices, "INT", "FACE")
        assigned = {str(n): material for n, (material, _) in enumerate(wanted)}
        journal.set_property(mesh, TYPE_MATERIALS, assigned or None)
