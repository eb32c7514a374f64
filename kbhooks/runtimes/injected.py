"""What clients put into a prompt by themselves, and how to take it out. No pattern needs compiling."""

from __future__ import annotations

from kbhooks.core.events import HOLD_OPENING

# A block that is taken out wherever it stands, and one that loses only its tags.
_BLOCK, _WRAPPER = "block", "wrapper"
# These count only at the start, because pasted text may hold the same words. A notice tells of a job's end.
_HEADER, _NOTICE = "header", "notice"


def _tags(sort: str, names: str) -> dict[str, tuple[str, str]]:
    return {f"<{name}>": (f"</{name}>", sort) for name in names.split()}


# How each piece opens -> how it closes, and its sort. One with no closing runs to the prompt's end.
# In a header's closing, * stands for any text.
_PIECES = {
    HOLD_OPENING: ("", _HEADER),
    # Claude Code.
    **_tags(_BLOCK, "system-reminder ide_opened_file ide_selection ide_diagnostics user-prompt-submit-hook"),
    **_tags(_BLOCK, "command-message command-name bash-input bash-stdout bash-stderr"),
    **_tags(_BLOCK, "local-command-stdout local-command-stderr local-command-caveat"),
    **_tags(_WRAPPER, "command-args"),
    "<teammate-message": ("</teammate-message>", _BLOCK),
    "<task-notification>": ("", _NOTICE),
    "[SYSTEM NOTIFICATION - NOT USER INPUT]": ("", _NOTICE),
    "[Request interrupted by user": ("]", _BLOCK),
    "[Image #": ("]", _BLOCK),
    "[Image: ": ("]", _BLOCK),
    "Stop hook feedback:": ("", _HEADER),
    "This session is being continued from a previous conversation": ("", _HEADER),
    "Base directory for this skill:": ("", _HEADER),
    "The user wants to clarify these questions.": ("", _HEADER),
    "Continue from where you left off.": (".", _HEADER),
    "Tool loaded.": (".", _HEADER),
    # Codex.
    **_tags(_BLOCK, "environment_context turn_aborted user_shell_command"),
    **_tags(_HEADER, "user_instructions"),
    "<skill>\n<name>": ("</skill>", _HEADER),
    "<image name=": ("</image>", _HEADER),
    "<hook_prompt": ("</hook_prompt>", _HEADER),
    "<subagent_notification>": ("", _NOTICE),
    "# AGENTS.md instructions": ("</INSTRUCTIONS>", _HEADER),
    "# Context from my IDE setup": ("\n## My request*:", _HEADER),
    "# Files mentioned by the user": ("\n## My request*:", _HEADER),
    # Gemini CLI: the session hooks' text in a headless run, and the files named with @.
    **_tags(_HEADER, "hook_context"),
    "--- Content from referenced files ---": ("--- End of content ---", _BLOCK),
    # Copilot.
    "<system_notification>": ("", _NOTICE),
}
_AT_START = tuple(opening for opening, (_, sort) in _PIECES.items() if sort in (_HEADER, _NOTICE))
# How the tasks open that a client words for the human: a plan, a review, /init. They say what the work is
# about, so they stay in the prompt. Each has the mark after which the human's own words follow, if any do.
_TASKS = {
    "Implement the following plan:": "\nUser feedback on this plan: ",
    "Please analyze this codebase and create a CLAUDE.md": "",
    "PLEASE IMPLEMENT THIS PLAN:": "",
    "A previous agent produced the plan below": "",
    "Generate a file named AGENTS.md that serves": "",
    "Review the current code changes (staged,": "",
    "Review the code changes against the base branch": "",
    "Review the code changes introduced by commit": "",
}


def own_words(prompt: str) -> str:
    """Of a prompt that `split` gave, what is not a task in the client's words."""
    for opening, mark in _TASKS.items():
        if prompt.startswith(opening):
            return prompt.partition(mark)[2] if mark else ""
    return prompt


def split(prompt: str) -> tuple[str, str]:
    """What the human typed, and the notice of a job's end. At least one of them is empty."""
    for opening, (closing, sort) in _PIECES.items():
        if sort in (_BLOCK, _WRAPPER) and opening in prompt:
            prompt = _without(prompt, opening, closing, keeps_inside=sort == _WRAPPER)
    at = 0
    while True:
        while prompt[at : at + 1].isspace():
            at += 1
        opening = next((opening for opening in _AT_START if prompt.startswith(opening, at)), "")
        if not opening:
            return prompt[at:].rstrip(), ""
        closing, sort = _PIECES[opening]
        if not closing:
            return "", prompt[at:] if sort == _NOTICE else ""
        end = at
        for part in closing.split("*"):
            if (end := prompt.find(part, end)) < 0:
                return prompt[at:].rstrip(), ""
        at = end + len(part)


def _without(prompt: str, opening: str, closing: str, *, keeps_inside: bool) -> str:
    """A block that is never closed, or that follows a backtick, is one that the human speaks of."""
    first, *pieces = prompt.split(opening)
    kept = [first]
    for piece in pieces:
        inside, is_closed, rest = piece.partition(closing)
        is_clients = is_closed and not kept[-1].endswith("`")
        kept.append(inside * keeps_inside + rest if is_clients else opening + piece)
    return "".join(kept)
