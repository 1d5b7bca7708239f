"""Rewrite the manual's reference tables from the declarations in the code."""

import re
import sys
from collections.abc import Iterable
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT))

from tilegen.features import MENU_ORDER  # noqa: E402
from tilegen.generators import GENERATORS  # noqa: E402
from tilegen.option import Option  # noqa: E402
from tilegen.project.climates import CLIMATE_OPTIONS  # noqa: E402
from tilegen.project.dictionary import TYPE_OPTIONS  # noqa: E402
from tilegen.project.erosion_settings import EROSION_OPTIONS  # noqa: E402
from tilegen.project.export_settings import EXPORT_OPTIONS  # noqa: E402
from tilegen.project.names import MODELS  # noqa: E402
from tilegen.project.overrides import TILE_OPTIONS  # noqa: E402
from tilegen.project.playtest_settings import PLAYTEST_OPTIONS  # noqa: E402
from tilegen.project.scatter_rules import RULE_OPTIONS  # noqa: E402
from tilegen.project.settings import OPTIONS, SCATTER_OPTIONS  # noqa: E402
from tilegen.query.profile import PROFILE_OPTIONS  # noqa: E402


def _values(option: Option) -> str:
    if set(MODELS) <= set(option.choices):
        others = [each for each in option.choices if each not in MODELS]
        return ", ".join([*others, "any [model](scatter.md#models)"])
    if option.choices or option.kind is str:
        return ", ".join(option.choices)
    return re.sub(r"^a (whole )?number from ", "", option.allowed)


def _row(option: Option) -> str:
    default = "" if option.default in (None, "") else f"`{str(option.default).lower()}`"
    return f"| `{option.key}` | {default} | {_values(option)} | {option.help} |"


def _table(options: Iterable[Option]) -> str:
    return "\n".join(
        ["| Key | Default | Values | Meaning |", "|---|---|---|---|", *map(_row, options)]
    )


def _generators() -> str:
    lines = []
    for generator in GENERATORS.values():
        lines.append(f"- **`{generator.name}`**: {generator.help}.")
        lines += [
            f"  - `{each.key}` ({_values(each)}, default {each.default:g}): {each.help}."
            for each in generator.options
        ]
    return "\n".join(lines)


def _feature_kinds() -> str:
    rows = (f"| `{kind.name}` | {kind.promise} |" for kind in MENU_ORDER)
    return "\n".join(["| Kind | Promise |", "|---|---|", *rows])


def _feature_keys() -> str:
    rows = (f"| `{kind.name}` {_row(option)}" for kind in MENU_ORDER for option in kind.options)
    return "\n".join(
        ["| Kind | Key | Default | Values | Meaning |", "|---|---|---|---|---|", *rows]
    )


def updated(page: str) -> str:
    tables = {
        "settings": _table([*OPTIONS.values(), *SCATTER_OPTIONS.values()]),
        "rules": _table(RULE_OPTIONS.values()),
        "climates": _table(CLIMATE_OPTIONS.values()),
        "erosion": _table(EROSION_OPTIONS.values()),
        "export": _table(EXPORT_OPTIONS.values()),
        "playtest": _table(PLAYTEST_OPTIONS.values()),
        "profile": _table(PROFILE_OPTIONS.values()),
        "models": ", ".join(f"`{name}`" for name in MODELS) + ".",
        "types": _table(TYPE_OPTIONS.values()),
        "tiles": _table(TILE_OPTIONS.values()),
        "generators": _generators(),
        "feature_kinds": _feature_kinds(),
        "feature_keys": _feature_keys(),
    }
    return re.sub(
        r"<!-- table: (\w+) -->.*?<!-- end -->",
        lambda match: f"<!-- table: {match[1]} -->\n{tables[match[1]]}\n<!-- end -->",
        page,
        flags=re.DOTALL,
    )


if __name__ == "__main__":
    for path in (ROOT / "docs").glob("*.md"):
        path.write_text(updated(path.read_text(encoding="utf-8")), encoding="utf-8")
