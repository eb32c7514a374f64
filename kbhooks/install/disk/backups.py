"""What each file was before kbhooks touched it, so that uninstalling gives back the very same bytes."""

import json
import os

from kbhooks.core.digest import digest
from kbhooks.core.errors import KbError
from kbhooks.core.files import folders_up, read_optional, relative_to
from kbhooks.git.run import Git
from kbhooks.install.choices import Installation
from kbhooks.install.disk.targets import Target
from kbhooks.install.disk.transaction import Change, content_of, missing_folders
from kbhooks.install.layout import in_tree

BACKUPS = "backups"

_CREATED = "created.json"
_COMMITS = 100


class Originals:
    """The backups in one installation's state folder."""

    def __init__(self, installation: Installation) -> None:
        self._installation = installation
        self._folder = os.path.join(installation.state, BACKUPS)
        self._backups: dict[str, bytes | None] = {}
        # For each file that kbhooks created, the number of folders that it made for it.
        self._created: dict[str, int] = {}
        try:
            noted = json.loads(read_optional(os.path.join(self._folder, _CREATED)))
            self._created = {key: int(count) for key, count in noted.items()}
        except (ValueError, TypeError, AttributeError):
            pass  # Without it, the history stands in.

    def note(self, target: Target, content: bytes | None, *, is_ours: bool) -> None:
        """This file is about to be written. `is_ours` if an earlier install planted in it."""
        key = self._key(target)
        if content is None:
            made = len(missing_folders(os.path.dirname(target.path)))
            self._created[key] = max(made, self._created.get(key, 0))
            self._backups[self._path(target, "original")] = None
        elif target.calls_us(content) or (is_ours and (target.is_whole or target.edits_in(content))):
            self._backups[self._path(target, "previous")] = content
        else:
            self._created.pop(key, None)
            self._backups[self._path(target, "original")] = content

    def changes(self) -> list[Change]:
        """What saves all that was noted."""
        if not self._backups:
            return []
        files = self._backups | {os.path.join(self._folder, _CREATED): json.dumps(self._created).encode()}
        # Settings can hold keys.
        changes = (Change(path, content_of(path), content, secret=True) for path, content in files.items())
        return [change for change in changes if change.after != change.before]

    def restored(self, target: Target, content: bytes | None) -> bytes | None:
        """The file without kbhooks. Taking our part out cannot tell no file from `{}`; the original can."""
        original = content_of(self._path(target, "original"))
        is_known = original is not None or self._key(target) in self._created
        edits = target.edits_in(content)
        if not (edits if is_known else target.marked_in(content)):
            return content
        if not is_known and not target.is_whole:
            original = self._from_history(target)
        is_untouched = target.stripped(target.planted(original, edits)) == target.stripped(content)
        return original if is_untouched else target.stripped(content, original)

    def folders_made_for(self, target: Target, *, is_removed: bool) -> list[str]:
        """Where that was not noted, a removed file's folders up to the repository or the home folder."""
        above = folders_up(os.path.dirname(target.path))
        if (count := self._created.get(self._key(target))) is not None:
            return above[:count]
        is_users = self._installation.scope == "user"
        top = os.path.expanduser("~") if is_users else self._installation.project.root
        return [folder for folder in above if is_removed and relative_to(folder, top)]

    def _from_history(self, target: Target) -> bytes | None:
        """The last committed version without our part, for a clone in which `install` never ran."""
        project = self._installation.project
        name = in_tree(project, target.path)
        if not name or not project.worktree or self._installation.scope == "user":
            return None
        log = Git(project.root).run("--literal-pathspecs", "rev-list", f"-n{_COMMITS}", "HEAD", "--", name)
        for commit in log.stdout.decode().split():
            shown = Git(project.root).run("cat-file", "--filters", f"{commit}:{name}")
            if shown.returncode:
                return None
            try:
                if not target.marked_in(shown.stdout):
                    target.planted(shown.stdout)
                    return shown.stdout
            except KbError:
                continue  # That version was broken, so it is not the one that was merged into.
        return None

    def _key(self, target: Target) -> str:
        # Relative in a repository, so that it can be moved.
        in_project = self._installation.scope != "user" and relative_to(
            target.path, self._installation.project.root
        )
        return in_project or target.path

    def _path(self, target: Target, kind: str) -> str:
        return os.path.join(
            self._folder, f"{os.path.basename(target.path)}.{digest(self._key(target), 8)}.{kind}"
        )
