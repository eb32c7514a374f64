"""The rules block: what the hooks enforce here, told before the agent runs into it."""

from __future__ import annotations

from kbhooks.core.digest import checksum
from kbhooks.core.events import Event
from kbhooks.core.files import relative_to
from kbhooks.core.text import one_line, some_of
from kbhooks.project.family import guarded_by
from kbhooks.project.project import Project
from kbhooks.project.workflows import rules_of
from kbhooks.session.state import Session


def rules_block(project: Project, session: Session | None = None, *, for_subagent: bool = False) -> str:
    """At most 240 tokens, and only the rules that are on."""
    repository = guarded_by(project)
    guard, at_root = repository.guard_mode, bool(relative_to(repository.root, project.root))
    if guard == "auto" and session:
        from kbhooks.session.holder import other_holder

        # Told now, the agent loses no call to a refusal.
        guard = "refuse" if other_holder(project, session) and not session.guard.lifted else guard
    write_back = "off" if for_subagent else project.write_back_mode
    rules = rules_of(guard, write_back, repository.config.land_mode, at_root=at_root)
    lines = [f"kbhooks: {_where(project, at_root)}."]
    lines += [f"- Rule {name}: {text}" for name, text in rules.items()]
    lines.append(
        '- Guidance: before a larger task, search with `kbhooks find "WORDS"`. A record is a lead: check it'
        " unless it is verified or confirmed, and mend a wrong one with `kbhooks correct`."
    )
    return "\n".join(lines)


def _where(project: Project, at_root: bool) -> str:
    if not project.is_personal:
        return f"this {'folder' if at_root else 'repository'} keeps a memory in {project.store_folder}/"
    places = [one_line(store.get("path", store["name"]), 60) for store in project.config.stores]
    return f"the user keeps one memory for all projects, in {some_of(places)}"


def rules_if_new(event: Event, project: Project, session: Session, *, anyway: bool = False) -> str:
    """The block, unless this agent has this very text in its context and is not to get it `anyway`."""
    if project.is_personal and not project.config.stores:
        return ""
    block = rules_block(project, session, for_subagent=bool(event.subagent))
    prefix, told = f"{event.subagent}:", session.shown.rules_blocks
    key = prefix + checksum(block)
    told[:] = [one for one in told if one == key or not one.startswith(prefix)]
    is_due = session.is_news(told, key) or anyway
    return "\n".join([block, *_as_it_is_here(project, session, block)]) if is_due else ""


def _as_it_is_here(project: Project, session: Session, block: str) -> list[str]:
    """What makes the order to start a worktree wrong for this session."""
    if "kbhooks start" not in block:
        return []
    from kbhooks.project.claude_code import sandbox_rule

    repository = guarded_by(project)
    inside = "You are in a worktree already, so edit here." * (repository.tree != repository.root)
    return [f"- {line}" for line in (inside, sandbox_rule(project, session.runtime)) if line]
