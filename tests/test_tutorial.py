import os
import re
import subprocess

from kbhooks.core.process import require_shell
from tests.excerpts import is_excerpt
from tests.repo import ROOT

TUTORIAL = (ROOT / "docs/tutorial.md").read_text("utf-8")
# A block of commands, and the block of output that follows it, if any.
STEPS = re.findall(r"```sh\n(.*?)```\n(?:\n```text\n(.*?)```)?", TUTORIAL, re.DOTALL)


def test_the_tutorials_commands_print_what_it_shows(home, tmp_path):
    (home / ".gitconfig").unlink()
    script = tmp_path / "tutorial.sh"
    script.write_bytes("".join(f'{commands}echo "== exit $?"\n' for commands, _ in STEPS).encode())
    done = subprocess.run(
        [require_shell(), script.as_posix()],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )
    results = re.findall(r"(.*?)== exit (\d+)\n", done.stdout, re.DOTALL)
    assert sum(bool(shown) for _, shown in STEPS) == TUTORIAL.count("```text") > 0
    for (commands, shown), (printed, code) in zip(STEPS, results, strict=True):
        assert code == "0" and "error: " not in printed and is_excerpt(shown, printed), (
            f"{commands}\n{printed}"
        )
    assert os.listdir("shop/.worktrees") == []
