"""Upgrade Land: rebuilding a terrain with the newest land."""

from pathlib import Path

from ...files.migrations import NEWEST_LAND
from ...project.project_file import is_preset_file, with_land
from ...project.settings import Settings
from ...steps import Steps
from ..data.outcome import Outcome
from ..project.panel_settings import panel_settings, update_panel_after_build, with_maps_of
from ..terrain.terrain import SceneTerrain
from .commands import from_maps


def upgrade_land(terrain: SceneTerrain) -> Steps[Outcome]:
    """Rebuild the terrain from its maps, at its stage, with no other setting changed."""
    if terrain.settings.land == NEWEST_LAND:
        return Outcome("This terrain has the newest land already")
    scene, before = terrain.scene, panel_settings(terrain.scene)
    settings, panel = (
        Settings.from_keys(with_land(each.to_keys(), NEWEST_LAND))
        for each in (with_maps_of(terrain.settings, before), before)
    )
    outcome = yield from from_maps(scene, terrain, settings, terrain.record.stage)
    update_panel_after_build(scene, panel, outcome.block)
    outcome.message = f"Upgraded to land {NEWEST_LAND}. {outcome.message}"
    if before.land < NEWEST_LAND and panel.project_file and not is_preset_file(panel.project_file):
        outcome.warnings.append(
            f"{Path(panel.project_file).name} still has land {before.land}. "
            "Click Save Project to change that"
        )
    return outcome
