"""The realistic models, without Blender."""

import numpy as np
import pytest

from tilegen.models.catalogue import PICTURES, stand_ins, variants
from tilegen.project.names import MODELS

TREES = "conifer", "broadleaf"


def shapes(model):
    return [shape for variant in variants(model) for shape in variant if shape]


@pytest.mark.parametrize("model", [each for each in MODELS if each in PICTURES])
def test_models_are_sound_meshes_that_reach_into_the_ground(model):
    for points, faces, uvs, normals, shade in shapes(model):
        assert faces.min() >= 0 and faces.max() < len(points) == len(shade)
        assert uvs.shape == (*faces.shape, 2) and np.isfinite(uvs).all()
        is_low = model in ("log", "driftwood", "agave")
        assert points[:, 2].min() < (-0.05 if is_low else -0.2)
        assert (0.1 if is_low else 0.5) < points[:, 2].max() < 26
        if normals is not None:
            np.testing.assert_allclose(np.linalg.norm(normals, axis=1), 1, atol=1e-6)


@pytest.mark.parametrize("model", [*TREES, "bush", "cactus", "rock", "outcrop"])
def test_a_light_version_is_as_large_with_few_faces(model):
    for full, light in variants(model):
        assert len(full.faces) < 2000 and len(light.faces) < len(full.faces) / 8
        np.testing.assert_allclose(*(np.ptp(e.points, axis=0) for e in (light, full)), rtol=0.3)


@pytest.mark.parametrize("model", TREES)
def test_foliage_is_cut_out_dark_green_and_lit_from_outside_and_bark_is_solid(model):
    pixels = PICTURES[model].pixels()
    for shape in shapes(model):
        x, y = (shape.uvs.mean(axis=1) % 1 * pixels.shape[1::-1]).astype(int).T
        is_leaf = x < 768
        assert (pixels[y, x, 3][~is_leaf] == 255).all() and 0 < is_leaf.mean() < 1
        own = shape.faces[is_leaf].ravel()
        outward = (shape.normals[own, :2] * shape.points[own, :2]).sum(axis=1)
        assert np.mean(outward > 0) > 0.8
    leaves = pixels[:, :768]
    red, green, blue = leaves[leaves[..., 3] > 0, :3].mean(axis=0)
    assert 0.2 < (leaves[..., 3] > 0).mean() < 0.6 and 115 > green > red > blue


@pytest.mark.parametrize("model", ["olive", "acacia", "willow"])
def test_pale_leaves_are_paler_than_needles_in_the_stylized_look(model):
    def measure_green(name):
        return stand_ins(name)[0].colors[..., 1].max()

    assert measure_green(model) > 1.3 * max(measure_green("cypress"), measure_green("parasol"))
