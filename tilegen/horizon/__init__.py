"""The land and the water beyond the map. They follow from its edge alone, and are no part of it.

`rings.py` lays out the vertices, `ground.py` and `rivers.py` give them heights, and `cover.py`
their surfaces. `building.py` puts those together.
"""
