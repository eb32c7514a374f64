"""Adding a record: every check first, then one new file."""

import itertools
import os
import shlex
import time
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from kbhooks import FORMAT
from kbhooks.actions.retire import mark_superseded
from kbhooks.actions.validation import LISTS, lint_errors, listed, refuse_errors, refuse_secrets, trigger_keys
from kbhooks.claims import duplicates
from kbhooks.core.errors import KbError, is_denied
from kbhooks.core.files import TICK_SECONDS, relative_to
from kbhooks.core.paths import resolved
from kbhooks.core.secrets.scanner import find_secrets, masked_line
from kbhooks.core.suggestion import one_of
from kbhooks.core.text import as_text, one_line, operand, some_of
from kbhooks.git.worktree import worktree_of
from kbhooks.labels import proofs
from kbhooks.labels.citations import cite_lines, cite_source, subject_for
from kbhooks.labels.wishes import note_wish
from kbhooks.project.checkouts import Checkouts, note_of
from kbhooks.project.family import outer_projects
from kbhooks.project.project import Project
from kbhooks.recall.catalog import all_records, get_record, live_near, resembling, stems_taken
from kbhooks.recall.index.access import refresh
from kbhooks.records import unlanded
from kbhooks.records.dates import today
from kbhooks.records.history.succession import reference_to
from kbhooks.records.ids import slug
from kbhooks.records.kinds import KINDS
from kbhooks.records.markdown import links
from kbhooks.records.parts import Author, Origin, paths_in, split_citation
from kbhooks.records.record import REPOSITORY, SECTIONS, UNWRITTEN, WRITTEN_BY, Record
from kbhooks.records.stores.joined import store_to_write
from kbhooks.records.stores.store import Store
from kbhooks.records.template import render
from kbhooks.records.wiki.pages import folder_for
from kbhooks.records.write import checked_note, create, dump_yaml, note_text
from kbhooks.session.caller import Caller

_PLACEHOLDERS = {"evidence": "PATH:L1-L2", "source": "ID|URL"}
_AUTHOR_CHARS = 200


@dataclass
class Draft:
    """What `add` was given. Each field is named as its option is."""

    kind: str
    title: str
    summary: str = ""
    body: str = ""
    why: str = ""
    apply: str = ""
    not_found: str = ""
    rejected: str = ""
    decided_by: str = ""
    type: str = ""
    evidence: list[str] = field(default_factory=list)
    source: list[str] = field(default_factory=list)
    proof: str = ""
    cue: list[str] = field(default_factory=list)
    symptom: list[str] = field(default_factory=list)
    tag: list[str] = field(default_factory=list)
    supersedes: list[str] = field(default_factory=list)
    distinct: bool = False
    store: str = ""
    when_command: list[str] = field(default_factory=list)
    when_path: list[str] = field(default_factory=list)
    when_content: list[str] = field(default_factory=list)
    then: str = ""
    first_command: list[str] = field(default_factory=list)
    first_read: list[str] = field(default_factory=list)
    after_command: list[str] = field(default_factory=list)
    after_path: list[str] = field(default_factory=list)

    def option(self, name: str) -> Any:
        return getattr(self, name.replace("-", "_"))


def add_record(caller: Caller, draft: Draft, goal: str = "") -> Record:
    """It pays the write-back. Raises KbError, having written nothing, if the draft falls short.

    `goal` is that of the thread of the caller's worktree.
    """
    project = caller.project
    draft = Draft(**{name: as_text(value) for name, value in vars(draft).items()})
    kind = one_of("kind", draft.kind, KINDS)
    _check_fields(draft, kind)
    store = store_to_write(project, draft.store)
    replaced = [get_record(project, record_id) for record_id in draft.supersedes]
    subject, holder = _subject(project, store, draft)
    sources = [
        cite_source(project, given, partial(live_near, project), store.name, subject)
        for given in dict.fromkeys(draft.source)
    ]
    meta = _front_matter(draft, kind) | {
        "evidence": [cite_lines(subject, at) for at in dict.fromkeys(draft.evidence)],
        "sources": sources,
        "supersedes": [reference_to(project, record, store.name, subject) for record in replaced],
        WRITTEN_BY: _author(caller, store, goal),
    }
    body = body_of(draft.body, {name: draft.option(name) for name in SECTIONS})
    if not (holder and holder.root == subject.root) and (
        draft.evidence
        or draft.proof
        or any(isinstance(source, dict) and "store" in source for source in sources)
        or any(old.origin.store != store.name for old in replaced)
        or _names_a_file(subject, f"{draft.title}\n{draft.summary}\n{body}")
    ):
        meta[REPOSITORY] = note_of(subject)
    folder = folder_for(store, kind, draft.type, partial(all_records, project, bodies=False))
    meta[UNWRITTEN] = unwritten = _unwritten(
        body, [os.path.join(store.folder, folder), subject.tree, store.folder]
    )
    record = checked_note(_text(meta, body), f"{folder}{slug(draft.title)}.md")
    record.origin = record.origin._replace(scope=store.scope)
    others = [one for one in resembling(project, record) if all(one.path != old.path for old in replaced)]
    meta[duplicates.DISTINCT] = _look_alikes(record, others, draft)
    unproven = _text(meta | {"proof": draft.proof and {"command": draft.proof}}, body)
    refuse_errors(lint_errors(project, store.name, record.name, unproven, replaced))
    if draft.proof:
        meta["proof"] = _prove(subject, record, draft.proof)
    record = _save(store, record, _text(meta, body), stems_taken(project, record.stem))
    record.origin = record.origin._replace(
        unlanded="" if store.name else project.worktree_key, home=store.home, scope=store.scope
    )
    unlanded.keep(project, record.path)
    if unwritten:
        caller.warn(f"it links to {some_of(unwritten)}, which `kbhooks lint` reports until that is written")
    note_wish(project, record)
    for old in replaced:
        mark_superseded(project, old, record)
    caller.pay("add", record.id, saved=record.path)
    # So that no hook has to load the parsers. A file that is younger than a tick would be read again.
    time.sleep(TICK_SECONDS)
    refresh(project)
    return record


def _subject(project: Project, store: Store, draft: Draft) -> tuple[Project, Project | None]:
    """The checkout that the draft is about, and the one that holds its store, if any does."""
    checkouts = Checkouts(project)
    holder = checkouts.at(store.home) if store.home else None if store.place else project
    candidates = [checkouts.standing, project, holder, *outer_projects(project)]
    if store.scope:
        candidates.insert(0, holder)
    elif draft.evidence and not (draft.proof or project.worktree or holder is project):
        # Other machines know a repository again, which they may not do with the folder above it.
        inner = checkouts.holding(resolved(split_citation(draft.evidence[0])[0]))
        candidates.insert(0, inner if inner and relative_to(inner.tree, project.tree) else None)
    return subject_for([one for one in candidates if one], draft.evidence), holder


def _author(caller: Caller, store: Store, goal: str) -> dict[str, str]:
    """A branch and a goal stay in their own repository: another store may have readers who cannot see it."""
    tree, holder = caller.project.worktree or worktree_of(caller.project.start), worktree_of(store.folder)
    author = Author(caller.runtime(), "", "")
    if tree and holder and tree.common_dir == holder.common_dir and not store.place:
        author = author._replace(branch=as_text(tree.branch()), goal=goal)
    # Whole, since a cut could hide a secret from the scanner; and as it will be written.
    said = {
        key: one_line(text, _AUTHOR_CHARS) for key, text in author._asdict().items() if not find_secrets(text)
    }
    return {
        key: text
        for key, text in said.items()
        if text and not find_secrets(dump_yaml({WRITTEN_BY: {key: text}}))
    }


def _names_a_file(project: Project, text: str) -> bool:
    paths = (path for path in paths_in(text) if not path.startswith(("/", "..")))
    return any(os.path.lexists(os.path.join(project.tree, path)) for path in paths)


def _check_fields(draft: Draft, kind: str) -> None:
    if not draft.title.strip():
        raise KbError("a record needs a title", f"kbhooks add {kind} 'TITLE' --summary '...'")
    needs = ("summary", *KINDS[kind].needs)
    if missing := [name for name in needs if not "".join(draft.option(name)).strip()]:
        options = " ".join(f"--{name} " + _PLACEHOLDERS.get(name, "'...'") for name in missing)
        raise KbError(
            f"a record of kind {kind} needs " + ", ".join(f"--{name}" for name in missing),
            f"run this again with {options}",
        )
    refuse_secrets(vars(draft))
    if draft.proof:
        proofs.check_proof(draft.proof)


def _front_matter(draft: Draft, kind: str) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "kind": kind,
        "title": draft.title,
        "summary": draft.summary,
        "type": draft.type,
        **{key: listed(option, draft.option(option)) for option, key in LISTS.items()},
        "created": today(),
        "updated": today(),
        "decided_by": draft.decided_by,
        **trigger_keys(vars(draft)),
    }


def body_of(text: str, sections: dict[str, str]) -> str:
    """What happened, then each of SECTIONS that has a text."""
    marked = [(mark, said) for name, mark in SECTIONS.items() if (said := sections.get(name, "").strip())]
    return render("body.md.j2", body=text, sections=marked).replace("\r\n", "\n").replace("\r", "\n")


def _unwritten(body: str, starts: list[str]) -> list[str]:
    """The notes that it links to ahead of their writing. Of two that link to each other, one comes first."""
    notes = dict.fromkeys(
        link.target for link in links(body) if not link.is_wiki and link.target.endswith(".md")
    )
    return [one for one in notes if not any(os.path.exists(os.path.normpath(f"{at}/{one}")) for at in starts)]


def _text(meta: dict[str, Any], body: str) -> str:
    return note_text({key: value for key, value in meta.items() if value}, body)


def _look_alikes(record: Record, others: list[Record], draft: Draft) -> list[str]:
    """The ids of the records that the author has judged this one to differ from."""
    twins = duplicates.twins(record, others)
    rivals = duplicates.same_subject(record, others)
    if draft.distinct:
        return [other.id for other in twins + rivals]
    if record.kind == "decision" and (decisions := [one for one in twins + rivals if one.kind == "decision"]):
        raise KbError(
            f"a live decision resembles this one: {_described(decisions)}",
            f"add --supersedes {shlex.quote(decisions[0].id)} if this replaces it,"
            " or --distinct if both hold",
        )
    if twins:
        twin = operand(twins[0].id)
        raise KbError(
            f"this is a near-duplicate of {_described(twins)}",
            f"kbhooks reuse {twin}    # or add --supersedes {twin} to replace it, or --distinct to keep both",
        )
    return []


def _described(records: list[Record]) -> str:
    return "; ".join(
        f"{record.id} ({masked_line(record.title, 100)}: {masked_line(record.summary, 200)})"
        for record in records[:3]
    )


def _prove(project: Project, record: Record, command: str) -> dict[str, Any]:
    outcome = proofs.run_proof(project, command, proofs.TIMEOUT_SECONDS)
    if outcome.exit_code:
        raise KbError(
            f"the proof failed with exit code {outcome.exit_code}\n{outcome.output}".strip(),
            "make it pass from the top of the repository, or leave out --proof",
        )
    return proofs.proof_entry(record, command, outcome)


def _save(store: Store, draft: Record, text: str, taken: set[str]) -> Record:
    """Under the first id that no record has, in any store or worktree."""
    folder = draft.name[: draft.name.rfind("/") + 1]
    place = store.path_of(folder[:-1])
    stems = itertools.chain([draft.stem], (f"{draft.stem}-{number}" for number in itertools.count(2)))
    while True:
        stem = next(stem for stem in stems if stem not in taken)
        # The name is UTF-8 on disk whatever the locale.
        file = os.fsdecode(stem.encode()) + ".md"
        record = checked_note(text, folder + file)
        record.origin = Origin(os.path.join(place, file), store.name)
        try:
            if create(record.path, text):
                return record
        except OSError as error:
            if not (store.name and is_denied(error)):
                raise
            raise KbError(
                f"the store {store.name} cannot be written from here: {error.strerror}",
                f"run this outside the sandbox, let that write to {store.bound}, or give another --store",
            ) from None
