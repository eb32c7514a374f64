"""Telling the user, once, that the hooks have put a default in the place of a faulty setting."""

from __future__ import annotations

import os

from kbhooks.core.digest import digest
from kbhooks.core.environment import is_probe, user_config_file
from kbhooks.core.events import Decision, Event
from kbhooks.core.files import names_in, remove, stamp
from kbhooks.core.text import one_line
from kbhooks.project.project import Project

_FOLDER = "config-told"
_MOST_FAULTS = 3


def with_notice(event: Event, project: Project, decision: Decision) -> Decision:
    has_room = decision.action in ("pass", "inform") and event.name in event.abilities.informs
    if not has_room or event.subagent or event.ends_session or is_probe() or not _is_news(event, project):
        return decision
    faults = "; ".join(one_line(error.message, 200) for error in project.config.errors()[:_MOST_FAULTS])
    notice = f"kbhooks: {faults}. The defaults hold there until that is mended; see `kbhooks doctor`."
    return Decision("inform", f"{notice} Tell the user.\n\n{decision.text}".strip(), notice=notice)


def _is_news(event: Event, project: Project) -> bool:
    """True for one call after each change to the files. Where nothing can be saved, at each start."""
    name = digest(" ".join(map(stamp, (*project.config_paths, user_config_file()))))
    try:
        path = project.local_path(_FOLDER, name)
        with open(path, "x"):
            pass
    except OSError:
        return event.name == "session" and not os.path.exists(os.path.join(project.local, _FOLDER, name))
    for earlier in set(names_in(os.path.dirname(path))) - {name}:
        remove(os.path.join(os.path.dirname(path), earlier))
    return True
