"""The `unreal` target: a 16-bit picture and layer weights for a Landscape."""

from typing import NamedTuple

import numpy as np

from ...numerics.arrays import Array
from ...steps import Steps
from ..height_field import HeightField
from ..job import typed
from ..layers import layers_of_surfaces, write_grey_weights
from ..masks import write_masks

_MAX_COMPONENTS = 32
"""The most components along a side: Unreal's guide keeps a landscape within 1,024 in all."""
_MAX_QUADS = 8191
"""The most that its dialog takes along a side."""


class LandscapeSize(NamedTuple):
    """A size that Unreal accepts: components, which consist of sections, which consist of quads."""

    section: int
    """The number of quads along a section's side."""
    sections: int
    """The number of sections along a component's side."""
    components: Array

    @property
    def quads(self) -> Array:
        return self.components * self.section * self.sections


def layout(quads: Array) -> LandscapeSize:
    """Return a landscape size that fits the quads exactly, or else the least that holds them.

    If none holds them, return the one that loses the fewest.
    """

    def fit(section: int, sections: int) -> LandscapeSize:
        most = min(_MAX_COMPONENTS, _MAX_QUADS // (side := section * sections))
        return LandscapeSize(section, sections, np.minimum(-(-quads // side), most))

    every = [fit(section, sections) for section in (255, 127, 63, 31, 15, 7) for sections in (1, 2)]

    def cost(each: LandscapeSize) -> tuple[int, bool, bool, int]:
        lost = np.maximum(quads - each.quads, 0).sum()
        # Small components cost draw calls, so they are for small worlds only.
        is_petty = each.section * each.sections < min(62, quads.min() / 4)
        return lost, (each.quads != quads).any(), is_petty, each.quads.prod()

    return min(every, key=cost)


def write_unreal(field: HeightField) -> Steps[None]:
    """Write a Landscape's 16-bit heights, layer weights and masks.

    Unreal's 16 bits span 512 units about the value 32768 (Landscape Technical Guide), so
    z = location + scale * (value - 32768) / 128, in centimetres. The Z scale is therefore
    100 * (high - low) / 512, and the location's Z is the middle of the height range.
    """
    job, fit = field.job, layout(field.wanted_quads)
    if not job.settings.size and (fit.quads >= field.quads).all():
        field.span = fit.quads  # resampling would round off every cliff
    plate = field.make_grid(fit.quads + 1)
    heights, chunk = field.sample(plate)
    west, north, east, south = field.edges(plate)
    surfaces = layers_of_surfaces(field, plate)
    chunk |= {
        "height": {"png": job.folder.write_png("_height.png", field.steps(heights, 65536))},
        "section_size": fit.section,
        "sections_per_component": fit.sections,
        "components": fit.components.tolist(),
        "location": [100 * west, -100 * north + 0.0, 50 * (field.low + field.high)],
        "scale": [*(100 * field.spacing(plate)).tolist(), 100 * (field.high - field.low) / 512],
        "centre": [50 * (west + east), -50 * (north + south), 50 * (field.low + field.high)],
        **write_grey_weights(field, plate, surfaces),
        **field.write_holes(plate),
    }
    chunk["masks"] = yield from write_masks(field, plate, surfaces, green=-1)
    job.set_chunks({(0, 0): chunk})
    layers = [f"  {name}  {file}" for name, file in chunk["weights"].items()]
    if surfaces:
        layers = [
            *(f"  {name}  {file}" for name, file in chunk["surfaces"].items()),
            "Multiply their blend by the _tint picture, mapped like _color, and set the textures'",
            "Sampler Source to Shared: Wrap. Or, for the terrain types as layers:",
            *layers,
        ]
    if "holes" in chunk:
        layers += [
            "The ground has holes, or is filled out with them to a Landscape's size.",
            "Make the material Masked, with a Landscape Visibility Mask",
            f"as its Opacity Mask, and import {chunk['holes']} as the visibility layer.",
        ]
    job.instructions += [
        "First make a material, since the import takes its layers from that.",
        "For the look at once: the _color picture, on LandscapeCoords whose",
        f"Mapping Scale is 1, divided by {typed(fit.quads)}.",
        "For textures that hold up close: a Landscape Layer Blend with these layers.",
        *layers,
        "",
        "Then Landscape Mode > Manage > New > Import from File:",
        f"  Heightmap File          {chunk['height']['png']}",
        "  Flip Y Axis             off",
        "  Material                that one",
        "  Layers                  for each, a weight-blended Layer Info and its file above",
        "                          (from 5.7, choose Advanced Weight Blending)",
        f"  Location                {typed(chunk['centre'])}  (the centre)",
        f"  Scale                   {typed(chunk['scale'])}",
        f"  Section Size            {fit.section}x{fit.section} Quads",
        f"  Sections Per Component  {fit.sections}x{fit.sections}",
        f"  Number of Components    {fit.components[0]} x {fit.components[1]}",
        f"  Overall Resolution      {plate.size[0]} x {plate.size[1]}",
        "Click Import. The actor then stands at the north-west corner. If it does not, set its",
        f"Location to {typed(chunk['location'])}.",
        "X is east and Y is south.",
    ]
