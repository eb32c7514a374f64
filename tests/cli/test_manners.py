import os
import subprocess
import sys

import click
import pexpect
import pytest

from kbhooks import __version__
from kbhooks.cli.reference import every_command

COMMANDS = dict(every_command())


@pytest.mark.parametrize("path", COMMANDS)
def test_help_has_an_example_and_explains_every_option(repo, path):
    assert path in repo.kb(*path.split()[1:], "--help").out.partition("Example")[2]
    assert [one.name for one in COMMANDS[path].params if isinstance(one, click.Option) and not one.help] == []


def test_the_list_of_commands_cuts_no_sentence_off(repo):
    listed = " ".join(repo.kb("--help").out.partition("Commands:")[2].split())
    assert "list every other place that still makes it." in listed and "..." not in listed


def test_version(repo):
    assert repo.spawn("--version").out == f"kbhooks {__version__}\n"


@pytest.mark.parametrize(
    ("arguments", "hint"), [(("fnid", "x"), "kbhooks find"), (("skip",), "kbhooks skip --help")]
)
def test_wrong_usage_exits_2_with_an_error_and_a_hint(repo, arguments, hint):
    error, *_, last = repo.kb(*arguments, code=2).err.splitlines()
    assert error.startswith("error: ")
    assert last == f"hint: {hint}"


def test_without_a_store_the_hint_is_to_install(plain_repo):
    assert "hint: kbhooks install" in plain_repo.spawn("find", "anything", code=1).err


def at_terminal(repo, code, **env):
    environment = os.environ | {"TERM": "xterm"} | env
    return pexpect.spawn(sys.executable, code, cwd=repo.path, env=environment, timeout=60).read().decode()


def test_colour_is_for_terminals_and_honours_no_color(repo):
    command = ["-m", "kbhooks", "show", "nothing"]
    assert "\x1b[31merror:" in at_terminal(repo, command)
    assert "\x1b" not in at_terminal(repo, command, NO_COLOR="1")
    assert "\x1b" not in repo.spawn(*command[2:], code=1).err


def test_long_work_shows_progress_at_a_terminal_only(repo):
    work = "from kbhooks.cli import progress as p\np._PATIENCE_SECONDS = -1\n"
    work += "with p.progress('Indexing') as go: go(1, 2)"
    assert "Indexing" in at_terminal(repo, ["-c", work])
    assert subprocess.run([sys.executable, "-c", work], capture_output=True, check=True).stderr == b""


def test_arguments_are_utf8_whatever_the_locale(repo):
    record = repo.add("Größe der Datenbank")
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert repo.spawn("find", "Größe", "--json", env=ascii_only).json["hits"][0]["id"] == record
