"""The typed parts of a record: where it lives, what it cites, and who vouches for it.

A NamedTuple compiles each annotation that is text, which a hook would feel. So none here is.
"""

from typing import NamedTuple, Self

from kbhooks.records.dates import iso_date


class Origin(NamedTuple):
    path: str
    # The store's name, "" for kb/, and the worktree whose branch alone holds this text.
    store: str = ""
    unlanded: str = ""
    # The commit that the text was read from, for a record out of history.
    revision: str = ""
    in_vault: bool = False


class Citation(NamedTuple):
    # As it is written, and as it is read. Both lines are 0 for a whole file.
    at: str
    path: str
    first: int
    last: int
    # Of the cited lines, and how many runs of lines had it then.
    hash: str = ""
    copies: int = 1

    @classmethod
    def of(cls, entry: dict[str, str]) -> Self:
        at, copies = entry.get("at", ""), entry.get("copies", "")
        count = int(copies) if copies.isdecimal() and len(copies) < 10 else 1
        return cls(at, *split_citation(at), entry.get("hash", "").strip().lower(), count)


class Proof(NamedTuple):
    command: str
    # None if it never ran.
    exit_code: int | None
    day: str
    # kbhooks ran it, and did so on the text and the evidence as they are now.
    was_sealed: bool
    holds: bool

    @classmethod
    def of(cls, entry: dict[str, str], holds: bool) -> Self:
        """A proof that was written by hand as `proof: COMMAND` arrives under `at`."""
        try:
            exit_code = int(entry["exit"]) if entry.get("exit") else None
        except ValueError:
            exit_code = 1
        command = entry.get("command") or entry.get("at", "")
        return cls(command, exit_code, day_of(entry), bool(entry.get("seal")), holds)


class Confirmation(NamedTuple):
    by: str
    day: str
    was_sealed: bool
    holds: bool

    @classmethod
    def of(cls, entry: dict[str, str], holds: bool) -> Self:
        return cls(entry.get("by") or "a human", day_of(entry), bool(entry.get("seal")), holds)


def day_of(entry: dict[str, str]) -> str:
    return iso_date(entry.get("date", "")) or "an unknown date"


def split_citation(at: str) -> tuple[str, int, int]:
    """The path, first line and last line of `PATH:L1-L2`. Both lines are 0 for a whole file."""
    at = at.strip().replace("\\", "/").removeprefix("./")
    cut = max(at.rfind(":"), at.rfind("#"))
    first, dash, last = at[cut + 1 :].partition("@")[0].upper().replace("L", "").partition("-")
    if cut > 0 and first.isdecimal() and (last.isdecimal() or not dash) and len(first + last) < 20:
        return at[:cut], int(first), int(last or first)
    return at, 0, 0
