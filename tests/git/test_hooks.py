"""The owner's hooks, filters, settings and prompts behave as they do under plain Git."""

import os
import shutil
import subprocess
import sys

import pexpect
import pytest

from kbhooks.worktrees.remote import upstream
from tests.agent import Agent
from tests.worktrees.steps import (
    bare_remote,
    branches,
    committed,
    configure,
    head,
    needs_git,
    script,
    start,
    with_commit,
)


def moves_on(repo):
    repo.write("meanwhile.txt", "x")
    return repo.commit()


@pytest.fixture
def husky(repo):
    """husky's layout: ignored stubs, each of which runs the committed script of its name."""
    repo.write(".husky/_/.gitignore", "*\n")
    for name in ("pre-commit", "pre-push", "pre-merge-commit"):
        script(repo / f".husky/_/{name}", f'own="$(dirname "$0")/../{name}"; [ ! -f "$own" ] || sh -e "$own"')
    repo.git("config", "core.hooksPath", ".husky/_")
    return repo


def test_huskys_checks_run_in_a_worktree(husky):
    husky.write(".husky/pre-commit", "test ! -e forbidden\n")
    husky.commit()
    tree = start(husky, "fix")
    tree.write("forbidden", "x")
    with pytest.raises(AssertionError):
        tree.commit()
    (tree / "forbidden").rename(tree / "allowed")
    tree.commit()


@pytest.mark.parametrize("hook", ["pre-push", "pre-merge-commit"])
def test_a_hook_sees_the_merged_files_in_a_tree_that_is_set_up(husky, hook):
    husky.write(f".husky/{hook}", "test -e tool.log; test ! -e meanwhile.txt -o ! -e broken.txt\n")
    husky.write("tool.log", "")
    configure(husky, "start: {setup: touch tool.log}\n")
    remote = bare_remote(husky)
    with_commit(husky, "broken"), with_commit(husky, "sound")
    before = moves_on(husky)
    husky.kb("land", "broken", "--push", code=1)
    assert head(husky) == before and "broken.txt" not in committed(remote)
    husky.kb("land", "sound", "--push")
    assert "sound.txt" in committed(remote)


def test_a_pre_push_hook_runs_once_on_the_work_for_as_long_as_it_needs(repo, tmp_path, monkeypatch):
    remote = bare_remote(repo)
    repo.git("remote", "set-url", "origin", "../remote.git")
    script(repo / ".git/hooks/pre-push", f"echo run >> {tmp_path}/runs; test -e fix.txt -a ! -e broken.txt")
    with_commit(repo, "broken"), with_commit(repo, "fix")
    calls, run_protected = {}, upstream.run_protected

    def noting(tree, command, *arguments, **settings):
        calls[command] = settings.get("timeout")
        run_protected(tree, command, *arguments, **settings)

    monkeypatch.setattr(upstream, "run_protected", noting)
    repo.kb("land", "broken", "--push", code=1)
    repo.kb("land", "fix", "--push")
    assert (tmp_path / "runs").read_text() == "run\n" * 2 and "fix.txt" in committed(remote)
    assert calls["push"] is None


@pytest.mark.parametrize("hook", ["commit-msg", "pre-push", "post-checkout", "post-merge"])
def test_a_hook_runs_in_the_users_locale(repo, tmp_path, monkeypatch, hook):
    bare_remote(repo)
    for name in ("LC_ALL", "LANGUAGE", "LC_MESSAGES"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("LANG", "C.UTF-8")
    script(repo / f".git/hooks/{hook}", f'echo "$LANG$LC_ALL$LANGUAGE$LC_MESSAGES" >> {tmp_path}/seen')
    start(repo, "fix").add("Warm the cache first")
    repo.kb("land", "fix", "--push")
    assert set((tmp_path / "seen").read_text().split()) == {"C.UTF-8"}


@pytest.mark.parametrize(
    ("options", "subject"), [([], "Merge branch 'fix'"), (["--squash"], "fix: stop the loop")]
)
def test_a_landings_message_passes_the_commit_msg_hook(repo, options, subject):
    tree = start(repo, "fix", "--goal", "Stop the loop")
    tree.write("fix.txt", "x")
    tree.git("add", "fix.txt")
    tree.git("commit", "-qm", "fix: the loop")
    moves_on(repo)
    script(repo / ".git/hooks/commit-msg", "echo not today; exit 1")
    assert "not today" in repo.kb("land", "fix", *options, code=1).err
    script(
        repo / ".git/hooks/commit-msg", """grep -Eq '^(fix: |Merge )' "$1" && echo 'Change-Id: 1' >> "$1\""""
    )
    repo.kb("land", "fix", *options)
    message = repo.git("log", "-1", "--format=%B").split("\n")
    assert (message[0], message[-1]) == (subject, "Change-Id: 1")


@pytest.mark.skipif(not shutil.which("git-crypt"), reason="git-crypt is not installed")
def test_with_git_crypt_a_worktree_is_made_and_merged(repo):
    repo.git("crypt", "init")
    repo.write(".gitattributes", "private.txt filter=git-crypt diff=git-crypt\n")
    repo.write("private.txt", "hidden\n")
    repo.commit()
    tree = with_commit(repo, "fix")
    assert tree.read("private.txt") == "hidden\n"
    moves_on(repo)
    repo.kb("land", "fix")
    assert not tree.path.exists() and repo.read("fix.txt") == "fix\n"


def test_a_filter_that_fails_in_a_worktree_names_the_way_on_and_leaves_no_branch(plain_repo):
    repo = plain_repo
    repo.kb("install", "--yes", "--runtime", "claude-code")
    repo.write(".gitattributes", "README.md filter=vault\n")
    for key, value in {"clean": "cat", "smudge": "test -d .git && cat", "required": "true"}.items():
        repo.git("config", f"filter.vault.{key}", value)
    repo.commit()
    assert "`guard: warn`" in repo.kb("start", "fix", code=1).err
    assert branches(repo) == ["main"]
    assert "the filter vault fails" in repo.kb("doctor", code=1).out


@pytest.fixture
def signs(repo, tmp_path):
    def with_passphrase(passphrase):
        subprocess.run(["ssh-keygen", "-qt", "ed25519", "-N", passphrase, "-f", tmp_path / "key"], check=True)
        (tmp_path / "signers").write_text("test@example.invalid " + (tmp_path / "key.pub").read_text())
        for key, value in {
            "gpg.format": "ssh",
            "user.signingKey": tmp_path / "key",
            "gpg.ssh.allowedSignersFile": tmp_path / "signers",
            "commit.gpgSign": "true",
        }.items():
            repo.git("config", key, value)

    return with_passphrase if shutil.which("ssh-keygen") else pytest.skip("OpenSSH is not installed")


@needs_git(2, 34)
def test_no_setting_changes_what_is_parsed(repo, signs):
    signs("")
    tree = with_commit(repo, "fix")
    repo.write("kb/undated.md", "# Undated\n\nNo front matter.\n")
    repo.commit("Add a note")
    for key, value in {
        "log.showSignature": "true",
        "color.ui": "always",
        "i18n.logOutputEncoding": "UTF-16",
    }.items():
        repo.git("config", key, value)
    repo.kb("land", "fix", "--squash", env={"GIT_LITERAL_PATHSPECS": "1"})
    assert not tree.path.exists() and "\n\nWork on fix\n" in repo.git("cat-file", "commit", "HEAD")
    assert repo.kb("show", "undated", "--json").json["date"]
    assert "Add a note" in repo.kb("history", "undated", "--json").out


def at_terminal(repo, *arguments, **variables):
    names = os.environ.keys() - {"SSH_AUTH_SOCK", "SSH_ASKPASS", "DISPLAY"}
    env = {name: os.environ[name] for name in names} | variables
    return pexpect.spawn(
        sys.executable, ["-m", "kbhooks", *arguments], cwd=str(repo.path), env=env, timeout=120
    )


@needs_git(2, 34)
@pytest.mark.parametrize("command", [("commit",), ("land", "fix")])
def test_a_person_can_type_a_passphrase_and_an_agent_is_never_asked(repo, signs, command):
    with_commit(repo, "fix")
    before = moves_on(repo)
    repo.add("Warm the cache first")
    signs("made-up-words")
    agents = at_terminal(repo, *command, CLAUDECODE="1")
    agents.expect(pexpect.EOF)
    assert (agents.wait(), head(repo)) == (1, before)
    persons = at_terminal(repo, *command)
    persons.expect("passphrase")
    persons.sendline("made-up-words")
    persons.expect(pexpect.EOF)
    assert (persons.wait(), repo.git("log", "-1", "--format=%G?")) == (0, "G")


@pytest.mark.parametrize("is_agent", [True, False])
def test_ssh_has_the_terminal_only_when_a_person_sees_it(repo, tmp_path, is_agent):
    configure(repo, "stores:\n- {name: team, url: 'mock:notes.git'}\n")
    script(tmp_path / "ssh", f"(: </dev/tty) && touch {tmp_path}/asked; exit 255")
    variables = {"GIT_SSH_COMMAND": str(tmp_path / "ssh"), "GIT_SSH_VARIANT": "simple"}
    at_terminal(repo, "sync", **variables, CLAUDECODE="1" if is_agent else "").expect(pexpect.EOF)
    assert (tmp_path / "asked").exists() != is_agent


def test_huskys_checks_run_in_a_worktree_that_the_client_made(husky):
    husky.write(".husky/pre-commit", "false\n")
    husky.git("add", "-A")
    husky.git("commit", "-qnm", "Check")
    tree = husky.worktree("task")
    Agent(tree).start()
    tree.write("a.txt", "x")
    with pytest.raises(AssertionError):
        tree.commit()


def test_an_unsigned_commit_that_git_would_not_merge_does_not_land(repo):
    with_commit(repo, "fix")
    repo.git("config", "merge.verifySignatures", "true")
    assert "no good signature" in repo.kb("land", "fix", code=1).err
    assert "fix.txt" not in committed(repo)
