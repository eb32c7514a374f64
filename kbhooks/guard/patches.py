"""The paths that a patch changes, and the lines that it adds."""

from __future__ import annotations

from kbhooks.guard.shell.reading import CREATES, REMOVES

_HEADERS = {
    "*** Add File": CREATES,
    "*** Update File": CREATES,
    "*** Move to": CREATES,
    "*** Delete File": REMOVES,
}


def read_patch(text: str) -> tuple[list[tuple[str, str]], str]:
    """Read the format of `apply_patch`: each path with what is done to it, and the added text."""
    changes, added = [], []
    updating = False
    for line in text.split("\n"):
        line = line.removesuffix("\r")
        if line.startswith("+"):
            added.append(line[1:])
            continue
        # A header may be indented, except in an update, where a leading space marks a line of context.
        header, _, path = (line if updating else line.lstrip()).partition(":")
        if header in _HEADERS and path.strip():
            changes.append((path.strip(), _HEADERS[header]))
            updating = header in ("*** Update File", "*** Move to")
    return changes, "\n".join(added)


def read_diff(text: str, strip: int | None) -> tuple[list[str], str]:
    """Read a unified diff. `strip` is patch's -p; None keeps only each file's name."""
    paths, added = [], []
    lines = text.replace("\r\n", "\n").split("\n")
    for before, line in zip(["", *lines], lines, strict=False):
        if line.startswith("+++ ") and before.startswith("--- "):
            old, new = (header[4:].partition("\t")[0].strip().strip('"') for header in (before, line))
            names = (old if new == "/dev/null" else new).split("/")
            paths.append("/".join(names[-1 if strip is None else strip :]))
        elif line.startswith(("rename from ", "rename to ")):
            paths.append(line.split(" ", 2)[2])
        elif line.startswith("+"):
            added.append(line[1:])
    return [path for path in paths if path], "\n".join(added)
