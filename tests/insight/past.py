"""Writers of transcripts, one for each runtime, with the same methods."""

import json
import re
import uuid
from datetime import datetime, timedelta
from pathlib import Path


class Past:
    def __init__(self, cwd, session=None, day="2026-03-02", subagent=""):
        self.cwd = str(cwd)
        self.start = self.cwd
        self.session = session or str(uuid.uuid4())
        self.subagent = subagent
        self.lines = []
        self.on(day)

    def on(self, day, hour=12):
        """Go on at this hour of the local clock."""
        self.clock = datetime.fromisoformat(day).replace(hour=hour).astimezone()
        return self

    def cd(self, folder):
        self.cwd = str(Path(self.cwd, folder))
        return self

    def fails(self, command, output="Error: it broke"):
        return self.shell(command, output, code=1)

    def write(self, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(json.dumps(line) + "\n" for line in self.lines))
        return path

    def _add(self, kind, **fields):
        self.clock += timedelta(milliseconds=10)
        self.lines.append({"type": kind, "timestamp": self.clock.isoformat(), **fields})
        return self


class Claude(Past):
    def prompt(self, content, **fields):
        return self._message("user", content, **fields)

    def shell(self, command, output="", code=0):
        result = f"Exit code {code}\n{output}" if code else output
        return self.tool("Bash", {"command": command}, result, failed=bool(code))

    def edit(self, path, content="x = 1\n"):
        return self.tool("Write", {"file_path": str(Path(self.cwd, path)), "content": content})

    def compact(self):
        return self.prompt("This session is being continued.", isCompactSummary=True)

    def interrupt(self):
        return self.prompt([{"type": "text", "text": "[Request interrupted by user]"}])

    def tool(self, name, arguments, result="", failed=False):
        call = f"toolu_{uuid.uuid4().hex}"
        self._message("assistant", [{"type": "tool_use", "id": call, "name": name, "input": arguments}])
        return self.prompt(
            [{"type": "tool_result", "tool_use_id": call, "content": result, "is_error": failed}]
        )

    def save(self, home):
        name = f"{self.session}/subagents/agent-{self.subagent}" if self.subagent else self.session
        return self.write(home / ".claude/projects" / re.sub(r"\W", "-", self.start) / f"{name}.jsonl")

    def _message(self, role, content, **fields):
        fields |= {"isSidechain": True, "agentId": self.subagent} if self.subagent else {}
        message = {"role": role, "content": content}
        return self._add(
            role, message=message, uuid=str(uuid.uuid4()), cwd=self.cwd, sessionId=self.session, **fields
        )


class Codex(Past):
    def __init__(self, *arguments, **settings):
        super().__init__(*arguments, **settings)
        thread = {"session_id": self.session, "id": self.subagent or self.session, "cwd": self.cwd}
        self._add("session_meta", payload=thread)

    def prompt(self, text):
        return self._item("UserMessage", content=[{"type": "text", "text": text}])

    def shell(self, command, output="", code=0):
        script = f"text(await tools.exec_command({json.dumps({'cmd': command})}));"
        self._add("response_item", payload={"type": "custom_tool_call", "name": "exec", "input": script})
        ran = {"command": ["/bin/bash", "-lc", command], "cwd": Path(self.cwd).as_uri()}
        return self._item("CommandExecution", **ran, aggregated_output=output, exit_code=code)

    def edit(self, path, content="x = 1\n"):
        changes = {str(Path(self.cwd, path)): {"type": "add", "content": content}}
        return self._item("FileChange", changes=changes, status="completed")

    def compact(self):
        return self._add("compacted", payload={"message": ""})

    def interrupt(self):
        return self._add("event_msg", payload={"type": "turn_aborted", "reason": "interrupted"})

    def save(self, home):
        return self.write(home / f".codex/sessions/2026/03/02/rollout-{self.subagent or self.session}.jsonl")

    def _item(self, kind, **fields):
        item = {"type": kind, "id": str(uuid.uuid4()), **fields}
        return self._add("event_msg", payload={"type": "item_completed", "item": item})


class OldCodex(Codex):
    """A rollout without items, as Codex 0.118 to 0.144 write it."""

    def __init__(self, *arguments, **settings):
        super().__init__(*arguments, **settings)
        meta = self.lines[0]["payload"]
        del meta["session_id"]
        if self.subagent:
            meta["source"] = {"subagent": {"thread_spawn": {"parent_thread_id": self.session}}}

    def prompt(self, text):
        self._add("event_msg", payload={"type": "task_started", "turn_id": str(uuid.uuid4())})
        return self._add("event_msg", payload={"type": "user_message", "message": text})

    def shell(self, command, output="", code=0):
        arguments = {"cmd": command, "workdir": self.cwd}
        return self.tool("exec_command", arguments, self.told(f"exited with code {code}", output))

    def edit(self, path, content="x = 1\n"):
        added = "".join(f"+{line}\n" for line in content.splitlines())
        patch = f"*** Begin Patch\n*** Add File: {Path(self.cwd, path)}\n{added}*** End Patch\n"
        return self.tool("apply_patch", patch, "Exit code: 0\nWall time: 0 seconds\nOutput:\nSuccess.")

    def tool(self, name, arguments, result):
        kind, given = "custom_tool_call", {"input": arguments}
        if isinstance(arguments, dict):
            kind, given = "function_call", {"arguments": json.dumps(arguments)}
        call = {"call_id": f"call_{uuid.uuid4().hex}"}
        self._add("response_item", payload={"type": kind, "name": name, **call, **given})
        return self._add("response_item", payload={"type": f"{kind}_output", **call, "output": result})

    @staticmethod
    def told(state, output):
        header = f"Chunk ID: a1\nWall time: 0.1 seconds\nProcess {state}\nOriginal token count: 3"
        return f"{header}\nOutput:\n{output}"
