"""Programs that apply a patch. Where the patch can be read, it says which files change."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from kbhooks.guard.patches import read_diff, read_patch
from kbhooks.guard.programs import git
from kbhooks.guard.shell.reading import CREATES, FILLS, UNKNOWN

if TYPE_CHECKING:
    from kbhooks.guard.programs.call import Call


def apply_patch(call: Call) -> None:
    run = call.shell.run
    changes, added = read_patch(call.arguments[0] if call.arguments else run.text_of(call.shell.stdin))
    run.content.append(added)
    for path, how in changes:
        call.write(path, how)


def patch(call: Call) -> None:
    named = call.values("-o", "--output") or call.operands[:1]
    for word in named:
        if word != "-":
            call.write(word, CREATES)
    if not named:
        _apply(call, call.values("-i", "--input"), None)


def git_apply(call: Call) -> None:
    if call.has("--check", "--stat", "--numstat", "--summary", "-h") and not call.has("--apply"):
        return
    if call.has("--cached", "--index", "-3", "--3way"):
        git.index(call)
    if not call.has("--cached"):
        _apply(call, [word for word in call.operands if word != "-"], 1)


def _apply(call: Call, patches: list[str], strip: int | None) -> None:
    shell = call.shell
    for level in call.values("-p", "--strip"):
        strip = int(level) if level.isdecimal() and len(level) < 4 else strip
    text = shell.run.text_of([shell.file_text(word) for word in patches] or shell.stdin)
    paths, added = read_diff(text, strip)
    shell.run.content.append(added.replace(UNKNOWN, ""))
    folder = "".join(call.values("--directory")[:1]) if call.name == "git apply" else ""
    for path in paths:
        call.write(os.path.join(folder, path), CREATES)
    if not paths:
        call.write(folder or ".", FILLS)
