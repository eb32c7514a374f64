"""What a session shows of having learned something. Its texts are short, with their secrets masked."""

from __future__ import annotations

from typing import Any

from kbhooks.session.parts import Part

# Never changed in place, or the change would not be saved.
Sign = dict[str, Any]

# The keys of the signs that a session gives only once.
LONG = "long"
ORDINARY = "ordinary"
# Where one of these mends a failure, the command tells more than the name of the file.
FILE_COMMANDS = ("chmod ", "cp ", "ln ", "mkdir ", "mv ", "rm ", "touch ")

_LONG_INVESTIGATION = 20
_MOST_FRESH = 8
_MOST_READ = 3


class Signs(Part):
    def __init__(self) -> None:
        # Failures whose command has not passed yet, by the digest of their line.
        self.failing: dict[str, Sign] = {}
        # The signs since the write-back was last made or asked for, and the keys of all before.
        self.fresh: dict[str, Sign] = {}
        self.raised: list[str] = []
        # Records whose failure was met again.
        self.met: list[str] = []
        # The calls since anything was written, and the last files that they read.
        self.looks = 0
        self.has_worked = False
        self.read: list[str] = []

    def note(self, key: str, sign: Sign) -> None:
        if key not in self.raised:
            self.fresh[key] = sign
            for oldest in list(self.fresh)[:-_MOST_FRESH]:
                del self.fresh[oldest]

    def are_worth_a_turn(self) -> bool:
        """An aside is told with a hold that something else brings about."""
        return not all(sign.get("aside") for sign in self.fresh.values())

    def look(self, files: list[str]) -> None:
        self.looks, self.has_worked = self.looks + 1, True
        self.read = list(dict.fromkeys([*self.read, *files]))[-_MOST_READ:]
        if self.looks >= _LONG_INVESTIGATION:
            self.note(LONG, {"read": list(self.read)})

    def settle(self, *, recorded: bool) -> None:
        """A record that is written between a fix and the run that proves it has covered that failure."""
        self.raised += self.fresh
        self.fresh, self.looks = {}, 0
        if recorded:
            self.failing = {
                key: failure | {"paid": bool(failure["edited"] or failure["ran"])}
                for key, failure in self.failing.items()
            }
