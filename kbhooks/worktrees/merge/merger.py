"""Making the commit that `git merge` would, aside. A record that conflicts is mended, or kept twice."""

import os
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from kbhooks.core.errors import KbError
from kbhooks.core.files import relative_to
from kbhooks.core.text import some_of
from kbhooks.git.files import on_disk
from kbhooks.git.hooks import accepted_message, has_hook, hooks_folder, run_hook
from kbhooks.git.protected import nul_list
from kbhooks.git.queries import changes, contains, empty_tree, make_commit, require_signature, resolve, stored
from kbhooks.git.run import Git
from kbhooks.git.scratch import Conflicts, Scratch
from kbhooks.git.worktree import Worktree
from kbhooks.labels.sources import registration_name
from kbhooks.records.kinds import RAW_FOLDER
from kbhooks.worktrees.merge.clashes import following, free_path, retired_alike
from kbhooks.worktrees.merge.versions import Clash, Content, put

_HOOK = "pre-merge-commit"


class Conflict(KbError):
    def __init__(self, paths: list[str]) -> None:
        super().__init__(f"conflicts in {some_of(paths, 20)}")


@dataclass
class Merger:
    scratch: Scratch
    # Given a conflicting path and whether both sides made it anew: whether both versions are kept.
    keeps_both: Callable[[str, bool], bool]
    # For a merge that needs all the files, if not `scratch`.
    checkout: Scratch | None = None
    # Gives that what the owner's hooks need to run there.
    prepare: Callable[[], None] = lambda: None
    # Given a conflicting path and our, the common and their version: the one to keep. Raises Clash.
    mend: Callable[[str, bytes, Content, bytes], bytes] = field(kw_only=True)
    # The files that one side deleted, and that stay since the other edited them.
    undeleted: list[str] = field(default_factory=list)
    # The records that a merge gave a new path, by their old one.
    renamed: dict[str, str] = field(default_factory=dict)

    def merge(
        self,
        ours: str,
        theirs: str,
        messages: list[str],
        *options: str,
        squash: bool = False,
        skip_empty: bool = False,
    ) -> str:
        """A commit that holds both and descends from `ours`, which may be empty. Raises Conflict.

        It gets the first of the messages that the owner's hooks accept. With `skip_empty`, a merge that
        changes nothing makes none.
        """
        repository = self.scratch.repository
        if not ours or not theirs or contains(repository.top, ours, theirs):
            return ours or theirs
        if not contains(repository.top, theirs, ours):
            require_signature(repository.top, theirs)
            tree = self.merged_tree(ours, theirs, *options, with_hook=not squash)
        elif squash:
            tree = resolve(repository.top, f"{theirs}^{{tree}}")
        else:
            return theirs
        if skip_empty and tree == resolve(repository.top, f"{ours}^{{tree}}"):
            return ours
        message = accepted_message(repository, messages, "squash" if squash else "merge")
        return make_commit(repository.top, tree, [ours] if squash else [ours, theirs], message)

    def merged_tree(self, ours: str, theirs: str, *options: str, with_hook: bool = False) -> str:
        """Files are checked out only for a merge driver, for the owner's hook, or to settle a conflict."""
        checkout = self.checkout or self.scratch
        needs_files = with_hook and _may_have_hook(checkout.repository, ours, theirs)
        if not needs_files and (merged := self.scratch.merge_without_files(ours, theirs, *options)):
            if not merged[1]:
                return merged[0]
            self._mended(merged[1])
        conflicts = checkout.merge(ours, theirs, *options)
        tree, mended = checkout.worktree, self._mended(conflicts)
        _stage(tree.top, mended)
        clashes = {path: blobs for path, blobs in conflicts.items() if path not in mended}
        self.undeleted += [path for path, blobs in clashes.items() if "1" in blobs and len(blobs) == 2]
        moves = {path: _keep_both(tree.top, path, blobs) for path, blobs in clashes.items()}
        if moves := {old: new for old, new in moves.items() if new != old}:
            self.renamed |= moves
            self._follow(tree.top, ours, theirs, moves)
        if needs_files and has_hook(tree, _HOOK):
            self.prepare()
            run_hook(tree, _HOOK)
        return Git(tree.top).out("write-tree")

    def _mended(self, conflicts: Conflicts) -> dict[str, bytes]:
        """The files of which one version can be made. Raises Conflict unless the rest may be kept twice."""
        top, mended = self.scratch.repository.top, {}
        for path, blobs in conflicts.items():
            if {"2", "3"} <= blobs.keys():
                base = _content(top, path, blobs["1"]) if "1" in blobs else None
                ours, theirs = (_content(top, path, blobs[side]) for side in "23")
                with suppress(Clash):
                    mended[path] = self.mend(path, ours, base, theirs)
        left = {path: {*blobs} == {"2", "3"} for path, blobs in conflicts.items() if path not in mended}
        if stuck := [path for path, is_new in left.items() if not self.keeps_both(path, is_new)]:
            raise Conflict(stuck)
        return mended

    def _follow(self, top: str, ours: str, theirs: str, moves: dict[str, str]) -> None:
        """What their side wrote about a file that has moved means their version. An older link does not."""
        fork = Git(top).ask("merge-base", ours, theirs) or empty_tree(top)
        their_paths = [path for path, letter in changes(top, fork, theirs).items() if letter != "D"]
        shared = (changes(top, fork, ours).keys() & their_paths) - moves.keys()
        # A source stays as it was ingested, whatever it links to.
        written = {moves.get(path, path): path for path in their_paths if f"/{RAW_FOLDER}/" not in f"/{path}"}
        before = {
            place: (stored(top, theirs, path) if path in shared else on_disk(top, place)) or b""
            for place, path in written.items()
        }
        files = dict(before)
        for old, new in moves.items():
            for place, content in following(files, {old: new}).items():
                if not following({place: stored(top, fork, written[place]) or b""}, {old: new}):
                    files[place] = content
        changed = {place: content for place, content in files.items() if content != before[place]}
        for path in shared & changed.keys():
            try:
                own, base = stored(top, ours, path) or b"", stored(top, fork, path)
                changed[path] = self.mend(path, own, base, changed[path])
            except Clash:
                del changed[path]
        _stage(top, changed | _registered_anew(top, ours, theirs, moves, their_paths))


def _registered_anew(
    top: str, ours: str, theirs: str, moves: dict[str, str], their_paths: list[str]
) -> dict[str, Content]:
    """An entry of the register is named for its source, and the entry of an older copy names it too."""
    entries: dict[str, Content] = {}
    for old, new in moves.items():
        store, is_source, file = old.rpartition(f"{RAW_FOLDER}/")
        entry, new_file = store + registration_name(file), new.removeprefix(store + is_source)
        if is_source and entry in their_paths:
            naming = b"(?m)^replaced_by: %b(?=\r?$)" % re.escape(os.fsencode(file))
            for path in their_paths:
                is_theirs = path.startswith(os.path.dirname(entry) + "/")
                if is_theirs and not re.search(naming, stored(top, ours, path) or b""):
                    noted = entries.get(path) or on_disk(top, path) or b""
                    entries[path] = re.sub(naming, os.fsencode(f"replaced_by: {new_file}"), noted)
            entries[store + registration_name(new_file)] = stored(top, theirs, entry)
            entries[entry] = stored(top, ours, entry)
    return entries


def _may_have_hook(repository: Worktree, *commits: str) -> bool:
    """Where the hooks are committed, as husky's are, either side may bring this one."""
    folder = relative_to(hooks_folder(repository), repository.top)
    paths = [f"{folder}/{_HOOK}", f"{os.path.dirname(folder)}/{_HOOK}"] if folder else []
    is_tracked = folder and not folder.startswith(".git/")
    return has_hook(repository, _HOOK) or bool(
        is_tracked
        and any(resolve(repository.top, f"{commit}:{path}") for commit in commits for path in paths)
    )


def _keep_both(top: str, path: str, blobs: dict[str, str]) -> str:
    """Ours stays at the path, and theirs goes to the one that is returned. An edit beats a deletion."""
    versions = [_content(top, path, blobs[side]) for side in "23" if side in blobs]
    places = [path, free_path(path, lambda other: on_disk(top, other) is None)][: len(versions)]
    Git(top).out("update-index", "--force-remove", "--", path)
    _stage(top, dict(zip(places, retired_alike(path, versions) if "1" in blobs else versions, strict=True)))
    return places[-1] if places else path


def _content(top: str, path: str, blob: str) -> bytes:
    return Git(top).run("cat-file", "--filters", f"--path={path}", blob).stdout


def _stage(top: str, files: Mapping[str, Content]) -> None:
    for path, content in files.items():
        put(top, path, content)
    Git(top).out("update-index", "--add", "--remove", "-z", "--stdin", stdin=nul_list(list(files)))
