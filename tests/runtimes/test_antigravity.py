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


@pytest.mark.parametrize("make", [lambda _: None, os.mkdir, os.mkfifo], ids=["missing", "folder", "pipe"])
def test_a_transcript_that_cannot_be_read_gives_no_prompt(transcript, make):
    make(transcript)
    assert old_prompt(transcript).prompt == ""


def test_each_checkpoint_changes_the_context_mark(transcript):
    marks, text = [], STEPS
    for added in ("", step("CHECKPOINT", 3), step("GENERIC", 4), step("CHECKPOINT", 5)):
        transcript.write_text(text := text + added)
        marks.append(parsed("antigravity/prompt-later-call", transcriptPath=str(transcript)).context_mark)
    assert "" == marks[0] != marks[1] == marks[2] != marks[3]


@pytest.mark.fault(24)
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
