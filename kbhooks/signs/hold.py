"""What a stop says when the write-back is owed: each sign, and the command that records it."""

from __future__ import annotations

import filecmp
import os
from collections.abc import Iterator

from kbhooks.core.files import relative_to
from kbhooks.core.limits import EVIDENCE_BYTES
from kbhooks.core.text import operand
from kbhooks.project.project import Project
from kbhooks.session.signs import LONG, ORDINARY, Sign
from kbhooks.session.state import Session
from kbhooks.signs import drafts

_MOST_NAMED = 3


def write_back(project: Project, session: Session, cwd: str) -> str:
    fresh, paying = session.signs.fresh, f"--session {session.token}"
    keys = sorted(
        fresh,
        key=lambda key: (
            fresh[key].get("aside", False),
            key == LONG,
            key == ORDINARY,
            -fresh[key].get("earlier", 0),
        ),
    )
    lines = []
    for key in keys[:_MOST_NAMED]:
        seen, command = _told(project, fresh[key], cwd)
        lines += [seen, f"  {command} {paying}"]
    if not session.signs.are_worth_a_turn():
        options = [("summary", "WHAT"), ("apply", "HOW"), ("cue", "WHEN")]
        lines.insert(0, f"  {drafts.add_command('solution', 'TITLE', options)} {paying}")
    reused = operand(session.signs.met[-1]) if session.signs.met else "ID"
    return "\n".join(
        [
            "Write back what this session learned.",
            *lines,
            "Fill in the capitals. Give two or three --cue: the task that would need this, in the user's own"
            " words and language. `kbhooks add --help` has the other kinds, --symptom, --evidence and"
            " --proof. Or:",
            f"  kbhooks reuse {reused} {paying}    # an existing record was enough",
            f"  kbhooks skip --reason 'WHY' {paying}    # nothing worth keeping",
        ]
    )


def _told(project: Project, sign: Sign, cwd: str) -> tuple[str, str]:
    if "rule" in sign:
        return drafts.CAME_BACK, sign["rule"]
    if "said" in sign:
        return "The user corrected you. If that holds beyond this task:", drafts.for_correction(sign["said"])
    files = [*_citable(project, sign["read"] if "read" in sign else sign["edited"])]
    # A record of unlanded work belongs with that work. Anywhere else it would be stale from the start.
    trees = {place[0] for path in files if (place := project.place_of(path))} - {project.root, project.tree}
    folder = min(trees, default=cwd)
    going = f"cd {drafts.in_quotes(folder)} && " if trees else ""
    evidence = [relative_to(path, folder) or path for path in files]
    if "read" in sign:
        return "You made a long investigation:", going + drafts.for_investigation(evidence)
    seen = "A command failed, and later passed" if "worked" in sign else "A command failed"
    again = f"; {drafts.failed_before(sign['earlier'])}" if sign["earlier"] else ""
    return f"{seen}{again}:", going + drafts.for_failure(sign, evidence)


def _citable(project: Project, paths: list[str]) -> Iterator[str]:
    """Those that `add` will take. The work of a worktree may have landed here, whether or not it is gone."""
    for path in paths:
        inside = relative_to(path, project.root) or ""
        tails = [inside.split(os.sep, at)[-1] for at in range(2, 4)] if inside.startswith(".") else []
        if os.path.exists(path) and (found := project.place_of(path)):
            tails = [found[1]]
        copies = [
            place
            for place in (*(os.path.join(project.tree, tail) for tail in tails), path)
            if os.path.isfile(place) and 0 < os.path.getsize(place) <= EVIDENCE_BYTES and place.isprintable()
        ]
        if copies:
            yield path if path in copies and not filecmp.cmp(path, copies[0], shallow=False) else copies[0]
