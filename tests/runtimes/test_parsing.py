import json

import pytest

from kbhooks.core.events import HOLD_OPENING, OPEN_END
from kbhooks.runtimes.registry import NAMES, adapter
from tests.runtimes.captured import ALL, APP, hook_of, parsed, payload_of

SOURCE = f"{APP}/src/app.py"
NOTES = f"{APP}/notes.txt"
WITH_PROMPTS = [name for name in NAMES if name != "antigravity"]


@pytest.mark.parametrize("name", sorted(set(ALL) - {"copilot/session-subagent"}))
def test_every_payload_gives_its_event_with_a_session_and_a_folder(name):
    event = parsed(name)
    assert event.name == hook_of(name)[1]
    assert len(event.session) > 20
    assert event.cwd.startswith(APP)


@pytest.mark.parametrize(
    ("name", "paths", "text"),
    [
        ("claude-code/write", [NOTES], "hello\n"),
        ("claude-code/edit", [SOURCE], "print('two')"),
        ("claude-code/notebook-edit", [f"{APP}/plot.ipynb"], "2"),
        ("antigravity/write-create", [f"{APP}/src/new.py"], "VALUE = 1\n"),
        ("antigravity/write-create-old", [f"{APP}/src/new.py"], "VALUE = 1\n"),
        ("antigravity/write-edit", [SOURCE], "DEBUG = True"),
        ("antigravity/write-edit-old", [SOURCE], "DEBUG = True"),
        ("antigravity/write-multi-edit-old", [SOURCE], "DEBUG = True\nPORT = 8080"),
        ("antigravity/write-notebook", [f"{APP}/analysis.ipynb"], "print(1)"),
        ("gemini-cli/write-relative", ["src/new.py"], "x = 1\n"),
        ("gemini-cli/edit", [SOURCE], "print('two')"),
        ("cursor/write", [NOTES], "hello\n"),
        ("cursor/edit-delete", [SOURCE], ""),
        ("copilot/write", [NOTES], "hello\n"),
        ("copilot/edit", [SOURCE], "print('two')"),
        ("copilot/edit-camel-case", [SOURCE], "two"),
        ("copilot/edit-vscode", [SOURCE, f"{APP}/README.md"], "two\nb"),
        ("opencode/write", [NOTES], "hello\n"),
        ("opencode/edit", [SOURCE], "print('two')"),
    ],
)
def test_an_edit_gives_its_paths_and_its_new_text(name, paths, text):
    call = parsed(name).call
    assert (call.kind, call.paths, call.text) == ("edit", paths, text)


@pytest.mark.parametrize("name", [name for name in ALL if "/apply_patch" in name])
def test_a_patch_is_passed_on_whole(name):
    call = parsed(name).call
    assert call.kind == "patch"
    assert call.text.startswith("*** Begin Patch\n") and call.text.endswith("*** End Patch\n")


@pytest.mark.parametrize(
    ("name", "folder"),
    [
        *((name, f"{APP}/.worktrees/task") for name in ALL if name.endswith(("-workdir", "-in-worktree"))),
        *((name, APP) for name in ALL if name.endswith(("/shell", "/shell-vscode"))),
        ("antigravity/write-shell", f"{APP}/src"),
        ("antigravity/write-shell-old", APP),
    ],
)
def test_a_command_starts_in_the_folder_that_its_call_names(name, folder):
    event = parsed(name)
    assert (event.call.kind, event.cwd) == ("shell", folder)


@pytest.mark.parametrize("runtime", WITH_PROMPTS)
def test_the_outcome_of_a_command_is_told_where_the_runtime_knows_it(runtime):
    worked, broke = parsed(f"{runtime}/after-shell").call, parsed(f"{runtime}/after-tool-failure").call
    assert (worked.failed, broke.failed) == ((None, None) if runtime == "codex" else (False, True))
    assert broke.output.strip().endswith("cat: missing.txt: No such file or directory")


@pytest.mark.parametrize(
    ("name", "changes", "failed"),
    [
        ("claude-code", {"tool_response": {"interrupted": True}}, True),
        ("claude-code", {"tool_response": {"backgroundTaskId": "b1"}}, None),
        (
            "gemini-cli",
            {"tool_response": {"llmContent": "Output: (empty)\nSignal: 9\nProcess Group PGID: 1"}},
            True,
        ),
        ("gemini-cli", {"tool_response": {"llmContent": "Command moved to background (PID: 2)."}}, None),
        (
            "gemini-cli",
            {"tool_response": {"llmContent": "Output: a\nExit Code: 1\nb\nc\nProcess Group PGID: 1"}},
            False,
        ),
        (
            "copilot",
            {"tool_result": {"text_result_for_llm": "<shellId: 1 completed with exit code 10>"}},
            True,
        ),
        ("cursor", {"tool_output": '{"exitCode": 2, "output": "no"}'}, True),
        ("opencode", {"exit_code": None}, True),
    ],
)
def test_a_command_that_was_killed_or_still_runs_has_not_succeeded(name, changes, failed):
    assert parsed(f"{name}/after-shell", **changes).call.failed is failed


@pytest.mark.parametrize("runtime", WITH_PROMPTS)
def test_only_typed_text_counts_as_a_prompt(runtime):
    name = f"{runtime}/prompt"
    assert parsed(name).prompt == "Fix the greeting."
    assert parsed(name, prompt=f"{HOLD_OPENING}\nWrite back.").prompt == ""
    assert parsed(name, prompt="<task-notification>\nThe build ended.").prompt == ""
    assert parsed(name, prompt=f'What does "{HOLD_OPENING}" mean?').prompt.startswith("What")


def test_gemini_clis_copy_of_the_session_text_is_no_part_of_the_prompt():
    prompt = "<hook_context>open threads: locks</hook_context>\n\nFix the greeting."
    assert parsed("gemini-cli/prompt", prompt=prompt).prompt == "Fix the greeting."


def test_gemini_clis_latest_summary_is_its_context_mark(tmp_path):
    summary = [{"text": "<state_snapshot>So far</state_snapshot>"}]
    entries = [
        {"id": "first", "type": "user", "content": summary},
        {"id": "second", "type": "user", "content": summary},
        {"id": "quoted", "type": "user", "content": [{"functionResponse": {"output": summary}}]},
        {"id": "said", "type": "gemini", "content": "<state_snapshot>"},
    ]
    path = tmp_path / "chat.jsonl"
    path.write_text("\n".join(map(json.dumps, entries)))
    assert parsed("gemini-cli/prompt", transcript_path=str(path)).context_mark == "second"
    assert parsed("gemini-cli/prompt").context_mark == ""


def test_a_lone_surrogate_does_not_get_past_the_adapter():
    assert parsed("claude-code/prompt", prompt="锁 \ud83d").prompt == "锁 ?"


@pytest.mark.parametrize("name", [name for name in ALL if name.endswith("/session-compact")])
def test_compaction_loses_the_context_and_a_start_does_not(name):
    assert parsed(name).context_lost
    assert not parsed(name.removesuffix("-compact")).context_lost


@pytest.mark.parametrize("runtime", ["cursor", "copilot", "opencode"])
def test_text_is_kept_back_at_a_compaction_that_would_swallow_it(runtime):
    assert "session" not in parsed(f"{runtime}/session-compact").abilities.informs


def test_gemini_clis_pre_compress_is_not_taken_for_compaction():
    with pytest.raises(ValueError, match="not that of a session event"):
        adapter("gemini-cli").parse("session", payload_of("gemini-cli/pre-compress"))


@pytest.mark.parametrize("runtime", ["claude-code", "codex"])
def test_a_subagent_works_in_its_parents_session(runtime):
    payload, event = payload_of(f"{runtime}/shell-subagent"), parsed(f"{runtime}/shell-subagent")
    assert (event.session, event.subagent) == (payload["session_id"], payload["agent_id"])
    assert parsed(f"{runtime}/session", hook_event_name="SubagentStart", agent_id="a1").subagent == "a1"


def test_a_copilot_subagent_is_briefed_at_its_prompt_in_its_parents_session():
    event = parsed("copilot/prompt-subagent")
    assert (event.session, event.prompt) == (parsed("copilot/prompt").session, "Find the greeting.")
    assert event.subagent
    assert parsed("copilot/session-subagent") is None


@pytest.mark.parametrize(
    ("runtime", "tool", "arguments", "text"),
    [
        ("claude-code", "Agent", {"prompt": "Find the lock."}, "Find the lock."),
        ("codex", "collaborationspawn_agent", {"message": "Find the lock."}, "Find the lock."),
        ("claude-code", "WebFetch", {"prompt": "Find the lock."}, ""),
        ("copilot", "mcp_files_write", {"path": SOURCE, "command": "rm x"}, ""),
    ],
)
def test_of_other_tools_only_a_subagents_task_is_read(runtime, tool, arguments, text):
    call = parsed(f"{runtime}/shell", tool_name=tool, tool_input=arguments).call
    assert (call.kind, call.paths, call.text) == ("other", [], text)


@pytest.mark.parametrize("name", [name for name in ALL if hook_of(name)[1] == "stop"])
def test_only_a_turns_first_normal_stop_may_be_held(name):
    assert (parsed(name).may_hold and not parsed(name).jobs) is name.endswith(("/stop", "/stop-old"))


def test_cursors_follow_ups_have_a_limit_although_they_are_counted_across_turns():
    assert parsed("cursor/stop", loop_count=1).may_hold
    assert not parsed("cursor/stop", loop_count=5).may_hold


def test_a_stop_names_its_background_work():
    tasks = [{"id": "b1", "command": "make"}, {"id": "a1", "type": "subagent"}, None]
    assert parsed("claude-code/stop", background_tasks=tasks).jobs == {"b1": "make", "a1": ""}


def test_cursors_windows_root_loses_its_leading_slash():
    assert parsed("cursor/prompt", workspace_roots=["/C:/work/app"]).cwd == "C:/work/app"


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"session_id": None}, "no session_id"),
        ({"tool_name": 7}, "no tool_name"),
        ({"tool_input": {"path": "SECRET"}}, "no file_path"),
        ({"tool_input": {"file_path": "SECRET\0"}}, "NUL"),
        ({"hook_event_name": "SECRET"}, "not that of a write event"),
    ],
)
def test_an_unexpected_payload_is_named_by_its_cause_and_never_quoted(changes, cause):
    with pytest.raises(ValueError, match=cause) as raised:
        parsed("claude-code/write", **changes)
    assert "SECRET" not in str(raised.value)


@pytest.mark.parametrize("runtime", NAMES)
def test_a_sample_reads_back_as_what_was_asked_for(runtime):
    module = adapter(runtime)

    def read_back(event, **wanted):
        return module.parse(event, module.sample(event, APP, "s1", **wanted))

    for name in module.EVENT_NAMES:
        event = read_back(name)
        assert (event.name, event.session, event.cwd, event.subagent) == (name, "s1", APP, "")
    assert read_back("prompt", prompt="Why?").prompt == "Why?"
    assert read_back("write", command="ls").call.text == "ls"
    edit = read_back("write", path=SOURCE).call
    assert edit.paths == [SOURCE] or f"*** Add File: {SOURCE}\n" in edit.text
    assert read_back("stop").may_hold


@pytest.mark.parametrize("runtime", ["claude-code", "codex", "copilot", "cursor", "opencode"])
def test_a_call_has_the_runtimes_id_before_and_after_it(runtime):
    for event in ("write", "after"):
        payload = adapter(runtime).sample(event, APP, "one")
        assert adapter(runtime).parse(event, payload).call.id == ""
        assert adapter(runtime).parse(event, payload | {"tool_use_id": "c1"}).call.id == "c1"


def test_antigravity_has_the_id_within_the_call():
    assert parsed("antigravity/write-shell").call.id == "call_1"


@pytest.mark.parametrize(
    ("runtime", "argument"),
    [
        ("claude-code", {"run_in_background": True}),
        ("gemini-cli", {"is_background": True}),
        ("copilot", {"isBackground": True}),
        ("copilot", {"mode": "async"}),
    ],
)
def test_a_call_that_the_client_will_not_wait_for_is_in_the_background(runtime, argument):
    payload = adapter(runtime).sample("write", APP, "one")
    assert not adapter(runtime).parse("write", payload).call.in_background
    payload["tool_input"] |= argument
    assert adapter(runtime).parse("write", payload).call.in_background


@pytest.mark.parametrize(
    ("runtime", "tool", "arguments", "lines"),
    [
        ("claude-code", "Read", {}, None),
        ("claude-code", "Read", {"offset": 10, "limit": 5}, (10, 14)),
        ("claude-code", "Read", {"offset": 0, "limit": 2}, (1, 2)),
        ("claude-code", "Read", {"limit": 5}, (1, 5)),
        ("claude-code", "Read", {"offset": 10}, (10, OPEN_END)),
        ("gemini-cli", "read_file", {"start_line": 10, "end_line": 12}, (10, 12)),
        ("copilot", "Read", {"view_range": [10, 12]}, (10, 12)),
        ("copilot", "Read", {"view_range": [10, -1]}, (10, OPEN_END)),
        ("copilot", "read_file", {"startLine": 10, "endLine": 12}, (10, 12)),
        ("opencode", "read", {"offset": 10, "limit": 1}, (10, 10)),
        ("cursor", "Read", {"offset": -20}, None),
        *(("cursor", "Read", {"offset": 3, "limit": bad}, None) for bad in ("5", True, 0, 1.5, [], {})),
        *(
            ("copilot", "Read", {"view_range": bad}, None)
            for bad in ([12, 10], [1], [1, 2, 3], "12", [[], 2])
        ),
    ],
)
def test_a_read_gives_its_lines_counted_from_one(runtime, tool, arguments, lines):
    arguments = {"path" if runtime == "opencode" else "file_path": SOURCE, **arguments}
    call = parsed(f"{runtime}/shell", tool_name=tool, tool_input=arguments).call
    assert (call.kind, call.lines) == ("read", lines)


@pytest.mark.parametrize(
    ("runtime", "failed"), [("claude-code", True), ("copilot", True), ("gemini-cli", None)]
)
def test_a_background_jobs_output_is_a_result_once_it_has_been_fetched(runtime, failed):
    call = parsed(f"{runtime}/after-result").call
    assert (call.kind, call.failed) == ("result", failed) and "BOOM happened" in call.output
    before = payload_of(f"{runtime}/after-result") | {"hook_event_name": ""}
    assert adapter(runtime).parse("write", before).call.kind == ("read" if call.paths else "other")


@pytest.mark.parametrize(
    ("tool", "response", "failed"),
    [
        ("TaskOutput", {"task": {"output": "BOOM", "exitCode": 2}}, True),
        ("TaskOutput", {"task": {"output": "BOOM", "exitCode": None}}, None),
        ("BashOutput", {"output": "BOOM", "exitCode": 0}, False),
    ],
)
def test_an_older_claude_code_has_tools_for_a_result(tool, response, failed):
    call = parsed("claude-code/after-result", tool_name=tool, tool_input={}, tool_response=response).call
    assert (call.kind, call.output, call.failed) == ("result", "BOOM", failed)


@pytest.mark.parametrize(
    ("runtime", "tool", "outcome"),
    [
        ("claude-code", "Read", {"tool_response": {"file": {"content": "BOOM"}}}),
        ("gemini-cli", "read_file", {"tool_response": {"llmContent": "BOOM"}}),
        ("copilot", "read_file", {"tool_response": "BOOM"}),
        ("opencode", "read", {"output": "BOOM"}),
    ],
)
def test_reading_a_log_gives_a_result_and_reading_code_does_not(runtime, tool, outcome):
    def after(path):
        payload = payload_of(f"{runtime}/shell") | {"hook_event_name": "", "tool_name": tool, **outcome}
        return (
            adapter(runtime).parse("after", payload | {"tool_input": {"file_path": path, "path": path}}).call
        )

    log = after("build.log")
    assert (log.kind, log.output, log.failed, log.in_background) == ("result", "BOOM", None, False)
    assert after("log.py").kind == "read"


def test_the_notice_of_a_jobs_end_is_a_result_and_no_prompt():
    event = parsed("claude-code/prompt-notice")
    assert (event.prompt, event.call.kind) == ("", "result")
    assert event.call.output == payload_of("claude-code/prompt-notice")["prompt"]
    assert parsed("claude-code/prompt", prompt=f"{HOLD_OPENING} Write back.").call is None
