"""One real file, with every edit that is meant for it under any of its names."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from kbhooks.core.errors import KbError
from kbhooks.core.files import read_bytes, relative_to
from kbhooks.core.gist import says_the_same
from kbhooks.install.edits.base import Edit, OwnFile, Seed, Unreadable
from kbhooks.install.edits.settings import Settings
from kbhooks.install.pieces import Planting
from kbhooks.project.project import Project

# Claude Code's own state file, which holds the user's MCP servers, grows to megabytes.
_LIMIT = 32 * 1024 * 1024


@dataclass
class Target:
    # With every link resolved.
    path: str
    # As messages show it.
    name: str
    plantings: list[Planting]

    @property
    def edits(self) -> list[Edit]:
        return [planting.edit for planting in self.plantings]

    @property
    def is_whole(self) -> bool:
        """Whether kbhooks writes all of it, not a part."""
        return isinstance(self.edits[0], OwnFile | Seed)

    @property
    def executable(self) -> bool:
        return any(planting.executable for planting in self.plantings)

    def read(self) -> bytes | None:
        with self.naming_the_file():
            try:
                return read_bytes(self.path, _LIMIT)
            except FileNotFoundError:
                return None
            except OSError as error:
                raise Unreadable(f"it cannot be read: {error.strerror}") from None
            except KbError as error:
                raise Unreadable(error.message.replace(self.path, "it")) from None

    def planted(self, content: bytes | None, edits: list[Edit] | None = None) -> bytes | None:
        """A formatter may have laid our part out anew, and would do so again, so that stays."""
        wanted = content
        with self.naming_the_file():
            for edit in self.edits if edits is None else edits:
                wanted = edit.add(wanted)
        return content if says_the_same(self.path, content, wanted) else wanted

    def edits_in(self, content: bytes | None) -> list[Edit]:
        with self.naming_the_file():
            return [edit for edit in self.edits if content is not None and self._has(edit, content)]

    def marked_in(self, content: bytes | None) -> list[Edit]:
        """The edits in it that name kbhooks. Any other may as well be the user's own setting."""
        return [edit for edit in self.edits_in(content) if not isinstance(edit, Settings) or edit.is_marked]

    def calls_us(self, content: bytes | None) -> bool:
        """Whether it holds a hook, a block or a whole file of ours, which only `install` writes."""
        edits = self.edits_in(content)
        return any(p.edit in edits and (p.fires or not isinstance(p.edit, Settings)) for p in self.plantings)

    def stripped(self, content: bytes | None, original: bytes | None = None) -> bytes | None:
        with self.naming_the_file():
            for edit in reversed(self.edits):
                if content is not None and self._has(edit, content):
                    content = edit.remove(content, original)
        return content

    def _has(self, edit: Edit, content: bytes) -> bool:
        is_seed = isinstance(edit, Seed)
        return edit.is_in(content) or (is_seed and says_the_same(self.path, content, edit.add(None)))

    def require_writable(self) -> None:
        # The mode is the owner's wish, even where root could write anyway.
        if os.path.exists(self.path) and not (
            os.stat(self.path).st_mode & stat.S_IWUSR and os.access(self.path, os.W_OK)
        ):
            raise KbError(
                f"{self.name} is read-only; nothing was changed",
                "make it writable and run this again; in a sandbox, ask the user to run or approve it",
            )

    @contextmanager
    def naming_the_file(self) -> Iterator[None]:
        try:
            yield
        except Unreadable as error:
            place = f"{self.name}, line {error.line}" if error.line else self.name
            raise KbError(f"{place}: {error.problem}", f"correct {self.name}, then run this again") from None


def targets_of(project: Project, plantings: list[Planting]) -> list[Target]:
    found: dict[str, Target] = {}
    for planting in plantings:
        path = os.path.realpath(planting.path)
        name = relative_to(planting.path, project.root) or planting.path
        if (real := relative_to(path, project.root) or path) != name:
            name = real if relative_to(path, project.root) else f"{name} (a link to {real})"
        target = found.setdefault(path, Target(path, name, []))
        target.plantings.append(planting)
    return list(found.values())
