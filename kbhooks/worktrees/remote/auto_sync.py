"""Around a command that writes, from the CLI or over MCP: exchanging the stores that have `sync: auto`."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from kbhooks.core.errors import KbError, explained
from kbhooks.core.files import stamp
from kbhooks.core.text import one_line
from kbhooks.git.run import GitError
from kbhooks.project.project import Project, project_or_personal
from kbhooks.recall.catalog import get_record
from kbhooks.records.stores.joined import store_to_write, stores_of
from kbhooks.records.stores.store import Store
from kbhooks.worktrees.remote.standing import git_stores, unsent, unsent_notice

Warn = Callable[[str], None]

# The arguments that name records.
_NAMING = ("id", "ids", "record_id", "by", "supersedes")


@contextmanager
def in_step(folder: str, arguments: Mapping[str, Any], warn: Warn, *, fetches: bool = True) -> Iterator[None]:
    """Fetch what a command with these arguments acts on. Then send what it wrote, or say that it waits.

    No failure of an exchange fails the command.
    """
    project = project_or_personal(folder)
    if not project or not (stores := git_stores(stores_of(project))):
        yield
        return
    automatic = [store for store in stores if store.entry.get("sync") == "auto"]
    failures = {}
    for store in _aimed_at(project, automatic, arguments) if automatic and fetches else ():
        # Nothing is committed yet: the command may be about to forget a record, or to take a secret out.
        if isinstance(failure := _exchange(store, warn, sends=False), GitError):
            failures[store] = failure
    before = {store: _waiting(store) for store in stores}
    try:
        yield
    finally:
        for store in stores:
            if (waiting := _waiting(store)) and waiting != before[store]:
                # A remote that was out of reach a moment ago is not waited for twice.
                failure = failures.get(store) or (_exchange(store, warn) if store in automatic else None)
                if paths := unsent(store) if failure or store not in automatic else []:
                    warn(_what_waits(store, paths, failure))


def _aimed_at(project: Project, stores: list[Store], arguments: Mapping[str, Any]) -> list[Store]:
    """All of them if a record or store is not known here, as it may have been made elsewhere just now."""
    given = (arguments.get(name) or () for name in _NAMING)
    ids = [one for value in given for one in ([value] if isinstance(value, str) else value)]
    try:
        names = {get_record(project, one).origin.store for one in ids}
        if "store" in arguments:
            names.add(store_to_write(project, arguments["store"] or "").name)
    except (KbError, OSError):
        return stores
    return [store for store in stores if store.name in names or not names]


def _waiting(store: Store) -> dict[str, str]:
    return {path: stamp(os.path.join(store.bound, path)) for path in unsent(store)}


def _exchange(store: Store, warn: Warn, *, sends: bool = True) -> KbError | None:
    from kbhooks.worktrees.remote.exchange import Exchange

    try:
        Exchange(store, warn, is_unasked=True).run(sends=sends)
    except KbError as error:
        return error
    except OSError as error:
        return explained(error)
    return None


def _what_waits(store: Store, paths: list[str], failure: KbError | None) -> str:
    notice = unsent_notice(store, paths)
    if failure is None:
        return notice.line()
    fix = notice.fix if isinstance(failure, GitError) or not failure.hint else failure.hint
    return f"{notice.message}, kept on this machine ({one_line(failure.message, 400)}); {fix}"
