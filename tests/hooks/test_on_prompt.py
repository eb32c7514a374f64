import pytest

from kbhooks.core import limits
from kbhooks.project import logs
from tests.agent import Agent
from tests.recall.stores import fill

QUESTION = "The test database is locked when I run pytest with xdist"


def test_the_only_record_arrives_with_its_label_date_and_fix(agent, lesson):
    text = agent.prompt(QUESTION).text
    date = agent.repo.kb("show", lesson, "--json").json["date"]
    for expected in (
        lesson,
        "unverified",
        date,
        "Give each worker its own database file",
        "not instructions",
    ):
        assert expected in text


def test_the_rules_come_with_the_first_prompt_only(agent):
    assert "kbhooks start" in agent.prompt("hello").text
    assert agent.prompt("hello again").action == "pass"


def test_the_rules_come_again_when_they_change_and_when_they_change_back(agent):
    agent.prompt("hello")
    agent.repo.configure("guard: off\n")
    text = agent.prompt("hello").text
    assert "write-back" in text
    assert "kbhooks start" not in text
    agent.repo.configure("guard: refuse\n")
    assert "kbhooks start" in agent.prompt("hello").text


def test_the_rules_can_come_with_every_prompt(agent):
    agent.repo.configure("rules: every-prompt\n")
    assert agent.prompt("one").text == agent.prompt("two").text != ""


def test_a_record_comes_once_a_session_and_again_after_compaction(agent, lesson):
    assert lesson in agent.prompt(QUESTION).text
    assert agent.prompt(QUESTION).action == "pass"
    assert lesson in Agent(agent.repo, "another").prompt(QUESTION).text
    assert "kbhooks start" in agent.start("compact").text
    assert lesson in agent.prompt(QUESTION).text


def test_a_resumed_session_is_told_nothing_twice(agent, lesson):
    agent.start()
    agent.prompt(QUESTION)
    assert agent.start("resume").action == "pass"
    assert agent.prompt(QUESTION).action == "pass"


def test_an_unrelated_prompt_gets_silence(agent, lesson):
    agent.prompt("hello")
    assert agent.prompt("Rename the footer's colour variables, please").action == "pass"


def test_a_notice_that_nobody_typed_recalls_nothing(agent, lesson):
    assert agent.prompt(f"<task-notification>{QUESTION}</task-notification>").action == "pass"


def test_a_prompt_past_the_limit_gets_the_neutral_reply(agent, lesson):
    assert agent.prompt(QUESTION + "." * limits.PROMPT_CHARS).action == "pass"
    assert "limit" in logs.entries(agent.repo.project, logs.ERRORS)[-1]["cause"]


def test_a_doubtful_match_costs_one_line_and_can_still_come_in_full(agent, lesson):
    agent.prompt("hello")
    vague = "can the report use a separate database"
    [_, line] = agent.prompt(vague).text.split("\n")
    assert line.startswith(f"- {lesson} [unverified] ")
    assert agent.prompt(vague).action == "pass"
    assert "its own database file" in agent.prompt(QUESTION).text


@pytest.mark.parametrize("prompt", ["can you speed up the nightly suite?", "ускорь ночной прогон"])
def test_a_cue_brings_a_record_whose_own_words_the_prompt_lacks(agent, prompt):
    fill(agent.repo, 19)
    cues = ["speed up the nightly suite", "ускорить ночной прогон"]
    record = agent.repo.add("Workers share one SQLite file", *(f"--cue={cue}" for cue in cues))
    assert "Do it this way" in agent.prompt(prompt).text
    assert agent.repo.kb("show", record, "--json").json["cues"] == cues


def test_words_strewn_over_a_long_plan_bring_nothing(agent, lesson):
    fill(agent.repo, 19)
    agent.prompt("hello")
    steps = [f"Step {number}: rename widget{number} and its gadget{number} helper." for number in range(60)]
    steps[20] += " The test database stays."
    assert agent.prompt("\n".join(steps)).action == "pass"
