"""How often the prompt hook and `find` show the right note, and how often the hook stays silent.

python -m benchmarks.recall_quality CORPUS QUERIES... [--filler N] [--sample N] [--semantic]

CORPUS is a folder of notes. Each line of a QUERIES file is a JSON object with `kind`, `prompt` and
`relevant`, which lists paths under CORPUS without `.md`. The kind `none` expects silence, and every other
kind but `multilingual` counts as English.
"""

from __future__ import annotations

import argparse
import json
import os
import random
import shlex
import shutil
from collections.abc import Iterable
from contextlib import chdir
from pathlib import Path
from typing import Any, NamedTuple

from click.testing import CliRunner

from benchmarks.bench_repo import BenchRepo, bench_repo, table
from benchmarks.notes import write_notes
from kbhooks.cli.main import cli

_TOP = 3
_SILENT, _FOREIGN = "none", "multilingual"


class Outcome(NamedTuple):
    kind: str
    # For a prompt with an answer: whether it was among the hits. For one without: whether there were none.
    hook: bool
    find: bool


def report(
    corpus: Path, query_files: list[Path], filler: int = 0, sample: int = 0, semantic: bool = False
) -> str:
    """With `filler`, synthetic notes join the corpus. With `sample`, each prompt has a store of that size."""
    rows = []
    with bench_repo() as repo:
        write_notes(repo.path / "kb", filler)
        if not sample:
            shutil.copytree(corpus, repo.path / "kb/corpus")
        repo.shell("kbhooks find warm")
        if semantic:
            _in_this_process(repo, "model", "fetch")
        for file in query_files:
            outcomes = []
            for number, line in enumerate(filter(str.strip, file.read_text("utf-8-sig").split("\n"))):
                query = json.loads(line)
                if sample:
                    _draw(corpus, repo.path / "kb/corpus", query, sample)
                    # A hook indexes for half a second only, which a busy machine would make a matter of luck.
                    repo.shell("kbhooks find warm")
                outcomes.append(_ask(repo, query, f"{file}-{number}", semantic))
            rows += _rows(file.stem, outcomes)
        # A model that fails leaves `find` on keywords, and says so only here.
        assert "find by meaning" not in repo.errors(), repo.errors()
    return table(["prompts", "kind", "count", "hook", "find"], rows)


def _draw(corpus: Path, store: Path, query: dict[str, Any], size: int) -> None:
    """Leave in the store one note that answers the prompt, and others by chance."""
    names = sorted(str(path.relative_to(corpus)) for path in corpus.rglob("*.md"))
    others = random.Random(query["prompt"]).sample(names, min(size, len(names)))
    shutil.rmtree(store, ignore_errors=True)
    for name in list(dict.fromkeys([*(f"{one}.md" for one in query["relevant"][:1]), *others]))[:size]:
        (store / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(corpus / name, store / name)


def _ask(repo: BenchRepo, query: dict[str, Any], session: str, semantic: bool) -> Outcome:
    shown = repo.hook("prompt", session, prompt=query["prompt"]).record_ids()
    if query["kind"] == _SILENT:
        return Outcome(_SILENT, not shown, False)
    find = ["find", "--json", "--limit", str(_TOP), "--", query["prompt"]]
    if semantic:
        printed = _in_this_process(repo, *find)
    else:
        printed = repo.shell(f"kbhooks {shlex.join(find)} 2>/dev/null").output
    found = [hit["id"] for hit in json.loads(printed)["hits"]]
    return Outcome(query["kind"], _has(shown[:_TOP], query["relevant"]), _has(found, query["relevant"]))


def _in_this_process(repo: BenchRepo, *arguments: str) -> str:
    """Run a command without a new process, which would load the model each time."""
    homes = dict.fromkeys(name for name in os.environ if name.startswith("XDG_"))
    with chdir(repo.path):
        result = CliRunner().invoke(cli, arguments, env=homes | repo.env, catch_exceptions=False)
    assert not result.exit_code, result.output
    return result.stdout


def _has(ids: list[str], relevant: list[str]) -> bool:
    return any(f"/kb/corpus/{name}".endswith(f"/{one}") for name in relevant for one in ids)


def _rows(name: str, outcomes: list[Outcome]) -> list[list[str]]:
    groups = {"English": [one for one in outcomes if one.kind not in (_SILENT, _FOREIGN)]}
    for outcome in outcomes:
        groups.setdefault("silence" if outcome.kind == _SILENT else outcome.kind, []).append(outcome)
    return [
        [
            name,
            kind,
            str(len(some)),
            _share(one.hook for one in some),
            "" if kind == "silence" else _share(one.find for one in some),
        ]
        for kind, some in groups.items()
        if some
    ]


def _share(results: Iterable[bool]) -> str:
    listed = list(results)
    return f"{sum(listed) / len(listed):.2f}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("queries", type=Path, nargs="+")
    parser.add_argument("--filler", type=int, default=0, help="add this many synthetic notes")
    parser.add_argument("--sample", type=int, default=0, help="give each prompt a store of this many notes")
    parser.add_argument("--semantic", action="store_true", help="fetch the model, and let `find` use it")
    given = parser.parse_args()
    print(report(given.corpus, given.queries, given.filler, given.sample, given.semantic))
