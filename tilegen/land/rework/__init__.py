"""Changing a few tiles of land that already stands, while all the others stay exactly as they are.

Regenerate (`variants.py`) gives tiles another version of their ground, called a variant. Update
(`update.py`) makes tiles follow maps that were repainted. `locks.py` bends new land to tiles that
the user has locked, and `edit_seams.py` closes the gaps that sculpting opens between tiles.

Regenerate and Update both carve valleys with `carve_land`, as Generate does, each with its own
`Boundary` that keeps what must not change. `drainage/carve.py` explains how.

These words are used throughout, with those in `blend/__init__.py` and `drainage/__init__.py`:

    held        of a vertex: it must not move. The others are free.
    rim         the vertices that some tiles share with their neighbours, and the ring inside those
    axes        the mirror symmetries that a group of tiles has itself, in a symmetric world
    place       a position in tiles, as the complex number x + iy

Constants with no source are our own, tuned by eye.
"""
