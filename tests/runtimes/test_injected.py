import pytest

from kbhooks.runtimes.injected import split

ASKED = "Fix the greeting."


@pytest.mark.parametrize(
    "prompt",
    [
        "<system-reminder>\nA `lock\n</system-reminder>\n{}\n<system-reminder>More</system-reminder>",
        "<ide_opened_file>The user opened a.py</ide_opened_file>{}<ide_selection>x = 1</ide_selection>",
        "<command-message>fix</command-message>\n<command-name>/fix</command-name>\n<command-args>{}</command-args>",
        "<local-command-stdout>Set the model</local-command-stdout>\n{}",
        '<teammate-message teammate_id="a">Done</teammate-message>\n{}',
        "[Request interrupted by user for tool use]\n{}",
        "[Image #1] {} [Image: source: /tmp/a.png]",
        "<image name=[Image #1]></image>{}",
        "<environment_context><cwd>/app</cwd></environment_context><turn_aborted>Stopped</turn_aborted>{}",
        "<skill>\n<name>tidy</name>\nSteps\n</skill>\n<skill>\n<name>lint</name></skill>\n{}",
        "# Context from my IDE setup:\n\n## Active file: a.py\n\n## My request for Codex:\n{}\n",
        "# Files mentioned by the user:\n\n## a.py: /app/a.py\n\n## My request:\n{}",
        "{}\n--- Content from referenced files ---\nx = 1\n--- End of content ---",
    ],
)
def test_what_a_client_puts_around_a_prompt_is_taken_off(prompt):
    assert split(prompt.format(ASKED)) == (ASKED, "")


@pytest.mark.parametrize(
    "prompt",
    [
        "Stop hook feedback:\nRun the tests.",
        "<system-reminder>x</system-reminder>\nThis session is being continued from a previous conversation.",
        "<command-name>/clear</command-name><command-args></command-args>",
    ],
)
def test_some_prompts_were_not_typed_at_all(prompt):
    assert split(prompt) == ("", "")


@pytest.mark.parametrize(
    "prompt",
    [
        "<div><span>Why is this blank?</span></div>",
        "<skill>Python</skill> does not parse",
        "Parse this:\n<skill>\n<name>Python</name>\n</skill>",
        "usage: tool <command-name> <command-args>",
        "What is `<system-reminder>x</system-reminder>` for?",
        "It printed\nStop hook feedback: none\n<task-notification>",
        "# Context from my IDE setup is missing: why?",
    ],
)
def test_what_a_human_pasted_or_speaks_of_is_kept(prompt):
    assert split(prompt) == (prompt, "")


def test_a_notice_is_passed_on_whole():
    notice = "<subagent_notification>BOOM</subagent_notification>\nRead on."
    assert split(f"<hook_context>The map</hook_context>\n{notice}") == ("", notice)
