import json
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kbhooks.core import limits
from kbhooks.runtimes.transcripts.stream import Tally, steps_of
from tests.insight.past import Claude, Codex
from tests.repo import FIXTURES

SAMPLES = [FIXTURES / "transcripts" / name for name in ("claude-code.jsonl", "codex.jsonl")]
each_sample = pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.stem)
each_runtime = pytest.mark.parametrize("past", [Claude, Codex])


def read(*paths):
    tally = Tally()
    return list(steps_of(list(map(str, paths)), tally, lambda *_: None)), tally


def outline(steps):
    return [(step.text or step.call.text, step.call and step.call.failed) for step in steps]


@each_sample
def test_both_runtimes_give_the_same_steps(sample):
    steps, tally = read(sample)
    assert [step.text for step in steps if step.text] == [
        "Add a café price column.",
        "No, use the staging database.",
    ]
    assert [step.call.failed for step in steps if step.call] == [None, False, True, True, False]
    assert steps[3].call.output == "Error: DATABASE_URL is not set"
    assert {step.cwd for step in steps} == {"/home/dev/shop"}
    assert tally == Tally(files=1, sessions=1, prompts=2, calls=5)


@each_sample
@pytest.mark.parametrize(
    ("encoding", "line_end"),
    [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-16-be", "\n"), ("utf-8", "\r"), ("utf-8", " \n\n")],
)
def test_a_transcript_reads_the_same_however_it_was_saved(sample, tmp_path, encoding, line_end):
    copy = tmp_path / "copy.jsonl"
    copy.write_bytes(sample.read_text("utf-8").replace("\n", line_end).encode(encoding))
    steps, tally = read(copy)
    assert outline(steps) == outline(read(sample)[0])
    assert tally.damaged_lines == 0


@each_sample
def test_damaged_lines_are_counted_and_the_rest_is_read(sample, tmp_path):
    lines = sample.read_bytes().splitlines()
    damage = [b'{"type": "user", "mess', b"\xff\x00\x01", b"[1]", b'{"type": "assistant"}', b"[" * 100_000]
    (tmp_path / "t.jsonl").write_bytes(b"\n".join([*lines[:3], *damage, *lines[3:], lines[1][:30]]))
    steps, tally = read(tmp_path / "t.jsonl")
    assert outline(steps) == outline(read(sample)[0])
    assert tally.damaged_lines == 6


def test_a_line_past_the_limit_is_skipped_without_being_held(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "PAYLOAD_BYTES", 10_000)
    path = Claude("/app").prompt("x" * 20_000_000).prompt("short").write(tmp_path / "t.jsonl")
    tracemalloc.start()
    steps, tally = read(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (outline(steps), tally.damaged_lines) == ([("short", None)], 1)
    assert peak < 5_000_000


@each_runtime
def test_a_long_transcript_is_streamed(past, tmp_path):
    session = past("/app")
    for _ in range(500):
        session.shell("make", "x" * 20_000)
    path, tally = session.write(tmp_path / "t.jsonl"), Tally()
    tracemalloc.start()
    count = sum(1 for _ in steps_of([str(path)], tally, lambda *_: None))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 500
    assert peak < path.stat().st_size / 10


@each_runtime
def test_a_resumed_session_does_not_count_its_copied_history(past, tmp_path):
    first = past("/app").prompt("Build it").shell("make")
    resumed = past("/app").on("2026-03-03")
    resumed.lines += first.lines
    steps, tally = read(first.write(tmp_path / "a.jsonl"), resumed.shell("make").write(tmp_path / "b.jsonl"))
    assert [text for text, _ in outline(steps)] == ["Build it", "make", "make"]
    assert tally.duplicates == 2


@each_runtime
def test_a_subagents_calls_are_woven_in_by_time_and_its_task_is_no_prompt(past, tmp_path):
    parent = past("/app").shell("first").on("2026-03-02", hour=14).shell("third")
    child = (
        past("/app/src", parent.session, subagent="a1")
        .on("2026-03-02", hour=13)
        .prompt("Task")
        .shell("second")
    )
    steps, tally = read(parent.write(tmp_path / "a.jsonl"), child.write(tmp_path / "b.jsonl"))
    assert [(step.call.text, step.subagent) for step in steps] == [
        ("first", ""),
        ("second", "a1"),
        ("third", ""),
    ]
    assert ({step.start for step in steps}, tally.sessions) == ({"/app"}, 1)


def test_only_what_the_human_typed_is_a_prompt(tmp_path):
    session = Claude("/app").prompt("<task-notification>done").prompt("<command-name>/clear</command-name>")
    session.prompt([{"type": "image"}, {"type": "text", "text": "Like this picture"}]).compact().interrupt()
    steps, _ = read(session.write(tmp_path / "t.jsonl"))
    expected = [("prompt", "Like this picture"), ("compaction", ""), ("interruption", "")]
    assert [(step.kind, step.text) for step in steps] == expected


def test_a_call_whose_result_never_came_still_counts(tmp_path):
    session = Claude("/app").shell("make")
    session.lines.pop()
    assert outline(read(session.write(tmp_path / "t.jsonl"))[0]) == [("make", None)]


@pytest.mark.parametrize(
    ("call", "text", "cwd"),
    [
        (
            'exec_command({"cmd": "echo \\"caf\\u00e9\\" > a", "workdir": "src"})',
            'echo "café" > a',
            "/app/src",
        ),
        ("exec_command({workdir: '/tmp', cmd: 'rm a'})", "rm a", "/tmp"),
        ("apply_patch(`*** Begin Patch\n*** End Patch`)", "*** Begin Patch\n*** End Patch", "/app"),
    ],
)
def test_a_refused_codex_call_is_read_from_its_script(tmp_path, call, text, cwd):
    session = Codex("/app").shell("ls")
    session.lines[1]["payload"]["input"] += (
        f"\nawait tools.{call};\nawait tools.exec_command({{cmd: 'never'}});"
    )
    error = [{"type": "input_text", "text": "Script error:\nCommand blocked by PreToolUse hook: no"}]
    session.lines.append(
        {"type": "response_item", "payload": {"type": "custom_tool_call_output", "output": error}}
    )
    steps, _ = read(session.write(tmp_path / "t.jsonl"))
    assert (outline(steps), steps[1].cwd) == ([("ls", False), (text, None)], cwd)


def test_a_file_of_another_kind_is_named(tmp_path):
    (tmp_path / "other.jsonl").write_text('{"step": 1}\n')
    _, tally = read(tmp_path / "other.jsonl")
    assert (tally.sessions, tally.unread) == (0, [str(tmp_path / "other.jsonl")])


def replace_a_value(node, data):
    key = data.draw(st.sampled_from(list(node) if isinstance(node, dict) else range(len(node))))
    if isinstance(node[key], dict | list) and node[key] and data.draw(st.integers(0, 3)):
        replace_a_value(node[key], data)
    else:
        node[key] = data.draw(
            st.sampled_from([None, 7, "", "\0", "\ud800", "/a\0", "file://[", [], [7], {}, {"a": 7}])
        )


@each_sample
@settings(max_examples=40)
@given(data=st.data())
def test_no_shape_of_line_stops_replay_or_suggest(sample, repo, data):
    lines = [json.loads(line) for line in sample.read_text("utf-8").splitlines()]
    for line in lines:
        replace_a_value(line, data)
    path = repo.write("build/t.jsonl", "\n".join(map(json.dumps, lines)))
    assert repo.kb("replay", path, "--when-path", "*", "--json").json["calls"] <= 5
    assert repo.kb("suggest", path, "--json").json["prompts"] <= 3
