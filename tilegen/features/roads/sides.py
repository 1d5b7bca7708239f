"""The rows along a road's two sides."""

from ...numerics.polylines import mitres
from ..common.course import Course
from ..common.row_lines import Row, find_girth


def list_sides(road: Course) -> list[Row]:
    model, own = road.feature["sides"], road.feature["sides_object"]
    if model == "none" and not own:
        return []
    model = "bush" if model == "none" else model
    outwards = (1.1 * road["half"] + 0.4 + find_girth(model)) * mitres(road.line)
    return [
        Row(
            road.feature.name,
            road.line + side * outwards,
            model,
            own,
            None,
            -side,
            road["bridge"] + road.get_column("tunnel") > 0,
        )
        for side in (-1, 1)
    ]
