"""The typed parts of a record: where it lives, what it cites and names, and who vouches for it.

A NamedTuple compiles each annotation that is text, which a hook would feel. So none here is.
"""

from typing import NamedTuple, Self

from kbhooks.records.dates import iso_date

_AROUND = str.maketrans(dict.fromkeys("\"'`()[]<>,;=|!?（），。、「」：", " ") | {"\\": "/"})
_WITHOUT_SUFFIX = ("Makefile", "Dockerfile", "Gemfile", "Procfile", "Jenkinsfile", "Justfile", "CODEOWNERS")
_LONGEST_SUFFIX = 10
_LONGEST_PATH = 200


class Origin(NamedTuple):
    path: str
    # The store's name, "" for kb/, and the worktree whose branch alone holds this text.
    store: str = ""
    unlanded: str = ""
    # The commit that the text was read from, for a record out of history.
    revision: str = ""
    in_vault: bool = False
    # As its Store has them.
    home: str = ""
    scope: str = ""


class Citation(NamedTuple):
    # As it is written, and as it is read. Both lines are 0 for a whole file.
    at: str
    path: str
    first: int
    last: int
    # Of the cited lines, and how many runs of lines had it then.
    hash: str = ""
    copies: int = 1
    # Of the Markdown passages that those lines touch, as `COUNT-HASH`.
    gist: str = ""

    @classmethod
    def of(cls, entry: dict[str, str]) -> Self:
        at, copies = entry.get("at", ""), entry.get("copies", "")
        count = int(copies) if copies.isdecimal() and len(copies) < 10 else 1
        return cls(
            at, *split_citation(at), entry.get("hash", "").strip().lower(), count, entry.get("gist", "")
        )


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
    # Digests of the reasons for which it was stale then, where nobody could mend that in the record.
    despite: list[str]

    @classmethod
    def of(cls, entry: dict[str, str], holds: bool) -> Self:
        despite = entry.get("despite", "").split()
        return cls(entry.get("by") or "a human", day_of(entry), bool(entry.get("seal")), holds, despite)


class Author(NamedTuple):
    """Who ran `add`, and for what. All are "" for a record that does not say."""

    # The agent's runtime; "" for a person, or where it could not be told.
    runtime: str
    branch: str
    goal: str

    @classmethod
    def of(cls, entry: dict[str, str]) -> Self:
        return cls(*(entry.get(field, "") for field in cls._fields))


def day_of(entry: dict[str, str]) -> str:
    return iso_date(entry.get("date", "")) or "an unknown date"


def tag_key(tag: str) -> str:
    """A tag that came from a heading has spaces, where one that is typed has dashes."""
    return tag.casefold().replace(" ", "-")


def split_citation(at: str) -> tuple[str, int, int]:
    """The path, first line and last line of `PATH:L1-L2`. Both lines are 0 for a whole file."""
    at = at.strip().replace("\\", "/").removeprefix("./")
    cut = max(at.rfind(":"), at.rfind("#"))
    first, dash, last = at[cut + 1 :].partition("@")[0].upper().replace("L", "").partition("-")
    if cut > 0 and first.isdecimal() and (last.isdecimal() or not dash) and len(first + last) < 20:
        return at[:cut], int(first), int(last or first)
    return at, 0, 0


def paths_in(text: str) -> dict[str, list[tuple[int, int]]]:
    """Each word that may be a path, with the runs of its lines that the text gives."""
    found: dict[str, list[tuple[int, int]]] = {}
    words = text.translate(_AROUND).split()
    for word in [
        word for word in words if "/" in word or "." in word[:-1] or word.startswith(_WITHOUT_SUFFIX)
    ]:
        path, first, last = split_citation(word.partition("::")[0].lstrip("@*").rstrip(".:*"))
        # A pattern stands for the folder that it starts in.
        for wildcard in "*{":
            path = path.partition(wildcard)[0].rpartition("/")[0] + "/" if wildcard in path else path
        if _is_path(path):
            found.setdefault(path.rstrip("/"), []).extend([(first, last)] if first else [])
    return found


def _is_path(word: str) -> bool:
    if ":" in word or len(word) > _LONGEST_PATH or not word.isprintable() or not word.strip("./0123456789"):
        return False
    name, _, suffix = word.rpartition(".")
    is_file = len(name) != 1 and suffix.isalnum() and suffix.islower() and len(suffix) <= _LONGEST_SUFFIX
    return "/" in word or word in _WITHOUT_SUFFIX or ("." in word and (is_file or suffix in ("c", "h")))
