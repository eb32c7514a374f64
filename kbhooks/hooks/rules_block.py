"""The rules block: what the hooks enforce here, told before the agent runs into it."""

from __future__ import annotations

from kbhooks.core.digest import checksum
from kbhooks.core.events import Event
from kbhooks.project.project import Project
from kbhooks.session.state import Session

_WAY_BACK = {
    "merge": "then run `kbhooks land`",
    "pull-request": "then push the branch with `kbhooks land --push` and open a pull request",
}


def rules_block(project: Project, *, for_subagent: bool = False) -> str:
    """At most 240 tokens, and only the rules that are on."""
    lines = [f"kbhooks: this repository keeps a memory in {project.store_folder}/."]
    if project.guard_mode != "off":
        outcome = "draw a warning" if project.guard_mode == "warn" else "are refused"
        lines.append(
            "- Rule shared-checkout: before editing, run `kbhooks start NAME` and work in the worktree"
            f" that it prints; writes to the shared checkout {outcome}. Commit in the worktree,"
            f" {_WAY_BACK[project.config.land_mode]}."
        )
    if project.write_back_mode != "off" and not for_subagent:
        occasion = "fixing a failure, a correction" if project.write_back_mode == "auto" else "changing files"
        lines.append(
            f"- Rule write-back: after {occasion} or a long investigation, run one of"
            " `kbhooks add KIND 'TITLE' --summary ...` (see its --help), `kbhooks reuse ID` or"
            " `kbhooks skip --reason '...'` before you stop."
        )
    lines.append(
        '- Guidance: search first with `kbhooks find "WORDS"`. A record is a lead: check it unless it is'
        " verified or confirmed, and mend a wrong one with `kbhooks correct`."
    )
    return "\n".join(lines)


def rules_if_new(event: Event, project: Project, session: Session) -> str:
    """The block, unless this agent already has this very text in its context."""
    block = rules_block(project, for_subagent=bool(event.subagent))
    prefix, told = f"{event.subagent}:", session.shown.rules_blocks
    key = prefix + checksum(block)
    told[:] = [one for one in told if one == key or not one.startswith(prefix)]
    return block if session.is_news(told, key) else ""
