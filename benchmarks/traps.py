"""An agent that never searches does tasks that walk into recorded traps. traps.yaml is model-written."""

from __future__ import annotations

import shlex
import shutil
from collections.abc import Iterator
from pathlib import Path

import yaml

from benchmarks.bench_repo import bench_repo
from benchmarks.notes import write_notes

_SMALL_STORE, _LARGE_STORE = 5, 400


def reached(corpus: Path | None) -> Iterator[bool]:
    """For each trap, whether it was told before the first edit ran.

    Among the corpus that takes its fix. In a small store a line of the map is enough.
    """
    given = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_bytes())
    size = len(given["traps"]) if corpus else _SMALL_STORE
    for start in range(0, len(given["traps"]), size):
        traps = given["traps"][start : start + size]
        with bench_repo() as repo:
            (repo.path / ".kbhooks/config.yaml").write_text("guard: off\n")
            for name, text in given["files"].items():
                (repo.path / name).parent.mkdir(parents=True, exist_ok=True)
                (repo.path / name).write_text(text)
            if corpus:
                shutil.copytree(corpus, repo.path / "kb/corpus")
                write_notes(repo.path / "kb", max(0, _LARGE_STORE - size - len(list(corpus.rglob("*.md")))))
            for trap in traps:
                fields = ["--summary", trap["summary"], "--apply", trap["fix"]]
                repo.shell(shlex.join(["kbhooks", "add", "solution", trap["title"], *fields]))
            repo.commit()
            for trap in traps:
                session = trap["title"]
                runs = [repo.hook("session", session), repo.hook("prompt", session, prompt=trap["task"])]
                runs += (
                    repo.tool(session, "Read", file_path=f"{repo.path}/{name}") for name in trap["reads"]
                )
                runs += (repo.tool(session, "Bash", command=command) for command in trap.get("runs", ()))
                name, text = trap["writes"]
                runs.append(repo.tool(session, "Edit", file_path=f"{repo.path}/{name}", new_string=text))
                told = "\n".join(run.context() for run in runs)
                yield trap["fix"] in told or (not corpus and trap["title"] in told)
