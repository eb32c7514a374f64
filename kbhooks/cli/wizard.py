"""The questions that `install` and `uninstall` ask at a terminal. Nothing is written before the last one."""

from dataclasses import replace
from typing import Any

import questionary

from kbhooks.cli.output import say
from kbhooks.core.errors import KbError
from kbhooks.core.text import one_line
from kbhooks.install.advice import offer
from kbhooks.install.choices import Installation, saved
from kbhooks.install.detection import can_plant, detected
from kbhooks.install.offers.note_folders import described, is_outside
from kbhooks.install.offers.settings import current_workflow
from kbhooks.install.runtime_specs import installers
from kbhooks.project.family import inner_repositories

_OPTIONS = {"worktree-hooks": "Plant those hooks?", "allow-git": "Plant that rule?"}
_NO_EDITS = "Agents will no longer be able to edit, commit or switch branches in this checkout"
_NO_STOP = "or to stop after a change without saying what they learned."
# The answer, and what follows from it.
_WORKFLOWS = {
    "parallel": (
        "Several agents at once: each edits in a worktree, and merges it here",
        f"{_NO_EDITS}, {_NO_STOP}",
    ),
    "solo": (
        "One agent at a time: it edits here, and only a second one needs a worktree",
        "An agent will no longer be able to write here while another does, or to stop without saying what it"
        " learned from a failure or a correction.",
    ),
    "pull-request": (
        "By pull request: each agent edits in a worktree, and pushes its branch",
        f"{_NO_EDITS}, to merge into its branch, {_NO_STOP}",
    ),
}


def ask_runtimes(installation: Installation) -> Installation:
    found = detected(installation.project)
    earlier = saved(installation.project, installation.scope)
    kept = earlier.runtimes if earlier else frozenset()
    choices = [
        questionary.Choice(
            installer.title + (" (installed)" if name in kept else " (detected)" if name in found else ""),
            name,
            checked=name in installation.runtimes,
        )
        for name, installer in installers().items()
    ]
    question = questionary.checkbox(
        "Which runtimes do you use?", choices, validate=lambda picked: bool(picked) or "Choose at least one."
    )
    return replace(installation, runtimes=kept | frozenset(_answer(question)))


def ask_workflow(installation: Installation) -> str:
    """Empty to leave the config as it is."""
    project = installation.project
    if installation.scope == "user" or not (project.worktree or inner_repositories(project)):
        return ""
    current = current_workflow(installation.project)
    choices = [questionary.Choice(text, name) for name, (text, _) in _WORKFLOWS.items()]
    choices += [] if current else [questionary.Choice("As the config says now", "")]
    name: str = _answer(questionary.select("How do you work?", choices, default=current))
    if name:
        say(f"{_WORKFLOWS[name][1]} You yourself are never stopped.")
    return "" if name == current else name


def ask_options(installation: Installation) -> Installation:
    for option, question in _OPTIONS.items():
        if can_plant(installation, option):
            say(offer(installation, option))
            if agrees(question, default=False):
                installation = replace(installation, options=installation.options | {option})
    return installation


def wants_store(path: str) -> bool:
    return agrees(f"Recall the records in {one_line(described(path))} too?", default=not is_outside(path))


def agrees(question: str, default: bool = True) -> bool:
    return bool(_answer(questionary.confirm(question, default=default, auto_enter=False)))


def _answer(question: questionary.Question) -> Any:
    try:
        return question.unsafe_ask()
    except (KeyboardInterrupt, EOFError):
        raise KbError("interrupted; nothing was changed") from None
