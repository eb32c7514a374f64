"""What was chosen for one scope. It is saved, so that a later run can upgrade, repair and check it."""

import os
import re
from dataclasses import dataclass, field
from typing import Any

from kbhooks.core import limits, safeyaml
from kbhooks.core.encodings import text_or_nothing
from kbhooks.core.environment import user_config_folder
from kbhooks.core.errors import KbError
from kbhooks.install.edits.base import NOTICE
from kbhooks.install.runtime_specs import SCOPES, installers
from kbhooks.install.source import how_to_get, is_shareable, own_revision
from kbhooks.project.project import Project

# The format of the planted files. Every release refuses to change those of a higher one, so it rises
# whenever their text does. tests/compatibility/test_planted_format.py holds that.
FORMAT = 5
OPTIONS = ("allow-git", "ci", "mcp", "worktree-hooks")
# In the state folder: the config from which the planted text was last rendered.
INSTALLED_CONFIG = "installed-config"
# A saved choice reaches teammates, and only they may loosen their sandbox or change their client.
NEVER_SAVED = {"allow-git", "worktree-hooks"}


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

    # Of a saved one: the format of its files, and the revision of kbhooks that its workflow installs.
    format: int = FORMAT
    revision: str = ""

    @property
    def state(self) -> str:
        """The folder for what belongs to this machine."""
        return user_config_folder() if self.scope == "user" else self.project.local

    @property
    def path(self) -> str:
        return os.path.join(
            os.path.dirname(self.state) if self.scope == "project" else self.state, "installed.yaml"
        )

    @property
    def pin(self) -> str:
        """It moves only with the format, so that teammates' copies do not take turns at the workflow."""
        earlier = saved(self.project, self.scope)
        return (earlier.revision if earlier and earlier.format == FORMAT else "") or own_revision()

    @property
    def newer(self) -> str:
        """Why this kbhooks neither judges nor changes the files; empty if it may."""
        if self.format <= FORMAT:
            return ""
        path = self.project.display(self.path)
        return f"{path} has format {self.format}; this kbhooks reads up to format {FORMAT}"

    def require_not_newer(self) -> None:
        """The two scopes of a repository share files, which a private trial leaves to the team."""
        for scope in ("project", "local") if self.scope == "project" else (self.scope,):
            if (earlier := saved(self.project, scope)) and earlier.newer:
                raise KbError(earlier.newer, "upgrade kbhooks")

    def text(self) -> str:
        runtimes = f"runtimes: [{', '.join(sorted(self.runtimes))}]"
        for_teammates = [f"# To get kbhooks: {how_to_get(self.source)}", "# Then run: kbhooks install"]
        lines = [
            f"# {NOTICE}",
            *(for_teammates if self.scope != "user" else []),
            f"format: {FORMAT}",
            # Prettier would break a longer line.
            runtimes if len(runtimes) <= 80 else "\n  - ".join(["runtimes:", *sorted(self.runtimes)]),
            f"options: [{', '.join(sorted(self.options - NEVER_SAVED))}]",
            *([f'source: "{self.source}"'] if self.source else []),
            *([f'revision: "{self.pin}"'] if "ci" in self.options else []),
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
    version, source, revision = (str(fields.get(key, "")) for key in ("format", "source", "revision"))
    return Installation(
        project,
        scope,
        frozenset(name for name in installers() if name in fields.get("runtimes", ())),
        frozenset(name for name in OPTIONS if name in fields.get("options", ()) and name not in NEVER_SAVED),
        source if is_shareable(source) else "",
        format=int(version[:9]) if version.isdecimal() else FORMAT,
        revision=revision if re.fullmatch(r"@[\w./+-]+", revision, re.ASCII) else "",
    )


def all_saved(project: Project) -> list[Installation]:
    return [installation for scope in SCOPES if (installation := saved(project, scope))]


def everything(project: Project, scope: str) -> Installation:
    """All that could have been planted in this scope, whatever the saved choices say."""
    return Installation(project, scope, frozenset(installers()), frozenset(OPTIONS))
