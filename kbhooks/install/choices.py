"""What was chosen for one scope. It is saved, so that a later run can upgrade, repair and check it."""

import os
from dataclasses import dataclass, field
from typing import Any

from kbhooks import FORMAT
from kbhooks.core import limits, safeyaml
from kbhooks.core.encodings import text_or_nothing
from kbhooks.core.environment import user_config_folder
from kbhooks.core.errors import KbError
from kbhooks.install.edits.base import NOTICE
from kbhooks.install.runtime_specs import SCOPES, installers
from kbhooks.install.source import is_shareable
from kbhooks.project.project import Project

OPTIONS = ("allow-git", "ci", "mcp", "worktree-hooks")
# In the state folder: the config from which the planted text was last rendered.
INSTALLED_CONFIG = "installed-config"
# A saved choice reaches teammates, and only they may loosen their sandbox.
_NEVER_SAVED = "allow-git"


@dataclass(frozen=True)
class Installation:
    project: Project
    scope: str
    runtimes: frozenset[str] = frozenset()
    options: frozenset[str] = frozenset()
    # Where teammates and CI get kbhooks; may be empty.
    source: str = ""
    # Folders and files of notes for the config to list, and those that only this machine has.
    stores: tuple[str, ...] = ()
    private_stores: tuple[str, ...] = ()
    # What to set in the config, by dotted key. None unsets a key.
    settings: dict[str, Any] = field(default_factory=dict, hash=False)

    @property
    def sets_privately(self) -> bool:
        """Whether the settings go in this machine's config, as the other is the team's."""
        return self.scope == "local" and saved(self.project, "project") is not None

    @property
    def state(self) -> str:
        """The folder for what belongs to this machine."""
        return user_config_folder() if self.scope == "user" else self.project.local

    @property
    def path(self) -> str:
        return os.path.join(
            os.path.dirname(self.state) if self.scope == "project" else self.state, "installed.yaml"
        )

    def text(self) -> str:
        lines = [
            f"# {NOTICE}",
            f"format: {FORMAT}",
            f"runtimes: [{', '.join(sorted(self.runtimes))}]",
            f"options: [{', '.join(sorted(self.options - {_NEVER_SAVED}))}]",
            *([f'source: "{self.source}"'] if self.source else []),
        ]
        return "\n".join(lines) + "\n"


def saved(project: Project, scope: str) -> Installation | None:
    """The installation in this scope. A damaged file gives one without runtimes, for `install` to repair."""
    path = Installation(project, scope).path
    if not os.path.lexists(path):
        return None
    try:
        fields = safeyaml.load(text_or_nothing(path, limits.CONFIG_BYTES))
    except safeyaml.YamlError:
        fields = None
    fields = fields if isinstance(fields, dict) else {}
    version, source = str(fields.get("format", "")), str(fields.get("source", ""))
    if version.isdecimal() and int(version[:9]) > FORMAT:
        problem = (
            f"{project.display(path)} has format {version[:9]}; this kbhooks reads up to format {FORMAT}"
        )
        raise KbError(problem, "upgrade kbhooks")
    return Installation(
        project,
        scope,
        frozenset(name for name in installers() if name in fields.get("runtimes", ())),
        frozenset(name for name in OPTIONS if name in fields.get("options", ()) and name != _NEVER_SAVED),
        source if is_shareable(source) else "",
    )


def all_saved(project: Project) -> list[Installation]:
    return [installation for scope in SCOPES if (installation := saved(project, scope))]


def everything(project: Project, scope: str) -> Installation:
    """All that could have been planted in this scope, whatever the saved choices say."""
    return Installation(project, scope, frozenset(installers()), frozenset(OPTIONS))
