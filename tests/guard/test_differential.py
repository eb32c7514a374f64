"""Generated commands are run for real, and the verdict is compared with what they changed."""

import os
import shutil
import subprocess
from shlex import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.guard_cases import make_layout

# Weighted towards the shared checkout, since most of the other choices keep a command from changing it.
FOLDERS = [*["{shared}", "{shared}/src", "{out}/link"] * 3, "{shared}/build", "{wt}", "{wt}/src", "{out}"]
NAMES = ["app.py", "README.md", "out.js", "notes.txt", "app.log"]
# F is a file that is there, N one that is not, D the folder of both.
ACTIONS = [
    *("echo x >> @F", "echo x 2>&1 >@N", "ls | tee -a @F >/dev/null", "rm @F", "touch @N", "mkdir @N"),
    *("sed -i '1i x' @F", "cp @F @N", "cp @F {out}/copy", "mv @F {out}/moved", "cp {out}/a.tar @D"),
    *("chmod +x @F", "ln -s nowhere @N", "tar xf {out}/a.tar -C @D", "cat > @N <<'END'\nrm @F\nEND\ntrue"),
    *("find @D/ -maxdepth 1 -name '*.py' -delete", "find @D/ -name '*.log' -exec rm {} +", "rm -f @D/*.md"),
    *("echo @F | xargs rm", "for f in @D/*.js; do rm -f $f; done", "git -C @D commit -q --allow-empty -m x"),
    *("python -S -c 'import sys; open(sys.argv[1], \"w\")' @N", "cat @F", "grep -c 'a > b' @F", "wc < @F"),
    *("echo 'rm @F'", "sed s/a/b/ @F", "git -C @D status -s", "ls @D # > @N\ntrue"),
]
SURROUNDINGS = [
    *("@A", "(@A)", "{ @A; }", "true && { @A; }", "false || { @A; }", "false && { @A; }", "exit; @A"),
    *("if [ -d . ]; then @A; fi", "if false; then @A; fi", "for i in 1; do @A; done", "f() { @A; }; f"),
    *("f() { @A; }", "x=$(@A)", "bash -c @Q", "env A=1 timeout 9 sh -c @Q", "eval @Q", "echo @Q"),
    *("echo @Q | bash", "case a in a) @A;; esac", "cat <<'OUTER'\n@A\nOUTER", "bash <<'OUTER'\n@A\nOUTER"),
]
# Each with whether the shell is in @D afterwards.
MOVES = {
    "": False,
    "cd -P @D && ": True,
    "pushd @D >/dev/null\n": True,
    "D=@D; cd $D || exit; ": True,
    "(cd @D); ": False,
    "cd @D; cd - >/dev/null; ": False,
    "cd @D/missing; ": False,
    "cd @D | cat; ": False,
}


def state_of(layout):
    """The shared checkout's HEAD, and each of its files and folders that Git does not ignore."""
    entries = {".git": (layout.shared / ".git/refs/heads/main").read_text()}
    for folder, folders, files in os.walk(layout.shared):
        folders[:] = set(folders) - {
            ".git",
            ".kbhooks",
            ".worktrees",
            "build",
            "node_modules",
            ".venv",
            "__pycache__",
        }
        for path in (os.path.join(folder, name) for name in folders + files if not name.endswith(".log")):
            status = os.lstat(path)
            entries[path] = status.st_mode, os.path.isfile(path) and status.st_size
    return entries


@pytest.mark.slow
def test_a_command_is_refused_exactly_when_running_it_changes_the_shared_checkout(tmp_path):
    live, pristine = tmp_path / "live", tmp_path / "pristine"
    live.mkdir()
    layout = make_layout(live)
    subprocess.run(["cp", "-a", live, pristine], check=True)
    before, outcomes = state_of(layout), []

    @settings(max_examples=300)
    @given(st.randoms(use_true_random=True))
    def check(random):
        start, place = (layout.fill(random.choice(FOLDERS)) for _ in range(2))
        start = os.path.realpath(start)
        move = random.choice(list(MOVES))
        # Half of the commands write to a place other than the one that they move to.
        folder = random.choice([place, layout.fill(random.choice(FOLDERS))])
        here = os.path.realpath(place if MOVES[move] else start)
        spelled = random.choice([folder, os.path.relpath(folder, here)])
        name = random.choice([name for name in NAMES if os.path.exists(os.path.join(folder, name))])
        new = random.choice(["new.txt", "new.log"])
        action = random.choice(ACTIONS).replace("@F", f"@D/{name}").replace("@N", f"@D/{new}")
        action = layout.fill(action).replace("@D", spelled)
        surrounded = random.choice(SURROUNDINGS).replace("@A", action).replace("@Q", quote(action))
        command = move.replace("@D", place) + surrounded

        refused = layout.verdict(command, start).shared is not None
        subprocess.run(["bash", "-c", command], cwd=start, capture_output=True, input=b"", timeout=60)
        changed = state_of(layout) != before
        shutil.rmtree(live)
        subprocess.run(["cp", "-a", pristine, live], check=True)
        outcomes.append(changed)
        assert refused == changed, f"in {start}: {command}"

    check()
    assert 40 < sum(outcomes) < len(outcomes) - 40
