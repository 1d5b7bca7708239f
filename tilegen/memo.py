"""Results that are kept for as long as all that they were made from stays the same.

Nothing here is ever told of a change. A result is found by its inputs, so it cannot be stale.
"""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar
from weakref import WeakKeyDictionary

Result = TypeVar("Result")


class Memo(Generic[Result]):
    """The latest results by key, for work whose arguments are not themselves fit to be one."""

    def __init__(self, size: int) -> None:
        self._size, self._results = size, OrderedDict[Hashable, Result]()

    def recall(self, key: Hashable, compute: Callable[[], Result]) -> Result:
        result = self._results.pop(key, None)
        self._results[key] = result = compute() if result is None else result
        if len(self._results) > self._size:
            self._results.popitem(last=False)
        return result


class OwnedMemo(Generic[Result]):
    """The last result for each of some objects that never change. It is freed with its owner."""

    def __init__(self) -> None:
        self._results = WeakKeyDictionary[object, tuple[object, Result]]()

    def recall(self, owner: object, inputs: object, compute: Callable[[], Result]) -> Result:
        """`inputs` are all else that it depends on. They must hold no owner, or none is freed."""
        known = self._results.get(owner)
        if known is None or known[0] != inputs:
            known = self._results[owner] = inputs, compute()
        return known[1]
