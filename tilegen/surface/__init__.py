"""Arrays in; heights out: blending, stitching, patching and queries."""
