"""What a name in FROM stands for when the database has no such table: a variable of the caller, or lent data."""

from __future__ import annotations

import itertools
import os
import sys
import weakref
from types import FrameType

from ._sources import Source

_numbers = itertools.count(1)
_lent: weakref.WeakValueDictionary[str, Lent] = weakref.WeakValueDictionary()


class Lent:
    """Data under a name that nothing else has, so that a relation's SQL means the same wherever it runs."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.name = f"python_{next(_numbers)}_{os.urandom(8).hex()}"  # Other connections' SQL cannot guess it.
        _lent[self.name] = self


def find_lent(name: str) -> Source | None:
    lent = _lent.get(name)
    return lent.source if lent else None


def callers_variable(name: str) -> object:
    """A local or global variable of the code that called this package, or None."""
    frame: FrameType | None = sys._getframe()
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        frame = frame.f_back
    if frame is None:
        return None
    variables = frame.f_locals
    return variables[name] if name in variables else frame.f_globals.get(name)
