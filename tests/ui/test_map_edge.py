import bpy
import numpy as np
import pytest
import scenes
from curves import write_slope

import tilegen
from tilegen.blender.terrain.finding import require_terrain
from tilegen.viewport.map_edge import trace_map_edge


def test_the_line_goes_once_round_the_map_on_its_ground(scene, tmp_path):
    scenes.generate(write_slope(tmp_path))
    segments = trace_map_edge(require_terrain(bpy.context))
    lengths = np.linalg.norm(np.diff(segments[..., :2], axis=1), axis=-1)
    assert lengths.sum() == pytest.approx(2 * (512 + 384))
    x, y, z = segments.reshape(-1, 3).T
    assert (np.isin(x, (0, 512)) | np.isin(y, (0, -384))).all()
    np.testing.assert_allclose(z, tilegen.from_scene().elevation(x, y), atol=1e-3)
