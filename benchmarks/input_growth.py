"""Time and memory as one input grows by tens, and past its limit.

python -m benchmarks.input_growth
"""

from __future__ import annotations

from collections.abc import Callable

from benchmarks.bench_repo import BenchRepo, Run, bench_repo, table
from benchmarks.notes import make_notes, write_notes
from kbhooks.core import limits

_ROUNDS = 5
_WORDS = " ".join(note.text.rpartition("---")[2] for note in make_notes(600)).replace("\n", " ")


def _filled(piece: str, size: int) -> str:
    return piece * (size // len(piece) + 1)


def _prompt(repo: BenchRepo, size: int) -> Run:
    return repo.hook("prompt", "one", prompt=_WORDS[:size])


def _command(repo: BenchRepo, size: int) -> Run:
    return repo.hook(
        "write", "one", command=_filled('for f in a b; do cat "src/$f.py" | wc -l; done\n', size)
    )


def _heredoc(repo: BenchRepo, size: int) -> Run:
    return repo.hook(
        "write", "one", command=f"cat > src/new.py <<'END'\n{_filled('x = 1' + chr(10), size)}END"
    )


def _payload(repo: BenchRepo, size: int) -> Run:
    payload = f'{{"session_id": "one", "cwd": "{repo.path}", "tool_name": "Write", "tool_input": '
    payload += f'{{"file_path": "src/new.py", "content": "{_filled("x = 1; ", size)}"}}}}'
    return repo.shell(repo.stored_command("PreToolUse"), payload)


def _note(repo: BenchRepo, size: int) -> Run:
    (repo.path / "kb/large.md").write_text(f"# Large\n\n{_WORDS[:size]}\n")
    return repo.hook("prompt", "one", prompt="is the large note there")


def _front_matter(repo: BenchRepo, size: int) -> Run:
    keys = "".join(
        f"key{number:06}: &a{number:06} a value of some length\n" for number in range(size // 43 + 1)
    )
    (repo.path / "kb/large.md").write_text(f"---\n{keys}---\n# Large\n")
    return repo.hook("prompt", "one", prompt="is the large note there")


# What grows, its usual size in bytes, and its limit.
_INPUTS: dict[str, tuple[Callable[[BenchRepo, int], Run], int, int]] = {
    "prompt": (_prompt, 2000, limits.PROMPT_CHARS),
    "command: loops and pipes": (_command, 500, limits.COMMAND_CHARS),
    "command: a heredoc": (_heredoc, 5000, limits.COMMAND_CHARS),
    "payload: an edit": (_payload, 50_000, limits.PAYLOAD_BYTES),
    "changed record": (_note, 5000, limits.NOTE_BYTES),
    "changed front matter": (_front_matter, 500, limits.FRONT_MATTER_CHARS),
}


def report() -> str:
    rows = []
    with bench_repo() as repo:
        write_notes(repo.path / "kb", 400)
        repo.shell("kbhooks find timeout")
        for name, (run, usual, limit) in _INPUTS.items():
            sizes = (usual, usual * 10, usual * 100, limit + 1)
            best = [min(run(repo, size) for _ in range(_ROUNDS)) for size in sizes]
            cells = [f"{one.seconds * 1000:.0f} ms, {one.peak_megabytes:.0f} MB" for one in best]
            rows.append([f"{name}, {usual:,} bytes", *cells])
    return table(["hook call with", "usual", "10 times", "100 times", "past the limit"], rows)


if __name__ == "__main__":
    print(report())
