"""The stored hook commands and an agent's commands, as whole processes, beside a bare Python start.

python -m benchmarks.latency [COUNT]...
python -m benchmarks.latency root|windows
"""

from __future__ import annotations

import json
import random
import shlex
import shutil
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.bench_repo import BenchRepo, Run, bench_repo, table
from benchmarks.notes import write_notes
from kbhooks.runtimes.adapters import claude_code

SIZES = (400, 18_000, 180_000)
BARE = "`python -I -S -c pass`"
_ROUNDS = 60
# These take seconds on a large store, and would push the others' files out of the caches.
_SLOW_ROUNDS = 7
_RULES = 500
_WORKTREES = 100
_REPOSITORIES = 75
_WITH_WORKTREES = 10
_QMD_MOST_NOTES = 18_000
_READ = "git status --short && rg -n greet src | head -20"
_READ_IN_POWERSHELL = "git status --short; rg -n greet src | Select-Object -First 20"
_PASSED = "".join(f"tests/test_{number}.py::test_the_usual_case PASSED\n" for number in range(30))
_RULE = """---
format: 1
kind: solution
title: Rule {0}
summary: Tool{0} needs care.
created: 2026-01-01
updated: 2026-01-01
when: {{{1}}}
then: refuse
---
**How to apply:** Ask first.
"""
_WHENS = ('command: "tool{0} deploy*"', 'path: "service{0}/**/*.sql"', 'content: "legacy_call{0}("')

# A row's name, what to run in round N, and text that the output must hold ("" if it must be empty).
Case = tuple[str, Callable[[int], Run], str | None]


def measure(count: int) -> dict[str, tuple[float, float]]:
    """Each row's median CPU time: in seconds, and in bare starts of the same rounds."""
    with bench_repo() as repo:
        prompts = write_notes(repo.path / "kb", count)
        random.Random(0).shuffle(prompts)
        repo.commit()
        repo.shell("kbhooks start task")
        _settle(repo)
        errors = [_title(note) for note in sorted((repo.path / "kb/errors").iterdir())[: _ROUNDS + 1]]
        figures = _rounds(
            repo, [*_write_cases(repo, repo), *_other_cases(repo, repo, prompts, errors)], _ROUNDS
        )
        figures |= _rounds(repo, _command_cases(repo), _SLOW_ROUNDS) | {BARE: figures[BARE]}
        _check_a_change_is_noticed(repo)
        for number in range(_RULES):
            rule = _RULE.format(number, _WHENS[number % 3].format(number))
            (repo.path / f"kb/solutions/rule-{number}.md").write_text(rule)
        _settle(repo)
        assert "rule-3" in repo.hook("write", "check", command="tool3 deploy").output
        ruled = [
            (f"{name}, {_RULES} rules", run, wanted) for name, run, wanted in _write_cases(repo, repo)[::2]
        ]
        bare = figures[BARE]
        figures |= _rounds(repo, ruled, _ROUNDS)
        figures |= _rounds(repo, _slow_cases(repo, prompts, count), _SLOW_ROUNDS) | {BARE: bare}
        figures |= _rounds(repo, [_start_among_worktrees(repo)], _SLOW_ROUNDS) | {BARE: bare}
        assert not repo.errors(), repo.errors()
    return dict(sorted(figures.items(), key=lambda row: _place(row[0])))


def measure_windows() -> dict[str, dict[str, tuple[float, float]]]:
    """What the ways of Windows add to the write hook, as far as Linux shows it."""
    with bench_repo() as repo:
        write_notes(repo.path / "kb", SIZES[0])
        repo.commit()
        _settle(repo)
        payload = json.dumps(claude_code.sample("write", str(repo.path), "w", command=_READ))
        cases: list[Case] = [
            ("a command that reads", lambda _: repo.hook("write", "w", command=_READ), ""),
            ("the same, by `PATH`", lambda _: repo.shell("kbhooks hook claude-code write", payload), ""),
            (
                "the same in PowerShell",
                lambda _: repo.tool("w", "PowerShell", command=_READ_IN_POWERSHELL),
                "",
            ),
        ]
        figures = _rounds(repo, cases, _ROUNDS)
        assert not repo.errors(), repo.errors()
    return {f"{SIZES[0]} records": figures}


def measure_root() -> dict[str, dict[str, tuple[float, float]]]:
    """The hooks' rows with the smallest store's notes dealt out to a root and its repositories.

    The same notes in a repository that stands alone are measured in the same rounds.
    """
    with bench_repo(is_root=True) as root, bench_repo() as alone:
        write_notes(root.path / "kb", SIZES[0])
        prompts = write_notes(alone.path / "kb", SIZES[0])
        random.Random(0).shuffle(prompts)
        notes = sorted((root.path / "kb").rglob("*.md"))
        inner = [BenchRepo(root.path.parent, f"app/service{number}") for number in range(_REPOSITORIES)]
        for number, repo in enumerate(inner):
            for note in notes[number :: _REPOSITORIES + 1]:
                moved = repo.path / note.relative_to(root.path)
                moved.parent.mkdir(exist_ok=True)
                note.rename(moved)
        for number, repo in enumerate([*inner, alone]):
            (repo.path / f"kb/rule-{number}.md").write_text(_RULE.format(number, _WHENS[0].format(number)))
            repo.commit()
            if number < _WITH_WORKTREES or repo is alone:
                repo.shell("kbhooks start task")
        columns = {
            "one repository alone": (alone, alone, [alone]),
            f"at a root of {_REPOSITORIES}": (root, inner[0], [root, *inner]),
            "inside one of them": (inner[0], inner[0], [root, inner[0]]),
        }
        cases: list[Case] = []
        for column, (start, edited, read) in columns.items():
            _settle(start)
            stores = [one.path / "kb" for one in read]
            own = _root_cases(start, edited, stores, prompts)
            cases += [(f"{column}|{row}", run, wanted) for row, run, wanted in own]
        assert "rule-3" in root.hook("write", "check", command="cd service3 && tool3 deploy").output
        assert not root.hook("write", "check", command="cd service4 && tool3 deploy").output
        figures = _rounds(root, cases, _ROUNDS)
        assert not any(errors := [one.errors() for one in (alone, root, *inner)]), errors
    rows = [name.partition("|")[2] for name, _, _ in cases]
    return {
        column: {BARE: figures[BARE]} | {row: figures[f"{column}|{row}"] for row in rows}
        for column in columns
    }


def _root_cases(start: BenchRepo, edited: BenchRepo, stores: list[Path], prompts: list[str]) -> list[Case]:
    """The agent was started in one place, edits in another, and recalls from these stores."""
    notes = sorted(note for store in stores for note in store.glob("*/*.md"))
    titles, errors = list(map(_title, notes)), [_title(one) for one in notes if one.parent.name == "errors"]
    return [
        *_write_cases(start, edited),
        *_other_cases(start, edited, prompts if len(notes) == len(prompts) else titles, errors),
        ("session start", lambda number: start.hook("session", f"s{number}"), "kbhooks"),
    ]


def _place(name: str) -> int:
    order = (BARE, "write", "after", "stop", "prompt", "session", "`kbhooks", "")
    return next(place for place, start in enumerate(order) if name.startswith(start))


def _title(note: Path) -> str:
    return note.read_text().partition("title: ")[2].partition("\n")[0]


def _write_cases(repo: BenchRepo, edited: BenchRepo) -> list[Case]:
    tree = edited.path / ".worktrees/task"
    cwd, there = (tree, "") if edited is repo else (None, f"cd {edited.path.name} && ")
    return [
        (
            "write: an edit in a worktree",
            lambda _: repo.hook("write", "w", cwd, path=f"{tree}/src/app.py"),
            "",
        ),
        (
            "write: a refused edit",
            lambda _: repo.hook("write", "w", path=f"{edited.path}/src/app.py"),
            "deny",
        ),
        ("write: a command that reads", lambda _: repo.hook("write", "w", command=there + _READ), ""),
        (
            "write: a refused `sed -i`",
            lambda _: repo.hook("write", "w", command=f"{there}sed -i s/a/b/ src/*.py"),
            "deny",
        ),
    ]


def _other_cases(repo: BenchRepo, edited: BenchRepo, prompts: list[str], errors: list[str]) -> list[Case]:
    def held_stop(number: int) -> Run:
        repo.hook("write", f"h{number}", path=f"{edited.path}/.worktrees/task/src/app.py")
        return repo.hook("stop", f"h{number}")

    def failure(number: int) -> Run:
        return repo.finished(f"f{number}", "make", f"Error: {errors[number % len(errors)]}", 1)

    def prompt(number: int) -> Run:
        return repo.hook("prompt", f"p{number}", prompt=prompts[number % len(prompts)])

    return [
        ("after: a command succeeded", lambda _: repo.finished("w", "make test", _PASSED), ""),
        ("after: a command failed", failure, "this failure matches"),
        ("stop: nothing owed", lambda _: repo.hook("stop", "idle"), ""),
        ("stop: held", held_stop, "block"),
        ("prompt: records injected", prompt, "leads to check"),
        (
            "prompt: nothing matches",
            lambda _: repo.hook("prompt", "w", prompt="Thanks, that looks right. Go on."),
            None,
        ),
        (
            "`kbhooks find`",
            lambda n: repo.shell(f"kbhooks find {shlex.quote(prompts[n % len(prompts)])}"),
            "unverified",
        ),
    ]


def _command_cases(repo: BenchRepo) -> list[Case]:
    ids = [path.stem for path in sorted((repo.path / "kb/lessons").iterdir())[: _SLOW_ROUNDS + 1]]

    def add(number: int) -> Run:
        fields = "--summary 'The upload times out behind the proxy.' --apply 'Raise the limit.'"
        added = repo.shell(f"kbhooks add solution 'Retry the upload on host {number}' {fields}")
        # As in a session, where hooks run between two commands. The next row must not pay for this one.
        time.sleep(0.05)
        repo.shell("kbhooks find upload")
        return added

    return [
        ("`kbhooks show`", lambda number: repo.shell(f"kbhooks show {ids[number]}"), "summary:"),
        (
            "`kbhooks show --as-of`",
            lambda number: repo.shell(f"kbhooks show {ids[number]} --as-of HEAD"),
            "revision:",
        ),
        ("`kbhooks reuse`", lambda number: repo.shell(f"kbhooks reuse {ids[number]}"), "reused"),
        ("`kbhooks skip`", lambda _: repo.shell("kbhooks skip --reason typo"), "Logged"),
        ("`kbhooks add`", add, "added"),
        ("`kbhooks list`", lambda _: repo.shell("kbhooks list"), ids[0]),
        ("`kbhooks list --json`", lambda _: repo.shell("kbhooks list --json"), ids[0]),
    ]


def _start_among_worktrees(repo: BenchRepo) -> Case:
    """Each has an open thread and an unlanded record, but no copy of the store, to spare the disk."""
    empty = repo.shell("git rev-list --max-parents=0 HEAD").output.strip()
    for number in range(_WORKTREES - 1):
        repo.shell(f"git worktree add -q -b w{number} .worktrees/w{number} {empty}")
        for name, text in (
            (f"threads/w{number}", "- Goal: Wait"),
            (f"lessons/w{number}", f"# Wait {number}"),
        ):
            file = repo.path / f".worktrees/w{number}/kb/{name}.md"
            file.parent.mkdir(parents=True)
            file.write_text(f"{text}\n")
    repo.shell("kbhooks status")
    _settle(repo)
    return (
        f"session start, {_WORKTREES} worktrees",
        lambda number: repo.hook("session", f"s{number}"),
        "open threads",
    )


def _slow_cases(repo: BenchRepo, prompts: list[str], count: int) -> list[Case]:
    def rare_word(number: int) -> str:
        return shlex.quote(max(prompts[number].split(), key=len).strip(".,?"))

    def stop_after_build(_: int) -> Run:
        repo.hook("write", "build", command="make")
        return repo.hook("stop", "build")

    cases: list[Case] = [("stop: after `make`, with `git status`", stop_after_build, "")]
    if shutil.which("rg"):
        cases.append(("`rg -il WORD kb`", lambda number: repo.shell(f"rg -il {rare_word(number)} kb"), ".md"))
    if shutil.which("qmd") and count <= _QMD_MOST_NOTES:
        repo.shell("qmd collection add kb --name kb")
        cases.append(
            ("`qmd search WORD`", lambda number: repo.shell(f"qmd search {rare_word(number)}"), "qmd://")
        )
    return cases


def _rounds(repo: BenchRepo, cases: list[Case], rounds: int) -> dict[str, tuple[float, float]]:
    """The cases take turns, so that a slow moment of the machine falls on all alike."""
    bare = f"{shlex.quote(sys.executable)} -I -S -c pass; exit 0"
    cases = [(BARE, lambda _: repo.shell(bare), ""), *cases]
    runs: dict[str, list[Run]] = {name: [] for name, _, _ in cases}
    for number in range(rounds + 1):
        for name, run, _ in cases:
            runs[name].append(run(number))
    medians = {}
    for name, _, wanted in cases:
        # The first round fills the caches. A run that did not do its job is not timed.
        good = [
            run
            for run in runs[name][1:]
            if wanted is None or (wanted in run.output if wanted else not run.output)
        ]
        assert len(good) > rounds * 0.7, f"{name}: {runs[name][-1].output}"
        medians[name] = statistics.median(run.cpu_seconds for run in good)
    return {name: (seconds, seconds / medians[BARE]) for name, seconds in medians.items()}


def _settle(repo: BenchRepo) -> None:
    """Index, and let the clock pass the last write: what is newer than a tick is read again each time."""
    for _ in range(2):
        repo.shell("kbhooks find timeout; sync")
        time.sleep(2.1)


def _check_a_change_is_noticed(repo: BenchRepo) -> None:
    note = repo.path / "kb/lessons/quokka.md"
    note.write_text("# Quokka exporter drops wombat rows\n\nFlush the quokka exporter before it closes.\n")
    question = "why does the quokka exporter drop wombat rows"
    assert "Flush the quokka" in repo.hook("prompt", "added", prompt=question).output
    note.unlink()
    assert "quokka" not in repo.hook("prompt", "deleted", prompt=question).output


def report(figures: dict[int, dict[str, tuple[float, float]]]) -> str:
    return in_columns({f"{count:,} records": figures[count] for count in sorted(figures)})


def in_columns(figures: dict[str, dict[str, tuple[float, float]]]) -> str:
    def cell(row: str, column: str) -> str:
        if row not in figures[column]:
            return "not run"
        seconds, starts = figures[column][row]
        return f"{starts:.2f} ({seconds * 1000:.0f} ms)"

    rows = [[row, *(cell(row, column) for column in figures)] for row in next(iter(figures.values()))]
    return table(["in bare starts", *figures], rows)


if __name__ == "__main__":
    if named := {"root": measure_root, "windows": measure_windows}.get(" ".join(sys.argv[1:])):
        print(in_columns(named()))
    else:
        print(report({count: measure(count) for count in map(int, sys.argv[1:] or SIZES)}))
