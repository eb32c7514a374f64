"""Asking the guard about a call made in a test's repository."""

from kbhooks.core.events import ToolCall
from kbhooks.guard.calls import read_call
from kbhooks.guard.policy import judge


def on_edit(repo, path):
    return judge(repo.project, read_call(ToolCall("edit", paths=[str(path)]), str(repo.path)))


def on_shell(repo, command):
    return judge(repo.project, reading_of(repo, command))


def reading_of(repo, command, **options):
    return read_call(ToolCall("shell", text=command), str(repo.path), repo.project, **options)
