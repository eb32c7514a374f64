"""Running a record's proof again, and citing its evidence anew."""

import glob
import os
import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from kbhooks.actions.amendment import amend, check_amendable
from kbhooks.actions.validation import refuse_secrets
from kbhooks.core.errors import KbError
from kbhooks.core.files import relative_to
from kbhooks.core.process import require_shell
from kbhooks.core.text import as_text, one_line, operand
from kbhooks.git.run import Git, uncommitted
from kbhooks.labels import proofs
from kbhooks.labels.absence import IGNORED, Absence
from kbhooks.labels.citations import cite_lines, cite_source, subject_for
from kbhooks.labels.subject import Subjects, whereabouts
from kbhooks.project.checkouts import note_of
from kbhooks.project.project import Project
from kbhooks.recall.catalog import all_records, get_record, live_near
from kbhooks.records.dates import today
from kbhooks.records.record import REPOSITORY, Record

_PATH = re.compile(r"[\w./@+*-]*[\w*]")
_NOT_INSTALLED = re.compile(r"not found|No module named|Cannot find (module|package)")
_DEPENDENCIES = ("node_modules", ".venv", "venv", "vendor")
_MOST_PATHS = 100

# Asked before each proof runs: the record's id, the command, and whether the user has run or typed it.
MayRun = Callable[[str, str, bool], bool]


class Renewal(NamedTuple):
    """What takes the place of a record's proof, evidence and sources, from someone who has checked it."""

    proof: str
    evidence: Sequence[str]
    source: Sequence[str]


class Verified(NamedTuple):
    """A record as it is after its proof ran, with the output; or with the reason why it did not run."""

    record: Record
    output: str = ""
    refusal: KbError | None = None


def verify_all(
    project: Project, ids: Sequence[str], renewal: Renewal, timeout: float, may_run: MayRun
) -> Iterator[Verified]:
    refuse_secrets(renewal._asdict())
    for record in [get_record(project, one) for one in dict.fromkeys(ids)] or _provable(project):
        try:
            yield _verify(project, record, renewal, timeout, may_run)
        except KbError as error:
            named = record.id in error.message
            yield Verified(
                record, "", error if named else KbError(f"{record.id}: {error.message}", error.hint)
            )


def _provable(project: Project) -> list[Record]:
    """The live records, of any store, whose proof is about the reader's tree or a repository under it."""
    subjects = Subjects(project)

    def is_due(record: Record) -> bool:
        if not record.origin.home and record.origin.unlanded not in ("", project.worktree_key):
            return False
        subject = subjects.of(record)
        return (
            subject is not None
            and not _is_orphan(record, subject)
            and (
                not record.origin.store
                or relative_to(subject.root, subjects.checkouts.standing.root) is not None
            )
        )

    return [one for one in all_records(project) if one.proof and one.proof.command and is_due(one)]


def _is_orphan(record: Record, subject: Project) -> bool:
    return bool(record.origin.home and record.origin.unlanded and subject.tree == record.origin.home)


def _is_ahead(written: Project, other: Project) -> bool:
    """Whether a worktree has work that the other tree lacks, on which a proof may rest."""
    head = Git(other.tree).ask("rev-parse", "HEAD")
    return bool(uncommitted(written.tree) or Git(written.tree).ask("rev-list", "-1", f"{head}..HEAD"))


def _subject(project: Project, record: Record, renewal: Renewal) -> tuple[Project, dict[str, Any] | None]:
    """Where to check it, and the key that must say so from now on. None if the place is only a guess."""
    subjects = Subjects(project)
    subject, holder = subjects.of(record), subjects.holder(record)
    if subject and _is_orphan(record, subject):
        raise KbError(
            f"{record.id} has not landed, and its worktree is gone",
            f"in {project.display(subject.root)}: kbhooks status",
        )
    written = subjects.written_in(record) if subject and not renewal.evidence and not renewal.proof else None
    if subject and written and not subject.worktree_key and _is_ahead(written, subject):
        return written, {}
    is_tied = record.citations() or record.proof
    if subject and (record.repository or is_tied or record.origin.scope or subject is project is holder):
        is_settled = record.repository or not (renewal.evidence or renewal.proof)
    elif record.repository or (record.citations() and not renewal.evidence):
        place = one_line(whereabouts(record), 200)
        raise KbError(
            f"{record.id} is about {place}, which is not here, so it is left as it is",
            f"in a checkout of {place if record.repository else 'that project'}:"
            f" kbhooks verify {operand(record.id)}",
        )
    else:
        candidates = [subjects.checkouts.standing, project, *filter(None, [holder])]
        subject, is_settled = subject_for(candidates, renewal.evidence), False
        if not (renewal.evidence or renewal.proof):
            return holder or subject, None
    is_own = holder and holder.root == subject.root
    return subject, {} if is_settled or is_own else {REPOSITORY: note_of(subject)}


def prepared(
    project: Project, record: Record, renewal: Renewal
) -> tuple[Project, dict[str, Any] | None, dict[str, Any], str]:
    """The subject, its naming, the new citations and the proof; or the refusal. It changes no record."""
    check_amendable(project, record)
    subject, naming = _subject(project, record, renewal)
    citations = _citations(project, subject, record, renewal)
    command = as_text(renewal.proof) or (record.proof.command if record.proof else "")
    if not command and not citations:
        raise KbError(f"{record.id} has no proof", f"kbhooks verify {operand(record.id)} --proof CMD")
    if command:
        proofs.check_proof(command)
    return subject, naming, citations, command


def _verify(project: Project, record: Record, renewal: Renewal, timeout: float, may_run: MayRun) -> Verified:
    subject, naming, citations, command = prepared(project, record, renewal)
    if command:
        require_shell()
        if not may_run(record.id, command, bool(renewal.proof) or proofs.has_run_here(subject, command)):
            raise KbError(
                f"the proof of {record.id} was not run, since this machine has not run it before",
                f"if the command is safe: kbhooks verify {operand(record.id)} --yes",
            )
    if citations:
        record = amend(project, record, citations | (naming or {}) | {"updated": today()})
    if not command:
        return Verified(record)
    outcome = proofs.run_proof(subject, command, timeout, remember=naming is not None)
    if outcome.exit_code and naming is None:
        raise KbError(
            f"the proof of {record.id} fails here, but may be about another project, so it is left as it is",
            f"run this there; if it is about this one: kbhooks verify {operand(record.id)}"
            f" --proof {shlex.quote(command)}",
        )
    if outcome.exit_code and (lacking := _lacking(subject, record, command, outcome.output)):
        raise KbError(
            f"the proof of {record.id} could not run here, so the record is left as it is: {lacking}",
            f"in a checkout that has it: kbhooks verify {operand(record.id)}",
        )
    entry = proofs.proof_entry(record, command, outcome)
    noted = record.entry("proof")
    had_output = noted.pop("output", None) is not None
    if had_output or naming or any(noted.get(key) != str(entry[key]) for key in ("command", "exit", "seal")):
        record = amend(
            project, record, (naming or {}) | {"proof": noted | entry if "command" in noted else entry}
        )
    proofs.note_outcome(project, record, outcome)
    return Verified(record, outcome.output)


def _lacking(project: Project, record: Record, command: str, output: str) -> str:
    """A file that the record or its failed proof names and that this checkout never had, with the reason."""
    absence, cited = Absence(project), record.cited_paths()
    typed, printed = (_PATH.findall(text) for text in (command, output))
    implied = [path for word in typed if "*" in word for path in glob.glob(word, root_dir=project.root)[:1]]
    implied += _DEPENDENCIES if _NOT_INSTALLED.search(output) else ()
    for path in dict.fromkeys([*cited, *typed[:_MOST_PATHS], *printed, *implied]):
        reason = absence.reason(path)
        # An ignored file may also be one that the proof should have made.
        is_needed = (
            path in cited
            or os.path.lexists(os.path.join(project.root, path))
            or (path in typed and path in printed)
        )
        if reason and (reason != IGNORED or is_needed):
            return f"{path} {reason}"
    return ""


def _citations(project: Project, subject: Project, record: Record, renewal: Renewal) -> dict[str, Any]:
    changes: dict[str, Any] = {}
    if renewal.evidence:
        changes["evidence"] = [cite_lines(subject, at) for at in renewal.evidence]
    if renewal.source:

        def others(given: str) -> list[Record]:
            return [other for other in live_near(project, given) if other.path != record.path]

        changes["sources"] = [
            cite_source(project, given, others, record.origin.store, subject) for given in renewal.source
        ]
        holder = Subjects(project).holder(record)
        is_elsewhere = any(isinstance(source, dict) and "store" in source for source in changes["sources"])
        if is_elsewhere and not (record.repository or (holder and holder.root == subject.root)):
            changes[REPOSITORY] = note_of(subject)
    return changes
