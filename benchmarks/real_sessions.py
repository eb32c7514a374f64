"""Whether the stored hooks bring the right record, and no other, on prompts and output from real sessions.

python -m benchmarks.real_sessions SESSIONS RETRIEVAL

SESSIONS holds prompts.jsonl, own-notes.jsonl with notes/, outputs.jsonl with traps/, and commands.jsonl.
RETRIEVAL holds corpus/ and queries.jsonl. docs/reference/recall.md describes them.
No command in them is ever run.
"""

from __future__ import annotations

import json
import re
import shlex
import shutil
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from operator import itemgetter
from pathlib import Path
from typing import Any

import frontmatter

from benchmarks import traps
from benchmarks.bench_repo import BenchRepo, Run, bench_repo, table

Row = dict[str, Any]
_LENGTHS = ((1, 5), (6, 20), (21, 80), (81, sys.maxsize))


def report(sessions: Path, retrieval: Path) -> str:
    corpus, outputs = retrieval / "corpus", _rows(sessions / "outputs.jsonl")
    figures = [*_prompts(sessions, retrieval)]
    for wording in ("quoted", "natural", "symptom"):
        figures += _failures(sessions, outputs, wording)
    figures += _drafted(outputs)
    with _store(corpus) as repo:
        commands = [*outputs, *_rows(sessions / "commands.jsonl")]
        shown = _shown(
            repo,
            commands,
            lambda session, row: repo.tool(
                session,
                "Bash",
                command=row["command"]
                .replace("{shared}", str(repo.path))
                .replace("/home/dev/app", str(repo.path)),
            ),
        )
        figures.append(_figure("real commands that bring an unrelated lesson", map(bool, shown)))
    figures.append(_figure("traps met by the first edit, each among 5 records", traps.reached(None)))
    figures.append(_figure("the same among 400, with their fix", traps.reached(corpus)))
    return table(["measure", "share", "count"], figures)


def _prompts(sessions: Path, retrieval: Path) -> Iterator[list[str]]:
    def prompt(session: str, row: Row) -> Run:
        return repo.hook("prompt", session, prompt=row["prompt"])

    def hits(rows: list[Row]) -> Iterator[bool]:
        for row, ids in zip(rows, _shown(repo, rows, prompt), strict=True):
            names = [f"/{name.removesuffix('.md')}" for name in row["relevant"]]
            yield any(name.endswith(f"/{one}") for name in names for one in ids[:3])

    with _store(retrieval / "corpus") as repo:
        real = _rows(sessions / "prompts.jsonl")
        silent = [(row["words"], not ids) for row, ids in zip(real, _shown(repo, real, prompt), strict=True)]
        yield _figure("silence on real prompts", (is_silent for _, is_silent in silent))
        for least, most in _LENGTHS:
            name = f"{least} to {most} words" if most < sys.maxsize else f"{least} words or more"
            yield _figure(f"those of {name}", (one for words, one in silent if least <= words <= most))
        english = [
            row for row in _rows(retrieval / "queries.jsonl") if row["kind"] not in ("none", "multilingual")
        ]
        yield _figure("hit@3 on the English labelled prompts", hits(english))
    with _store(sessions / "notes") as repo:
        answered = [row for row in _rows(sessions / "own-notes.jsonl") if row["relevant"]]
        yield _figure("a project's own notes recalled", hits(answered))


def _failures(sessions: Path, outputs: list[Row], wording: str) -> Iterator[list[str]]:
    """For `symptom`, a natural record gets the error line of its first repeat, which is not scored."""
    with _store(None) as repo:
        ids = {}
        for file in sorted(sessions.glob(f"traps/*/*.{'quoted' if wording == 'quoted' else 'natural'}.md")):
            trap, note = file.name.partition(".")[0], frontmatter.load(str(file))
            if wording == "symptom" and (
                first := next((row for row in outputs if row["trap"] == trap), None)
            ):
                quotation = frontmatter.load(str(file.with_name(f"{trap}.quoted.md")))["summary"]
                note["symptoms"] = [_nearest_line(first["output"], str(quotation))]
                outputs = [row for row in outputs if row is not first]
            ids[trap] = "-".join(_words(str(note["title"])))
            (repo.path / f"kb/{ids[trap]}.md").write_text(frontmatter.dumps(note) + "\n")
        repo.shell("kbhooks find warm")
        shown = _shown(
            repo,
            outputs,
            lambda session, row: repo.finished(session, row["command"], row["output"], row["exit"]),
        )
    scored = list(zip(outputs, shown, strict=True))
    name = "records with `--symptom`" if wording == "symptom" else f"`{wording}` records"
    yield _figure(
        f"repeated failures caught, {name}",
        (ids[row["trap"]] in found for row, found in scored if row["trap"]),
    )
    for kind, plural in (("failure", "other failures"), ("success", "successes")):
        yield _figure(
            f"with them, false alarms on {plural}",
            (bool(found) for row, found in scored if row["kind"] == kind),
        )


def _drafted(outputs: list[Row]) -> Iterator[list[str]]:
    """Each project's outputs in order. A trap that brings no record of its own is fixed, and the hold's
    command makes one. Then the same without any record, for the count of earlier sessions."""
    caught, false_alarms, counted, wrongly_counted = [], [], [], []
    for source in dict.fromkeys(row["source"] for row in outputs):
        rows = sorted((row for row in outputs if row["source"] == source), key=itemgetter("session", "order"))
        traps: dict[str, set[str]] = defaultdict(set)
        sessions: dict[str, set[str]] = defaultdict(set)
        with _store(None, "auto") as repo, _store(None, "auto") as empty:
            for row in rows:
                name, trap, ran = str(row["id"]), row["trap"], (row["command"], row["output"], row["exit"])
                shown = set(repo.finished(name, *ran).record_ids())
                is_counted = "earlier session" in empty.finished(f"{row['session']}", *ran).output
                if not trap:
                    false_alarms.append(bool(shown))
                    wrongly_counted += [is_counted] * (row["kind"] == "failure")
                    continue
                caught += [bool(shown & traps[trap])] * bool(sessions[trap])
                counted += [is_counted] * bool(sessions[trap] and row["session"] not in sessions[trap])
                sessions[trap].add(row["session"])
                if not shown & traps[trap]:
                    traps[trap] |= _add_as_held(repo, name, row["command"])
    yield _figure("repeats that match a symptom which the hold drafted earlier", caught)
    yield _figure("with those records, false alarms on all other outputs", false_alarms)
    yield _figure("with no record, a trap's later sessions that are told of earlier ones", counted)
    yield _figure("other failures that are called repeats", wrongly_counted)


def _add_as_held(repo: BenchRepo, session: str, command: str) -> set[str]:
    """The id of the record. The printed words are quoted anew, so that no shell reads the data."""
    repo.finished(session, command, "")
    hold = json.loads(repo.hook("stop", session).output or "{}").get("reason", "")
    printed = re.search(r"^  (kbhooks add error .*)$", hold, re.MULTILINE)
    if not printed:
        return set()
    added = repo.shell(shlex.join([*shlex.split(printed[1]), "--distinct", "--json"]))
    return {json.loads(added.output)["id"]}


def _nearest_line(output: str, quotation: str) -> str:
    return max(output.splitlines(), key=lambda line: len({*_words(line)} & {*_words(quotation)})).strip()


def _words(text: str) -> list[str]:
    return re.findall(r"[a-z0-9]+", text.lower())


@contextmanager
def _store(notes: Path | None, write_back: str = "off") -> Iterator[BenchRepo]:
    with bench_repo() as repo:
        # A refused command would bring no record, and so pass for a quiet one.
        (repo.path / ".kbhooks/config.yaml").write_text(f"guard: off\nwrite-back: {write_back}\n")
        if notes:
            shutil.copytree(notes, repo.path / "kb/notes")
        repo.shell("kbhooks find warm")
        warnings = repo.errors()
        yield repo
        assert repo.errors() == warnings, repo.errors()


def _shown(repo: BenchRepo, rows: list[Row], fire: Callable[[str, Row], Run]) -> list[list[str]]:
    """For each row, the records that it brings in a session of its own."""

    def in_new_session(row: Row) -> list[str]:
        repo.hook("session", session := str(row["id"]))
        return fire(session, row).record_ids()

    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(in_new_session, rows))


def _rows(file: Path) -> list[Row]:
    return [json.loads(line) for line in file.read_text("utf-8-sig").split("\n") if line.strip()]


def _figure(name: str, results: Iterable[bool]) -> list[str]:
    listed = list(results)
    return [name, f"{sum(listed) / len(listed):.2f}" if listed else "", f"{sum(listed)} of {len(listed)}"]


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    print(report(*map(Path, sys.argv[1:])))
