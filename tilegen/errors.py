"""The one error that users can mend themselves."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """Bad input. The message names the file, the place in it and the remedy."""


def suggestion(word: str, known: Iterable[str]) -> str:
    """The remedy for a misspelt name: the nearest known one, or else all of them."""
    names = list(known)
    nearest = difflib.get_close_matches(word.lower(), names, n=1)
    return f'Did you mean "{nearest[0]}"?' if nearest else f"Use one of: {', '.join(names)}."
