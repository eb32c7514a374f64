"""What a reading tells the hooks besides the writes, and kbhooks' own commands."""

import pytest

from tests.guard.verdicts import on_shell, reading_of

OWN = [
    "kbhooks",
    "/opt/tools/kbhooks",
    "python3.12 -I -m kbhooks",
    "uvx kbhooks@0.1",
    "uvx --from ./checkout kbhooks",
    "uv run kbhooks",
    "pipx run kbhooks",
    "A=1 timeout 9 env kbhooks",
]


def test_commands_are_listed_with_and_without_their_wrappers(repo):
    reading = reading_of(repo, "cd src && FOO=1 uv run .venv/bin/alembic upgrade 'head' | tail")
    assert reading.commands == [
        ["cd", "src"],
        ["uv", "run", ".venv/bin/alembic", "upgrade", "head"],
        ["alembic", "upgrade", "head"],
        ["tail"],
    ]


def test_quoted_text_is_no_command(repo):
    assert reading_of(repo, 'echo "alembic upgrade"').commands == [["echo", "alembic upgrade"]]


@pytest.mark.parametrize("form", ["cd gone && {}", "exit; {}", "if false; then {}; fi", "true || {}"])
def test_a_dead_branch_keeps_its_commands_and_loses_its_writes(repo, form):
    reading = reading_of(repo, form.format(f"rm {repo.path}/README.md"))
    assert (reading.commands[-1][0], reading.writes) == ("rm", [])


def test_a_past_call_enters_folders_that_are_gone(repo):
    reading = reading_of(repo, "cd gone && echo 1 > a && git -C deeper add .", past=True)
    assert [path for path, _, _ in reading.writes] == [f"{repo.path}/gone/a", f"{repo.path}/gone/deeper"]


def test_files_that_are_read_are_listed(repo):
    reading = reading_of(repo, "cat README.md; cd src; sed -n 1,9p app.py | head -n 3; wc < ../a; cat $X")
    assert reading.reads == [str(repo / name) for name in ("README.md", "src/app.py", "a")]


@pytest.mark.parametrize(
    ("command", "content"),
    [
        ("cat > a <<'E'\nimport $x\nE", "import $x\n"),
        ("x=os; cat <<E | tee a\nimport $x\nE", "import os\n"),
        ("printf '%s=%d\\n' a 1 b 2 >> a", "a=1\nb=2\n"),
        ("echo shown; echo hidden > /dev/null; echo also 2> a", ""),
        ("apply_patch <<E\n*** Update File: a\n-old\n+new\nE", "new"),
    ],
)
def test_content_is_the_text_that_goes_into_files(repo, command, content):
    assert reading_of(repo, command).content == content


@pytest.mark.parametrize(
    ("command", "blind"),
    [
        *((command, True) for command in ("make gen", "python x.py", "sh x.sh", "rm $UNSET", "echo 'a")),
        *((command, False) for command in ("git status | head", "rm a; ls", "kbhooks find x", "cat a")),
    ],
)
def test_a_call_is_blind_if_it_may_write_unseen(repo, command, blind):
    assert reading_of(repo, command).blind is blind


@pytest.mark.parametrize("way", OWN)
def test_kbhooks_passes_however_it_is_started_and_no_rule_sees_it(repo, way):
    reading = reading_of(repo, f"{way} add lesson 'rm -rf src' --help")
    assert reading.own_commands == [["add", "lesson", "rm -rf src", "--help"]]
    assert (reading.commands, reading.writes, reading.blind) == ([], [], False)


def test_own_arguments_end_before_the_first_unknown_word(repo):
    assert reading_of(repo, 'kbhooks skip --reason "at $(date)" --json').own_commands == [
        ["skip", "--reason"]
    ]


def test_a_redirection_or_a_proof_after_kbhooks_is_judged(repo):
    assert on_shell(repo, "kbhooks list > list.txt").shared == "list.txt"
    assert on_shell(repo, "cd src; kbhooks add error T --proof 'rm README.md'").shared == "README.md"
    assert on_shell(repo, "kbhooks add error T '--proof=git stash'").shared == "."
    assert on_shell(repo, "kbhooks add error T --proof 'pytest -q' --why 'rm README.md'").shared is None


@pytest.mark.parametrize(
    "opening",
    [
        "kbhooks start fix && cd trees/fix &&",
        "kbhooks start --goal 'Fix it' fix\ncd trees/fix\n",
        'cd "$(kbhooks start fix)" &&',
        "W=$(kbhooks start fix | tail -1); cd $W;",
        "git worktree add fix && cd fix &&",
    ],
)
def test_work_may_follow_in_a_worktree_that_is_yet_to_be_made(repo, opening):
    repo.configure("worktrees: trees\n")
    verdict = on_shell(repo, f"{opening} cd src; sed -i s/a/b/ app.py && git commit -am x")
    assert verdict.shared is None
    verdict = on_shell(repo, f"{opening} touch new.py {repo.path}/stray.py")
    assert (verdict.shared, verdict.changed[0][1]) == ("stray.py", "new.py")


def test_a_git_alias_is_followed(repo):
    repo.git("config", "alias.co", "checkout -q")
    repo.git("config", "alias.st", "status")
    assert (on_shell(repo, "git co -b x").shared, on_shell(repo, "git st").shared) == (".", None)
