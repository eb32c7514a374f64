"""Measure everything on docs/reference/performance.md again, and rewrite its tables and its plot.

python -m benchmarks [CORPUS QUERIES]

With a corpus, tokens are counted on it instead of on synthetic notes.
"""

from __future__ import annotations

import re
import subprocess
import sys
from pathlib import Path

from benchmarks import first_index, input_growth, latency, report_page, tokens
from benchmarks.latency_plot import draw

_DOCS = Path(__file__).parent.parent / "docs" / "reference"


def _put(name: str, table: str) -> None:
    page = _DOCS / "performance.md"
    marked = re.compile(rf"(?<=<!-- {name} -->\n).*?(?=<!-- end -->)", re.DOTALL)
    page.write_text(marked.sub(lambda _: f"\n{table.strip()}\n\n", page.read_text(), count=1))
    print(table, end="\n\n", flush=True)


def _printed_by(module: str, *arguments: str) -> str:
    return subprocess.check_output([sys.executable, "-m", f"benchmarks.{module}", *arguments], text=True)


def main() -> None:
    figures = {count: latency.measure(count) for count in latency.SIZES}
    _put("latency", latency.report(figures))
    draw(figures, _DOCS / "latency.svg")
    _put("root", latency.in_columns(latency.measure_root()))
    _put("windows", latency.in_columns(latency.measure_windows()))
    _put("first_index", first_index.report())
    _put("tokens", tokens.report(*map(Path, sys.argv[1:])))
    _put("input_growth", input_growth.report())
    _put("report_page", report_page.report())
    _put("lint_scale", _printed_by("lint_scale"))
    _put("landing", _printed_by("landing", "--notes", "400", "--notes", "4000"))
    _put("large_landing", _printed_by("landing", "--landings", "3", "--files", "20000", "--files", "100000"))


if __name__ == "__main__":
    main()
