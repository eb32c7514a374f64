"""Running a record's proof again, and citing its evidence anew."""

import glob
import os
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from kbhooks.actions.amendment import amend, check_amendable
from kbhooks.actions.validation import refuse_secrets
from kbhooks.core.errors import KbError
from kbhooks.core.text import as_text, operand
from kbhooks.labels import proofs
from kbhooks.labels.absence import IGNORED, Absence
from kbhooks.labels.citations import cite_lines, cite_source
from kbhooks.project.project import Project
from kbhooks.recall.catalog import all_records, get_record, live_near
from kbhooks.records.dates import today
from kbhooks.records.record import Record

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
    """The live records of this tree's kb/ that have a proof. Another store's proofs are about other code."""
    own = ("", project.worktree_key)
    records = (
        record for record in all_records(project) if not record.origin.store and record.origin.unlanded in own
    )
    return [record for record in records if record.proof and record.proof.command]


def _verify(project: Project, record: Record, renewal: Renewal, timeout: float, may_run: MayRun) -> Verified:
    check_amendable(project, record)
    citations = _citations(project, record, renewal)
    command = as_text(renewal.proof) or (record.proof.command if record.proof else "")
    if not command and not citations:
        raise KbError(f"{record.id} has no proof", f"kbhooks verify {operand(record.id)} --proof CMD")
    if command:
        proofs.check_proof(command)
        if not may_run(record.id, command, bool(renewal.proof) or proofs.has_run_here(project, command)):
            raise KbError(
                f"the proof of {record.id} was not run, since this machine has not run it before",
                f"if the command is safe: kbhooks verify {operand(record.id)} --yes",
            )
    if citations:
        record = amend(project, record, citations | {"updated": today()})
    if not command:
        return Verified(record)
    outcome = proofs.run_proof(project, command, timeout)
    if outcome.exit_code and (lacking := _lacking(project, record, command, outcome.output)):
        raise KbError(
            f"the proof of {record.id} could not run here, so the record is left as it is: {lacking}",
            f"in a checkout that has it: kbhooks verify {operand(record.id)}",
        )
    entry = proofs.proof_entry(record, command, outcome)
    noted = record.entry("proof")
    had_output = noted.pop("output", None) is not None
    if had_output or any(noted.get(key) != str(entry[key]) for key in ("command", "exit", "seal")):
        record = amend(project, record, {"proof": noted | entry if "command" in noted else entry})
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


def _citations(project: Project, record: Record, renewal: Renewal) -> dict[str, Any]:
    changes: dict[str, Any] = {}
    if renewal.evidence:
        changes["evidence"] = [cite_lines(project, at) for at in renewal.evidence]
    if renewal.source:

        def others(given: str) -> list[Record]:
            return [other for other in live_near(project, given) if other.path != record.path]

        changes["sources"] = [
            cite_source(project, given, others, record.origin.store) for given in renewal.source
        ]
    return changes
