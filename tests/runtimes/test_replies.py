import json

import pytest

from kbhooks.core.events import EVENTS, PASS, Decision
from kbhooks.runtimes.registry import NAMES, adapter
from tests.runtimes.captured import payload_of

TEXT = 'Say "锁"\nnow'


def nested(event, **fields):
    return {"hookSpecificOutput": {"hookEventName": event, **fields}}


def both_ways(event, **fields):
    return fields | nested(event, **fields)


def permission(verdict):
    return {"permissionDecision": verdict, "permissionDecisionReason": TEXT}


def informing(shape, **names):
    return {(event, "inform"): shape(name, additionalContext=TEXT) for event, name in names.items()}


NAMED = {
    "session": "SessionStart",
    "prompt": "UserPromptSubmit",
    "write": "PreToolUse",
    "after": "PostToolUse",
}
BLOCK = {"decision": "block", "reason": TEXT}
STOPS = {("stop", "hold"): BLOCK, ("stop", "inform"): {"systemMessage": TEXT}}
CODEX = STOPS | informing(nested, **NAMED) | {("write", "refuse"): nested("PreToolUse", **permission("deny"))}
INJECTED = {"injectSteps": [{"systemMessage": {"systemMessage": TEXT}}]}

# Every reply that is not the neutral one.
REPLIES = {
    "claude-code": CODEX | {("write", "ask"): nested("PreToolUse", **permission("ask"))},
    "codex": CODEX,
    "antigravity": {
        ("session", "inform"): INJECTED,
        ("prompt", "inform"): INJECTED,
        ("write", "refuse"): {"decision": "deny", "reason": TEXT},
        ("write", "ask"): {"decision": "force_ask", "reason": TEXT},
        ("stop", "hold"): {"decision": "continue", "reason": TEXT},
    },
    "gemini-cli": {
        **STOPS,
        **informing(nested, session="SessionStart", prompt="BeforeAgent", after="AfterTool"),
        ("write", "refuse"): {"decision": "deny", "reason": TEXT},
    },
    "cursor": {
        ("session", "inform"): {"additional_context": TEXT},
        ("prompt", "inform"): {"continue": True, "additional_context": TEXT},
        ("write", "refuse"): {"permission": "deny", "user_message": TEXT, "agent_message": TEXT},
        ("after", "inform"): {"additional_context": TEXT},
        ("stop", "hold"): {"followup_message": TEXT},
    },
    "copilot": {
        **STOPS,
        **informing(both_ways, **NAMED),
        ("write", "refuse"): both_ways("PreToolUse", **permission("deny")),
        ("write", "ask"): both_ways("PreToolUse", **permission("ask")),
        ("stop", "hold"): both_ways("Stop", **BLOCK),
    },
    "opencode": {
        (event, action): {"action": action, "text": TEXT}
        for event, action in (
            ("prompt", "inform"),
            ("after", "inform"),
            ("write", "refuse"),
            ("stop", "hold"),
        )
    },
}


@pytest.mark.parametrize("runtime", NAMES)
def test_the_neutral_reply_neither_grants_nor_refuses(runtime):
    spoken = {"cursor": {"prompt": '{"continue":true}', "stop": "{}"}, "antigravity": {"after": "{}"}}
    for event in EVENTS:
        assert adapter(runtime).reply(event, PASS, {}) == spoken.get(runtime, {}).get(event, "")


@pytest.mark.parametrize("runtime", NAMES)
def test_a_decision_has_its_exact_reply_or_else_the_neutral_one(runtime):
    reply = adapter(runtime).reply
    replies = {
        (event, action): json.loads(printed)
        for event in EVENTS
        for action in ("inform", "refuse", "ask", "hold")
        if (printed := reply(event, Decision(action, TEXT), {})) != reply(event, PASS, {})
    }
    assert replies == REPLIES[runtime]


@pytest.mark.parametrize(("event", "name"), [("session", "SubagentStart"), ("after", "PostToolUseFailure")])
def test_a_reply_bears_the_name_of_the_event_that_it_answers(event, name):
    printed = adapter("claude-code").reply(event, Decision("inform", TEXT), {"hook_event_name": name})
    assert json.loads(printed) == nested(name, additionalContext=TEXT)


def test_cursor_gets_no_text_at_an_event_that_takes_none():
    assert (
        adapter("cursor").reply("session", Decision("inform", TEXT), payload_of("cursor/session-compact"))
        == ""
    )
