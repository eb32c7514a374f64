"""The source of a Jupyter notebook's cells: all of it that stays the same when it is run again."""

import json
from contextlib import suppress

_SOURCE = '"source":'
_PLACE = "kbhooks line"


def is_notebook(path: str) -> bool:
    return path.lower().endswith(".ipynb")


def source_lines(lines: list[str]) -> tuple[list[int], list[str]] | None:
    """The lines of the file on which the source stands, and its text. None if this is no notebook."""
    # The parser tells no places, so each `source` that opens a line gets its number as a key beside it.
    marked = (
        f'"{_PLACE}": {number}, {line}' if line.lstrip().startswith(_SOURCE) else line
        for number, line in enumerate(lines, 1)
    )
    numbers, texts = list[int](), list[str]()
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        for cell in json.loads("\n".join(marked))["cells"]:
            # The format allows one string, or a list of them.
            source = "".join(cell["source"]).encode(errors="replace").decode().rstrip().splitlines()
            start = cell.get(_PLACE, numbers[-1] if numbers else 1)
            is_spread = lines[start - 1].rstrip().endswith("[")
            numbers += [start + is_spread * min(at, len(cell["source"])) for at in range(1, len(source) + 1)]
            texts += source
        return numbers, texts
    return None
