"""The names that users choose from, of things that are made further down."""

SURFACE_NAMES = (
    *("grass", "forest_floor", "soil", "gravel", "rock"),
    *("scree", "sand", "snow", "mud", "road"),
)
OUTCROP = "outcrop"
BUILDINGS = "house", "chapel", "inn", "barn", "shed"
DEAD_WOOD = "log", "driftwood"
PLANTS = (
    *("conifer", "broadleaf", "bush", "cactus", "willow", "reeds"),
    *("oak", "beech", "birch", "poplar", "spruce", "fir", "pine", "hazel", "sage", "juniper"),
    *("olive", "cypress", "parasol", "acacia", "agave", "palm", "kapok", "banana", "cycad"),
)
SHRUBS = "bush", "hazel", "sage", "juniper", "reeds", "agave", "cycad", "banana"
"""The plants that one can walk through."""
MODELS = (*PLANTS[:4], "rock", *BUILDINGS, OUTCROP, *DEAD_WOOD, *PLANTS[4:])
HOUSE_MATERIALS = (
    *("white", "cream", "ochre", "rose", "adobe", "stone", "sandstone", "brick", "boards"),
    *("red_boards", "log_wall", "green", "blue", "brown"),
    *("tiles", "slates", "shingles", "thatch", "hay", "turf"),
)
