"""Each result is held against every object that the remote has."""

import os
import re
import subprocess
import sys

import pytest

from kbhooks.records.stores.places import clone_folder
from kbhooks.worktrees.remote.leaks import secrets_in
from tests.repo import Repo
from tests.worktrees.steps import (
    bare_remote,
    clone,
    committed,
    configure,
    head,
    note,
    start,
    status,
    with_commit,
)

pytestmark = pytest.mark.slow

TOKEN = "ghp_" + "k7Rw2Zq9Lm4T" * 3
OTHER = "ghp_" + "p3Vx8Nc5Hd1Y" * 3
PATH = "kb/solutions/deploy.md"


@pytest.fixture
def remote(repo):
    return bare_remote(repo)


@pytest.fixture(params=["merge", "pull-request"])
def mode(request, repo, remote):
    configure(repo, f"land: {request.param}\n")
    repo.git("push", "-q")
    return request.param


def has(remote, text):
    dump = ["git", "-C", remote.path, "cat-file", "--batch-all-objects", "--batch"]
    objects = subprocess.run(dump, capture_output=True, check=True).stdout
    return text.lower().encode() in objects.replace(b"\0", b"").lower()


def shell(repo, command):
    path = {"PATH": os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"], "CLAUDECODE": "1"}
    done = subprocess.run(
        command, shell=True, cwd=repo.path, capture_output=True, text=True, env=os.environ | path
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def cure(repo, remote, *command):
    """The push is refused and sends nothing; the printed command is run. Returns what that said."""
    before = remote.git("count-objects", "-v")
    said = repo.kb(*command, code=1).err
    assert remote.git("count-objects", "-v") == before and TOKEN not in said
    return shell(repo, re.search(r"(?m)^hint: (kbhooks .*--scrub.*)$", said)[1])


def push_cured(repo, remote, name, *options):
    said = cure(repo, remote, "land", "--push", *options, name)
    repo.kb("land", "--push", *options, name)
    remote.git("fsck", "--strict")
    return said


def test_a_secret_in_an_earlier_commit_goes_and_all_else_stays(repo, remote, mode):
    tree = with_commit(repo, "job")
    untouched = head(tree)
    tree.write(PATH, note("Deploy", f"Use {TOKEN}"))
    tree.write("code.txt", "code")
    tree.commit(
        "Add a note\n\nWith a body.", env={"GIT_AUTHOR_NAME": "Zoë", "GIT_AUTHOR_DATE": "1700000000 +0530"}
    )
    tree.write(PATH, note("Deploy", "Use the vault."))
    tree.commit("Take it out", env={"GIT_COMMITTER_DATE": "1700000500 -0800"})
    story = ("log", "--date=raw", "--format=%an %ae %ad %cn %cd %B")
    before, files = tree.git(*story), tree.git("rev-parse", "HEAD^{tree}")
    push_cured(repo, remote, "job")
    branch = "main" if mode == "merge" else "job"
    assert not has(remote, TOKEN) and remote.git(*story, branch) == before
    assert remote.git("rev-parse", f"{branch}^{{tree}}", f"{branch}~2").split() == [files, untouched]


@pytest.mark.parametrize(
    ("path", "encoding"),
    [(PATH, "utf-16"), (PATH, "utf-8-sig"), ('kb/solutions/é [*] "x"\n.md', "cp1252"), ("kb/a.env", "utf-8")],
)
def test_a_secret_in_the_last_state_is_replaced_and_no_other_byte(repo, remote, path, encoding):
    text = note(f"{TOKEN} déploys", "Ask.").replace("\n", "\r\n")
    with_commit(repo, "job", path, text.encode(encoding))
    push_cured(repo, remote, "job")
    assert (repo / path).read_bytes() == text.replace(TOKEN, "REDACTED").encode(encoding)
    assert not has(remote, TOKEN) and status(repo) == ""


def test_uncommitted_work_stays_and_the_way_back_works(repo, remote):
    tree = with_commit(repo, "job", PATH, note("Deploy", f"Use {TOKEN}"))
    old = head(tree)
    tree.write("staged.txt", "x")
    tree.git("add", "staged.txt")
    tree.write("README.md", "edited")
    before = status(tree)
    said = cure(tree, remote, "land", "--push")
    assert status(tree) == before and TOKEN not in tree.read(PATH)
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "-q", "--prune=now")
    shell(repo, re.search("to get back: (.*)", said)[1])
    assert head(tree) == old and TOKEN in tree.read(PATH) and tree.read("README.md") == "edited"
    tree.write(PATH, note("Deploy", "Mended by hand."))
    cure(tree, remote, "land", "--push")
    assert "Mended by hand" in tree.read(PATH)


def test_worktrees_follow_the_base_and_another_branch_is_checked_in_its_turn(repo, remote):
    repo.write(PATH, note("Deploy", f"Use {TOKEN}"))
    repo.commit()
    repo.git("branch", "mine")
    other = with_commit(repo, "other")
    assert "with the old commits: mine" in push_cured(repo, remote, "main")
    assert status(other) == status(repo) == "" and other.git("rev-parse", "HEAD^") == head(remote)
    repo.kb("land", "--push", "other")
    start(repo, "mine")
    repo.kb("land", "--push", "mine", code=1)
    assert not has(remote, TOKEN) and "other.txt" in committed(remote)


def test_a_secret_that_only_a_merge_or_a_message_brings(repo, remote):
    tree = with_commit(repo, "job")
    repo.write("theirs.txt", "x")
    repo.commit()
    tree.git("merge", "-q", "--no-commit", "--no-ff", "main")
    tree.write(PATH, note("Deploy", f"Use {TOKEN}"))
    tree.commit(f"Merge, with {OTHER}")
    push_cured(repo, remote, "job")
    assert not has(remote, TOKEN) and not has(remote, OTHER)
    assert len(remote.git("log", "-1", "--format=%P").split()) == 2


def test_a_secret_that_the_remote_has_blocks_nothing_but_a_new_one_beside_it_does(repo, remote):
    repo.write(PATH, note("Deploy", f"Use {TOKEN}"))
    repo.commit()
    repo.git("push", "-q")
    repo.git("rm", "-q", PATH)
    repo.write("kb/solutions/moved.md", note("Deploy", f"Always use {TOKEN}, they say."))
    repo.commit()
    repo.kb("land", "--push", "main")
    repo.write("kb/solutions/moved.md", note("Deploy", f"Always use {TOKEN}, or {OTHER}."))
    repo.commit()
    push_cured(repo, remote, "main")
    assert not has(remote, OTHER)


def test_a_stale_tracking_ref_does_not_count_as_sent(repo, remote, mode):
    clean = head(repo)
    repo.write(PATH, note("Deploy", f"Use {TOKEN}"))
    repo.commit()
    repo.git("push", "-q")
    remote.git("update-ref", "refs/heads/main", clean)
    remote.git("gc", "-q", "--prune=now")
    with_commit(repo, "job")
    push_cured(repo, remote, "job")
    assert not has(remote, TOKEN)


def test_the_first_push_is_checked_from_the_root_in_every_store_but_not_in_code(plain_repo, tmp_path):
    repo, remote = plain_repo, Repo(tmp_path / "empty.git")
    repo.configure("stores: [docs/adr]\nlint:\n  ignore: ['secret:kb/raw/sample.md']\n")
    repo.write("docs/adr/one.md", f"# One\n\nUse {TOKEN}\n")
    repo.write("kb/raw/sample.md", OTHER)
    repo.write("src/fixture.py", OTHER)
    repo.git("add", "-A")
    repo.git("commit", "-q", "--amend", "--no-edit")
    repo.git("init", "-q", "--bare", remote.path)
    repo.git("remote", "add", "origin", remote.path)
    push_cured(repo, remote, "main")
    assert not has(remote, TOKEN) and repo.read("kb/raw/sample.md") == repo.read("src/fixture.py") == OTHER


def test_an_ingested_source_loses_its_secret_and_still_passes_lint(repo, remote, monkeypatch):
    tree = start(repo, "job")
    source = repo.path.with_name("runbook.md")
    source.write_text(f"# Runbook\n\nUse {TOKEN}\n")
    with monkeypatch.context() as older_scanner:
        older_scanner.setattr("kbhooks.actions.ingest.find_secrets", lambda _: [])
        tree.kb("ingest", source)
    tree.commit()
    push_cured(repo, remote, "job")
    assert not has(remote, TOKEN) and "REDACTED" in repo.read("kb/raw/runbook.md")


@pytest.mark.parametrize("has_marks", [True, False], ids=["marked", "history alone"])
def test_a_forgotten_record_leaves_no_word_on_the_remote(repo, remote, mode, has_marks):
    tree = start(repo, "job")
    record = tree.add("The layoffs are in March")
    tree.kb("commit")
    tree.add("Rotate the logs")
    tree.kb("index", "--write")
    tree.kb("correct", record, "--wrong", "March", "--right", "April")
    tree.kb("commit")
    tree.kb("forget", record)
    # So alike that Git takes it for a rename.
    tree.add("The lunches are in April", "--distinct")
    tree.write("code.txt", "x")
    tree.commit(f"Record {record}")
    marks = repo / ".git/kbhooks/forgotten"
    assert "layoffs" not in marks.read_text()
    if not has_marks:
        marks.unlink()
    push_cured(repo, remote, "job")
    assert not has(remote, "layoffs") and has(remote, "Rotate the logs](") and has(remote, "lunches")


def test_a_record_is_not_sent_while_its_deletion_is_uncommitted(repo, remote):
    record = repo.add("The layoffs are in March")
    repo.kb("commit")
    tree = with_commit(repo, "job")
    repo.kb("forget", record)
    cure(repo, remote, "land", "--push", "job")
    assert status(repo) == status(tree) == ""
    repo.kb("land", "--push", "job")
    assert not has(remote, "layoffs") and has(remote, "job.txt")


@pytest.mark.parametrize("options", [(), ("--squash",)])
@pytest.mark.parametrize("remover", ["git", "drop"])
def test_a_record_forgotten_after_its_worktree_went_is_not_sent(repo, remote, options, remover):
    tree = with_commit(repo, "job")
    record = tree.add("The layoffs are in March")
    tree.kb("commit")
    if remover == "git":
        repo.git("worktree", "remove", tree.path)
    else:
        repo.kb("drop", "job", "--force")
    assert repo.kb("forget", record, "--json").json["in_history"]
    if remover == "drop":
        repo.kb("start", "job", "--restore")
    push_cured(repo, remote, "job", *options)
    assert not has(remote, "layoffs") and has(remote, "job.txt")


def test_a_record_that_takes_a_forgotten_ones_id_is_sent_alone(repo, remote):
    record = repo.add("Plans", summary="The layoffs are in March.")
    repo.kb("index", "--write")
    repo.kb("commit")
    repo.kb("forget", record)
    repo.add("Plans", summary="Lunch is at noon.")
    repo.kb("commit")
    push_cured(repo, remote, "main")
    assert not has(remote, "layoffs") and has(remote, "Lunch is at noon")


def test_a_squash_does_not_name_what_was_forgotten(repo, remote):
    tree = start(repo, "job")
    record = tree.add("The layoffs are in March")
    tree.kb("commit")
    tree.kb("forget", record)
    tree.write("code.txt", "x")
    tree.commit()
    repo.kb("land", "--push", "--squash", "job")
    assert not has(remote, "layoffs") and "code.txt" in committed(remote)


def test_a_pushed_record_is_forgotten_by_a_plain_deletion(repo, remote, mode):
    # As in a clone of one branch, Git keeps no note of what was pushed to another.
    repo.git("config", "remote.origin.fetch", "+refs/heads/main:refs/remotes/origin/main")
    tree = start(repo, "job")
    record = tree.add("The layoffs are in March")
    repo.kb("land", "--push", "job")
    tree = start(repo, "job")
    tree.kb("correct", record, "--wrong", "March", "--right", "April")
    tree.kb("commit")
    tree.kb("forget", record)
    repo.kb("land", "--push", "job")
    assert committed(remote, "main" if mode == "merge" else "job").count(f"kb/solutions/{record}.md") == 0


def test_renames_and_moves_are_not_forgetting_until_the_record_goes(repo, remote):
    repo.write("kb/solutions/layoffs.md", note("Layoffs"))
    repo.write("kb/solutions/draft.md", note("Cache", "A first try."))
    repo.write("kb/solutions/guide.md", note("Guide"))
    repo.commit()
    repo.git("mv", "kb/solutions/layoffs.md", "kb/solutions/cuts.md")
    repo.git("mv", "kb/solutions/guide.md", "guide.md")
    repo.git("mv", "kb/solutions/draft.md", "kb/solutions/cache.md")
    repo.write("kb/solutions/cache.md", note("Cache", "Quite another text. " * 30))
    repo.commit()
    repo.kb("forget", "cuts")
    repo.kb("commit")
    push_cured(repo, remote, "main")
    assert not has(remote, "layoffs") and has(remote, "A first try") and "guide.md" in committed(remote)


def test_commits_that_the_remote_has_moved_on_from_are_not_rewritten(repo, remote):
    configure(repo, "land: pull-request\n")
    tree = with_commit(repo, "job", PATH, note("Deploy", f"Use {OTHER}"))
    sent = head(tree)
    tree.git("push", "-q", remote.path, "HEAD:refs/heads/shared")
    elsewhere = clone(remote, "elsewhere")
    elsewhere.git("checkout", "-q", "shared")
    elsewhere.write("more.txt", "x")
    elsewhere.commit()
    elsewhere.git("push", "-q")
    tree.write("kb/solutions/second.md", note("Second", f"Use {TOKEN}"))
    tree.commit()
    push_cured(repo, remote, "job")
    assert not has(remote, TOKEN) and remote.git("rev-parse", "job^") == sent


def test_a_team_store_gets_neither_and_only_its_owner_reads_the_clone(repo, tmp_path):
    team = Repo(tmp_path / "team.git")
    repo.git("init", "-q", "--bare", team.path)
    configure(repo, f"stores:\n- file://{team.path}\n")
    repo.kb("sync")
    copy = Repo(clone_folder(f"file://{team.path}"))
    assert copy.path.stat().st_mode & 0o077 == 0
    record = repo.add("The layoffs are in March", "--store", "team")
    copy.commit(f"Record {record}")
    copy.write("deploy.md", note("Deploy", f"Use {TOKEN}"))
    copy.commit()
    repo.kb("forget", record)
    cure(repo, team, "sync")
    assert "1 sent" in repo.kb("sync").out
    assert not has(team, TOKEN) and not has(team, "layoffs") and status(copy) == ""


def test_a_mask_that_a_note_quotes_does_not_move_a_secrets_edges():
    key = "BEGIN RSA " + "PRIVATE KEY-----\n" + "q7Zr2LmV9cTb4KwN8hYd" * 3 + "\n-----END RSA PRIVATE KEY-----"
    assert secrets_in(f"-----{key}\n[masked] is what recall shows") == {key}
