"""What Windows' Python runs for test_scenario.py: `python scenario.py FOLDER CHECK`.

Under Wine the shell cannot fork, so no command here needs that.
"""

import contextlib
import json
import os
import re
import shutil
import stat
import subprocess
import sys
import threading
import traceback
from pathlib import Path

import psutil

CHECKS = {}
PYTHON = f"'{Path(sys.executable).as_posix()}'"
TITLE = "Größe of the 缓存 is fixed"
ADD = ("add", "solution", TITLE, "--summary", "The widget cache holds ten entries", "--apply", "Keep it so")


def check(function):
    CHECKS[function.__name__] = function
    return function


def run(*words, code=0, **options):
    options.setdefault("input", b"")
    done = subprocess.run(words, capture_output=True, timeout=200, **options)
    assert done.returncode == code, (done.stdout + done.stderr).decode(errors="replace")
    return done


def git(*arguments, **options):
    return run("git", *arguments, **options).stdout.decode().strip()


def kb(*arguments, **options):
    done = run(sys.executable, "-m", "kbhooks", *arguments, **options)
    assert b"\r" not in done.stdout + done.stderr, done
    return (done.stderr if done.returncode else done.stdout).decode()


def hook(event, **fields):
    payload = {"session_id": "one", "cwd": os.getcwd(), **fields}
    return kb("hook", "claude-code", event, input=json.dumps(payload, ensure_ascii=False).encode())


def repository(config=None):
    git("init", "-q")
    Path("app.py").write_text("SIZE = 10\n")
    if config is not None:
        Path(".kbhooks").mkdir()
        Path(".kbhooks/config.yaml").write_text(f"format: 1\n{config}")
        Path("kb").mkdir()
        Path("kb/.gitkeep").touch()
    git("add", "-A")
    git("commit", "-qm", "First")


def work_in(name):
    folder = kb("start", name).removesuffix("\n")
    assert "\\" not in folder and os.path.samefile(folder, f".worktrees/{name}"), folder
    Path(folder, f"{name}.py").write_text("x = 1\n")
    git("add", "-A", cwd=folder)
    git("commit", "-qm", name, cwd=folder)
    return folder


@check
def install_commit_add_find_and_the_five_hooks():
    repository()
    kb("install", "--yes", "--runtime", "claude-code")
    # It forks.
    Path(".git/hooks/pre-commit").unlink(missing_ok=True)
    kb("commit")
    assert ".kbhooks/config.yaml" in git("ls-tree", "-r", "--name-only", "HEAD")
    assert not git("status", "--porcelain")

    assert "exit code 1" in kb(*ADD, "--proof", f"{PYTHON} -c 'exit(1)'", code=1)
    proof = f'A=b {PYTHON} -B -c \'import app, os; assert (app.SIZE, os.getenv("A")) == (10, "b")\''
    kb(*ADD, "--proof", proof, "--symptom", "WidgetCacheError: no room for entry")
    kb("commit")
    assert not git("status", "--porcelain")
    assert b"\r" not in next(Path("kb").rglob("gr*.md")).read_bytes()
    found = kb("find", "widget cache")
    assert TITLE in found and "verified" in found, found

    assert "缓存" in json.dumps(json.loads(hook("session", source="startup")), ensure_ascii=False)
    assert "ten entries" in hook("prompt", prompt=f"widget cache entries: {TITLE}", session_id="two")
    failure = {"tool_name": "Bash", "tool_input": {"command": "python app.py"}}
    error = "Exit code 1\nWidgetCacheError: no room for entry"
    assert "Keep it so" in hook("after", hook_event_name="PostToolUseFailure", error=error, **failure)
    edit = {"tool_name": "Write", "tool_input": {"file_path": os.path.abspath("app.py"), "content": ""}}
    assert json.loads(hook("write", **edit))["hookSpecificOutput"]["permissionDecision"] == "deny"

    folder = Path(kb("start", "task").strip())
    edit["tool_input"]["file_path"] = str(folder / "app.py")
    refusal = hook("write", cwd=str(folder), tool_name="Bash", tool_input={"command": "rm ../../app.py"})
    assert folder.as_posix() in json.loads(refusal)["hookSpecificOutput"]["permissionDecisionReason"]
    assert "deny" not in hook("write", **edit)
    (folder / "app.py").write_text("SIZE = 11\n")
    assert json.loads(hook("stop"))["decision"] == "block"
    assert not list(Path(".kbhooks/local").glob("error*"))


@check
def antigravitys_line_in_cmd_and_doctor():
    repository()
    kb("install", "--yes", "--runtime", "antigravity")
    assert Path.home().joinpath(".config/kbhooks/hook").exists()
    line = json.loads(Path(".agents/hooks.json").read_bytes())["kbhooks"]["PreToolUse"][0]["hooks"][0][
        "command"
    ]
    from kbhooks.runtimes.registry import adapter

    payload = json.dumps(
        adapter("antigravity").sample("write", os.getcwd(), "s", path=os.path.abspath("app.py"))
    )

    def fire(path):
        options = {"cwd": ".agents", "env": os.environ | {"PATH": path}, "input": payload.encode()}
        done = subprocess.run(f"cmd /c {line}", capture_output=True, timeout=200, **options)
        assert done.returncode == 0, done
        return done.stdout.decode()

    assert fire(os.path.dirname(shutil.which("git"))).strip() == ""
    Path.home().joinpath("kbhooks.bat").write_text(f'@"{sys.executable}" -m kbhooks %*\n')
    os.environ["PATH"] = f"{Path.home()};{os.environ['PATH']}"
    assert json.loads(fire(os.environ["PATH"]))["decision"] == "deny"
    assert "antigravity write: answers" in kb("doctor")


@check
def start_land_and_drop():
    proves = json.dumps(f"{PYTHON} -B -c 'import app, good'")
    repository(f"start:\n  setup: ': > ready.log'\nland:\n  check: {proves}\n")
    Path(".git/info/exclude").write_text("*.log\n")
    kb("allow", "--yes")
    bad, good = work_in("bad"), work_in("good")
    assert Path(good, "ready.log").exists()
    assert "\\" not in kb("status") + json.dumps(json.loads(kb("status", "--json")), ensure_ascii=False)
    assert "No module named 'good'" in kb("land", "bad", code=1)

    # The base has moved on, and the worktree has a file that is read-only.
    Path("app.py").write_text("SIZE = 12\n")
    git("commit", "-qam", "Second")
    os.chmod(f"{good}/ready.log", stat.S_IREAD)
    kb("land", "good")
    assert not Path(good).exists()
    assert Path("good.py").exists() and not git("status", "--porcelain")

    assert f"cd '{Path.cwd().as_posix()}'; kbhooks drop bad" in kb("drop", "bad", cwd=bad, code=1)
    with open(f"{bad}/bad.py"):
        # Windows moves no folder that holds an open file, and Wine does. Neither may lose the work.
        subprocess.run([sys.executable, "-m", "kbhooks", "drop", "bad"], input=b"", capture_output=True)
    kb("start", "bad", *([] if Path(bad).exists() else ["--restore"]))
    kb("drop", "bad")
    assert os.listdir(".worktrees") == []
    kb("start", "bad", "--restore")
    assert Path(bad, "bad.py").exists()


@check
def uncommitted_work_is_carried_landed_and_kept():
    repository("")
    Path("app.py").write_text("SIZE = 11\n")
    folder = kb("start", "task", "--carry", "app.py").strip()
    assert Path(folder, "app.py").read_text() == "SIZE = 11\n"
    kb(*ADD, cwd=folder)
    assert TITLE in kb("find", "widget cache")
    Path("app.py").write_text("SIZE = 10\n")
    kb("land", "--uncommitted", "task")
    assert Path("app.py").read_text() == "SIZE = 11\n"
    assert len(list(Path("kb").rglob("gr*.md"))) == 1


@check
def a_proof_reaches_the_shell_as_it_was_typed():
    from kbhooks.core.process import run_command

    for text in ("a\\\\b", 'say "x\\"', "*", "~", "%PATH%", "é缓", "two\nlines", "end\\"):
        assert run_command(f"printf '<%s>' '{text}'", ".", 60).output.endswith(f"<{text}>"), text
    assert run_command("A='x';B=$A;exit${IFS}3", ".", 60).exit_code == 3
    repository("")
    kb(*ADD, "--proof", 'test -f app.py -a -n "$PATH%PATH%"')
    assert "$PATH%PATH%" in kb("show", json.loads(kb("list", "--json"))["records"][0]["id"])


@check
def without_a_shell_no_label_changes():
    repository("")
    kb(*ADD, "--proof", "test -f app.py")
    note = next(Path("kb").rglob("gr*.md"))
    before = note.read_bytes()
    elsewhere = os.environ | {"GIT_EXEC_PATH": os.path.abspath("a/b/c")}
    assert "install Git for Windows" in kb(
        "verify", note.stem, "--evidence", "app.py:1", env=elsewhere, code=1
    )
    assert note.read_bytes() == before


@check
def a_proof_tests_the_code_of_its_own_worktree():
    from kbhooks.project.own_code import run_on_own_code
    from kbhooks.project.project import require_project

    repository("")
    folder = os.path.normpath(work_in("task"))
    Path(folder, "app.py").write_text("SIZE = 7\n")
    # As an editable install would, this leads to the shared checkout.
    command = f"PYTHONPATH='{Path.cwd().as_posix()}' {PYTHON} -B -P -c 'import app; exit(app.SIZE)'"
    outcome = run_on_own_code(require_project(folder), folder, command, 60)
    assert outcome.exit_code == 7, outcome


@check
def nothing_outlives_a_proof():
    from kbhooks.core.process import run_command

    Path("orphan.py").write_text(
        "import subprocess, sys\n"
        "child = subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(100)'])\n"
        "open('pid', 'w').write(str(child.pid))\n"
    )
    assert run_command(f"{PYTHON} orphan.py", ".", 60).exit_code == 0
    with contextlib.suppress(psutil.NoSuchProcess):
        psutil.Process(int(Path("pid").read_text())).wait(30)
    assert run_command("while :; do :; done", ".", 1).timed_out


@check
def a_hook_that_is_stuck_gives_the_neutral_reply():
    repository("")
    payload = json.dumps({"conversation_id": "one", "cwd": os.getcwd(), "prompt": "hello"}).encode()
    neutral = kb("hook", "cursor", "prompt", input=payload, env=os.environ | {"KBHOOKS": "off"})
    assert neutral
    for stuck, is_logged in (("os.read(os.pipe()[0], 1)", False), ("[0 for _ in iter(int, 1) if 0]", True)):
        script = (
            "import os; from kbhooks.core import limits; from kbhooks.hooks import entry\n"
            f"limits.HOOK_SECONDS = 3; entry._decide = lambda *_, **__: {stuck}\n"
            "entry.main(['cursor', 'prompt'])"
        )
        assert run(sys.executable, "-c", script, input=payload).stdout.decode() == neutral
        assert any(Path(".kbhooks/local").glob("error*")) == is_logged


@check
def a_pulled_git_exe_is_not_run():
    repository("")
    shutil.copy(os.path.join(os.environ["SYSTEMROOT"], "system32", "hostname.exe"), "git.exe")
    kb(*ADD)
    kb("commit")
    os.unlink("git.exe")
    assert ".md" in git("ls-tree", "-r", "--name-only", "HEAD")


@check
def a_lock_leaves_the_contents_free():
    import msvcrt

    from kbhooks.core.system import lock

    Path("state").write_bytes(b"{}")
    with open("state", "r+b", buffering=0) as one, open("state", "r+b", buffering=0) as other:
        assert lock(one.fileno(), 0) and not lock(other.fileno(), 0)
        assert one.read() == b"{}"
        # Wine lets a locked byte be read, but not locked again.
        msvcrt.locking(other.fileno(), msvcrt.LK_NBLCK, 1 << 25)


@check
def a_file_is_held_while_a_child_runs():
    from kbhooks.core.system import held_by_child, is_held

    with open("marker", "xb") as marker:
        child = subprocess.Popen(
            [sys.executable, "-c", "input()"], stdin=subprocess.PIPE, **held_by_child(marker.fileno())
        )
    assert is_held("marker")
    child.communicate(b"\n")
    assert not is_held("marker")


@check
def open_and_read_only_files_are_replaced():
    from kbhooks.core.files import remove_tree, write_atomic

    write_atomic("folder/file", "old")
    threading.Timer(0.2, open("folder/file").close).start()  # noqa: SIM115
    write_atomic("folder/file", "new")
    os.chmod("folder/file", stat.S_IREAD)
    write_atomic("folder/file", "newer")
    assert Path("folder/file").read_text() == "newer" and not os.access("folder/file", os.W_OK)
    remove_tree("folder")
    assert not os.listdir()


@check
def the_null_device_is_no_terminal():
    script = "from kbhooks.core.system import reads_terminal; exit(reads_terminal())"
    run(sys.executable, "-c", script, input=None, stdin=subprocess.DEVNULL)


@check
def the_demo_tells_its_story():
    """Without the launcher and the Git hook, which fork."""
    from kbhooks.doctor import demo

    class Stage(demo._Stage):
        def run(self, command, stdin="", fails=False):
            (self.app / ".git/hooks/pre-commit").unlink(missing_ok=True)
            hook = re.search(r"kbhooks hook claude-code \w+", command)
            return super().run(hook[0] if hook else command, stdin, fails)

    demo._Stage = Stage
    assert [line.text for line in demo.run_demo()][-1] == "migrated dev.db"


def main(folder, name):
    home = folder / "home"
    home.mkdir()
    (home / ".gitconfig").write_text(
        "[user]\nname = Test\nemail = test@example.invalid\n[core]\nautocrlf = true\n[safe]\ndirectory = *\n"
    )
    os.environ.update(HOME=str(home), USERPROFILE=str(home))
    (top := folder / "my äpp").mkdir()
    os.chdir(top)
    try:
        CHECKS[name]()
    except Exception:
        (folder / "failure").write_text(traceback.format_exc(), "utf-8")
        sys.exit(1)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), sys.argv[2])
