"""How long `kbhooks lint` takes as the store grows: python -m benchmarks.lint_scale [COUNT]...

One note in a hundred gets a reworded twin, one in a hundred a link, and one in five hundred a retraction.
"""

from __future__ import annotations

import json
import os
import random
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.notes import write_notes


def plant(store: Path) -> list[set[str]]:
    """Add the twins, links and retractions. Returns the file names of each pair of twins."""
    chance = random.Random(0)
    notes = sorted(store.rglob("*.md"))
    chance.shuffle(notes)
    pairs = []
    for note, other in zip(notes[::100], notes[1::100], strict=False):
        front, _, body = note.read_text().partition("\n---\n")
        twin = note.with_name(f"twin-of-{note.name}")
        # A body of its own, so that only the title and the summary give it away.
        _, mark, sections = body.partition("**Why:**")
        front = front.replace(" when the ", " while a ", 1).replace(
            " is at fault.", " was really at fault here."
        )
        twin.write_text(f"{front}\n---\nSee [[{other.stem}]].\n\n{mark}{sections.replace('. ', '; ')}")
        pairs.append({note.name, twin.name})
    for number, note in enumerate(notes[2::500]):
        wrong = " ".join(note.stem.split("-")[:3]) + f" takes {number + 1000} seconds"
        entry = f"retracted:\n- {{wrong: {wrong}, right: it is quick, date: 2026-01-01}}\n"
        note.write_text(note.read_text().replace("\n---\n", f"\n{entry}---\n", 1))
    return pairs


def timed(folder: Path, *arguments: str) -> tuple[float, float, list[dict[str, str]]]:
    """Wall seconds, CPU seconds and the findings of one whole process."""
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    command = [sys.executable, "-m", "kbhooks", "lint", "--json", *arguments]
    printed = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE).stdout
    wall, after = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return wall, cpu, json.loads(printed)["findings"]


def measure(count: int) -> str:
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        write_notes(folder / "kb", count)
        pairs = plant(folder / "kb")
        subprocess.run(["git", "init", "-q"], cwd=folder, check=True)
        subprocess.run(["git", "add", next(folder.rglob("twin-of-*"))], cwd=folder, check=True)
        wall, cpu, findings = timed(folder)
        _, staged_cpu, _ = timed(folder, "--staged")
    reported = {os.path.basename(one["path"]) for one in findings if one["rule"] == "duplicate"}
    found = sum(bool(pair & reported) for pair in pairs)
    cells = (f"{count:,}", f"{wall:.1f}", f"{cpu:.1f}", f"{cpu / count * 1000:.2f}", f"{staged_cpu:.2f}")
    return "| " + " | ".join([*cells, f"{found} of {len(pairs)}", str(len(findings) - found)]) + " |"


def main() -> None:
    print("| records | wall s | CPU s | CPU ms a record | --staged CPU s | twins found | other findings |")
    print("|---:" * 7 + "|")
    for count in map(int, sys.argv[1:] or ("1800", "9000", "18000")):
        print(measure(count), flush=True)


if __name__ == "__main__":
    main()
