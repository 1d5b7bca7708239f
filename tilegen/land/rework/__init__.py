"""Changing a few tiles of land that already stands, while all the others stay exactly as they are.

Regenerate (`variants.py`) gives tiles another version of their ground, called a variant. Update
(`update.py`) makes tiles follow maps that were repainted. `locks.py` bends new land to tiles that
the user has locked, and `edit_seams.py` closes the gaps that sculpting opens between tiles.

Regenerate and Update both carve valleys with `carve_land`, as Generate does. Its solver lets
water run over a grid and sets each slope by the area that drains through it, until valleys form.
It does so on ever finer grids: a `GridTask` gives one grid, its start, and what to keep. The relief
then becomes ground, and gets its water. At each step `carve_land` calls a method of a `Boundary`.
The subclasses in `recarving.py` and `update.py` keep what must not change.

These words are used throughout:

    level       a tile's painted height, in metres
    range       how far its ground may lie below and above that level, also called its dispersion
    bounds      the lowest and highest ground that the levels and ranges allow at a vertex
    carvable    a weight that is 0 on tiles with no range, such as a town's, and 1 away from them
    base level  the smooth surface of the largest valleys' floors
    relief      the ground's height above the base level. The max relief is how high it may go.
    envelope    the base level and the max relief. A domain holds them for one grid.
    law         how a type's hillsides rise from its streams, such as round or ribbed
    density     a grid's cells per tile
    outlet      a cell where water leaves, such as the sea or the grid's edge
    area        of a cell or a stream: the area that drains through it, in square tiles
    held        of a vertex: it must not move. The others are free.
    rim         the vertices that some tiles share with their neighbours, and the ring inside those
    axes        the mirror symmetries that a group of tiles has itself, in a symmetric world
    place       a position in tiles, as the complex number x + iy

Constants with no source are our own, tuned by eye.
"""
