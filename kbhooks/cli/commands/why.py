import os
import textwrap
from typing import Any

import click

from kbhooks.cli.options import current_project, json_option
from kbhooks.cli.output import say, say_json
from kbhooks.core.errors import UsageError
from kbhooks.core.text import one_line

_COLOURS = {"pass": "green", "warn": "yellow", "refuse": "red"}


@click.command("why")
@click.argument("words", metavar="[PROMPT]", nargs=-1)
@click.option("--command", "shell_text", metavar="CMD", help="Judge this shell command. It is not run.")
@json_option
def command(words: tuple[str, ...], shell_text: str | None, as_json: bool) -> None:
    """Explain what a prompt would recall, or what the guard and the rules would say to a command.

    \b
    Example:
      kbhooks why "the test database is locked"
      kbhooks why --command "sed -i s/a/b/ README.md"
    """
    from kbhooks.insight.why import why_command, why_prompt

    if bool(words) == (shell_text is not None):
        raise UsageError("give a prompt or --command, one of the two", 'kbhooks why "PROMPT"')
    if shell_text is None:
        answer, show = why_prompt(current_project(), " ".join(words)), _say_recall
    else:
        answer, show = why_command(current_project(), shell_text, os.getcwd()), _say_verdict
    (say_json if as_json else show)(answer)


def _say_recall(answer: dict[str, Any]) -> None:
    if answer["hits"]:
        say([("Would be injected:", "bold")])
        say(textwrap.indent(answer["injected"], "  "))
    else:
        say(
            "Nothing would be injected" + ("." if answer["near_misses"] else ": no record matches its words.")
        )
    for heading, key in (("Why", "hits"), ("Near misses", "near_misses")):
        if answer[key]:
            say([(f"\n{heading} (a score of 1 passes the gate):", "bold")])
        for hit in answer[key]:
            say(
                [
                    (f"  {hit['score']:5.2f}  ", ""),
                    (one_line(hit["id"]), "cyan"),
                    (f": {one_line(hit['reason'])}", ""),
                ]
            )
            if hit["words"]:
                say([(f"         matched: {one_line(', '.join(hit['words']), 200)}", "dim")])


def _say_verdict(answer: dict[str, Any]) -> None:
    guard = answer["guard"]
    say([("Verdict: ", "bold"), (answer["verdict"], _COLOURS[answer["verdict"]])])
    mode = " (it is off here)" if guard["mode"] == "off" else ""
    say(f"Guard: {guard['verdict']}{mode}")
    for reason in guard["reasons"]:
        say(f"  {one_line(reason)}")
    if guard["verdict"] != "pass":
        way = "split it, or put its text into a file" if answer["limit"] else "kbhooks start NAME"
        say(f"  the way to work: {way}")
    for rule in answer["rules"]:
        say([("Rule ", ""), (one_line(rule["id"]), "cyan"), (f" {rule['effect']}", "")])
        if rule["text"]:
            say(textwrap.indent(rule["text"], "  "))
    if not answer["rules"]:
        say("No triggered rule matches.")
