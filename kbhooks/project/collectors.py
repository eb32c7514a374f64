"""Test runners that pay no heed to `.gitignore`, and so collect the tests of every worktree too."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from kbhooks.core.files import names_in, read_json, read_optional, relative_to
from kbhooks.project.project import Project


class _Runner(NamedTuple):
    # The names of its config files, less the ending. The first that is there counts.
    configs: tuple[str, ...]
    # The settings that keep it to a folder.
    limits: str
    lines: str
    # For a project that has no config yet.
    new_file: str


_RUNNERS = {
    "vitest": _Runner(
        ("vitest.config", "vite.config"),
        "include|dir|root|projects",
        'import {{ configDefaults }} from "vitest/config", and under `test`:'
        " exclude: [...configDefaults.exclude, {glob}]",
        'import {{ configDefaults }} from "vitest/config";'
        " export default {{ test: {{ exclude: [...configDefaults.exclude, {glob}] }} }};",
    ),
    # With <rootDir>, or it would find no test when it runs in a worktree.
    "jest": _Runner(
        ("jest.config",),
        "roots|rootDir|testMatch|projects",
        '"modulePathIgnorePatterns": [{pattern}]',
        "export default {{ modulePathIgnorePatterns: [{pattern}] }};",
    ),
}
# Comments, and the sections whose `include` is not about tests.
_BESIDE_THE_POINT = re.compile(r"(?m)(^|\s)//.*|\b(coverage|deps|optimizeDeps|typecheck)\s*:\s*\{[^}]*")


def missing_exclusions(project: Project) -> Iterator[tuple[str, str]]:
    """For each such runner of the shared checkout: what goes wrong, and the lines that mend it."""
    place = os.path.join(project.root, os.path.expanduser(project.config.worktrees))
    if not project.shared or not (folder := relative_to(os.path.normpath(place), project.root)):
        return
    package = read_json(os.path.join(project.root, "package.json"))
    tables = (package.get(key) for key in ("dependencies", "devDependencies", "scripts"))
    dependencies, for_development, scripts = (table if isinstance(table, dict) else {} for table in tables)
    names = names_in(project.root)
    for name, runner in _RUNNERS.items():
        files = [file for stem in runner.configs for file in names if file.rpartition(".")[0] == stem]
        calls = [text for text in map(str, scripts.values()) if re.search(rf"\b{name}\b", text)]
        if not (calls or name in dependencies | for_development or (files and files[0].startswith(name))):
            continue
        text = read_optional(os.path.join(project.root, files[0])) if files else json.dumps(package.get(name))
        text = _BESIDE_THE_POINT.sub("", "\n".join([text, *calls]))
        is_limited = re.search(rf"""\b({runner.limits})["']?\s*:\s*\[?\s*["'](<rootDir>/|\./)?\w""", text)
        if not is_limited and folder.lstrip(".") not in text:
            file = files[0] if files else f"package.json, under {name}" if name in package else ""
            lines = (runner.lines if file else runner.new_file).format(
                glob=json.dumps(f"{folder}/**"), pattern=json.dumps(f"<rootDir>/{re.escape(folder)}/")
            )
            where = f"add to {file}" if file else f"write {name}.config.mjs"
            yield f"{name.title()} also collects the tests under {folder}/", f"{where}: {lines}"
