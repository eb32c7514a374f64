import json
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kbhooks.core import limits
from kbhooks.runtimes.transcripts.stream import Tally, steps_of
from tests.insight.past import Claude, Codex, OldCodex
from tests.repo import FIXTURES

SAMPLES = sorted((FIXTURES / "transcripts").iterdir())
each_sample = pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.stem)
each_runtime = pytest.mark.parametrize("past", [Claude, Codex, OldCodex])
EXITED = OldCodex.told("exited with code 2", "Exit code: 0\n")
SCRIPTED = "Script completed\nWall time 0.1 seconds\nOutput:\n\n"
REFUSED = "Command blocked by PreToolUse hook: no"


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


def results(session, tmp_path):
    steps, tally = read(session.write(tmp_path / "t.jsonl"))
    assert tally.damaged_lines == 0
    return [(step.call.text, step.call.failed, step.call.output) for step in steps if step.call]


@pytest.mark.parametrize(
    ("tool", "arguments", "told", "failed", "output"),
    [
        ("exec_command", {"cmd": "make"}, "Command: sh -c make\n" + EXITED, True, "Exit code: 0\n"),
        ("shell_command", {"command": "make"}, "Exit code: 2\nWall time: 1 seconds\nOutput:\nno", True, "no"),
        (
            "shell",
            {"command": ["sh", "-c", "make"]},
            '{"output":"ok","metadata":{"exit_code":0}}',
            False,
            "ok",
        ),
        ("exec_command", {"cmd": "make"}, "Wall time: 0 seconds\nOutput:\n" + EXITED, True, "Exit code: 0\n"),
        ("exec_command", {"cmd": "make"}, "aborted by user after 2.2s", None, ""),
        ("exec", "text((await tools.exec_command({cmd: 'make'})).output)", SCRIPTED + "no", None, "no"),
    ],
)
def test_each_form_of_an_old_codex_result_is_read(tmp_path, tool, arguments, told, failed, output):
    assert results(OldCodex("/app").tool(tool, arguments, told), tmp_path) == [("make", failed, output)]


def test_commands_that_run_side_by_side_each_get_their_own_output_once(tmp_path):
    session = OldCodex("/app")
    for process, command in enumerate(("serve", "make", "lint"), 1):
        session.tool(
            "exec_command", {"cmd": command}, session.told(f"running with session ID {process}", "a")
        )
    session.tool("write_stdin", {"session_id": 2}, session.told("running with session ID 2", "b"))
    session.tool("write_stdin", {"session_id": 3}, session.told("exited with code 0", "c")).prompt("Go on")
    for _ in range(2):
        session.tool("write_stdin", {"session_id": 2}, session.told("exited with code 2", "d"))
    assert results(session, tmp_path) == [("lint", False, "ac"), ("make", True, "abd"), ("serve", None, "a")]


def test_no_command_is_lost_among_many_that_never_end(tmp_path):
    session = OldCodex("/app")
    for process in range(1, 201):
        session.tool("exec_command", {"cmd": "serve"}, session.told(f"running with session ID {process}", ""))
        session.shell("make").lines.pop()
    assert len(results(session, tmp_path)) == 400


def test_an_old_codex_script_gives_its_commands_and_its_patch(tmp_path):
    script = (
        "await tools.apply_patch(patch); await tools.exec_command({cmd: 'a'}); tools.exec_command({cmd: 'b'})"
    )
    printed = '{}\n{"exit_code": 0, "output": "ok"}\n{"session_id": 7, "output": "x"}'
    session = OldCodex("/app").tool("exec", script, SCRIPTED + printed)
    patched = {"type": "patch_apply_end", "call_id": "exec-1", "changes": {"/app/a": {"type": "delete"}}}
    session.lines.insert(2, {"type": "event_msg", "payload": patched})
    session.tool("exec", "tools.write_stdin({session_id: 7})", SCRIPTED + '{"exit_code": 1, "output": "y"}')
    patch = "*** Begin Patch\n*** Delete File: /app/a\n*** End Patch\n"
    assert results(session, tmp_path) == [(patch, False, ""), ("a", False, "ok"), ("b", True, "xy")]


def test_a_direct_call_that_has_an_item_counts_once_and_a_refused_one_counts_too(tmp_path):
    session = OldCodex("/app").shell("make").tool("exec_command", {"cmd": "rm a"}, REFUSED)
    session.lines.insert(2, Codex("/app").shell("make", "ok").lines[-1])
    assert results(session, tmp_path) == [("make", False, "ok"), ("rm a", None, "")]


@pytest.mark.parametrize("past", [Codex, OldCodex])
@pytest.mark.parametrize("subagent", ["", "a1"])
def test_the_history_that_a_fork_copies_under_new_times_counts_once(tmp_path, past, subagent):
    first = past("/app").prompt("Build it").shell("make")
    fork = past("/app", subagent and first.session, subagent=subagent).on("2026-03-03")
    fork.lines += [line | {"timestamp": fork.clock.isoformat()} for line in first.lines]
    steps, _ = read(first.write(tmp_path / "a.jsonl"), fork.shell("make").write(tmp_path / "b.jsonl"))
    assert [text for text, _ in outline(steps)] == ["Build it", "make", "make"]


def test_a_call_that_a_review_passes_on_to_its_parent_counts_once(tmp_path):
    parent = Codex("/app")
    review = Codex("/app", parent.session, subagent="a1").shell("git diff")
    parent.lines.append(review.lines[-1] | {"timestamp": "2026-03-04T00:00:00Z"})
    steps, _ = read(parent.write(tmp_path / "a.jsonl"), review.write(tmp_path / "b.jsonl"))
    assert outline(steps) == [("git diff", False)]


def test_a_command_that_codex_ended_did_not_fail(tmp_path):
    assert results(Codex("/app").shell("serve", code=-1), tmp_path) == [("serve", None, "")]


@pytest.mark.parametrize(
    ("fields", "parent"),
    [
        ({"source": {"subagent": "review"}}, "a1"),
        ({"source": {"subagent": "review"}, "parent_thread_id": "p"}, "p"),
    ],
)
def test_an_old_review_is_a_subagent_whether_or_not_it_names_its_parent(tmp_path, fields, parent):
    review = OldCodex("/app", "a1").prompt("Review it").shell("git diff")
    review.lines[0]["payload"] |= fields
    (step,), _ = read(review.write(tmp_path / "t.jsonl"))
    assert (step.call.text, step.session, step.subagent) == ("git diff", parent, "a1")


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
