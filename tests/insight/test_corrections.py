from unittest.mock import ANY

import pytest

from tests.insight.notes import TOKEN
from tests.insight.past import Claude

REJECTED = "The user doesn't want to proceed with this tool use. The tool use was rejected."
NOTE = "\n\nNote: The user's next message may contain a correction. Never ignore a preference."
WISH = "Never edit the lock file by hand."


@pytest.fixture
def listed(repo, home):
    """What `suggest` lists after each prompt was said in a session of its own, following some work."""

    def run(*prompts, field="said"):
        for day, prompt in enumerate(prompts, 1):
            Claude(repo.path, day=f"2026-03-{day:02}").shell("npm install").prompt(prompt).save(home)
        found = repo.kb("suggest", "--json").json["corrections"]
        return [entry[field] for entry in found] if field else found

    return run


def test_a_wish_is_listed_without_the_task_around_it(repo, home, past, listed):
    past(repo.path).edit("src/a.py").prompt(f"Add a page. {WISH} Then commit.").save(home)
    assert listed(field="") == [
        {"said": WISH, "after": "edit src/a.py", "times": 1, "sessions": 1, "day": "2026-03-02", "add": ANY}
    ]


@pytest.mark.parametrize(
    "said",
    [
        "No, use pnpm here.",
        "Don't edit generated files",
        "I told you to leave the tests alone",
        "Remember that staging has no Redis",
        "never push",
        "no we never commit generated files",
        "Нет, используй pnpm",
        "不对，应该用 pnpm",
    ],
)
def test_a_rule_is_listed_though_it_was_said_once(listed, said):
    assert listed(said) == [said]


def test_steering_within_a_task_is_left_out(repo, home, past, listed):
    past(repo.path).edit("a.py").interrupt().prompt("the other folder").save(home)
    steering = ["No, I meant the header", "no, use the other one", "Don't push yet", "Don't commit"]
    assert listed(*steering, "That's wrong, try again", "Why did you use a map?", "Revert that") == []


def test_a_rule_that_follows_an_interruption_needs_no_word_of_blame(repo, home, past, listed):
    past(repo.path).shell("npm i").prompt("We use tabs").interrupt().prompt("We use pnpm").save(home)
    assert listed() == ["We use pnpm"]


@pytest.mark.parametrize(
    "wordings",
    [
        [
            "Add a login page and run the linter before you commit",
            "Before committing, lint.",
            "can you make sure linting passes before pushing?",
            "Lint first, then commit",
        ],
        ["keep commit messages short", "Fix the header. Short commit message please", "a short message, ok"],
        ["run the tests before you commit", "never commit without running the tests"],
        ["No, use pnpm", "use pnpm, not npm", "I told you to use pnpm"],
        ["Don't push yet", "do not push"],
        ["пиши сообщения коммитов по-английски", "сообщение коммита пиши по-английски"] * 2,
    ],
)
def test_one_instruction_in_many_wordings_is_one_entry(listed, wordings):
    (found,) = listed(*wordings, field="")
    assert (found["sessions"], found["day"]) == (len(wordings), f"2026-03-{len(wordings):02}")


def test_other_and_opposite_instructions_stay_apart(listed):
    said = ["Always lint before you commit", "Always test before you commit", "Always squash", "Never squash"]
    assert listed(*said) == said[::-1]


def test_sessions_rank_above_times(repo, home, listed):
    Claude(repo.path).prompt(WISH).prompt(WISH).prompt(WISH).save(home)
    found = listed("No, use tabs", "no, use tabs.", field="")
    assert [(one["said"], one["sessions"], one["times"]) for one in found] == [
        ("no, use tabs.", 2, 2),
        (WISH, 1, 3),
    ]


def test_a_plain_request_needs_three_sessions(repo, home, listed):
    said = "keep commit messages short"
    Claude(repo.path).prompt(said).prompt(said).prompt(said).save(home)
    assert listed(said) == []
    assert listed(said) == [said]


def test_go_aheads_questions_and_reports_are_left_out_however_often_they_come(listed):
    said = ["commit and push", "ok, open a PR", "yes, go ahead", "can you review the changes on this branch?"]
    said += [
        "what is left of the migration",
        "login is still slow",
        "look at https://example.com/issues/4",
    ]
    assert listed(*said * 3) == []


@pytest.mark.parametrize(
    "pasted",
    [
        f"Implement the following plan:\n\n{WISH}",
        f"PLEASE IMPLEMENT THIS PLAN:\n{WISH}",
        f"Review the code changes against the base branch 'main'. {WISH}",
        f"Base directory for this skill: /skills/a\n\n{WISH}",
        f"This session is being continued from a previous conversation. {WISH}",
        *("Tool loaded.", "Continue from where you left off."),
        f"# Release checklist\n\n- {WISH}",
        f"You are a careful reviewer. {WISH}",
        f"<objective>\n{WISH}\n</objective>",
        f"why?\n```\n{WISH}\n```",
        f"$ make lint\n{WISH}",
        f"a.js:3: warning: found a lock. {WISH}",
        f"2026-03-02 12:00:01 INFO started. {WISH}",
        f"Look over the diff for faults. {WISH} " + "Name the file and the line of each. " * 5,
    ],
)
def test_what_the_human_did_not_word_is_left_out(listed, pasted):
    assert listed(pasted, pasted, pasted) == []


def test_expanded_commands_summaries_and_other_agents_are_not_the_human(repo, home, listed):
    session = Claude(repo.path).prompt(WISH, isMeta=True).prompt(WISH, isCompactSummary=True)
    session.prompt(WISH, origin={"kind": "peer"}).save(home)
    Claude(repo.path, session.session, subagent="a1").prompt(WISH).save(home)
    assert listed() == []


def test_the_humans_words_beside_a_plan_or_a_log_are_kept(listed):
    plan = (
        f"Implement the following plan:\n\n# Plan\n{'A step. ' * 900}\n\nUser feedback on this plan: {WISH}"
    )
    assert listed(plan, f"{WISH}\n$ npm ci\nNever mix package managers.", field="sessions") == [2]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f" STOP what you are doing.{NOTE}", []),
        (f" To tell you how to proceed, the user said:\nuse pnpm{NOTE}", ["use pnpm"]),
        (" The user provided the following reason for the rejection:  use pnpm", ["use pnpm"]),
        (f" the user said:\nThe user wants to clarify these questions.\n{WISH}", []),
    ],
)
def test_of_a_rejection_only_what_the_human_typed_is_kept(repo, home, listed, text, expected):
    Claude(repo.path).tool("Bash", {"command": "npm i"}, REJECTED + text, failed=True).save(home)
    assert listed() == expected


@pytest.mark.parametrize(("origin", "expected"), [("human", [WISH]), ("peer", [])])
def test_what_was_typed_while_the_agent_worked_counts(repo, home, listed, origin, expected):
    session = Claude(repo.path).shell("npm i")
    queued = {"type": "queued_command", "prompt": WISH, "origin": {"kind": origin}}
    session.lines.append({"type": "attachment", "sessionId": session.session, "attachment": queued})
    session.save(home)
    assert listed() == expected


def test_a_secret_that_the_cut_runs_through_is_masked(listed):
    (said,) = listed(f"{'Go on. ' * 110}Always use {TOKEN}")
    assert said == "Always use [masked]"
