"""What the map, the rules block, an injection and `find` cost, counted with a real tokenizer.

python -m benchmarks.tokens [CORPUS QUERIES]
"""

from __future__ import annotations

import json
import shlex
import shutil
import statistics
import sys
from pathlib import Path

from tokenizers import Tokenizer

from benchmarks.bench_repo import bench_repo, table
from benchmarks.notes import write_notes

# Its small vocabulary needs more tokens for the same text than those of current models do.
_TOKENIZER = "openai-community/gpt2"


def report(corpus: Path | None = None, queries: Path | None = None) -> str:
    tokenizer = Tokenizer.from_pretrained(_TOKENIZER)
    with bench_repo() as repo:
        if corpus and queries:
            shutil.copytree(corpus, repo.path / "kb/corpus")
            prompts = [json.loads(line)["prompt"] for line in queries.read_text().splitlines()]
        else:
            prompts = write_notes(repo.path / "kb", 400)[:100]
        listings = [
            repo.shell(f"kbhooks find -- {shlex.quote(prompt)} 2>/dev/null").output for prompt in prompts
        ]
        maps = [repo.hook("session", "start").context()]
        rules, injections = [], []
        for number, prompt in enumerate(prompts):
            rules.append(repo.hook("prompt", str(number), prompt="hello").context())
            injections.append(repo.hook("prompt", str(number), prompt=prompt).context())
    rows = []
    for name, texts in (
        ("the map", maps),
        ("rules block", rules),
        ("injection", injections),
        ("`kbhooks find`", listings),
    ):
        counts = [len(tokenizer.encode(text).ids) for text in texts if text]
        rows.append([name, f"{statistics.median(counts):.0f}", str(max(counts))])
    return table(["tokens", "median", "most"], rows)


if __name__ == "__main__":
    print(report(*map(Path, sys.argv[1:])))
