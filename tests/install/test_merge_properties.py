"""Seeded properties of the edits themselves, with no backup to lean on."""

import json
import re

from hypothesis import given, settings
from hypothesis import strategies as st

from kbhooks.install.edits.base import Text, Unreadable
from kbhooks.install.edits.blocks import Block, ScriptBlock
from kbhooks.install.edits.settings import Settings, hooks_in
from kbhooks.install.hook_command import stored_command
from kbhooks.install.runtime_specs import installers

HOOK = {"type": "command", "command": stored_command(installers()["claude-code"], "project", "stop")}
EDIT = Settings({"permissions": {"allow": ["Bash(kbhooks find:*)"]}, "hooks": {"Stop": [{"hooks": [HOOK]}]}})

words = st.text(st.sampled_from('ab /*\\",:{}[]\né日🙂'), max_size=6)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | words,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=3),
    max_leaves=5,
)
groups = st.lists(st.builds(lambda text: {"hooks": [{"command": text}]}, words), max_size=2)
documents = st.fixed_dictionaries(
    {},
    optional={
        "model": values,
        "hooks": st.fixed_dictionaries({}, optional={"Stop": groups, "Other": groups}),
        "permissions": st.fixed_dictionaries(
            {}, optional={"allow": st.lists(words, max_size=2), "deny": values}
        ),
        "env": values,
    },
)
gaps = st.sampled_from(["", "", " ", "\n", "\n\t", "\n    ", ' // a "note", }\n', "/* [ */"])


@st.composite
def spelled(draw, value):
    """The value as JSON, with any spacing, comments and trailing commas."""
    if not isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=draw(st.booleans()))
    is_list = isinstance(value, list)
    pairs = (
        [("", item) for item in value] if is_list else [(json.dumps(k) + ":", v) for k, v in value.items()]
    )
    items = [draw(gaps) + label + draw(gaps) + draw(spelled(item)) + draw(gaps) for label, item in pairs]
    inside = ",".join(items) + (draw(st.sampled_from(["", ","])) if items else "") + draw(gaps)
    return f"[{inside}]" if is_list else f"{{{inside}}}"


@st.composite
def saved(draw, texts):
    text = draw(texts).replace("\n", draw(st.sampled_from(["\n", "\r\n"])))
    return text.encode(draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16"])))


def value_of(content):
    """Read by the standard parser, so that ours is not checked against itself."""
    text = re.sub(
        r'("(?:[^"\\]|\\.)*")|//[^\n]*|/\*.*?\*/', lambda found: found[1] or " ", Text(content).text
    )
    return json.loads(re.sub(r'("(?:[^"\\]|\\.)*")|,(?=\s*[\]}])', lambda found: found[1] or "", text))


@settings(max_examples=200)
@given(saved(documents.flatmap(spelled)))
def test_settings_gain_our_part_once_and_lose_nothing(original):
    planted = EDIT.add(original)
    assert len(list(hooks_in(value_of(planted)))) == 1
    assert EDIT.add(planted) == planted
    removed = EDIT.remove(planted, original)
    assert value_of(removed) == value_of(original)
    # Only the space inside a container that was empty cannot be known without the backup.
    hollow = re.compile(r"(?<=[\[{])\s+(?=[\]}])")
    assert hollow.sub("", Text(removed).text) == hollow.sub("", Text(original).text)


@settings(max_examples=300)
@given(st.binary(max_size=20) | saved(st.text(st.sampled_from('{}[]",:/*\\\n 1ahooks'), max_size=20)))
def test_any_bytes_are_merged_into_or_refused(content):
    try:
        planted = EDIT.add(content)
    except Unreadable:
        return
    assert value_of(planted)["hooks"]["Stop"][-1] == {"hooks": [HOOK]}


@settings(max_examples=300)
@given(saved(st.text(st.sampled_from("ab #\né"), min_size=1)) | st.just(b"caf\xe9\n"))
def test_a_block_comes_out_as_it_went_in(original):
    for block in (Block("Ours\n"), ScriptBlock("ours\n")):
        planted = block.add(original)
        assert block.is_in(planted)
        assert block.add(planted) == planted
        assert block.remove(planted) == original
