"""The plot of latency against the size of the store."""

from __future__ import annotations

from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

# The row of the table, its name in the plot, and its line.
_LINES = (
    ("`qmd search WORD`", "qmd search", ":"),
    ("`rg -il WORD kb`", "rg -il", ":"),
    ("`kbhooks find`", "kbhooks find", "-"),
    ("prompt: records injected", "prompt hook", "-"),
    ("write: an edit in a worktree", "write hook", "-"),
    ("stop: nothing owed", "stop hook", "-"),
)


def draw(figures: dict[int, dict[str, tuple[float, float]]], path: Path) -> None:
    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    for row, name, style in _LINES:
        if counts := [count for count in figures if row in figures[count]]:
            axes.plot(counts, [figures[count][row][1] for count in counts], style, marker="o", label=name)
    axes.set(xscale="log", yscale="log", xlabel="records in the store", ylabel="CPU time, in bare starts")
    axes.set_xticks(list(figures), [f"{count:,}" for count in figures])
    ticks = [1, 2, 5, 10, 20, 50, 100]
    axes.set_yticks(ticks, map(str, ticks))
    axes.minorticks_off()
    axes.grid(alpha=0.3)
    figure.legend(loc="outside right upper", frameon=False)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "kbhooks"}):
        figure.savefig(path, metadata={"Date": None})
