"""Routing water over the ground, and carving its valleys, rivers and lakes. See `carve.py` first.

    base level  the smooth surface of the largest valleys' floors
    relief      the ground's height above the base level. The max relief is how high it may go.
    envelope    the base level and the max relief. A domain holds them for one grid.
    law         how a type's hillsides rise from its streams, such as round or ribbed
    outlet      a cell where water leaves: the sea, a lake or the grid's edge
    receiver    the neighbour that a cell drains to
    area        the area that drains through a cell, in square tiles
    density     a grid's cells per tile

Heights are in metres, and lengths in tiles. Constants with no source are our own, tuned by eye.
"""
