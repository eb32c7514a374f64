import random

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from kbhooks.core import safeyaml
from kbhooks.records import quickyaml
from kbhooks.records.writing import dump_yaml

KEYS = ["a", "title", "b-c", "x_1", "null", "é", "1", "a b", "<<", "-k"]
WORDS = ["x", "two words", "null", "~", "12", "é日", "a:b", "http://h/p#f", "-1", "a-b", "", "😀", "\u00a0"]
SIGNS = [*"-?:,[]{}#&*!|>'\"%@`\\ \t", ": ", " #", "- ", ", ", "''", "\\n", "\\x41", "\\u00e9", "---", "..."]


def scalar(rng):
    text = "".join(rng.choice(WORDS if rng.random() < 0.85 else SIGNS) for _ in range(rng.randint(1, 3)))
    return rng.choice(["{}", "{}", "{}", "'{}'", '"{}"']).format(text)


def flow(rng, depth=0):
    if depth > 2 or rng.random() < 0.6:
        return scalar(rng)
    items = [flow(rng, depth + 1) for _ in range(rng.randint(0, 3))]
    comma = rng.choice([", ", ", ", ",", " , "])
    if rng.random() < 0.6:
        return f"[{comma.join(items)}]"
    return "{" + comma.join(f"{rng.choice(KEYS[:5])}: {item}" for item in items) + "}"


def entry(rng, depth=0):
    key = rng.choice(KEYS[:4] if rng.random() < 0.95 else KEYS)
    pad, shape = " " * rng.choice([0, 1, 2, 2, 2, 4]), rng.randrange(9 if depth < 2 else 3)
    some = range(rng.randint(1, 3))
    if shape < 3:
        return [f"{key}: {flow(rng)}"]
    if shape == 3:
        return [f"{key}:", *(f"{pad}- {flow(rng)}" for _ in some)]
    if shape == 4:
        return [f"{key}:", *(pad + line for _ in some for line in entry(rng, depth + 1))]
    if shape == 5:
        first, *rest = [line for _ in some for line in entry(rng, depth + 1)]
        return [f"{key}:", f"{pad}- {first}", *(f"{pad}  {line}" for line in rest)]
    if shape == 6:
        return [f"{key}: {rng.choice(['|', '|-', '>', '>-', '|+'])}", *(pad + scalar(rng) for _ in some)]
    start = f"{key}: " if shape == 7 else f"{key}:\n{pad}- "
    return (start + flow(rng).replace(" ", f"\n{pad}  ", rng.randint(1, 2))).split("\n")


def document(rng):
    lines = [line for _ in range(rng.randint(1, 2)) for line in entry(rng)]
    while rng.random() < 0.3:
        at = rng.randrange(len(lines))
        cut = rng.randint(0, len(lines[at]))
        extra = rng.choice([*SIGNS, "\n", "\n\n", "\n# c\n", "\n  # c", "\n   "])
        lines[at] = lines[at][:cut] + extra + lines[at][cut:]
    return "\n".join(lines) + "\n"


def compare(seed, count):
    """How many of the documents the quick reader took on. It must be right about each."""
    rng, sure = random.Random(seed), 0
    for _ in range(count):
        text = document(rng)
        try:
            quick = quickyaml.load(text)
        except quickyaml.Unsure:
            continue
        try:
            real = safeyaml.load(text) or {}
        except safeyaml.YamlError as error:
            real = error
        assert repr(quick) == repr(real), text
        sure += 1
    return sure


def test_it_agrees_with_the_real_parser_or_says_that_it_is_unsure():
    assert compare(seed=1, count=20_000) > 5_000


@settings(max_examples=300)
@given(st.text(), st.text(), st.lists(st.text(), max_size=3))
def test_what_kbhooks_writes_is_read_back_whole_and_quickly_unless_it_starts_with_a_sign(
    title, command, tags
):
    meta = {"title": title, "tags": tags, "evidence": [{"at": title}], "proof": {"command": command}}
    meta["when"] = {"command": [command, title], "path": title}
    text = dump_yaml(meta)
    assert yaml.safe_load(text) == meta
    try:
        assert quickyaml.load(text) == meta
    except quickyaml.Unsure:
        assert any(value.startswith(("-", "?", ":")) for value in (title, command, *tags))
        assert safeyaml.load(text) == meta


@pytest.mark.parametrize(
    "text",
    [
        "tags:\n  - a\n  - 'b: c'\n",
        "tags: [a-b, c_d, area:cache]\n",
        "problem: >-\n  one\n  two\n",
        "root_cause:\n  'one\n  two'\n",
        "metadata: \n  type: feedback\n",
        "evidence:\n- at: a.py:L1-L2\n  hash: '12'\n",
        "# a comment\ntitle: x # another\n",
    ],
)
def test_usual_front_matter_needs_no_parser(text):
    assert quickyaml.load(text) == safeyaml.load(text)
