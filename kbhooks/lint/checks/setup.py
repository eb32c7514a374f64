"""Checks of what surrounds the records: the config, the instruction files, and what `install` planted."""

import os
import re
from collections.abc import Iterator

from kbhooks.core.encodings import text_or_nothing
from kbhooks.core.text import one_line
from kbhooks.lint.findings import NOTICE, WARNING, Problem
from kbhooks.lint.survey import Survey
from kbhooks.records.stores.joined import stores_of
from kbhooks.runtimes.registry import INSTRUCTION_FILES

# About 4,000 tokens in every session, and half of what Codex reads before it cuts the file off.
INSTRUCTION_BYTES = 16 * 1024


def config(survey: Survey) -> Iterator[Problem]:
    yield from (_in_config(survey, error.message) for error in survey.config.errors())
    path = survey.project.config_paths[0]
    for store in stores_of(survey.project):
        if store.lister is survey.project and not store.place and not os.path.exists(store.path):
            message = f"the store {store.name} is missing: there is no {survey.project.display(store.path)}"
            yield Problem(path, _line_with(path, store.name), message, WARNING)


def config_keys(survey: Survey) -> Iterator[Problem]:
    return (_in_config(survey, warning) for warning in survey.config.warnings)


def instruction_size(survey: Survey) -> Iterator[Problem]:
    for name in INSTRUCTION_FILES:
        path = os.path.join(survey.project.tree, name)
        size = 0 if os.path.islink(path) else len(text_or_nothing(path).encode())
        if size > INSTRUCTION_BYTES:
            message = f"every session loads its {size:,} bytes; keep it under {INSTRUCTION_BYTES:,}"
            yield Problem(path, 1, f"{message} by moving details into records")


def planted_files(survey: Survey) -> Iterator[Problem]:
    from kbhooks.install.choices import FORMAT, saved
    from kbhooks.install.drift import drifted

    if (installation := saved(survey.project, "project")) and installation.format != FORMAT:
        which, fix = (
            ("a newer", "upgrade kbhooks") if installation.newer else ("an older", "run: kbhooks install")
        )
        yield Problem(installation.path, 1, f"{which} kbhooks planted the files; {fix}", NOTICE)
    for name, message in [] if survey.config.faults else drifted(survey.project):
        yield Problem(os.path.join(survey.project.root, name), 1, f"{message}; run: kbhooks install")


def _in_config(survey: Survey, message: str) -> Problem:
    """The config's messages start with the file's name, and may go on with a line or a key."""
    committed, local = survey.project.config_paths
    path = local if "local/config.yaml" in message else committed
    line, key = re.search(r", line (\d+)", message), re.search(r": (?:unknown key )?([^\s;]+)", message)
    number = int(line[1]) if line else _line_with(path, key[1].rpartition(".")[2]) if key else 1
    return Problem(path, number, one_line(re.sub(r"^\S+config\.yaml(?:, line \d+)?:? ", "", message), 300))


def _line_with(path: str, word: str) -> int:
    lines = text_or_nothing(path).lower().replace("_", "-").split("\n")
    return next((number for number, line in enumerate(lines, 1) if word in line.partition("#")[0]), 1)
