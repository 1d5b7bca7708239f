"""Refusing too many types or scatter rules, in a long file even before it is parsed."""

from collections.abc import Mapping

from ..errors import InputError
from ..files.limits import MAX_TYPES
from .scatter_rules import check_rule_count


def check_type_count(count: int, source: str) -> None:
    if count > MAX_TYPES:
        raise InputError(f"{source}: there can be {MAX_TYPES} types at most. Remove some.")


def check_type_names(
    names: Mapping[tuple[str, ...], set[str]], table: tuple[str, ...], source: str
) -> None:
    """Count the types in a table and their rules, given what `list_names` found."""
    check_type_count(len(types := names.get(table, set()) - {"format"}), source)
    for name in types:
        check_rule_count(len(names.get((*table, name, "scatter"), ())), name, source)
