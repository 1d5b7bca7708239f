"""The one error that users can mend themselves, and the wording of messages."""

import difflib
from collections.abc import Iterable, Sequence


class InputError(ValueError):
    """Bad input. The message names the file, the place in it and the remedy."""


def suggestion(word: str, known: Iterable[str]) -> str:
    """The remedy for a misspelt name: the nearest known one, or else all of them."""
    names = list(known)
    nearest = difflib.get_close_matches(word.lower(), names, n=1)
    return f'Did you mean "{nearest[0]}"?' if nearest else f"Use one of: {', '.join(names)}."


def listed(names: Sequence[str], most: int) -> str:
    """For a message: the first few names, and how many more there are."""
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more
