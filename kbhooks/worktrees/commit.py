"""Committing kbhooks' own changes, and leaving everyone else's as they are, staged or not."""

import os
import shlex
import tempfile
from contextlib import suppress

from kbhooks.core.errors import KbError
from kbhooks.core.files import write_atomic
from kbhooks.core.text import counted, one_line
from kbhooks.git.fast_forward import changing
from kbhooks.git.files import on_disk
from kbhooks.git.hooks import has_hook, share_hooks
from kbhooks.git.protected import nul_list, run_protected
from kbhooks.git.queries import changes, identity_environment, index_entries, resolve, stored, unfinished
from kbhooks.git.run import LITERAL, Git, GitError, uncommitted
from kbhooks.git.worktree import Worktree
from kbhooks.install.drift import own_version, planted_paths
from kbhooks.project.project import Project
from kbhooks.records.kinds import RAW_FOLDER
from kbhooks.records.stores.store import NEVER_SOURCES, is_note_name, is_verdict_name
from kbhooks.worktrees.many.held_stores import by_package, name_in_store, package_of, seen_in_tree
from kbhooks.worktrees.merge.checks import require_clean_records
from kbhooks.worktrees.merge.versions import Clash, combined
from kbhooks.worktrees.registry import root_of

# A path's mode and blob as `git update-index --index-info` takes them; None to take it out.
Entries = dict[str, str | None]
# The usual limit of a subject. commitlint's is 100.
_SUBJECT_CHARS = 72


def is_record(project: Project, path: str) -> bool:
    """Whether a path, relative to a working tree, is that of a record."""
    return is_note_name(name_in_store(project, path))


def is_store_file(project: Project, path: str) -> bool:
    """A record, a source, a thread or a derived page. Anything else in the store is someone else's."""
    name = name_in_store(project, path)
    is_kept = f"/{name}".lower().endswith((".md", ".markdown", "/.gitkeep")) or name.startswith(
        RAW_FOLDER + "/"
    )
    return is_kept and not name.endswith(NEVER_SOURCES)


def planted_changes(project: Project, dirty: dict[str, str]) -> dict[str, bytes | None]:
    """For each planted file with an uncommitted change of kbhooks', HEAD's content plus that change."""
    found = {}
    for package in {"", *by_package(project, dirty)}:
        for name in planted_paths(seen_in_tree(project, package)):
            if (path := os.path.join(package, name)) in dirty and not is_store_file(project, path):
                committed = stored(project.tree, "HEAD", path)
                if (wanted := _own_version(project, path, committed)) != committed:
                    found[path] = wanted
    return found


def _own_version(project: Project, path: str, content: bytes | None) -> bytes | None:
    package = package_of(project, path)
    return own_version(seen_in_tree(project, package), path.removeprefix(f"{package}/"), content)


def commit_own(project: Project, message: str = "", only: list[str] | None = None) -> tuple[str, list[str]]:
    """Commit the changes to the store and the planted files, or `only` to these files.

    Returns the commit and its paths.
    """
    tree = project.worktree
    if tree is None:
        raise KbError(f"{project.tree} is not a Git repository", "git init")
    with changing(tree):
        require_settled(tree, "kbhooks commit")
        share_hooks(root_of(project), tree)
        dirty = uncommitted(tree.top)
        files = [path for path in dirty if (path in only if only else is_store_file(project, path))]
        # In a linked worktree, uncommitted planted files are copies of the shared checkout's.
        planted = planted_changes(project, dirty) if tree.top == project.root and not only else {}
        require_clean_records(project, files, "kbhooks commit")
        committed = {path: _entry(tree, path, content) for path, content in planted.items()}
        # What the user has staged in a planted file stays staged, on top of our change.
        staged = {
            path: _entry(tree, path, _own_version(project, path, stored(tree.top, "", path)))
            for path in planted
            if dirty[path][0] not in " ?"
        }
        message = message or describe(project, files, bool(planted))
        return _commit(tree, files, committed, committed | staged, message, "kbhooks commit")


def commit_files(
    tree: Worktree, files: list[str], message: str, *, again: str = "", untrack: str = ""
) -> tuple[str, list[str]]:
    """Commit these files as they are on disk, and nothing else. `untrack` leaves Git but stays on disk.

    `again` is the command that tries this again, if that takes a message.
    """
    gone: Entries = {untrack: None} if untrack else {}
    with changing(tree):
        return _commit(tree, files, gone, gone, message, again)


def require_settled(tree: Worktree, again: str) -> None:
    if verb := unfinished(tree):
        raise KbError(
            f"{tree.top} is in the middle of a {verb}",
            f"resolve and `git add` the conflicting files there, finish with: "
            f"git -C {shlex.quote(tree.top)} -c core.editor=true {verb} --continue, then: {again}",
        )


def describe(project: Project, files: list[str], with_planted: bool = False) -> str:
    """A commit's subject, by Conventional Commits. It has no scope, as teams list those they allow."""
    paths = [path for path in files if is_record(project, path) and not is_verdict_name(path)]
    ids = [os.path.splitext(os.path.basename(path))[0] for path in paths]
    records = counted(len(ids), "record")
    if with_planted:
        return "chore: update kbhooks' files" + (f" and {records}" if ids else "")
    named = f"docs: record {one_line(ids[0])}" if len(ids) == 1 else ""
    if 0 < len(named) <= _SUBJECT_CHARS and not named.endswith("."):
        return named
    return f"docs: update {records if ids else 'the store'}"


def _commit(
    tree: Worktree, files: list[str], committed: Entries, staged: Entries, message: str, again: str
) -> tuple[str, list[str]]:
    if not files and not committed:
        return "", []
    head = resolve(tree.top, "HEAD")
    with tempfile.TemporaryDirectory(prefix="kbhooks-index.", dir=tree.git_dir) as folder:
        own_index = {"GIT_INDEX_FILE": os.path.join(folder, "index")}
        git = Git(tree.top, env=own_index)
        git.out("read-tree", head or "--empty")
        stage(tree, files, committed, own_index)
        paths = git.paths("diff", "--cached", "--name-only", "--no-renames", "-z")
        before = index_entries(tree, [*files, *staged])
        # Staged first: if we die after the commit, the index must not hold its reversal.
        stage(tree, files, staged)
        if not paths:
            return "", []
        offered = git.out("write-tree")
        try:
            environment = own_index | identity_environment(tree.top) | _shared_tools(tree)
            run_protected(tree, "commit", "--quiet", "--message", message, env=environment)
        except KbError as error:
            stage(tree, [], before)
            if again and isinstance(error, GitError) and has_hook(tree, "commit-msg"):
                error.hint += f"; if it is the message that was refused: {again} -m MESSAGE"
            raise
    _follow_hooks(tree, offered)
    return resolve(tree.top, "HEAD"), paths


def _shared_tools(tree: Worktree) -> dict[str, str]:
    """husky's hooks call a project's tools by name, and a worktree that was not set up has none."""
    tools = os.path.join(tree.main_tree() or tree.top, "node_modules", ".bin")
    return {"PATH": os.pathsep.join([*os.get_exec_path(), tools])} if os.path.isdir(tools) else {}


def _follow_hooks(tree: Worktree, offered: str) -> None:
    """What a pre-commit hook staged, as a formatter does, went into our own index. The user's must follow."""
    entries: Entries = {}
    for path, letter in changes(tree.top, offered, "HEAD").items():
        old, new, staged = (stored(tree.top, place, path) for place in (offered, "HEAD", ""))
        if letter == "M" and new is not None and on_disk(tree.top, path) == old:
            write_atomic(os.path.join(tree.top, path), new)
        if staged == old:
            about = Git(tree.top, env=LITERAL).out("ls-tree", "-z", "HEAD", "--", path)
            entries[path] = about.partition("\t")[0] or None
        else:
            with suppress(Clash):
                entries[path] = _entry(tree, path, combined(staged, old, new))
    stage(tree, [], entries)


def stage(tree: Worktree, files: list[str], entries: Entries, env: dict[str, str] | None = None) -> None:
    """Put files into the index as they are on disk, and entries as they are given."""
    if files:
        run_protected(
            tree, "update-index", "--add", "--remove", "-z", "--stdin", stdin=nul_list(files), env=env
        )
    if gone := [path for path, entry in entries.items() if entry is None]:
        run_protected(tree, "update-index", "--force-remove", "-z", "--stdin", stdin=nul_list(gone), env=env)
    if lines := [f"{entry}\t{path}" for path, entry in entries.items() if entry]:
        run_protected(tree, "update-index", "--add", "-z", "--index-info", stdin=nul_list(lines), env=env)


def _entry(tree: Worktree, path: str, content: bytes | None) -> str | None:
    if content is None:
        return None
    file = os.path.join(tree.top, path)
    if os.path.islink(file) and content == on_disk(tree.top, path):
        return "120000 " + Git(tree.top).out("hash-object", "-w", "--stdin", stdin=content)
    if Git(tree.top).ask("config", "--type=bool", "core.fileMode") == "false":
        # The disk has no modes, as on Windows, so Git keeps the one that it knows.
        is_program = (index_entries(tree, [path])[path] or "").startswith("100755")
    else:
        is_program = os.path.isfile(file) and bool(os.stat(file).st_mode & 0o100)
    mode = "100755" if is_program else "100644"
    return f"{mode} " + Git(tree.top).out("hash-object", "-w", "--stdin", f"--path={path}", stdin=content)
