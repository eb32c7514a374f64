"""Whether a command waits for a step to succeed, by example and against bash."""

import os
import random
import subprocess
from shlex import quote

import pytest

from kbhooks.core.events import ToolCall
from kbhooks.guard.calls import read_call
from kbhooks.triggers.action import Action

WATCHES = [("step", "first", "command", "step", "rule", "")]
WAITS = [
    "step > f && guarded",
    "cd gone && step && echo ok && guarded | tail",
    "step && { echo; guarded; }",
    "step && guarded &",
    "set -e; step; guarded",
    "set -euo pipefail\nstep | gzip > f\nguarded",
    "set -o errexit; f() { step; echo; }; f; guarded",
    "set -o pipefail; step | gzip && guarded",
    "if step; then guarded; fi",
    "if ! step; then echo no; exit 1; fi; guarded",
    "step || exit 1; guarded",
    "step || exit $?; guarded",
    "step || { echo no >&2; exit 1; }; guarded",
    "step a || step b && guarded",
    "(cd src && step) && guarded",
    "until step; do sleep 1; done; guarded",
    "for db in a b; do step $db || exit; done; guarded",
    'run() { "$@"; }; run step && run guarded',
    "f() { step || return 1; guarded; }; f",
    "bash -c 'step && guarded'",
    "bash -eo pipefail -c 'step | gzip; echo' && guarded",
    "sh <<E\nset -e\nstep\nguarded\nE",
    "A=1 sudo -u db timeout 9 uv run step && guarded",
    "time python -m step && guarded",
    "docker exec -u db -it one step && docker compose run --rm web guarded",
    "kubectl -n a exec pod -c db -- step && guarded",
    "set -e; trap 'rm f' EXIT; step; guarded",
]
DOES_NOT_WAIT = [
    *(f"step {joint} guarded" for joint in (";", "\n", "||", "&", "|", "| gzip &&", "|| true &&")),
    "! step && guarded",
    "true || step && guarded",
    "step && echo ok; guarded",
    "step && guarded; guarded",
    "step && echo || guarded",
    "set -e; step && echo ok; guarded",
    "set -e; set +e; step; guarded",
    "set -e; step | gzip; guarded",
    "set -e; bash -c 'step; guarded'",
    "(set -e; step; echo) && guarded",
    "if [ -f gone ]; then step || exit; fi; guarded",
    "(step || exit 1); guarded",
    "step || return 1; guarded",
    "{ step || exit 1; } > gone/f; guarded",
    "for db in $ALL; do step || exit; done; guarded",
    "echo $(step) && guarded",
    "f() { step; }; true && guarded",
    "bash -c 'step; true' && guarded",
    "bash -c 'trap \"exit 0\" EXIT; step' && guarded",
    "python -c 'import os; os.system(\"step\")' && guarded",
    "setsid -f step && guarded",
    "sudo -b step && guarded",
    "docker exec -d one step && guarded",
    "find . -exec step \\; && guarded",
    "step && guarded; (",
]


def claims(project, command):
    """Whether we hold that `guarded` waits for the step, and that the call's success shows the step's."""
    action = Action(read_call(ToolCall("shell", text=command), project.root), project)
    # With this output, the reading of a pipe cannot rest on the step's silence.
    outcome = ToolCall("shell", output="step: error", failed=False)
    return action.waits_for(["step"], {"command": ["guarded"]}), bool(action.succeeded(WATCHES, outcome))


def test_forms_that_wait_for_the_step(repo):
    assert [command for command in WAITS if not claims(repo.project, command)[0]] == []


def test_forms_that_do_not(repo):
    assert [command for command in DOES_NOT_WAIT if claims(repo.project, command)[0]] == []


def test_a_way_out_counts_even_where_the_guard_did_not_follow_it(repo):
    assert not claims(repo.project, "while ! step | exit 1; do return 1; break; done")[1]


LEAVES = [*["step"] * 8, *["guarded"] * 3, "good", "bad", "true", "false", "exit", "exit 0", "exit 1"]
LEAVES += ["set -e", "set +e", "set -o pipefail", "return", "return 1", "break", "continue", "break 2"]
LEAVES += ["env A=1 step", "timeout 9 step", "exec step", "exec good", "step > gone/f", "trap 'exit 0' EXIT"]
SHAPES = [
    *["@ && @"] * 6,
    *["@; @", "@ || @", "@ || exit 1; @", "set -e; @; @"] * 2,
    *(
        "@\n@",
        "@ | @",
        "{ @; } & wait; @",
        "( @ )",
        "{ @; }",
        "! ( @ )",
        "{ ! step | @; }",
        "{ @; } > gone/f",
    ),
    *("if @; then @; fi", "if ! step; then @; fi", "if @; then @; elif @; then @; else @; fi"),
    *("for i in 1 2; do @; done", "while @; do @; break; done", "until @; do @; break; done"),
    *("case a in a) @;; b) @;; esac", "f#() { @; }; f#", "f#() { @; }; f# && @", "x=$( @ )", "echo $( @ )"),
    *("bash -c %", "bash -ec %", "eval %", "set -eo pipefail; @"),
]


def generated(chance, depth):
    if not depth or chance.random() < 0.2:
        return chance.choice(LEAVES)
    shape = chance.choice(SHAPES).replace("#", str(chance.randrange(10**6)))
    if "%" in shape:
        return shape.replace("%", quote(generated(chance, depth - 1)))
    first, *rest = shape.split("@")
    return first + "".join(generated(chance, depth - 1) + piece for piece in rest)


@pytest.mark.slow
def test_when_the_step_counts_bash_neither_goes_on_nor_succeeds_without_it(repo, tmp_path):
    stubs, mark = tmp_path / "stubs", tmp_path / "guarded-ran"
    stubs.mkdir()
    for name, body in {"step": "exit 1", "bad": "exit 1", "good": ":", "guarded": f": > {mark}"}.items():
        (stubs / name).write_text(f"#!/bin/sh\n{body}\n")
        (stubs / name).chmod(0o755)
    chance, project, counted = random.Random(12), repo.project, [0, 0]
    for _ in range(2500):
        command = generated(chance, 3)
        # A `continue` could keep one of these going for ever.
        if "continue" in command and ("while" in command or "until" in command):
            continue
        waits, proves = claims(project, command)
        waits &= "guarded" in command
        if waits or proves:
            mark.unlink(missing_ok=True)
            env = {"PATH": f"{stubs}:{os.environ['PATH']}"}
            done = subprocess.run(
                ["bash", "-c", command], cwd=tmp_path, env=env, capture_output=True, input=b"", timeout=20
            )
            assert not (waits and mark.exists()), command
            assert not (proves and done.returncode == 0), command
            counted = [counted[0] + waits, counted[1] + proves]
    assert min(counted) > 100
