"""Each runtime's payloads through the real handlers, also when they arrive at Claude Code's hooks."""

import json

import pytest

from kbhooks.core.events import PASS
from kbhooks.hooks.entry import respond
from kbhooks.runtimes.registry import NAMES, adapter, has_own_hooks, sender
from tests.runtimes.captured import ALL, FOLDER, hook_of, parsed, payload_of

EDITS = [
    name
    for name in ALL
    if hook_of(name)[1] == "write" and not ("/shell" in name or name.endswith("/write-read"))
]
BORROWERS = ("cursor", "copilot")


def fire(repo, name, hooks_of=None, **changes):
    runtime, event = hook_of(name)
    return respond(hooks_of or runtime, event, json.dumps(payload_of(name, repo.path) | changes).encode())


def fire_sample(runtime, event, repo, **wanted):
    payload = adapter(runtime).sample(event, str(repo.path), "s1", **wanted)
    return respond(runtime, event, json.dumps(payload).encode())


@pytest.mark.parametrize("name", [*EDITS, "codex/shell-apply_patch"])
def test_every_edit_tool_is_refused_in_the_shared_checkout_and_passes_in_a_worktree(repo, name):
    assert "kbhooks start" in fire(repo, name)
    assert fire(repo.worktree("task"), name) == ""


@pytest.mark.parametrize(
    "lines",
    [
        "*** Add File: {shared}/new.py\n+x",
        "*** Delete File: {shared}/README.md",
        "*** Update File: {shared}/README.md\n@@\n+x",
        "*** Update File: README.md\n*** Move to: {shared}/MOVED.md\n@@\n+x",
    ],
)
def test_each_path_of_a_patch_is_judged(repo, lines):
    patch = f"*** Begin Patch\n*** Add File: own.py\n+x\n{lines.format(shared=repo.path)}\n*** End Patch\n"
    assert '"deny"' in fire(repo.worktree("task"), "codex/apply_patch", tool_input={"command": patch})


@pytest.mark.parametrize(
    "name",
    [
        *(name for name in ALL if name.endswith("/shell")),
        "antigravity/write-read",
        "antigravity/prompt-later-call",
    ],
)
def test_a_call_with_nothing_to_object_to_gets_silence(repo, name):
    assert fire(repo, name) == ""


@pytest.mark.parametrize("runtime", NAMES)
def test_a_stop_is_held_once_even_if_the_runtime_does_not_say_that_it_was(repo, runtime):
    neutral = adapter(runtime).reply("stop", PASS, {})
    task = repo.worktree("task")
    assert fire_sample(runtime, "stop", task) == neutral
    fire_sample(runtime, "write", task, path=str(task / "new.py"))
    assert "kbhooks skip" in fire_sample(runtime, "stop", task)
    assert fire_sample(runtime, "stop", task) == neutral


@pytest.mark.parametrize("runtime", NAMES)
def test_a_warning_reaches_the_model_once_at_the_first_event_that_can_carry_it(repo, runtime):
    repo.configure("guard: warn\n")
    path = str(repo / "new.py")
    events = [event for event in ("write", "after", "prompt") if event in adapter(runtime).EVENT_NAMES]
    replies = [fire_sample(runtime, event, repo, path=path) for event in events]
    assert sum("new.py is in the shared checkout" in reply for reply in replies) == 1
    assert "deny" not in replies[0]


@pytest.mark.parametrize("runtime", [name for name in NAMES if f"{name}/session-compact" in ALL])
def test_a_record_comes_once_and_again_after_compaction(repo, runtime):
    record = repo.add("Fix the greeting in the app")
    unrelated = repo.add("Invoices are rounded twice")
    assert record in fire(repo, f"{runtime}/prompt")
    assert record not in fire(repo, f"{runtime}/prompt")
    session = {"session_id": parsed(f"{runtime}/prompt").session}
    heard = fire(repo, f"{runtime}/session-compact", **session) + fire(repo, f"{runtime}/prompt")
    assert record in heard and unrelated in heard and "kbhooks start" in heard


@pytest.mark.parametrize("name", ALL)
def test_claude_codes_hooks_know_who_is_calling(name):
    runtime = hook_of(name)[0]
    hooks_of = "claude-code" if runtime in BORROWERS else runtime
    assert sender(hooks_of, payload_of(name)) == runtime


@pytest.mark.parametrize("runtime", BORROWERS)
def test_a_client_that_borrows_claude_codes_hooks_is_answered_in_its_own_words(repo, runtime):
    assert fire(repo, f"{runtime}/shell", "claude-code") == ""
    assert fire(repo, f"{runtime}/write", "claude-code") == fire(repo, f"{runtime}/write") != ""


@pytest.mark.parametrize("scope", ["project", "user"])
@pytest.mark.parametrize("runtime", BORROWERS)
def test_borrowed_hooks_are_silent_beside_the_clients_own(repo, runtime, scope):
    repo.kb("install", "--yes", "--runtime", runtime, "--scope", scope)
    assert fire(repo, f"{runtime}/write", "claude-code") == ""
    assert "kbhooks start" in fire(repo, f"{runtime}/write")


def test_somebody_elses_cursor_hooks_are_not_taken_for_ours(repo):
    repo.write(".cursor/hooks.json", '{"hooks": {"stop": [{"command": "notify cursor stop"}]}}')
    assert not has_own_hooks("cursor", str(repo.path))


def test_antigravity_hears_of_a_failures_fix_before_its_next_model_call(repo):
    symptom, fix = "sqlite3.OperationalError: database is locked", "Give each worker its own file."
    repo.add("Test database is locked", "--why", "One file.", kind="error", summary=symptom, apply=fix)
    transcript = str(FOLDER / "antigravity/transcript.jsonl")
    assert fire(repo, "antigravity/after-tool-failure", transcriptPath=transcript) == "{}"
    assert fix in fire(repo, "antigravity/prompt-later-call")


@pytest.mark.parametrize("runtime", NAMES)
def test_the_map_arrives_by_the_first_prompt(repo, runtime):
    record = repo.add("Invoices are rounded twice")
    heard = fire_sample(runtime, "session", repo) + fire_sample(runtime, "prompt", repo, prompt="Hello.")
    assert record in heard
