"""Whatever a client sends, an adapter gives a well-formed event or ValueError, and always a reply."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kbhooks.core.events import EVENTS, Decision
from kbhooks.runtimes.registry import NAMES, adapter, sender
from tests.runtimes.captured import ALL, hook_of, payload_of

TEXTS = st.text(max_size=12) | st.sampled_from(["\0", "a\ud800", "{", "[]", '{"exitCode": []}', "/", "<"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | TEXTS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS, inner, max_size=3),
    max_leaves=5,
)


def slots(value):
    """Every container in a payload, with each of its keys."""
    keys = list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    for key in keys:
        yield value, key
        yield from slots(value[key])


@st.composite
def mutations(draw, runtime):
    name = draw(st.sampled_from([name for name in ALL if hook_of(name)[0] == runtime]))
    payload = payload_of(name)
    for _ in range(draw(st.integers(1, 3))):
        container, key = draw(st.sampled_from(list(slots(payload))))
        if draw(st.booleans()):
            container[key] = draw(VALUES)
        else:
            del container[key]
    return hook_of(name)[1], payload


def check(runtime, event_name, payload):
    module = adapter(sender(runtime, payload))
    for action in ("pass", "inform", "refuse", "ask", "hold"):
        printed = module.reply(event_name, Decision(action, "锁"), payload)
        assert printed.isascii() and isinstance(json.loads(printed or "{}"), dict)
        assert '"allow"' not in printed
    try:
        event = module.parse(event_name, payload)
    except ValueError as error:
        assert type(error) is ValueError
        return
    if event is None:
        return
    assert event.session and isinstance(event.may_hold, bool)
    is_notice = event_name == "prompt" and event.call is not None and event.call.kind == "result"
    assert (event.call is not None) == (event_name in ("write", "after") or is_notice)
    paths, texts = [event.cwd], [event.session, event.prompt, event.subagent]
    if call := event.call:
        assert call.paths if call.kind in ("edit", "read") else call.text or call.kind in ("other", "result")
        paths, texts = paths + call.paths, [*texts, call.text, call.output]
    assert b"\0" not in "".join(paths).encode()
    assert "".join(texts).encode().startswith(event.session.encode())


@pytest.mark.parametrize("runtime", NAMES)
@settings(max_examples=200)
@given(data=st.data())
def test_a_damaged_payload_is_read_or_refused_cleanly(runtime, data):
    check(runtime, *data.draw(mutations(runtime)))


@pytest.mark.parametrize("runtime", NAMES)
def test_any_payload_sent_to_any_hook_is_read_or_refused_cleanly(runtime):
    for payload in map(payload_of, ALL):
        for event_name in EVENTS:
            check(runtime, event_name, payload)
