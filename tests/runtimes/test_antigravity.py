import json
import os

import pytest

from tests.runtimes.captured import APP, FOLDER, parsed, payload_of

ASKED = "The test database is locked when I run pytest -n2. Fix it."
STEPS = (FOLDER / "antigravity/transcript.jsonl").read_text()


@pytest.fixture
def transcript(tmp_path):
    return tmp_path / "transcript_full.jsonl"


def step(kind, index, content=""):
    return json.dumps({"step_index": index, "type": kind, "content": content}) + "\n"


def old_prompt(transcript):
    return parsed("antigravity/prompt-old", transcriptPath=str(transcript))


def test_only_the_first_model_call_of_a_turn_carries_the_prompt():
    assert parsed("antigravity/prompt").prompt == ASKED
    assert parsed("antigravity/prompt-later-call").prompt == ""


@pytest.mark.parametrize(
    ("text", "prompt"),
    [
        (STEPS, ASKED),
        ("\ufeff" + STEPS.replace("\n", "\r\n"), ASKED),
        (STEPS + step("USER_INPUT", 3, "数据库被锁"), "数据库被锁"),
        (STEPS + step("USER_INPUT", 3, "Half written")[:-9], ASKED),
        (STEPS + step("GENERIC", 3, "USER_INPUT"), ASKED),
        (step("GENERIC", 0, "x" * 3_000_000) + STEPS, ASKED),
        ("", ""),
    ],
    ids=["plain", "windows", "latest", "cut off", "named in output", "long", "empty"],
)
def test_an_old_version_has_its_prompt_read_from_the_transcript(transcript, text, prompt):
    transcript.write_bytes(text.encode())
    assert old_prompt(transcript).prompt == prompt


@pytest.mark.parametrize(
    "make", [lambda _: None, os.mkdir, lambda path: os.mkfifo(path)], ids=["missing", "folder", "pipe"]
)
def test_a_transcript_that_cannot_be_read_gives_no_prompt(transcript, make):
    make(transcript)
    assert old_prompt(transcript).prompt == ""


def test_each_checkpoint_changes_the_context_mark(transcript):
    marks, text = [], STEPS
    for added in ("", step("CHECKPOINT", 3), step("GENERIC", 4), step("CHECKPOINT", 5)):
        transcript.write_text(text := text + added)
        marks.append(parsed("antigravity/prompt-later-call", transcriptPath=str(transcript)).context_mark)
    assert "" == marks[0] != marks[1] == marks[2] != marks[3]


def test_a_subagents_stop_is_never_held():
    unmapped = parsed("antigravity/stop", lastUserInput="")
    assert unmapped.subagent and not unmapped.may_hold
    mapped = parsed("antigravity/stop", parentConversationId="parent")
    assert (mapped.session, mapped.may_hold) == ("parent", False)


def test_the_agents_own_plans_are_no_project_writes():
    plans = payload_of("antigravity/write-create")["artifactDirectoryPath"]

    def write(path):
        return parsed("antigravity/write-create", toolCall={"name": "write_file", "args": {"Path": path}})

    assert write(f"{plans}/plan.md") is None
    assert write(f"{plans}/../../../../app/README.md").call.kind == "edit"


def test_looking_at_a_notebook_is_a_read():
    call = {"name": "notebook_edit", "args": {"NotebookPath": f"{APP}/a.ipynb", "Action": "get"}}
    assert parsed("antigravity/write-notebook", toolCall=call).call.kind == "read"


def test_without_a_workspace_the_written_file_tells_the_project():
    assert parsed("antigravity/write-edit-old", workspacePaths=[]).cwd == f"{APP}/src"


def test_the_lines_of_several_chunks_are_one_range():
    chunks = [{"StartLine": 30, "EndLine": 31}, {"StartLine": 4, "EndLine": 9}]
    call = {"name": "multi_replace_file_content", "args": {"TargetFile": "a.py", "ReplacementChunks": chunks}}
    assert parsed("antigravity/write-edit", toolCall=call).call.lines == (4, 31)


def after(transcript, text=STEPS, **changes):
    transcript.write_text(text)
    return parsed("antigravity/after-tool-failure", transcriptPath=str(transcript), **changes)


@pytest.mark.parametrize("changes", [{}, {"toolCall": None}, {"error": ""}], ids=str)
def test_a_commands_output_comes_from_its_own_step_of_the_transcript(transcript, changes):
    call = after(transcript, STEPS + step("GENERIC", 3, "Another call's output"), **changes).call
    assert (call.kind, call.text, call.failed) == ("shell", "pytest -n2", True)
    assert "database is locked" in call.output and "Another" not in call.output


@pytest.mark.parametrize(
    ("content", "failed", "in_background"),
    [
        ("The command exited with code 0.\nOutput:\nIt failed with exit code: 1", False, False),
        ("The command failed with exit code: 2\nOutput:\n", True, False),
        ("Output:\nA child exited with code 1", None, False),
        ("Tool is running as a background task with task id: 7", None, True),
    ],
)
def test_without_an_error_the_outcome_is_what_the_client_wrote(transcript, content, failed, in_background):
    call = after(transcript, step("RUN_COMMAND", 2, content), error="").call
    assert (call.failed, call.in_background) == (failed, in_background)


def test_without_a_transcript_the_payload_alone_is_read(transcript):
    call = after(transcript, "", result="BOOM").call
    assert (call.output, call.failed) == ("BOOM\nexit status 1", True)
    assert call.name() == parsed("antigravity/write-shell").call.name()
    assert after(transcript, "", toolCall=None) is None


def test_a_tasks_status_is_a_result(transcript):
    call = after(transcript, toolCall={"name": "manage_task", "args": {"Action": "status"}}).call
    assert call.kind == "result" and call.output.endswith("database is locked")
