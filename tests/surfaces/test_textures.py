"""The surfaces' textures."""

import numpy as np
import pytest

from tilegen.project.names import SURFACE_NAMES
from tilegen.surfaces.catalogue import SURFACES
from tilegen.surfaces.textures import broad_noise, drawn_texture
from tilegen.surfaces.water import ripples


def assert_tileable(pixels):
    for rows in (pixels.astype(float), pixels.astype(float).swapaxes(0, 1)):
        steps = np.abs(rows - np.roll(rows, 1, 0)).mean(axis=(1, 2))
        assert steps[0] <= 1.05 * steps[1:].max()


def test_the_dictionary_offers_every_surface():
    assert tuple(SURFACES) == SURFACE_NAMES


@pytest.mark.parametrize("name", SURFACES)
def test_a_texture_repeats_with_no_seam_and_no_large_blotch(name):
    surface, (color, normal) = SURFACES[name], drawn_texture(SURFACES[name])
    assert_tileable(color)
    assert_tileable(normal)
    light = ((color[..., :3] / 255 + 0.055) / 1.055) ** 2.4
    np.testing.assert_allclose(light.mean(axis=(0, 1)), surface.color, rtol=0.04)
    # What is left of it from afar is what would show the repeat.
    afar = light.reshape(2, 256, 2, 256, 3).mean(axis=(1, 3, 4))
    assert afar.std() / afar.mean() < 0.06


@pytest.mark.parametrize("name", SURFACES)
def test_its_normals_are_those_of_its_heights_with_green_upwards(name):
    color, normal = (each.astype(float) for each in drawn_texture(SURFACES[name]))
    down, right = np.gradient(color[..., 3])
    assert np.corrcoef(right.ravel(), normal[..., 0].ravel())[0, 1] < -0.6
    assert np.corrcoef(down.ravel(), normal[..., 1].ravel())[0, 1] > 0.6


def test_the_noises_repeat_too():
    assert_tileable(broad_noise())
    assert_tileable(ripples())
