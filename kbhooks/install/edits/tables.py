"""The tables in planted Markdown, padded as Prettier pads them, so that `prettier --check` passes."""

import re


def with_aligned_tables(text: str) -> str:
    return re.sub(r"(?m)^\|.*\|\n\|[-| ]+\|\n(?:\|.*\|\n)*", lambda table: _aligned(table[0]), text)


def _aligned(table: str) -> str:
    head, _, *body = (
        [cell.strip() for cell in re.split(r"(?<!\\)\|", line)[1:-1]] for line in table.splitlines()
    )
    widths = [max(3, *map(len, column)) for column in zip(head, *body, strict=True)]
    rows = [head, ["-" * width for width in widths], *body]
    return "".join(f"| {' | '.join(map(str.ljust, row, widths))} |\n" for row in rows)
