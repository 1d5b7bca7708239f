"""A tile's layers come back from their bytes."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from tilegen.look.channels import BASE, EDITS, FLOW, GENERATED
from tilegen.stored.grids import pack_layers, unpack_layers


def grids(*shape, **limits):
    values = st.floats(width=32, allow_nan=False, allow_infinity=False, **limits)
    return arrays(np.float32, (5, 5, *shape), elements=values)


def there_and_back(layers, tile_size=256):
    packed = dict(pack_layers(layers, tile_size))
    return unpack_layers(list(packed), b"".join(packed.values()), 5, tile_size), packed


@given(grids(), grids(), grids(3), grids())
def test_heights_and_water_keep_every_bit(generated, base, edits, flow):
    layers = {GENERATED: generated, BASE: base, EDITS: edits, FLOW: flow}
    back, _ = there_and_back(layers)
    for name, grid in layers.items():
        np.testing.assert_array_equal(back.get(name, 0), grid)


@given(grids(min_value=0, max_value=1), st.floats(0.5, 5000))
def test_what_is_rounded_is_rounded_only_once(shares, tile_size):
    layers = {GENERATED: shares, "type_hills": shares, "erosion_sand": shares * tile_size / 50}
    back, packed = there_and_back(layers, tile_size)
    np.testing.assert_allclose(back.get("type_hills", 0), shares, atol=5e-4)
    assert there_and_back(back, tile_size)[1] == packed


def test_the_bytes_are_as_the_format_says():
    ramp = np.arange(25, dtype=np.int32).reshape(5, 5)
    [(_, data)] = pack_layers({GENERATED: ramp.view(np.float32)}, 256)
    # Only the first row and column differ from their planes: by 1 and by 5, which fold to 2 and 10.
    assert data == bytes([0, 2, 2, 2, 2, *[10, 0, 0, 0, 0] * 4]) + bytes(75)
    with pytest.raises(ValueError, match="whole"):
        unpack_layers([GENERATED], data + b"x", 5, 256)
