"""Declaring and validating the values that a user can set."""

import math
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np

from .errors import InputError, suggestion


@dataclass(frozen=True)
class Option:
    """A project setting, a terrain type's key or a generator's parameter."""

    key: str
    kind: type
    default: Any
    help: str
    unit: str = ""
    low: float = -math.inf
    high: float = math.inf
    choices: tuple[str, ...] = ()
    label: str = ""

    def check(self, value: Any, where: str) -> Any:
        """Return the value as this option's kind, or raise an InputError starting with `where`."""
        if self.choices:
            word = re.sub(r"[ -]", "_", str(value).strip().lower())
            if word in self.choices:
                return word
            hint = suggestion(word, self.choices)
            raise InputError(f"{where}: {self.key} cannot be {value!r}. {hint}")
        if self.kind is bool and str(value).lower() in ("true", "false"):
            return str(value).lower() == "true"
        if self.kind is list:
            if pair := self._parse_pair(value):
                return pair
        elif self.kind in (int, float):
            if isinstance(value, str) and re.fullmatch(r"\s*[+-]?\d{1,20}(\.\d*)?\s*", value):
                value = float(value)
            if self._is_allowed_number(value):
                return self.kind(value)
        elif isinstance(value, self.kind):
            return value
        raise InputError(f"{where}: {self.key} is {value!r}. Set it to {self.allowed}.")

    def _parse_pair(self, value: Any) -> list[int] | None:
        """Return [columns, rows] from a list or text such as "4x3"; None if bad or both are 0."""
        if isinstance(value, str):
            value = re.split(r"\s*[,x*]\s*|\s+", value.strip(" []"))
        if isinstance(value, list | tuple) and len(value) == 2:
            with suppress(InputError):
                pair = [replace(self, kind=int).check(part, "") for part in value]
                return pair if any(pair) else None
        return None

    @property
    def allowed(self) -> str:
        """The accepted values, in words for an error message."""
        if self.kind is list:
            return f"[columns, rows], each from {self.low:.0f} to {self.high:.0f}"
        if self.choices:
            return " or ".join(f'"{choice}"' for choice in self.choices)
        if self.kind is bool:
            return "true or false"
        if self.kind is str:
            return "text in quotes"
        number = "a whole number" if self.kind is int else "a number"
        return f"{number} from {self.low:.10g} to {self.high:.10g} {self.unit}".rstrip()

    def _is_allowed_number(self, value: Any) -> bool:
        if isinstance(value, bool) or not isinstance(value, Real):
            return False
        number: Any = value
        return self.low <= number <= self.high and (self.kind is float or number == int(number))


def key_options(*options: Option) -> dict[str, Option]:
    return {option.key: option for option in options}


def share_option(key: str, default: float, help: str) -> Option:
    """Return an option for a fraction from 0 to 1."""
    return Option(key, float, default, help, low=0, high=1)


def choice_option(key: str, help: str, choices: Sequence[str], label: str = "") -> Option:
    """Return an option whose default is the first of its choices."""
    return Option(key, str, choices[0], help, choices=tuple(choices), label=label)


def declared(kind: type, default: Any, label: str, help: str, **more: Any) -> Any:
    """Return a dataclass field for a `Declared` class. The arguments go to its `Option`."""
    return field(default=default, metadata={"kind": kind, "label": label, "help": help, **more})


def declared_number(
    default: float | None, label: str, help: str, unit: str, low: float, high: float
) -> Any:
    return declared(float, default, label, help, unit=unit, low=low, high=high)


@dataclass(frozen=True)
class Declared:
    """Base class for settings whose `declared` fields are options."""

    PREFIX: ClassVar[str] = ""

    @classmethod
    def options(cls) -> dict[str, Option]:
        """Return the options by key: `PREFIX` plus the field's name, unless it declares one."""
        made = (
            Option(**{"key": cls.PREFIX + each.name, "default": each.default, **each.metadata})
            for each in fields(cls)
            if each.metadata
        )
        return key_options(*made)

    @classmethod
    def from_keys(cls, values: Mapping[str, Any]) -> Self:
        """Build an instance from the values whose keys belong to this class."""
        own = values.keys() & cls.options().keys()
        return cls(**{key.removeprefix(cls.PREFIX): values[key] for key in own})


def check_table(table: object, options: Mapping[str, Option], where: str) -> dict[str, Any]:
    """Validate a table and return every option's value, with defaults for those left out."""
    if not isinstance(table, Mapping):
        raise InputError(f"{where}: this must be a table. Write its keys under a [header].")
    values = {key: option.default for key, option in options.items()}
    for key, value in table.items():
        if key not in options:
            hint = suggestion(key, options) if options else "Remove it."
            raise InputError(f'{where}: there is no key "{key}". {hint}')
        if value is not None:
            values[key] = options[key].check(value, where)
    return values


def as_typed(value: float) -> float:
    """Return the shortest decimal that gives the same float32, such as 0.1 for 0.10000000149.

    The panel stores float32, and its values must agree with those in a project file.
    """
    return float(str(np.float32(value)))
