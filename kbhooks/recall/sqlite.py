"""SQLite's C module, loaded without the imports that would cost a hook a third of a Python start."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

__all__ = ["Error", "connect"]


class _Statements(dict[str, object]):
    """A connection's prepared statements. There is no need to drop any: a connection lasts for one call."""

    def __init__(self, prepare: Callable[[str], object]) -> None:
        self._prepare = prepare

    def __missing__(self, statement: str) -> object:
        prepared = self[statement] = self._prepare(statement)
        return prepared


# `_sqlite3` imports functools, and with it collections, only to keep its statements in an `lru_cache`.
# While it loads, a module with just that function stands in.
_stand_in = type(sys)("functools")
_stand_in.__dict__["lru_cache"] = lambda size: lambda prepare: _Statements(prepare).__getitem__
sys.modules.setdefault("functools", _stand_in)
try:
    from _sqlite3 import Error, connect
finally:
    if sys.modules["functools"] is _stand_in:
        del sys.modules["functools"]
