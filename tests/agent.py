"""A stand-in for one Claude Code session: it fires the hooks with that client's payloads."""

import contextlib
import json
from dataclasses import dataclass

from kbhooks.session.state import token_of

_NAMES = {"session": "SessionStart", "prompt": "UserPromptSubmit", "write": "PreToolUse", "stop": "Stop"}


@dataclass
class Reply:
    """`action` is pass, inform, refuse, ask, approve or hold."""

    action: str
    text: str = ""
    # What the user is shown.
    notice: str = ""


class Agent:
    def __init__(self, repo, session="session-1"):
        self.repo = repo
        self.session = session
        self.token = token_of(session)
        self.env = {"CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ID": session}

    def fire(self, event, **fields):
        from kbhooks.hooks.entry import respond

        payload = {
            "session_id": self.session,
            "cwd": str(self.repo.path),
            "hook_event_name": _NAMES.get(event),
        }
        with contextlib.chdir(self.repo.path):
            printed = respond("claude-code", event, json.dumps(payload | fields, default=str).encode())
        reply = json.loads(printed or "{}")
        inner = reply.get("hookSpecificOutput", {})
        if inner.get("permissionDecision") == "allow":
            return Reply("approve", inner.get("additionalContext", ""))
        if "permissionDecision" in inner:
            action = {"deny": "refuse", "ask": "ask"}[inner["permissionDecision"]]
            return Reply(action, inner["permissionDecisionReason"])
        if reply.get("decision") == "block":
            return Reply("hold", reply["reason"])
        text = inner.get("additionalContext") or reply.get("systemMessage")
        return Reply("inform", text, reply.get("systemMessage", "")) if text else Reply("pass")

    def start(self, source="startup"):
        return self.fire("session", source=source)

    def prompt(self, text):
        return self.fire("prompt", prompt=text)

    def edit(self, path, content="x = 1\n"):
        return self.fire(
            "write", tool_name="Write", tool_input={"file_path": self.repo / path, "content": content}
        )

    def read(self, path):
        return self.fire("write", tool_name="Read", tool_input={"file_path": self.repo / path})

    def shell(self, command):
        return self.fire("write", tool_name="Bash", tool_input={"command": command})

    def finished(self, command, output="", failed=False):
        call = {"tool_name": "Bash", "tool_input": {"command": command}}
        if failed:
            return self.fire(
                "after", hook_event_name="PostToolUseFailure", error=f"Exit code 1\n{output}", **call
            )
        return self.fire("after", hook_event_name="PostToolUse", tool_response={"stdout": output}, **call)

    def stop(self, active=False):
        return self.fire("stop", stop_hook_active=active)

    def kb(self, *arguments, **settings):
        """Run a command from this session's shell."""
        return self.repo.kb(*arguments, env=self.env, **settings)
